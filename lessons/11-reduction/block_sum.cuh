// Sums over a warp and over a block, with shuffles.
#pragma once

#include "../../common/device.cuh"

// A shuffle reads a register of another lane. After five steps, lane 0 holds the sum of all 32.
__device__ inline float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xFFFFFFFF, value, distance);
  }
  return value;
}

// Every thread of the block must call this. Thread 0 gets the sum.
__device__ inline float block_sum(float value) {
  __shared__ float warp_sums[32];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  value = warp_sum(value);
  if (lane == 0) warp_sums[warp] = value;
  __syncthreads();  // every warp has written its sum
  if (warp == 0) value = warp_sum(lane < blockDim.x / 32 ? warp_sums[lane] : 0);
  return value;
}

// For a grid-stride loop. At the default block size this is a few times what the GPU holds at once,
// so that an SM which finishes early finds more to do.
inline unsigned most_blocks() { return 16 * sm_count(); }
