#include "api/allocate.h"

#include <cstdlib>

#include "api/capture.h"
#include "api/device.h"
#include "api/host/host_array.h"
#include "api/host/host_fault.h"
#include "api/logging.h"
#include "api/managed.h"
#include "api/pool.h"
#include "api/registry.h"
#include "api/warnings.h"
#include "base/settings.h"
#include "base/text.h"
#include "memory/device_memory.h"
#include "queue/in_flight.h"
#include "queue/page_guard.h"

namespace cudasim::runtime {
namespace {

constexpr size_t kPitchAlignment = 512;

size_t host_visible_allocations = 0;

// The flags that pinned and registered memory was made with, by its address.
std::map<u64, unsigned>& host_flags() {
  static auto* const flags = new std::map<u64, unsigned>;
  return *flags;
}

Allocation* allocation_at(const void* pointer) {
  return device_memory().find(reinterpret_cast<u64>(pointer));
}

bool is_page_locked(const Allocation* allocation) {
  return allocation != nullptr && allocation->page_locked();
}

[[noreturn]] void fail_for_want_of_memory(size_t bytes) {
  if (const auto as_signed = static_cast<s64>(bytes); as_signed < 0) {
    fail_with_warning(cudaErrorMemoryAllocation,
                      text("the size is ", as_signed, ". If an int overflowed, use size_t."));
  }
  // Even a program that checks would take the simulator's own limit for the card's.
  if (std::getenv("CUDASIM_MEMORY") == nullptr) {
    fail_with_warning(cudaErrorMemoryAllocation,
                      text("there is no room for ", bytes, " bytes in the simulator's ",
                           settings().memory_bytes, ". CUDASIM_MEMORY gives it more."));
  }
  fail(cudaErrorMemoryAllocation);
}

void allocate_into(void** pointer, size_t bytes, MemoryKind kind) {
  forbid_during_strict_capture();
  output(pointer) = nullptr;
  void* const allocated = allocate(bytes, kind, this_thread().device);
  if (allocated != nullptr) log_allocation(*allocation_at(allocated));
  *pointer = allocated;
}

// Any of them may be using memory that the host can address.
void wait_for_every_device() {
  for (int device = 0; is_device(device); ++device) {
    device_numbered(device).catch_up(queue::all_work_of(device));
  }
  current_device().wait_for_all();
}

size_t product_or_fail(size_t a, size_t b) {
  size_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), cudaErrorMemoryAllocation);
  return product;
}

Allocation& allocation_starting_at(const void* pointer) {
  const auto address = reinterpret_cast<u64>(pointer);
  Allocation* allocation = device_memory().find(address);
  if (allocation != nullptr && allocation->address == address) return *allocation;
  const Allocation* nearest = device_memory().nearest(address);
  const bool twice = nearest != nullptr && nearest->freed() && nearest->address == address;
  fail_with_warning(cudaErrorInvalidValue, twice ? "this memory was already freed."
                                                 : "no CUDA allocation returned this pointer.");
}

}  // namespace

void* allocate(size_t bytes, MemoryKind kind, int device) {
  if (bytes == 0) return nullptr;
  watch_for_host_faults();
  const Allocation* allocation = device_memory().allocate(bytes, kind, device);
  if (allocation == nullptr) fail_for_want_of_memory(bytes);
  if (allocation->host_visible()) add_host_visible(*allocation);
  return reinterpret_cast<void*>(allocation->address);
}

Allocation& freeable_at(const void* pointer) {
  Allocation& allocation = allocation_starting_at(pointer);
  if (is_page_locked(&allocation)) {
    fail_with_warning(cudaErrorInvalidValue, "this is host memory, not memory from cudaMalloc.");
  }
  require(allocation.kind != MemoryKind::Heap && allocation.name.empty());
  return allocation;
}

bool has_host_visible_memory() { return host_visible_allocations != 0; }

void add_host_visible(const Allocation& allocation) {
  ++host_visible_allocations;
  u64 first = allocation.address, end = first + allocation.size;
  if (allocation.kind == MemoryKind::Registered) {
    // Its ends may share their pages with anything, the simulator's own data included.
    const std::optional<HostArray> block = heap_block_at(first);
    if (!block || !block->holds(first, allocation.size) || !owns_its_pages(*block)) {
      first = round_up(first, kPageBytes);
      end -= end % kPageBytes;
    }
  }
  if (first < end) queue::add_guarded_range(first, end - first);
}

void release(Allocation& allocation) {
  log_free(allocation);
  queue::forget_uses(allocation.address, allocation.size);
  discard(allocation);
}

void discard(Allocation& allocation) {
  if (allocation.host_visible()) {
    --host_visible_allocations;
    queue::remove_guarded_range(allocation.address, allocation.size);
  }
  host_flags().erase(allocation.address);
  forget_advice(allocation);
  return_to_pool(allocation);
  device_memory().release(allocation);
}

void free_all(int device) {
  for (Allocation* allocation : device_memory().live(device)) {
    const bool is_managed_variable =
        allocation->kind == MemoryKind::Managed && !allocation->name.empty();
    if (!is_managed_variable) release(*allocation);
  }
}

