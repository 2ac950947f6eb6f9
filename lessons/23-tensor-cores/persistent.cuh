// Variants "persistent" and "clusters" (sm_90a): never let the tensor cores run dry. One block
// stays on each SM and takes tile after tile, so the producer is already loading the next tile
// while the consumers write out the last. With kClusterBlocks = 2, two blocks share each load of B.
#pragma once

#include "outbox.cuh"
#include "ring.cuh"
#include "tile_walk.cuh"
#include "tma_tiles.cuh"

namespace persistent {

template <int kRows, int kCols>
struct Shared {
  // A block may have 227 KB. More than eight stages gain nothing.
  static constexpr int kFit = 192 * 1024 / sizeof(Tiles<kRows, kCols>);
  static constexpr int kStages = kFit < 8 ? kFit : 8;
  Outbox outboxes[kRows / 16];
  Ring<Tiles<kRows, kCols>, kStages> ring;
};

// A consumer warp for every 16 rows, and one warp for the producer.
constexpr __host__ __device__ int threads_for(int rows) { return 32 * (rows / 16 + 1); }

template <int kRows, int kCols, int kClusterBlocks>
__global__ void __launch_bounds__(threads_for(kRows)) CLUSTER_OF(kClusterBlocks)
    matmul_persistent(const __grid_constant__ OperandMaps maps, const __grid_constant__ Output c,
                      TileWalk walk, int steps) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kConsumerWarps = kRows / 16;
  auto& [outboxes, ring] = dynamic_shared<Shared<kRows, kCols>>();
  const int warp = warp_in_block();
  ring.open(kConsumerWarps);

  unsigned turn = 0;  // Runs on from tile to tile.
  if (warp < kConsumerWarps) {
    for (int stop = walk.first(); stop < walk.stops(); stop += walk.clusters) {
      const Corner tile = walk.corner(stop);
      float sums[kCols / 2];
      for (int step = 0; step < steps; ++step, ++turn) {
        const auto& tiles = ring.receive(turn);
        ptx::wgmma_begin();
        start_product<kCols>(sums, tiles.a_for(warp), tiles.b_from(0), step > 0);
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        if (step > 0) ring.release(turn - 1);
      }
      ptx::wgmma_wait<0>();
      ptx::wgmma_results(sums);
      ring.release(turn - 1);
      outboxes[warp].template send<kCols>(c, tile.row + 16 * warp, tile.col, sums);
    }
    outboxes[warp].drain();
  } else if (ptx::elect_one()) {
    for (int stop = walk.first(); stop < walk.stops(); stop += walk.clusters) {
      const Corner tile = walk.corner(stop);
      for (int step = 0; step < steps; ++step, ++turn) {
        start_loads<kClusterBlocks>(ring.claim(turn), maps, tile.row, tile.col, step,
                                    ring.loaded(turn));
      }
    }
    ring.close(turn);
  }
#endif
}

template <int kRows, int kCols, int kClusterBlocks>
void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c) {
  align_rows(a, b);
  constexpr int kSharedBytes = sizeof(Shared<kRows, kCols>);
  allow_shared_bytes(matmul_persistent<kRows, kCols, kClusterBlocks>, kSharedBytes);
  const TileWalk walk(c.rows, c.cols, kRows, kCols, kClusterBlocks);
  matmul_persistent<kRows, kCols, kClusterBlocks>
      <<<walk.grid(), threads_for(kRows), kSharedBytes>>>(
          make_operand_maps(a, b, kRows), make_output(c), walk, ceil_div(a.cols, kBox));
}

}  // namespace persistent
