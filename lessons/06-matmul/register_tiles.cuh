// Step 4: each thread computes an 8 x 8 patch of C, which it keeps in registers.
#pragma once

#include "../../common/lesson.cuh"

namespace register_tiles {

constexpr int kTile = 128;  // a block computes 128 x 128 of C
constexpr int kDepth = 8;   // from slices of A and B this deep
constexpr int kPatch = 8;   // a thread computes 8 x 8 of the tile
constexpr int kSide = kTile / kPatch;
constexpr int kThreads = kSide * kSide;

// For each p, a thread reads 8 values of A and 8 of B from shared memory, and gets 64
// multiply-adds out of them. Its rows and columns lie 16 apart, so that neighbouring threads use
// neighbouring banks and write neighbouring elements of C.
__global__ void __launch_bounds__(kThreads, 2)
    multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_slice[kTile][kDepth];
  __shared__ float b_slice[kDepth][kTile];
  const int tile_row = blockIdx.x / blocks_for(n, kTile) * kTile;
  const int tile_col = blockIdx.x % blocks_for(n, kTile) * kTile;
  const int y = threadIdx.x / kSide, x = threadIdx.x % kSide;

  float sums[kPatch][kPatch] = {};
  for (int start = 0; start < k; start += kDepth) {
    // A slice has four times more elements than the block has threads.
#pragma unroll
    for (int turn = 0; turn < kTile * kDepth / kThreads; ++turn) {
      const int i = turn * kThreads + threadIdx.x;
      const int row = tile_row + i / kDepth, a_p = start + i % kDepth;
      const int b_p = start + i / kTile, col = tile_col + i % kTile;
      a_slice[i / kDepth][i % kDepth] = row < m && a_p < k ? a[size_t(row) * k + a_p] : 0;
      b_slice[i / kTile][i % kTile] = b_p < k && col < n ? b[size_t(b_p) * n + col] : 0;
    }
    __syncthreads();  // the slices are complete

    // Registers cannot be indexed at run time. Unrolling makes every index a constant.
#pragma unroll
    for (int p = 0; p < kDepth; ++p) {
      float a_values[kPatch], b_values[kPatch];
#pragma unroll
      for (int i = 0; i < kPatch; ++i) {
        a_values[i] = a_slice[y + i * kSide][p];
        b_values[i] = b_slice[p][x + i * kSide];
      }
#pragma unroll
      for (int i = 0; i < kPatch; ++i) {
#pragma unroll
        for (int j = 0; j < kPatch; ++j) sums[i][j] += a_values[i] * b_values[j];
      }
    }
    __syncthreads();  // everyone has finished reading, so the slices may be overwritten
  }

#pragma unroll
  for (int i = 0; i < kPatch; ++i) {
#pragma unroll
    for (int j = 0; j < kPatch; ++j) {
      const int row = tile_row + y + i * kSide, col = tile_col + x + j * kSide;
      if (row < m && col < n) c[size_t(row) * n + col] = sums[i][j];
    }
  }
}

inline void launch(const float* a, const float* b, float* c, int m, int n, int k) {
  multiply<<<blocks_for(m, kTile) * blocks_for(n, kTile), kThreads>>>(a, b, c, m, n, k);
}

}  // namespace register_tiles