CUDA_API cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return call([&] { allocate_into(pointer, bytes, MemoryKind::Device); });
}

CUDA_API cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return call([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_into(pointer, bytes, MemoryKind::Managed);
  });
}

CUDA_API cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&] {
    require(width <= SIZE_MAX - kPitchAlignment, cudaErrorMemoryAllocation);
    output(pitch) = round_up(width, kPitchAlignment);
    allocate_into(pointer, product_or_fail(*pitch, height), MemoryKind::Device);
    if (Allocation* allocation = allocation_at(*pointer)) {
      allocation->pitch = *pitch;
      allocation->row_bytes = width;
    }
  });
}

CUDA_API cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  size_t rows = 0;
  const cudaError_t error = call([&] {
    rows = product_or_fail(extent.height, extent.depth);
    output(pointer) = {nullptr, 0, extent.width, extent.height};
  });
  if (error != cudaSuccess) return error;
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

CUDA_API cudaError_t cudaFree(void* pointer) {
  return call([&] {
    forbid_during_strict_capture();
    if (pointer == nullptr || free_if_stream_ordered(pointer)) return;
    const Allocation* allocation = allocation_at(pointer);
    if (allocation != nullptr && allocation->host_visible()) wait_for_every_device();
    if (allocation != nullptr) device_numbered(allocation->device).wait_for_all();
    current_device().wait_for_all();
    release(freeable_at(pointer));
  });
}

CUDA_API cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return call([&] {
    require((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) ==
            0);
    allocate_into(pointer, bytes, MemoryKind::Pinned);
    host_flags()[reinterpret_cast<u64>(*pointer)] = flags;
  });
}

CUDA_API cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

CUDA_API cudaError_t cudaFreeHost(void* pointer) {
  return call([&] {
    if (pointer == nullptr) return;
    forbid_during_strict_capture();
    wait_for_every_device();
    Allocation& allocation = allocation_starting_at(pointer);
    if (allocation.kind != MemoryKind::Pinned) {
      fail_with_warning(cudaErrorInvalidValue, "this memory did not come from cudaMallocHost.");
    }
    release(allocation);
  });
}

CUDA_API cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([&] {
    const Allocation* nearest = device_memory().nearest(reinterpret_cast<u64>(pointer));
    constexpr unsigned kKnown = cudaHostRegisterPortable | cudaHostRegisterMapped |
                                cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
    require(pointer != nullptr && bytes != 0 && (flags & ~kKnown) == 0);
    require(nearest == nullptr || nearest->kind == MemoryKind::Registered);
    const Allocation* adopted = device_memory().adopt(pointer, bytes, this_thread().device);
    require(adopted != nullptr, cudaErrorHostMemoryAlreadyRegistered);
    host_flags()[adopted->address] = flags;
    add_host_visible(*adopted);
  });
}

CUDA_API cudaError_t cudaHostUnregister(void* pointer) {
  return call([&] {
    Allocation* allocation = allocation_at(pointer);
    require(allocation != nullptr, cudaErrorHostMemoryNotRegistered);
    require(allocation->kind == MemoryKind::Registered &&
            allocation->address == reinterpret_cast<u64>(pointer));
    wait_for_every_device();
    release(*allocation);
  });
}

// With unified addressing all page-locked memory is mapped, and at the same address.
CUDA_API cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call([&] {
    require(flags == 0 && is_page_locked(allocation_at(on_host)));
    output(on_device) = on_host;
  });
}

CUDA_API cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([&] {
    const Allocation* allocation = allocation_at(pointer);
    require(is_page_locked(allocation));
    output(flags) = host_flags()[allocation->address] | cudaHostAllocMapped;
  });
}

CUDA_API cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    const u64 capacity = settings().memory_bytes;
    const u64 used = device_memory().used_bytes(this_thread().device);
    if (free != nullptr) *free = capacity - std::min(used, capacity);
    if (total != nullptr) *total = capacity;
  });
}

CUDA_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* result, const void* pointer) {
  return call([&] {
    cudaPointerAttributes& attributes = output(result) = {};
    const Allocation* allocation = allocation_at(pointer);
    attributes.device = allocation != nullptr ? allocation->device : cudaInvalidDeviceId;
    if (allocation == nullptr || allocation->host_visible()) {
      attributes.hostPointer = const_cast<void*>(pointer);
    }
    if (allocation == nullptr) return;
    attributes.devicePointer = const_cast<void*>(pointer);
    attributes.type = is_page_locked(allocation)   ? cudaMemoryTypeHost
                      : allocation->host_visible() ? cudaMemoryTypeManaged
                                                   : cudaMemoryTypeDevice;
  });
}

CUDA_API cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&] {
    output(pointer) = reinterpret_cast<void*>(symbol_at(symbol, this_thread().device).address);
  });
}

CUDA_API cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { output(bytes) = symbol_at(symbol, this_thread().device).size; });
}

}  // namespace cudasim::runtime
