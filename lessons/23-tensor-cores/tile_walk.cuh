// The order in which persistent blocks visit the tiles of C.
//
// Blocks that run at the same time should cover a square of C, not a few long rows: a square needs
// the least of A and B, and what one block fetches the others find in L2. So the walk goes down a
// band of 2048 rows before it moves right, and runs through every other band backwards.
#pragma once

#include "launch.cuh"

struct Corner {
  int row;
  int col;
};

// The blocks of a cluster walk together, each taking a kRows x kCols tile below the other's.
template <int kRows, int kCols, int kClusterBlocks>
struct TileWalk {
  int down;
  int across;

  TileWalk(int rows, int cols)
      : down(ceil_div(rows, kRows * kClusterBlocks)), across(ceil_div(cols, kCols)) {}

  __host__ __device__ int stops() const { return down * across; }

  // With a block on every SM, this many rounds cover C.
  int rounds() const { return ceil_div(stops(), std::max(sm_count() / kClusterBlocks, 1)); }

  // The fewest blocks that need no more rounds. Fewer blocks compete less for memory and power.
  int blocks() const { return ceil_div(stops(), rounds()) * kClusterBlocks; }

  __device__ int first() const { return blockIdx.x / kClusterBlocks; }
  __device__ int stride() const { return gridDim.x / kClusterBlocks; }

  __device__ Corner corner(int stop) const {
    constexpr int kBand = 2048 / (kRows * kClusterBlocks);
    const int band = stop / (kBand * across);
    const int in_band = stop % (kBand * across);
    const int height = min(kBand, down - band * kBand);
    const int y = band * kBand + in_band % height;
    const int x = band % 2 == 0 ? in_band / height : across - 1 - in_band / height;
    const int rank = blockIdx.x % kClusterBlocks;
    return {(y * kClusterBlocks + rank) * kRows, x * kCols};
  }
};
