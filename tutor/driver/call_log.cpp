// Stands between the answer and the simulator: notes each call, then passes it on.
#include "call_log.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#define SIMULATORS(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::uint64_t number_of(cudaStream_t stream) {
  return stream == cudaStreamLegacy ? 0 : reinterpret_cast<std::uint64_t>(stream);
}

bool is_on_device(const void* pointer) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess &&
         attributes.type == cudaMemoryTypeDevice;
}

void note_copy(const void* to, const void* from, size_t bytes, cudaStream_t stream) {
  if (is_on_device(to) == is_on_device(from)) return;
  call_log.push_back({is_on_device(to) ? Call::kCopyIn : Call::kCopyOut, number_of(stream), bytes});
}

}  // namespace

extern "C" {

// nvcc turns <<<...>>> into a call of this.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  call_log.push_back({Call::kLaunch, number_of(stream), shared,
                      std::uint64_t{grid.x} * grid.y * grid.z,
                      std::uint64_t{block.x} * block.y * block.z});
  return SIMULATORS(__cudaPushCallConfiguration)(grid, block, shared, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  note_copy(to, from, bytes, nullptr);
  return SIMULATORS(cudaMemcpy)(to, from, bytes, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  note_copy(to, from, bytes, stream);
  return SIMULATORS(cudaMemcpyAsync)(to, from, bytes, kind, stream);
}

cudaError_t cudaDeviceSynchronize() {
  call_log.push_back({Call::kWait});
  return SIMULATORS(cudaDeviceSynchronize)();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  call_log.push_back({Call::kWait, number_of(stream)});
  return SIMULATORS(cudaStreamSynchronize)(stream);
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  call_log.push_back({Call::kAllocate, 0, bytes});
  return SIMULATORS(cudaMalloc)(pointer, bytes);
}

cudaError_t cudaFree(void* pointer) {
  if (pointer != nullptr) call_log.push_back({Call::kFree});
  return SIMULATORS(cudaFree)(pointer);
}
}
