// The kernel that "tuned" uses when each SM gets only a tile or two: "persistent", with tiles of
// many sizes and clusters of any shape. With so few tiles, the size that leaves no SM idle wins.
// There is little to write, so the room for the outboxes goes to more stages.
//
// When many SMs ask TMA for rows outside a matrix, the zeros take several times as long as data
// would. So the boxes are cut to what a tile needs. The rest of a stage holds leftovers, which
// reach only sums that are never stored.
#pragma once

#include "../ring.cuh"
#include "../tile_walk.cuh"
#include "../tma_tiles.cuh"
#include "parts.cuh"

namespace tuned::fitted {

template <int kRows, int kCols>
using TileRing =
    Ring<Tiles<kRows, kCols>, std::min<int>(12, 226 * 1024 / sizeof(Tiles<kRows, kCols>))>;

// A consumer warp for every 16 rows, and the producer. With 256 rows, the consumers need some of
// the producer's registers, and those move only between whole warpgroups.
constexpr __host__ __device__ int threads_for(int rows) {
  return 32 * (rows / 16) + (rows == 256 ? kWarpgroupThreads : 32);
}

// Blocks that lie side by side in a cluster need the same rows of A, and those below one another
// the same columns of B. So each fetches a share of the rows of such a box, for all of them.
struct Loads {
  CUtensorMap a, b, b_last;  // B's last box may be narrower.
  int a_share, b_share;      // Rows of a box that one block fetches.
  uint16_t first_row;        // Of the cluster, with a bit for each block.
  int width;                 // Columns of B in a tile, unless it is at the right edge.
  int n, k, part_depth;
};

// The producer's loop, from its first tile on.
template <int kRows, int kCols>
__device__ void produce(TileRing<kRows, kCols>& ring, const Loads& loads, const TileWalk& walk,
                        Corner tile, int first_k, int steps) {
  const int y = __clusterRelativeBlockIdx().x;  // A cluster's x runs down C.
  const int x = __clusterRelativeBlockIdx().y;
  const uint16_t my_row = loads.first_row << y;
  const uint16_t my_column = ((1 << walk.cluster_down) - 1) << x * walk.cluster_down;
  const int a_row = x * loads.a_share;
  const int b_row = y * loads.b_share;

  unsigned turn = 0;
  const auto load = [&](half* box, const CUtensorMap* map, int row, int col, int sharers,
                        uint16_t receivers) {
    if (sharers == 1) return ptx::tma_load(box, map, row, col, ring.loaded(turn));
    ptx::tma_load_multicast(box, map, row, col, ring.loaded(turn), receivers);
  };
  ptx::wait_for_previous_kernel();
  for (int stop = walk.first();;) {
    const int width = min(loads.width, round_up(max(loads.n - tile.col, 0), kBox));
    for (int step = 0; step < steps; ++step, ++turn) {
      auto& tiles = ring.claim(turn, (walk.tile_rows + width) * kBox * sizeof(half));
      const int k = first_k + step * kBox;
      load(tiles.a[a_row], &loads.a, tile.row + a_row, k, walk.cluster_across, my_row);
#pragma unroll
      for (int col = 0; col < kCols; col += kBox) {
        const CUtensorMap* map = col + kBox < kCols ? &loads.b : &loads.b_last;
        if (col >= width) continue;
        load(tiles.b[col / kBox][b_row], map, k + b_row, tile.col + col, walk.cluster_down,
             my_column);
      }
    }
    stop += walk.clusters;
    if (stop >= walk.stops()) break;
    tile = walk.corner(stop);
  }
  ring.close(turn);
}

template <int kRows, int kCols>
__global__ void __launch_bounds__(threads_for(kRows), 1)
    matmul_fitted(const __grid_constant__ Loads loads, FloatMatrix c, TileWalk walk) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kConsumerWarps = kRows / 16;
  auto& ring = dynamic_shared<TileRing<kRows, kCols>>();
  const int warp = warp_in_block();
  const int first_k = blockIdx.z * loads.part_depth;
  const int steps = ceil_div(min(loads.part_depth, loads.k - first_k), kBox);
  Corner first_tile = {};
  if (warp == kConsumerWarps) first_tile = walk.corner(walk.first());  // While the ring is set up.
  ring.open(kConsumerWarps);

