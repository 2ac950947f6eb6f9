// How "tuned" makes more blocks out of a small C: K is cut into slices, each slice gets blocks of
// its own, and a second kernel adds up their results.
#pragma once

#include "../../common/ptx/early_launch.cuh"
#include "persistent.cuh"

namespace sliced {

// Each thread adds up two elements of C, always in the same order, so that every run agrees.
static __global__ void add_slices(FloatMatrix parts, int slices, FloatMatrix c) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = index / ceil_div(c.cols, 2);
  const int col = index % ceil_div(c.cols, 2) * 2;
  const int slice_rows = parts.rows / slices;
  ptx::wait_for_previous_kernel();
  if (row >= c.rows) return;
  float left = 0, right = 0;
#pragma unroll 8
  for (int slice = 0; slice < slices; ++slice) {
    const float2 part = *reinterpret_cast<float2*>(parts.at(slice * slice_rows + row, col));
    left += part.x;
    right += part.y;
  }
  store_pair(c, row, col, left, right);
#endif
}

template <int kRows, int kCols, int kClusterBlocks>
void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c, int slices) {
  if (slices == 1) return persistent::multiply_slices<kRows, kCols, kClusterBlocks>(a, b, c, 1);

  // Each slice gets whole tiles' worth of rows, so that its last tile stays out of the next slice.
  static Scratch<float> scratch;
  constexpr int kClusterRows = kRows * kClusterBlocks;
  const int rows = slices * ceil_div(c.rows, kClusterRows) * kClusterRows;
  const int cols = ceil_div(c.cols, 4) * 4;
  const FloatMatrix parts = dense(scratch.reserve(size_t(rows) * cols), rows, cols);
  // Compute Sanitizer's initcheck does not see what TMA writes, and would call it uninitialised.
  if (under_sanitizer()) CHECK(cudaMemset(parts.data, kPoison, sizeof(float) * rows * cols));
  persistent::multiply_slices<kRows, kCols, kClusterBlocks>(a, b, parts, slices);
  const int pairs = c.rows * ceil_div(c.cols, 2);
  ptx::launch_early(add_slices, ceil_div(pairs, 256), 256, parts, slices, c);
}

}  // namespace sliced
