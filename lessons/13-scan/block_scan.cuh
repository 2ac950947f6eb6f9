// Scans over a warp and over a block, with shuffles.
#pragma once

// Returns the sum of this lane's value and those of the lanes before it.
__device__ inline unsigned warp_scan(unsigned value) {
  const unsigned lane = threadIdx.x % 32;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(0xFFFFFFFF, value, distance);
    if (lane >= distance) value += earlier;
  }
  return value;
}

// After a scan, the last lane holds the warp's total. This hands it to every lane.
__device__ inline unsigned last_lane(unsigned value) { return __shfl_sync(0xFFFFFFFF, value, 31); }

struct Scanned {
  unsigned mine;   // the sum up to and including this thread's value
  unsigned total;  // the sum of the whole block
};

// Scans each warp, then the warps' totals. Every thread of the block must call it.
__device__ inline Scanned block_scan(unsigned value) {
  __shared__ unsigned warp_totals[32];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  value = warp_scan(value);
  if (lane == 31) warp_totals[warp] = value;
  __syncthreads();  // every warp has written its total
  const unsigned total = lane < blockDim.x / 32 ? warp_totals[lane] : 0;
  __syncthreads();  // every warp has read them, so the next call may write
  // Lane w now stands for warp w, so that is the lane to ask what comes before this warp.
  const unsigned scanned = warp_scan(total);
  const unsigned before = __shfl_sync(0xFFFFFFFF, scanned - total, warp);
  return {before + value, last_lane(scanned)};
}
