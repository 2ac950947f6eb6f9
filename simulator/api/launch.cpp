#include "api/launch.h"

#include <cstring>
#include <utility>

#include "analysis/report/reports.h"
#include "analysis/run_kernel.h"
#include "api/backlog.h"
#include "api/capture.h"
#include "api/perform.h"
#include "api/registry.h"
#include "api/warnings.h"
#include "base/findings.h"
#include "base/text.h"
#include "cards/card.h"
#include "memory/device_memory.h"

namespace cudasim::runtime {
namespace {

constexpr cudaError_t kImpossibleShape =
    CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

Counts program_totals{};

// True during a <<<...>>> launch, whose result the program cannot see.
thread_local bool result_is_dropped = false;

Dim3 dimensions(dim3 size) { return {size.x, size.y, size.z}; }

cudaError_t error_for(Fault fault) {
  switch (fault) {
    case Fault::None:
    case Fault::Waiting:
      return cudaSuccess;
    case Fault::IllegalAddress:
      return cudaErrorIllegalAddress;
    case Fault::MisalignedAddress:
      return cudaErrorMisalignedAddress;
    case Fault::Assert:
      return cudaErrorAssert;
    case Fault::Trap:
      return cudaErrorLaunchFailure;
    case Fault::Timeout:
      return cudaErrorLaunchTimeout;
    case Fault::Unsupported:
      return cudaErrorNotSupported;
  }
  return cudaErrorUnknown;
}

[[noreturn]] void refuse(const LaunchRequest& request, cudaError_t error, const std::string& why,
                         const std::string& fix) {
  if (std::exchange(result_is_dropped, false) || caller_drops_result("cudaLaunch")) {
    hold_failed_launch(text("this launch of ", request.kernel->name, " never ran, and failed with ",
                            cudaGetErrorName(error), ": ", why),
                       fix);
  }
  fail_as_explained(error);
}

void check_cluster(const LaunchRequest& request, const DeviceFunction& function) {
  const Dim3 grid = request.grid, cluster = request.cluster;
  const auto& required = function.kernel.required_cluster;
  const u64 most = function.max_cluster_blocks();
  if (required && required->text() != cluster.text()) {
    refuse(request, cudaErrorInvalidClusterSize,
           "it was compiled for clusters of " + required->text(),
           "launch it with clusters of that size");
  }
  if (cluster.volume() == 0 || cluster.volume() > most || grid.x % cluster.x != 0 ||
      grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    refuse(request, cudaErrorInvalidClusterSize,
           text("a cluster has at most ", most, " blocks and divides the grid, unlike ",
                cluster.text(), " in ", grid.text()),
           "round the grid up to whole clusters");
  }
}

std::string advice_on_shape(const LaunchRequest& request) {
  const u64 most = card().max_threads_per_block;
  if (request.grid.volume() == 0) {
    return "round the number of blocks up, or skip the launch when there is nothing to do";
  }
  if (request.block.volume() > most && request.grid.volume() <= most &&
      request.grid.volume() % kWarpSize == 0) {
    return "give the grid first and the block second";
  }
  return request.block.volume() > most ? "use more blocks of fewer threads"
                                       : "put the longest side along x";
}

void check(const LaunchRequest& request, const DeviceFunction& function, size_t shared_bytes) {
  const u64 threads = request.block.volume();
  if (shared_bytes > function.max_dynamic_shared_bytes()) {
    refuse(request, cudaErrorInvalidValue,
           text(shared_bytes, " bytes of dynamic shared memory exceed its limit of ",
                function.max_dynamic_shared_bytes()),
           function.kernel.static_shared_bytes + shared_bytes <= card().max_shared_per_block
               ? "raise the limit with cudaFuncSetAttribute and "
                 "cudaFuncAttributeMaxDynamicSharedMemorySize"
               : text("use at most the ", card().max_shared_per_block,
                      " bytes that a block can have"));
  }
  if (threads <= card().max_threads_per_block && threads > function.launch_bound()) {
    refuse(request, cudaErrorInvalidValue,
           text(threads, " threads exceed its __launch_bounds__ of ", function.launch_bound()),
           "use a smaller block or a larger bound");
  }
  check_cluster(request, function);
  if (!has_possible_shape(request)) {
    refuse(request, kImpossibleShape,
           text("the grid is ", request.grid.text(), " and the block ", request.block.text(),
                ", but a block has 1 to 1024 threads, at most 64 along z, and a grid has at least "
                "1 block, at most 65535 along y and z"),
           advice_on_shape(request));
  }
  const unsigned registers = function.registers_that_limit(threads);
  if (card().resident_blocks_per_sm(threads, 0, registers) == 0) {
    refuse(request, cudaErrorLaunchOutOfResources,
           text(threads, " threads of ", registers, " registers each need more than the ",
                card().registers_per_sm, " that an SM has"),
           text("use a smaller block, or make the compiler use fewer with __launch_bounds__(",
                threads, ")"));
  }
  if (!request.cooperative) return;
  const u64 resident = u64{card().sms} * function.resident_blocks(threads, shared_bytes);
  if (request.grid.volume() > resident) {
    refuse(request, cudaErrorCooperativeLaunchTooLarge,
           text("the device holds only ", counted(resident, "such block"), " at once"),
           "size the grid by the occupancy calls");
  }
}

// Any other error only repeats an earlier one, or has been reported.
void hold_if_misplaced(cudaError_t error) {
  const std::string what = text("this launch never ran, and failed with ", cudaGetErrorName(error));
  if (error == cudaErrorStreamCaptureImplicit) {
    hold_failed_launch(what + ": it is in the default stream, while another is being captured",
                       "launch it in the captured stream");
  } else if (error == cudaErrorNotPermitted) {
    hold_failed_launch(what + ": a host function may not call CUDA",
                       "queue the launch in the stream, after the host function");
  }
}

cudaError_t launch(const LaunchShape& shape, void** arguments, cudaStream_t stream) {
  const cudaError_t error = call([&] {
    Operation operation = kernel_operation(shape, arguments);
    const LaunchRequest& request = operation.as<queue::Launch>()->request;
    if (!is_stream(stream)) {
      refuse(request, cudaErrorInvalidResourceHandle, "its stream was destroyed, or never created",
             "create the stream before its first use and destroy it after its last");
    }
    if (const int device = stream_of(stream).device; device != this_thread().device) {
      refuse(request, cudaErrorInvalidResourceHandle,
             text("its stream belongs to device ", device, ", and device ", this_thread().device,
                  " is current"),
             "call cudaSetDevice for the stream's device first");
    }
    submit(stream, std::move(operation));
  });
  if (error != cudaSuccess) {
    const std::lock_guard held(runtime_lock());
    if (result_is_dropped) hold_if_misplaced(error);
    if (is_stream(stream)) spoil_capture(stream_of(stream));
  }
  result_is_dropped = false;
  return error;
}

// What is between <<< and >>>. It is a stack, since a launch's arguments may launch kernels too.
struct Configuration {
  dim3 grid, block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// A plain array outlives the thread's destructors, which may still launch kernels.
thread_local std::array<Configuration, 16> configurations;
thread_local size_t configuration_count = 0;

}  // namespace

LaunchShape shape_from(const cudaLaunchConfig_t& config, const void* function) {
  LaunchShape shape{function, config.gridDim, config.blockDim, config.dynamicSmemBytes};
  require(config.numAttrs == 0 || config.attrs != nullptr);
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const cudaLaunchAttributeValue& value = config.attrs[i].val;
    // The other attributes tune caching and scheduling, which change no result.
    if (config.attrs[i].id == cudaLaunchAttributeCooperative) {
      shape.cooperative = value.cooperative != 0;
    } else if (config.attrs[i].id == cudaLaunchAttributeProgrammaticStreamSerialization) {
      shape.starts_early = value.programmaticStreamSerializationAllowed != 0;
    } else if (config.attrs[i].id == cudaLaunchAttributeClusterDimension) {
      shape.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
  }
  return shape;
}

Operation kernel_operation(const LaunchShape& shape, void** arguments) {
  const DeviceFunction function = function_at(shape.function, this_thread().device);
  Kernel& kernel = function.kernel;
  LaunchRequest request;
  request.kernel = &kernel;
  request.grid = dimensions(shape.grid);
  request.block = dimensions(shape.block);
  request.cluster = shape.cluster.value_or(kernel.required_cluster.value_or(Dim3{}));
  request.dynamic_shared_bytes = static_cast<u32>(shape.shared_bytes);
  request.cooperative = shape.cooperative;
  check(request, function, shape.shared_bytes);

  require(arguments != nullptr || kernel.parameters.empty());
  request.parameters.resize(kernel.parameter_bytes);
  for (const auto& [offset, bytes] : kernel.parameters) {
    std::memcpy(request.parameters.data() + offset, *arguments++, bytes);
  }
  return {queue::Launch{shape.function, kernel.name, kernel.device, std::move(request),
                        function.facts.signalling, shape.starts_early}};
}

void perform(const queue::Launch& launch, Step& step) {
  Device& device = device_numbered(launch.device);
  // A launch may also empty a GPU's printf buffer. Doing so when it is full bounds ours.
  if (device.output.size() > device.limits[cudaLimitPrintfFifoSize]) device.show_output();
  LaunchRequest request = launch.request;
  // A graph may run this after a reset, so the kernel is looked up each time.
  const DeviceFunction function = function_at(launch.function, launch.device);
  request.kernel = &function.kernel;
  request.peer_devices = device.peers;
  request.heap_bytes = device.limits[cudaLimitMallocHeapSize];
  request.stack_bytes = device.limits[cudaLimitStackSize];
  request.printf_bytes = device.limits[cudaLimitPrintfFifoSize];
  request.pending_launches = device.limits[cudaLimitDevRuntimePendingLaunchCount];
  request.assembly = [&function] { return function.assembly(); };
  const bool may_overlap = launch.signalling.lets_next_start ||
                           (launch.starts_early && !launch.signalling.waits_for_previous);
  request.footprint = step.needs_footprint || may_overlap ? &step.footprint : nullptr;
  device.has_printed = device.has_printed || function.facts.prints;
  device.has_used_heap = device.has_used_heap || function.facts.uses_heap;

  request.may_wait = launch.signalling.acquire && step.needs_footprint && may_wait(step);
  LaunchResult result = run_kernel(request);
  step.is_waiting = result.fault == Fault::Waiting;
  if (step.is_waiting) return retry_later(step);
  device.fault = error_for(result.fault);
  device.output += result.output;
  device.error_output += result.error_output;
  for (const LaunchReport& report : result.reports) {
    add_counts(program_totals, report.total);
    add_to_reports(report);
  }
  step.reports = std::move(result.reports);
}

cudaKernelNodeParams kernel_parameters_of(queue::Launch& launch, std::vector<void*>& arguments) {
  LaunchRequest& request = launch.request;
  arguments.clear();
  for (const Extent& place : function_at(launch.function, launch.device).kernel.parameters) {
    arguments.push_back(request.parameters.data() + place.offset);
  }
  return {const_cast<void*>(launch.function),
          {request.grid.x, request.grid.y, request.grid.z},
          {request.block.x, request.block.y, request.block.z},
          request.dynamic_shared_bytes,
          arguments.data(),
          nullptr};
}

CUDA_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                              cudaStream_t stream) {
  if (configuration_count == configurations.size()) {
    return query([] {
      fail_unsupported("launches nested more than 16 deep in one another's arguments",
                       "compute the arguments before the launch.");
    });
  }
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return cudaSuccess;
}

CUDA_API cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                void* stream) {
  if (configuration_count == 0) return this_thread().last_error = cudaErrorMissingConfiguration;
  const Configuration& top = configurations[--configuration_count];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  result_is_dropped = true;
  return cudaSuccess;
}

