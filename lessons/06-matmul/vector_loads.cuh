// Step 5: the same tiles, with every load fetching four floats.
#pragma once

#include "../../common/lesson.cuh"

namespace vector_loads {

constexpr int kTile = 128;
constexpr int kDepth = 8;
constexpr int kPatch = 8;
constexpr int kSide = kTile / kPatch;
constexpr int kThreads = kSide * kSide;

// Four neighbours in a row of a matrix, with zeros beyond its edges. `col` is a multiple of 4.
// A float4 must start at a multiple of 16 bytes, and every row does only if 4 divides the width.
__device__ inline float4 load_four(const float* matrix, int rows, int cols, int row, int col) {
  if (row >= rows || col >= cols) return make_float4(0, 0, 0, 0);
  const float* first = matrix + size_t(row) * cols + col;
  if (cols % 4 == 0) return *reinterpret_cast<const float4*>(first);
  return make_float4(first[0], col + 1 < cols ? first[1] : 0, col + 2 < cols ? first[2] : 0,
                     col + 3 < cols ? first[3] : 0);
}

// A thread's 8 rows, and its 8 columns, are now two runs of four, half a tile apart.
__device__ inline int place(int thread, int i) { return i / 4 * (kTile / 2) + thread * 4 + i % 4; }

// A's slice is stored transposed, so that four rows' values for one p lie side by side, as B's
// columns do. Four loads from shared memory now feed the 64 multiply-adds.
__global__ void __launch_bounds__(kThreads, 2)
    multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ __align__(16) float a_slice[kDepth][kTile + 4];  // padded, as in lesson 05
  __shared__ __align__(16) float b_slice[kDepth][kTile];
  const int tile_row = blockIdx.x / blocks_for(n, kTile) * kTile;
  const int tile_col = blockIdx.x % blocks_for(n, kTile) * kTile;
  const int y = threadIdx.x / kSide, x = threadIdx.x % kSide;
  // Each thread brings in one float4 of each slice.
  const int a_row = threadIdx.x * 4 / kDepth, a_p = threadIdx.x * 4 % kDepth;
  const int b_p = threadIdx.x * 4 / kTile, b_col = threadIdx.x * 4 % kTile;

  float sums[kPatch][kPatch] = {};
  for (int start = 0; start < k; start += kDepth) {
    const float4 from_a = load_four(a, m, k, tile_row + a_row, start + a_p);
    const float4 from_b = load_four(b, k, n, start + b_p, tile_col + b_col);
    a_slice[a_p + 0][a_row] = from_a.x;
    a_slice[a_p + 1][a_row] = from_a.y;
    a_slice[a_p + 2][a_row] = from_a.z;
    a_slice[a_p + 3][a_row] = from_a.w;
    *reinterpret_cast<float4*>(&b_slice[b_p][b_col]) = from_b;
    __syncthreads();  // the slices are complete

#pragma unroll
    for (int p = 0; p < kDepth; ++p) {
      __align__(16) float a_values[kPatch], b_values[kPatch];
#pragma unroll
      for (int i = 0; i < kPatch; i += 4) {
        *reinterpret_cast<float4*>(&a_values[i]) =
            *reinterpret_cast<float4*>(&a_slice[p][place(y, i)]);
        *reinterpret_cast<float4*>(&b_values[i]) =
            *reinterpret_cast<float4*>(&b_slice[p][place(x, i)]);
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
      const int row = tile_row + place(y, i), col = tile_col + place(x, j);
      if (row < m && col < n) c[size_t(row) * n + col] = sums[i][j];
    }
  }
}

inline void launch(const float* a, const float* b, float* c, int m, int n, int k) {
  multiply<<<blocks_for(m, kTile) * blocks_for(n, kTile), kThreads>>>(a, b, c, m, n, k);
}

}  // namespace vector_loads
