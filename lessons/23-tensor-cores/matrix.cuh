// A view of a row-major matrix in device memory. It owns nothing.
#pragma once

#include <cuda_fp16.h>

template <typename T>
struct Matrix {
  T* data;
  int rows;
  int cols;
  size_t pitch;  // Rows start this many elements apart.

  __host__ __device__ T* at(int row, int col) const { return data + row * pitch + col; }
  __device__ bool contains(int row, int col) const { return row < rows && col < cols; }
};

using HalfMatrix = Matrix<half>;
using FloatMatrix = Matrix<float>;

// Keeps every grid within 65535 blocks along y.
inline constexpr int kLongestSide = 1 << 21;

// A matrix with no gaps between its rows.
template <typename T>
Matrix<T> dense(T* data, int rows, int cols) {
  return {data, rows, cols, size_t(cols)};
}

// Writes two neighbours in a row, as far as they are inside the matrix. `col` is even.
__device__ inline void store_pair(FloatMatrix c, int row, int col, float left, float right) {
  if (c.pitch % 2 == 0 && c.contains(row, col + 1)) {
    *reinterpret_cast<float2*>(c.at(row, col)) = make_float2(left, right);
  } else {
    if (c.contains(row, col)) *c.at(row, col) = left;
    if (c.contains(row, col + 1)) *c.at(row, col + 1) = right;
  }
}

// Writes the 16 x (2 * kCount) results that a warp holds after mma.sync or wgmma, from (row, col).
template <int kCount>
__device__ void store_sums(FloatMatrix c, int row, int col, const float (&sums)[kCount]) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < kCount; i += 4) {
    const int my_col = col + 2 * i + lane % 4 * 2;
    store_pair(c, row + lane / 4, my_col, sums[i], sums[i + 1]);
    store_pair(c, row + lane / 4 + 8, my_col, sums[i + 2], sums[i + 3]);
  }
}