// CUDA 12 compiles <<<...>>> into this call, and CUDA 13 into the next two.
CUDA_API cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes, cudaStream_t stream) {
  return launch({function, grid, block, shared_bytes}, arguments, stream);
}

CUDA_API cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

CUDA_API decltype(::cudaLaunchKernel) __cudaLaunchKernel __attribute__((alias("cudaLaunchKernel")));
CUDA_API decltype(::cudaLaunchKernel) __cudaLaunchKernel_ptsz
    __attribute__((ifunc("resolve_cudaLaunchKernel_ptsz")));

CUDA_API cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                                 void** arguments, size_t shared_bytes,
                                                 cudaStream_t stream) {
  return launch({function, grid, block, shared_bytes, std::nullopt, true}, arguments, stream);
}

CUDA_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                         void** arguments) {
  LaunchShape shape;
  const cudaError_t error = query([&] { shape = shape_from(output(config), function); });
  return error != cudaSuccess ? error : launch(shape, arguments, config->stream);
}

PER_THREAD_ALIAS(cudaLaunchKernel, _ptsz);
PER_THREAD_ALIAS(cudaLaunchCooperativeKernel, _ptsz);
PER_THREAD_ALIAS(cudaLaunchKernelExC, _ptsz);

}  // namespace cudasim::runtime

CUDA_API void cuda_simulator_totals(SimulatorTotals* totals) {
  const std::lock_guard held(cudasim::runtime::runtime_lock());
  *totals = cudasim::runtime::program_totals;
  totals->findings = cudasim::published_findings();  // those on the host too
}
