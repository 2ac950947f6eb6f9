// The padded transpose, tuned: larger tiles, many loads in flight, and writes of whole sectors.
#pragma once

#include "../../common/lesson.cuh"

namespace tuned {

constexpr int kTileRows = 64, kTileCols = 128;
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

  // Into registers first, so that a thread starts all its loads before it waits for any.
  constexpr int kDown = (kExtra + kTileRows) / kWarps, kAcross = kTileCols / 32;
  float values[kDown][kAcross];
#pragma unroll
  for (int i = 0; i < kDown; ++i) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      const int row = top + i * kWarps + threadIdx.y, col = left + j * 32 + threadIdx.x;
      const size_t index = size_t(row) * cols + col;
      values[i][j] = row >= 0 && row < rows && col < cols ? in[index] : 0;
    }
  }
#pragma unroll
  for (int i = 0; i < kDown; ++i) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j)
      tile[i * kWarps + threadIdx.y][j * 32 + threadIdx.x] = values[i][j];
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
