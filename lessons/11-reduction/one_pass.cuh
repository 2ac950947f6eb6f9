// One launch and no waiting: whichever block finishes last adds up the blocks' sums.
#pragma once

#include <algorithm>

#include "../../common/lesson.cuh"
#include "block_sum.cuh"

constexpr int kLoads = 4;  // float4 loads that each thread has in flight at once

// There is one counter, so two launches must not overlap, as they could on different streams.
__device__ unsigned blocks_finished = 0;

__global__ void sum_one_pass(const float* x, size_t n, float* sums, float* total) {
  const float4* quads = reinterpret_cast<const float4*>(x);
  const size_t quad_count = n / 4, per_block = kLoads * blockDim.x;
  float sum = 0;
  for (size_t i = blockIdx.x * per_block + threadIdx.x; i < quad_count;
       i += gridDim.x * per_block) {
    float4 loaded[kLoads];
    for (int k = 0; k < kLoads; ++k) {
      const size_t j = i + k * blockDim.x;
      loaded[k] = j < quad_count ? quads[j] : float4{};
    }
    for (const float4& quad : loaded) sum += (quad.x + quad.y) + (quad.z + quad.w);
  }
  if (blockIdx.x == 0 && threadIdx.x < n % 4) sum += x[4 * quad_count + threadIdx.x];
  sum = block_sum(sum);

  if (gridDim.x > 1) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
      sums[blockIdx.x] = sum;
      __threadfence();  // whoever sees this block counted also sees its sum
      // atomicInc wraps to zero after the limit, which leaves the counter ready for next time.
      is_last = atomicInc(&blocks_finished, gridDim.x - 1) == gridDim.x - 1;
      if (is_last) __threadfence();  // read the sums only after the count
    }
    __syncthreads();  // is_last is written, and block_sum's shared memory is free again
    if (!is_last) return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) sum += sums[i];
    sum = block_sum(sum);
  }
  if (threadIdx.x == 0) *total = sum;
}

inline void launch_one_pass(const float* x, size_t n, float* scratch, float* total, int block) {
  const unsigned grid = std::min(blocks_for(n, 4 * kLoads * block), most_blocks());
  sum_one_pass<<<grid, block>>>(x, n, scratch, total);
}
