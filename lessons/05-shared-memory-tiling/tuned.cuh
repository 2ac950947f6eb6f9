// The padded transpose, tuned: larger tiles, many loads in flight, and writes of whole sectors.
#pragma once

#include "../../common/lesson.cuh"

namespace tuned {

constexpr int kTileRows = 64, kTileCols = 64;
constexpr int kWarps = 8;
constexpr int kSector = 8;  // floats in the 32 bytes that memory moves as one

// Unless 8 divides `rows`, the rows of `out` start in the middle of a sector. Tiles with a straight
// edge would then share sectors, and a sector written in two halves costs far more than one written
// whole. So each column of a tile slides up by 0 to 7 rows, until it starts a sector of `out`. To
// allow for that, the tile holds kExtra rows from above: 8, or 0 when nothing needs to slide.
template <int kExtra>
__global__ void __launch_bounds__(32 * kWarps)
    transpose(const float* __restrict__ in, float* __restrict__ out, int rows, int cols) {
  __shared__ float tile[kExtra + kTileRows][kTileCols + 1];
  // Blocks that run together go down `in`, so they write long runs of `out`.
  const unsigned tiles_down = blocks_for(rows + kExtra, kTileRows);
  const int top = blockIdx.x % tiles_down * kTileRows - kExtra;
  const int left = blockIdx.x / tiles_down * kTileCols;

  // With fixed counts the loops unroll, and a thread starts all its loads before it waits for any.
#pragma unroll
  for (int i = 0; i < kExtra + kTileRows; i += kWarps) {
#pragma unroll
    for (int j = 0; j < kTileCols; j += 32) {
      const int y = i + threadIdx.y, x = j + threadIdx.x;
      const int row = top + y, col = left + x;
      tile[y][x] = row >= 0 && row < rows && col < cols ? in[size_t(row) * cols + col] : 0;
    }
  }
  __syncthreads();  // each thread is about to read what other threads wrote

#pragma unroll
  for (int j = 0; j < kTileCols; j += kWarps) {
    const int x = j + threadIdx.y, col = left + x;
    const int slide = kExtra == 0 ? 0 : size_t(col) * rows % kSector;
#pragma unroll
    for (int i = 0; i < kTileRows; i += 32) {
      const int y = kExtra - slide + i + threadIdx.x, row = top + y;
      if (row >= 0 && row < rows && col < cols) out[size_t(col) * rows + row] = tile[y][x];
    }
  }
}

inline void launch(const float* in, float* out, int rows, int cols) {
  const dim3 block(32, kWarps);
  const unsigned tiles_across = blocks_for(cols, kTileCols);
  if (rows % kSector == 0) {
    transpose<0><<<blocks_for(rows, kTileRows) * tiles_across, block>>>(in, out, rows, cols);
  } else {
    const unsigned tiles = blocks_for(rows + kSector, kTileRows) * tiles_across;
    transpose<kSector><<<tiles, block>>>(in, out, rows, cols);
  }
}

}  // namespace tuned