  if (warp < kConsumerWarps) {
    if constexpr (kRows == 256) ptx::grow_registers_to<112>();
    unsigned turn = 0;
    for (int stop = walk.first(); stop < walk.stops(); stop += walk.clusters) {
      const Corner tile = walk.corner(stop);
      float sums[kCols / 2];
      for (int step = 0; step < steps; ++step, ++turn) {
        const auto& tiles = ring.receive(turn);
        ptx::wgmma_begin();
        if constexpr (kRows == 256) {
          // In two pieces, as one wgmma must make do with the registers that the block began with.
          start_product<kBox>(sums, tiles.a_for(warp), tiles.b_from(0), step > 0);
          start_product<kCols - kBox>(sums + kBox / 2, tiles.a_for(warp), tiles.b_from(kBox),
                                      step > 0);
        } else {
          start_product<kCols>(sums, tiles.a_for(warp), tiles.b_from(0), step > 0);
        }
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        if (step > 0) ring.release(turn - 1);
      }
      ptx::wgmma_wait<0>();
      ptx::wgmma_results(sums);
      ring.release(turn - 1);
      store_sums(my_part(c).window(tile.row, tile.col, walk.tile_rows, kCols), 16 * warp, 0, sums);
    }
  } else {
    if constexpr (kRows == 256) ptx::shrink_registers_to<32>();
    if (warp == kConsumerWarps && ptx::elect_one()) {
      produce<kRows, kCols>(ring, loads, walk, first_tile, first_k, steps);
    }
  }
#endif
}

// The rows of C are dealt out evenly, so a tile may be lower than `most_rows`.
inline TileWalk walk_for(int m, int n, int most_rows, int cols, Layout layout) {
  const int tiles_down = round_up(ceil_div(m, most_rows), layout.cluster_down);
  const int rows = round_up(ceil_div(m, tiles_down), layout.cluster_across);
  return TileWalk(m, n, rows, cols, layout.cluster_down, layout.cluster_across);
}

// B must be wide enough to reach into the tile's last box.
template <int kRows, int kCols>
void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c, Layout layout) {
  const bool copied = align_rows(a, b);
  const TileWalk walk = walk_for(c.rows, c.cols, kRows, kCols, layout);
  const int padded_cols = round_up(b.cols, kPiece);
  const int width = std::min(kCols, padded_cols);

  Loads loads = {};
  loads.a_share = walk.tile_rows / walk.cluster_across;
  loads.b_share = kBox / walk.cluster_down;
  loads.a = ptx::make_tensor_map(a.data, a.rows, a.cols, a.pitch, loads.a_share, kBox);
  loads.b = ptx::make_tensor_map(b.data, b.rows, padded_cols, b.pitch, loads.b_share, kBox);
  loads.b_last = ptx::make_tensor_map(b.data, b.rows, padded_cols, b.pitch, loads.b_share,
                                      (width - 1) % kBox + 1);
  for (int x = 0; x < walk.cluster_across; ++x) loads.first_row |= 1 << x * walk.cluster_down;
  loads.width = width;
  loads.n = b.cols;
  loads.k = a.cols;
  loads.part_depth = layout.part_depth;

  ptx::Launch how = {walk.grid(), dim3(threads_for(kRows)), sizeof(TileRing<kRows, kCols>)};
  how.grid.z = ceil_div(a.cols, layout.part_depth);
  how.cluster = dim3(walk.cluster_down, walk.cluster_across);
  how.early = copied;
  allow_shared_bytes(matmul_fitted<kRows, kCols>, how.shared_bytes);
  ptx::launch(matmul_fitted<kRows, kCols>, how, loads, c, walk);
}

}  // namespace tuned::fitted
