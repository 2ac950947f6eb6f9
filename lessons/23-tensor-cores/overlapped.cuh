// Variant "overlapped" (sm_90a): write one tile while multiplying the next. An SM needs over 2 us
// to send out a tile's 128 KB, and its tensor cores wait meanwhile. So a consumer sends only the
// left half at once. It parks the right half in spare registers, which the producer gives up.
#pragma once

#include "persistent.cuh"

namespace overlapped {

inline constexpr int kRows = 128;
inline constexpr int kCols = 256;
inline constexpr int kClusterBlocks = 2;
inline constexpr int kConsumerWarps = kRows / 16;
inline constexpr int kThreads = 3 * kWarpgroupThreads;  // Registers move between whole warpgroups.
using Shared = persistent::Shared<kRows, kCols>;

static __global__ void __launch_bounds__(kThreads, 1) CLUSTER_OF(kClusterBlocks)
    matmul_overlapped(const __grid_constant__ OperandMaps maps, const __grid_constant__ Output c,
                      TileWalk walk, int steps) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  auto& [outboxes, ring] = dynamic_shared<Shared>();
  const int warp = warp_in_block();
  ring.open(kConsumerWarps);

  unsigned turn = 0;
  if (warp < kConsumerWarps) {
    ptx::grow_registers_to<232>();
    float parked[kCols / 4] = {};
    Corner parked_at = {};
    const int unpark_step = min(3, steps - 1);  // By then the left half is out of the outbox.
    for (int stop = walk.first(); stop < walk.stops(); stop += walk.clusters) {
      float sums[kCols / 2];
      for (int step = 0; step < steps; ++step, ++turn) {
        const auto& tiles = ring.receive(turn);
        ptx::wgmma_begin();
        start_product<kCols>(sums, tiles.a_for(warp), tiles.b_from(0), step > 0);
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        if (step > 0) ring.release(turn - 1);
        if (step == unpark_step && stop != walk.first()) {
          outboxes[warp].send<kCols / 2>(c, parked_at.row, parked_at.col, parked);
        }
      }
      const Corner tile = walk.corner(stop);
      ptx::wgmma_wait<0>();
      ptx::wgmma_results(sums);
      ring.release(turn - 1);
      outboxes[warp].send<kCols / 2>(c, tile.row + 16 * warp, tile.col, sums);
      for (int i = 0; i < kCols / 4; ++i) parked[i] = sums[kCols / 4 + i];
      parked_at = {tile.row + 16 * warp, tile.col + kCols / 2};
    }
    outboxes[warp].send<kCols / 2>(c, parked_at.row, parked_at.col, parked);
    outboxes[warp].drain();
  } else {
    ptx::shrink_registers_to<40>();
    if (warp == kConsumerWarps && ptx::elect_one()) {
      for (int stop = walk.first(); stop < walk.stops(); stop += walk.clusters) {
        const Corner tile = walk.corner(stop);
        for (int step = 0; step < steps; ++step, ++turn) {
          start_loads<kClusterBlocks>(ring.claim(turn), maps, tile.row, tile.col, step,
                                      ring.loaded(turn));
        }
      }
      ring.close(turn);
    }
  }
#endif
}

inline void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c) {
  align_rows(a, b);
  allow_shared_bytes(matmul_overlapped, sizeof(Shared));
  const TileWalk walk(c.rows, c.cols, kRows, kCols, kClusterBlocks);
  matmul_overlapped<<<walk.grid(), kThreads, sizeof(Shared)>>>(
      make_operand_maps(a, b, kRows), make_output(c), walk, ceil_div(a.cols, kBox));
}

}  // namespace overlapped
