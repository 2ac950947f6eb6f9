// Seeded inputs for the kernels that the time model is compared with. See docs/estimate.md.
#pragma once

#include <cstdint>
#include <vector>

#include "../../common/check.cuh"

constexpr int kK = 1024, kM = kK * kK;

inline uint32_t random_bits() {
  static uint64_t state = 7;
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<uint32_t>(state >> 32);
}

inline float random_unit() { return static_cast<float>(random_bits() >> 8) / (1 << 24); }

template <class T>
T* on_device(const std::vector<T>& host) {
  T* device = nullptr;
  CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
  CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T, class Make>
T* made_by(size_t count, Make make) {
  std::vector<T> host(count);
  for (T& value : host) value = make();
  return on_device(host);
}

template <class T = float>
T* reals(size_t count) {
  return made_by<T>(count, random_unit);
}

template <class T = int>
T* integers(size_t count, uint32_t below) {
  return made_by<T>(count, [=] { return static_cast<T>(random_bits() % below); });
}

template <class T = float>
T* zeros(size_t count) {
  return on_device(std::vector<T>(count));
}

template <class T>
T* as(void* memory) {
  return static_cast<T*>(memory);
}

// A depth of 0 makes a flat one.
inline cudaTextureObject_t texture_of(float* texels, cudaExtent size,
                                      cudaTextureFilterMode filter) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMemcpy3DParms copy = {};
  CHECK(cudaMalloc3DArray(&copy.dstArray, &format, size));
  copy.srcPtr = {texels, size.width * sizeof(float), size.width, size.height};
  copy.extent = {size.width, size.height, size.depth == 0 ? 1 : size.depth};
  copy.kind = cudaMemcpyDeviceToDevice;
  CHECK(cudaMemcpy3D(&copy));
  cudaResourceDesc resource = {};
  resource.res.array.array = copy.dstArray;
  cudaTextureDesc reading = {};
  reading.filterMode = filter;
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  return texture;
}

__device__ inline int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
