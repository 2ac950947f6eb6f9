// The fastest filters: each thread computes several pixels, so that one load serves several sums.
// The loops unroll completely, which turns the arrays into registers and removes the tests on
// `tap`.
#pragma once

#include "filter.cuh"

constexpr int kQuadRows = 4;

// A wider filter shares more of its rows between neighbours, so a taller strip pays.
template <int kRadius>
constexpr int kStripRows = kRadius <= 1 ? 4 : 8;

// Each thread computes a strip one pixel wide.
template <int kRadius>
__global__ void filter_strips(const float* in, float* out, int rows, int cols) {
  constexpr int kWidth = 2 * kRadius + 1, kRows = kStripRows<kRadius>;
  const int2 corner = tile_corner(cols, blockDim.y * kRows, blockDim.x);
  const int col = corner.x + threadIdx.x, top = corner.y + threadIdx.y * kRows;
  if (col >= cols || top >= rows) return;

  float sums[kRows] = {};
#pragma unroll
  for (int i = 0; i < kRows + 2 * kRadius; ++i) {
    const float* line = in + clamped(top + i - kRadius, rows) * cols;
#pragma unroll
    for (int dx = 0; dx < kWidth; ++dx) {
      const float pixel = __ldg(line + clamped(col + dx - kRadius, cols));
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const int tap = i - r;  // the row of weights that this line meets in sum r
        if (tap >= 0 && tap < kWidth) sums[r] += c_weights[tap * kWidth + dx] * pixel;
      }
    }
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    if (top + r < rows) out[(top + r) * cols + col] = sums[r];
  }
}

// Each thread computes 4 x 4 pixels, with 16-byte loads and stores. `cols` must be a multiple of 4.
template <int kRadius>
__global__ void filter_quads(const float* in, float* out, int rows, int cols) {
  static_assert(kRadius <= 4, "the halo must fit in one float4 on each side");
  constexpr int kWidth = 2 * kRadius + 1;
  const int2 corner = tile_corner(cols, blockDim.y * kQuadRows, blockDim.x * 4);
  const int col = corner.x + threadIdx.x * 4, top = corner.y + threadIdx.y * kQuadRows;
  if (col >= cols || top >= rows) return;

  const bool at_left = col == 0, at_right = col + 4 == cols;
  float sums[kQuadRows][4] = {};
#pragma unroll
  for (int i = 0; i < kQuadRows + 2 * kRadius; ++i) {
    const float* line = in + clamped(top + i - kRadius, rows) * cols;
    const float4* quad = reinterpret_cast<const float4*>(line + col);
    const float4 own = __ldg(quad);
    float4 left = __ldg(at_left ? quad : quad - 1), right = __ldg(at_right ? quad : quad + 1);
    if (at_left) left = {left.x, left.x, left.x, left.x};
    if (at_right) right = {right.w, right.w, right.w, right.w};
    const float pixels[12] = {left.x, left.y, left.z,  left.w,  own.x,   own.y,
                              own.z,  own.w,  right.x, right.y, right.z, right.w};
#pragma unroll
    for (int r = 0; r < kQuadRows; ++r) {
      const int tap = i - r;
      if (tap < 0 || tap >= kWidth) continue;
#pragma unroll
      for (int dx = 0; dx < kWidth; ++dx) {
        const float weight = c_weights[tap * kWidth + dx];
        for (int c = 0; c < 4; ++c) sums[r][c] += weight * pixels[4 + c + dx - kRadius];
      }
    }
  }
#pragma unroll
  for (int r = 0; r < kQuadRows; ++r) {
    if (top + r >= rows) return;
    *reinterpret_cast<float4*>(out + (top + r) * cols + col) = {sums[r][0], sums[r][1], sums[r][2],
                                                                sums[r][3]};
  }
}
