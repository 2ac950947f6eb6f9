// What makes the fast path right for every input: each result is checked, and the few that cannot
// be trusted are computed again without tensor cores.
#pragma once

#include "scaled_split.cuh"

// C is repaired in squares of this size.
inline constexpr int kSquare = 64;

struct Squares {
  unsigned* doubted;  // One flag for each square, row by row.
  int across;

  __device__ unsigned* flag(int row, int col) const {
    return &doubted[size_t(row / kSquare) * across + col / kSquare];
  }
};

// In scaled units, a lost element moves a sum by less than 2^-19. In a sum of at least this much
// for each lost element, all of that together is under 2^-24 of the sum: one FP32 rounding.
inline constexpr float kTrustedPerLoss = 0x1p-19f / 0x1p-24f;

// Takes the scaling out of a warp's 16 x (2 * kCount) sums, and flags those it cannot vouch for.
template <int kCount>
__device__ void unscale_and_check(float (&sums)[kCount], int top, int left, FloatMatrix c,
                                  Lines lines, Squares squares) {
  const int lane = threadIdx.x % 32;
  unsigned doubts = 0;  // Bit p: doubt in the p-th square from `left`.
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const int row = top + lane / 4 + i % 4 / 2 * 8;
    const int col = left + i / 4 * 8 + lane % 4 * 2 + i % 2;
    const Line of_a = lines.of_a[min(row, c.rows - 1)];
    const Line of_b = lines.of_b[min(col, c.cols - 1)];
    // An Inf or NaN in either line has made the sum NaN, which fails this comparison too.
    const bool trusted = fabsf(sums[i]) >= kTrustedPerLoss * (of_a.lost + of_b.lost);
    if (!trusted && c.contains(row, col)) doubts |= 1 << (2 * i / kSquare);
    sums[i] = ldexpf(sums[i], -of_a.shift() - of_b.shift());
  }
  for (; doubts != 0; doubts /= 2, left += kSquare) {
    if (doubts % 2 == 1) atomicOr(squares.flag(top, left), 1);
  }
}

// The exact path: lesson 06's register-tiled kernel in double, where the product of two floats is
// exact and can neither overflow nor underflow. A block of 16 x 16 threads takes one square.
static __global__ void __launch_bounds__(256)
    repair_squares(FloatMatrix a, FloatMatrix b, FloatMatrix c, Squares squares) {
  const int top = blockIdx.y * kSquare;
  const int left = blockIdx.x * kSquare;
  if (*squares.flag(top, left) == 0) return;

  __shared__ double a_tile[kSquare][16];
  __shared__ double b_tile[16][kSquare];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  double sums[4][4] = {};
  for (int tile_k = 0; tile_k < a.cols; tile_k += 16) {
    for (int i = 0; i < kSquare; i += 16) {
      a_tile[y + i][x] = a.contains(top + y + i, tile_k + x) ? *a.at(top + y + i, tile_k + x) : 0;
      b_tile[y][x + i] = b.contains(tile_k + y, left + x + i) ? *b.at(tile_k + y, left + x + i) : 0;
    }
    __syncthreads();  // The tiles are complete.
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
      }
    }
    __syncthreads();  // Everyone is done with the tiles.
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const int row = top + y + 16 * i;
      const int col = left + x + 16 * j;
      if (c.contains(row, col)) *c.at(row, col) = float(sums[i][j]);
    }
  }
}

using ScaledProduct = void (*)(const SplitOperands& operands, FloatMatrix c, Lines lines,
                               Squares squares);

// The whole method, around either tensor-core kernel. The host never waits to see the flags.
inline void scale_multiply_repair(FloatMatrix a, FloatMatrix b, FloatMatrix c,
                                  ScaledProduct product) {
  const dim3 square_grid(ceil_div(c.cols, kSquare), ceil_div(c.rows, kSquare));

  // The lines and the flags share an allocation, so that one call clears them all.
  static Scratch<Line> scratch;
  const size_t count = c.rows + c.cols + (size_t(square_grid.x) * square_grid.y + 1) / 2;
  Line* notes = scratch.reserve(count);
  CHECK(cudaMemsetAsync(notes, 0, count * sizeof(Line)));
  const Lines lines = {notes, notes + c.rows};
  const Squares squares = {reinterpret_cast<unsigned*>(lines.of_b + c.cols), int(square_grid.x)};

  product(scale_and_split(a, b, lines), c, lines, squares);
  repair_squares<<<square_grid, dim3(16, 16)>>>(a, b, c, squares);
}
