// What all of this lesson's kernels share: the weights, the rule at the border, and the grid.
#pragma once

#include "../../common/lesson.cuh"

constexpr int kMostRadius = 16;

// Constant memory is quick when all of a warp's lanes read the same address, as they do here.
__constant__ float c_weights[(2 * kMostRadius + 1) * (2 * kMostRadius + 1)];

// Beyond the border, the nearest pixel repeats.
__host__ __device__ inline int clamped(int i, int count) { return max(0, min(i, count - 1)); }

// Each block filters a tile. A grid's y ends at 65,535, which a tall image would pass, so the
// tiles are numbered along x, row after row.
inline unsigned tile_count(int rows, int cols, int tile_rows, int tile_cols) {
  return blocks_for(rows, tile_rows) * blocks_for(cols, tile_cols);
}

// The column (x) and row (y) where this block's tile starts.
__device__ inline int2 tile_corner(int cols, unsigned tile_rows, unsigned tile_cols) {
  const unsigned across = (cols + tile_cols - 1) / tile_cols;
  return make_int2(blockIdx.x % across * tile_cols, blockIdx.x / across * tile_rows);
}
