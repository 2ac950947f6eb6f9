#include "exec/instructions/builtins.h"

#include <driver_types.h>

#include <utility>

#include "base/error_text.h"
#include "base/exemptions.h"
#include "base/text.h"
#include "cards/card.h"
#include "exec/access/access.h"
#include "exec/decode/program.h"
#include "exec/explain/explain.h"
#include "exec/worker.h"
#include "memory/device_memory.h"

namespace cudasim {
namespace {

constexpr size_t kMostAssertOutput = 8192;

bool heap_ran_out = false;

u64 assert_fail(const BuiltinCall& call) {
  const Warp& warp = call.warp;
  const auto triple = [](Dim3 at) { return text("[", at.x, ",", at.y, ",", at.z, "]"); };
  std::string& output = warp.worker->pass.error_output;
  if (output.size() < kMostAssertOutput) {
    const Dim3 thread = warp.worker->launch.request.block.position(warp.thread(call.lane));
    output += text(read_string(call, call.argument(1)), ":", call.argument(2), ": ",
                   read_string(call, call.argument(3)), ": block: ", triple(warp.block->position),
                   ", thread: ", triple(thread), " Assertion `",
                   read_string(call, call.argument(0)), "` failed.\n");
  }
  // The other lanes that failed with this one have their say first.
  if (warp.active >> call.lane == 1) throw Abort{Fault::Assert};
  return 0;
}

u64& heap_in_use(Worker& worker) {
  std::optional<u64>& in_use = worker.pass.heap_in_use;
  if (in_use) return *in_use;
  in_use = 0;
  for (const Allocation* allocation : device_memory().live(worker.launch.kernel.device)) {
    if (allocation->kind == MemoryKind::Heap) *in_use += allocation->size;
  }
  return *in_use;
}

Allocation* allocate(Worker& worker, u64 bytes) {
  Allocation* made = device_memory().allocate(bytes, MemoryKind::Heap, worker.launch.kernel.device);
  if (made == nullptr) return nullptr;
  worker.pass.heap_made.push_back(made);
  return made;
}

u64 take_from_heap(Worker& worker, u64 bytes) {
  u64& in_use = heap_in_use(worker);
  const u64 limit = worker.launch.request.heap_bytes;
  const Allocation* made =
      bytes <= limit - std::min(limit, in_use) ? allocate(worker, bytes) : nullptr;
  if (made == nullptr) {
    heap_ran_out = true;
    return 0;
  }
  in_use += bytes;
  return made->address;
}

u64 device_free(const BuiltinCall& call) {
  Worker& worker = *call.warp.worker;
  const u64 address = call.argument(0);
  if (address == 0) return 0;
  Allocation* allocation = device_memory().find(address);
  u64& in_use = heap_in_use(worker);
  if (allocation == nullptr || allocation->kind != MemoryKind::Heap ||
      allocation->address != address ||
      !worker.pass.heap_freed.emplace(address, allocation).second) {
    report_bad_free({call.warp, call.instruction, call.lane});
  }
  in_use -= allocation->size;
  // A later use of it must be looked up afresh, and found out.
  for (AccessCache& site : worker.sites) {
    if (site.allocation == allocation) site.places = 0;
  }
  return 0;
}

u8& last_error(const BuiltinCall& call) { return call.warp.extras->last_error[call.lane]; }

u64 fail(const BuiltinCall& call, cudaError_t error) {
  return last_error(call) = static_cast<u8>(error);
}

ThreadId caller(const BuiltinCall& call) {
  return {call.warp.block->number, call.warp.thread(call.lane)};
}

u64 ask_for_error(const BuiltinCall& call) {
  call.warp.worker->pass.unchecked_launches.erase(caller(call));
  return last_error(call);
}

u64 fail_launch(const BuiltinCall& call, cudaError_t error) {
  call.warp.worker->pass.unchecked_launches[caller(call)] = {
      user_line(call.warp, call.instruction), error == cudaErrorLaunchPendingCountExceeded};
  return fail(call, error);
}

Dim3 dim3_argument(const BuiltinCall& call, size_t index) {
  Dim3 extents;
  std::memcpy(&extents, call.argument_bytes(index),
              std::min<size_t>(sizeof extents, call.arguments[index].bytes));
  return extents;
}

// A launch from the device asks for a buffer, fills it with the arguments, and hands it back.
u64 get_parameter_buffer(const BuiltinCall& call) {
  Worker& worker = *call.warp.worker;
  const LaunchRequest& parent = worker.launch.request;
  const Program::Symbol* symbol = parent.kernel->program->function_at(call.argument(0));
  if (symbol == nullptr || !symbol->function->is_kernel) {
    report_bad_call(call.warp, call.instruction, call.argument(0));
  }
  LaunchRequest child;
  child.kernel = &parent.kernel->program->kernel(*symbol, parent.kernel->device);
  child.grid = dim3_argument(call, 1);
  child.block = dim3_argument(call, 2);
  child.dynamic_shared_bytes = static_cast<u32>(call.argument(3));
  child.peer_devices = parent.peer_devices;
  child.heap_bytes = parent.heap_bytes;
  child.stack_bytes = parent.stack_bytes;
  child.printf_bytes = parent.printf_bytes;
  child.pending_launches = parent.pending_launches;
  child.footprint = parent.footprint;
  child.depth = parent.depth + 1;
  if (!has_possible_shape(child) || child.dynamic_shared_bytes + child.kernel->static_shared_bytes >
                                        card().default_shared_per_block) {
    exempt::kEmptyChildGrid&& child.grid.volume() == 0
        ? fail(call, cudaErrorInvalidConfiguration)
        : fail_launch(call, cudaErrorInvalidConfiguration);
    return 0;
  }
  Allocation* buffer = allocate(worker, child.kernel->parameter_bytes);
  if (buffer == nullptr) {
    fail(call, cudaErrorMemoryAllocation);
    return 0;
  }
  worker.pass.children_in_making[buffer->address] = std::move(child);
  return buffer->address;
}

// Children run after their parent, in the order of launch, except that tail launches come last.
u64 launch_from_device(const BuiltinCall& call) {
  constexpr u64 kTailLaunchStream = 3, kFireAndForgetStream = 4;
  Pass& pass = call.warp.worker->pass;
  auto child = pass.children_in_making.extract(call.argument(0));
  if (child.empty()) return fail(call, cudaErrorInvalidValue);
  Allocation* buffer = device_memory().find(child.key());
  child.mapped().parameters.assign(buffer->data, buffer->data + buffer->size);
  pass.heap_freed[buffer->address] = buffer;
  const u64 stream = call.argument(1);
  // On an H100, fire-and-forget launches, and those of a lone thread, start as fast as they come.
  const bool is_from_another = std::exchange(pass.last_launcher, caller(call)) != caller(call);
  const bool waits =
      stream == kTailLaunchStream || (stream != kFireAndForgetStream && is_from_another);
  if (waits && ++pass.pending_launches > child.mapped().pending_launches) {
    return fail_launch(call, cudaErrorLaunchPendingCountExceeded);
  }
  // Each block has a default stream of its own. Created streams are not told apart.
  if (stream == 0 || stream == kTailLaunchStream)
    child.mapped().device_stream = stream == 0 ? ~u64{id_of(call.warp).block.number} : stream;
  (stream == kTailLaunchStream ? pass.tail_children : pass.children)
      .push_back(std::move(child.mapped()));
  return cudaSuccess;
}

// Through the pointer that is the call's first argument.
u64 store_int(const BuiltinCall& call, u64 value, unsigned bytes) {
  const Accessor accessor{call.warp, call.instruction, call.lane};
  const MemoryRange range =
      locate(accessor, Space::Generic, call.argument(0), bytes, bytes, AccessKind::Write);
  write_memory(accessor, range, reinterpret_cast<const std::byte*>(&value), nullptr);
  return cudaSuccess;
}

u64 cuda_malloc(const BuiltinCall& call) {
  const u64 address = take_from_heap(*call.warp.worker, call.argument(1));
  store_int(call, address, sizeof address);
  return address != 0 ? u64{cudaSuccess} : fail(call, cudaErrorMemoryAllocation);
}

// The text, copied once to where a kernel can read it.
u64 device_string(const BuiltinCall& call, const char* string) {
  static std::map<std::pair<int, const char*>, std::pair<u64, u64>> copies;  // address and serial
  const int device = call.warp.worker->launch.kernel.device;
  auto& [address, serial] = copies[{device, string}];
  const Allocation* kept = device_memory().find(address);
  if (kept != nullptr && kept->serial == serial) return address;
  const size_t bytes = std::strlen(string) + 1;
  Allocation* copy = device_memory().allocate(bytes, MemoryKind::Heap, device);
  if (copy == nullptr) return 0;
  std::memcpy(copy->data, string, bytes);
  copy->written.mark(0, bytes);
  serial = copy->serial;
  return address = copy->address;
}

u64 succeed(const BuiltinCall& /*call*/) { return cudaSuccess; }

struct Entry {
  std::string_view name;
  size_t arguments;
  Builtin run;
};

using Caller = const BuiltinCall&;

// Since children run one after another, every stream and event is already in order.
constexpr Entry kBuiltins[] = {
    {"vprintf", 2, device_printf},
    {"__assertfail", 5, assert_fail},
    {"malloc", 1, [](Caller call) { return take_from_heap(*call.warp.worker, call.argument(0)); }},
    {"__cudaCDP2Malloc", 2, cuda_malloc},
    {"__cudaCDP2Free", 1, device_free},
    {"__cudaCDP2GetErrorName", 1,
     [](Caller call) {
       return device_string(call, error_name(static_cast<cudaError_t>(call.argument(0))));
     }},
    {"__cudaCDP2GetErrorString", 1,
     [](Caller call) {
       return device_string(call, error_description(static_cast<cudaError_t>(call.argument(0))));
     }},
    {"free", 1, device_free},
    {"__cudaCDP2GetParameterBufferV2", 4, get_parameter_buffer},
    {"__cudaCDP2LaunchDeviceV2", 2, launch_from_device},
    {"__cudaCDP2LaunchDeviceV2_ptsz", 2, launch_from_device},
    {"__cudaCDP2GetLastError", 0,
     [](Caller call) -> u64 {
       ask_for_error(call);
       return std::exchange(last_error(call), 0);
     }},
    {"__cudaCDP2PeekAtLastError", 0, ask_for_error},
    {"__cudaCDP2GetDevice", 1,
     [](Caller call) { return store_int(call, call.warp.worker->launch.kernel.device, 4); }},
    {"__cudaCDP2StreamCreateWithFlags", 2, [](Caller call) { return store_int(call, 5, 8); }},
    {"__cudaCDP2EventCreateWithFlags", 2, [](Caller call) { return store_int(call, 0, 8); }},
    {"__cudaCDP2StreamDestroy", 1, succeed},
    {"__cudaCDP2EventDestroy", 1, succeed},
    {"__cudaCDP2EventRecord", 2, succeed},
    {"__cudaCDP2StreamWaitEvent", 3, succeed},
};

}  // namespace

bool device_heap_ran_out() { return heap_ran_out; }

Builtin find_builtin(std::string_view name, size_t arguments) {
  for (const Entry& entry : kBuiltins) {
    if (entry.name == name && entry.arguments == arguments) return entry.run;
  }
  return nullptr;
}

}  // namespace cudasim
