#include "api/managed.h"

#include <algorithm>
#include <set>

#include "api/capture.h"
#include "api/perform.h"
#include "memory/device_memory.h"

namespace cudasim::runtime {
namespace {

struct Advice {
  int read_mostly = 0;
  int preferred_location = cudaInvalidDeviceId;
  int last_prefetch = cudaInvalidDeviceId;
  std::set<int> accessed_by;
};

std::map<u64, Advice>& all_advice() {
  static auto* const advice = new std::map<u64, Advice>;
  return *advice;
}

Advice& advice_for(const void* pointer, size_t bytes) {
  const auto address = reinterpret_cast<u64>(pointer);
  const Allocation* allocation = device_memory().find(address);
  require(bytes != 0);
  if (allocation == nullptr || allocation->kind != MemoryKind::Managed) {
    fail_with_warning(cudaErrorInvalidValue, "it needs memory from cudaMallocManaged.");
  }
  if (!allocation->holds(address, bytes)) {
    fail_with_warning(cudaErrorInvalidValue, "the range runs past the end of its allocation.");
  }
  return all_advice()[allocation->address];
}

int checked_place(int device, cudaError_t otherwise = cudaErrorInvalidValue) {
  require(device == cudaCpuDeviceId || is_device(device), otherwise);
  return device;
}

cudaError_t prefetch(const void* pointer, size_t bytes, int place, cudaStream_t stream) {
  return call([&] {
    if (stream_of(stream).captured.capture != nullptr) forbid_if_capturing(stream_of(stream));
    advice_for(pointer, bytes);
    checked_place(place, cudaErrorInvalidDevice);
    issue(stream_of(stream), {queue::Prefetch{reinterpret_cast<u64>(pointer), bytes, place}});
  });
}

cudaError_t advise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int place) {
  return call([&] {
    Advice& kept = advice_for(pointer, bytes);
    switch (advice) {
      case cudaMemAdviseSetReadMostly:
      case cudaMemAdviseUnsetReadMostly:
        kept.read_mostly = advice == cudaMemAdviseSetReadMostly ? 1 : 0;
        break;
      case cudaMemAdviseSetPreferredLocation:
        kept.preferred_location = checked_place(place);
        break;
      case cudaMemAdviseUnsetPreferredLocation:
        kept.preferred_location = cudaInvalidDeviceId;
        break;
      case cudaMemAdviseSetAccessedBy:
        kept.accessed_by.insert(checked_place(place));
        break;
      case cudaMemAdviseUnsetAccessedBy:
        kept.accessed_by.erase(checked_place(place));
        break;
      default:
        fail(cudaErrorInvalidValue);
    }
  });
}

#if CUDART_VERSION >= 12020
int place_of(cudaMemLocation location) {
  if (location.type == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}
#endif

}  // namespace

// It changes no byte, so it races with nothing.
void perform(const queue::Prefetch& prefetch, Step& /*step*/) {
  advice_for(reinterpret_cast<void*>(prefetch.address), prefetch.bytes).last_prefetch =
      prefetch.device;
}

void forget_advice(const Allocation& allocation) { all_advice().erase(allocation.address); }

// CUDA 13 dropped the forms that take a device's number, and gave their names to the _v2 forms.
#if CUDART_VERSION < 13000
CUDA_API cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                          cudaStream_t stream) {
  return prefetch(pointer, bytes, device, stream);
}

CUDA_API cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                   int device) {
  return advise(pointer, bytes, advice, device);
}
#else
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaMemAdvise_v2 cudaMemAdvise
#endif

#if CUDART_VERSION >= 12020
CUDA_API cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t bytes,
                                             cudaMemLocation location, unsigned flags,
                                             cudaStream_t stream) {
  if (flags != 0 || location.type == cudaMemLocationTypeInvalid)
    return call([] { fail(cudaErrorInvalidValue); });
  return prefetch(pointer, bytes, place_of(location), stream);
}

CUDA_API cudaError_t cudaMemAdvise_v2(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                      cudaMemLocation location) {
  return advise(pointer, bytes, advice, place_of(location));
}
#endif

CUDA_API cudaError_t cudaMemRangeGetAttribute(void* data, size_t data_bytes,
                                              cudaMemRangeAttribute attribute, const void* pointer,
                                              size_t bytes) {
  return call([&] {
    const Advice& kept = advice_for(pointer, bytes);
    require(data != nullptr && data_bytes != 0 && data_bytes % sizeof(int) == 0);
    int* values = static_cast<int*>(data);
    const size_t room = data_bytes / sizeof(int);
    switch (attribute) {
      case cudaMemRangeAttributeReadMostly:
        *values = kept.read_mostly;
        break;
      case cudaMemRangeAttributePreferredLocation:
        *values = kept.preferred_location;
        break;
      case cudaMemRangeAttributeLastPrefetchLocation:
        *values = kept.last_prefetch;
        break;
      case cudaMemRangeAttributeAccessedBy:
        std::fill_n(values, room, cudaInvalidDeviceId);
        std::copy_n(kept.accessed_by.begin(), std::min(room, kept.accessed_by.size()), values);
        break;
      default:
        fail_unsupported("this attribute of a managed range",
                         "ask for the preferred or the last prefetch location as a device number.");
    }
  });
}

CUDA_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes,
                                              unsigned /*flags*/) {
  return call([&] {
    stream_of(stream);
    advice_for(pointer, std::max<size_t>(bytes, 1));  // zero stands for the whole allocation
  });
}

PER_THREAD_ALIAS(cudaMemPrefetchAsync, _ptsz);
PER_THREAD_ALIAS(cudaStreamAttachMemAsync, _ptsz);
#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
PER_THREAD_ALIAS(cudaMemPrefetchAsync_v2, _ptsz);
#endif

}  // namespace cudasim::runtime
