// How long a texture fetch takes, and how often an SM can make one, when it hits in L1.
#include "probe.cuh"

constexpr int kTrips = 256, kFetches = 8;

template <class T>
cudaTextureObject_t texture_of_zeros(int dimensions, cudaTextureFilterMode filter) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource = {};
  if (dimensions == 1) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {zeros<T>(4096), format, 4096 * sizeof(T)};
  } else {
    cudaMemcpy3DParms copy = {};
    CHECK(cudaMalloc3DArray(&copy.dstArray, &format, {64, 64, dimensions == 3 ? 4U : 0U}));
    copy.srcPtr = {zeros<T>(4 * 4096), 64 * sizeof(T), 64, 64};
    copy.extent = {64, 64, dimensions == 3 ? 4U : 1U};
    copy.kind = cudaMemcpyDeviceToDevice;
    CHECK(cudaMemcpy3D(&copy));
    resource.res.array.array = copy.dstArray;
  }
  cudaTextureDesc reading = {};
  reading.filterMode = filter;
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  return texture;
}

__device__ float sum_of(float texel) { return texel; }
__device__ float sum_of(float4 texel) { return texel.x + texel.y + texel.z + texel.w; }

// Neighbouring lanes are `step` texels apart.
template <class T, int kDimensions, int kAtOnce>
__global__ void fetch(cudaTextureObject_t texture, float2 step, float* out) {
  float x = threadIdx.x % 32 * step.x + 0.7F;
  const float y = threadIdx.x % 32 * step.y + 0.7F;
#pragma unroll 1
  for (int trip = 0; trip < kTrips; ++trip) {
    float sum = 0;
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if constexpr (kDimensions == 1) sum += sum_of(tex1Dfetch<T>(texture, int(x) + 32 * k));
      if constexpr (kDimensions == 2) sum += sum_of(tex2D<T>(texture, x, y + k));
      if constexpr (kDimensions == 3) sum += sum_of(tex3D<T>(texture, x, y + k, 1.2F));
    }
    x += sum;
  }
  out[threadIdx.x] = x;
}

template <class T, int kDimensions>
void measure(cudaTextureFilterMode filter) {
  const cudaTextureObject_t texture = texture_of_zeros<T>(kDimensions, filter);
  float* const out = zeros<float>(1024);
  const std::string what = formatted("%d dimensions, %zu bytes, %s", kDimensions, sizeof(T),
                                     filter == cudaFilterModeLinear ? "linear" : "nearest");
  show(what + ", latency", extra_cycles([&] {
                             fetch<T, kDimensions, 1><<<1, 32>>>(texture, {1, 0}, out);
                           }) / kTrips,
       "cycles");
  for (const float2 step : {float2{1, 0}, float2{0, 1}, float2{0.8F, 0.6F}}) {
    const auto launch = [&] { fetch<T, kDimensions, kFetches><<<1, 1024>>>(texture, step, out); };
    show(formatted("%s, step (%g, %g)", what.c_str(), step.x, step.y),
         extra_cycles(launch) / (kTrips * kFetches * 32), "cycles a request");
  }
}

int main() {
  measure<float, 1>(cudaFilterModePoint);
  measure<float4, 1>(cudaFilterModePoint);
  for (const cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
    measure<float, 2>(filter);
    measure<float4, 2>(filter);
    measure<float, 3>(filter);
  }
}
