// Step 7: no one tile suits every product, so estimate the time of each and take the fastest.
#pragma once

#include <algorithm>
#include <string>

#include "thin.cuh"
#include "warp_tiles.cuh"

namespace sgemm {

constexpr int kMostParts = 1024;

struct TileChoice {
  int rows, cols, depth, blocks_per_sm;
  // The time that an SM of an H100 spends on one block for one value of p, when 4 divides n and
  // when it does not. Another GPU has other times, but much the same ratios between them.
  double aligned_ns, unaligned_ns;
  void (*launch)(const float* a, const float* b, float* c, int m, int n, int k, int part_depth);
};

template <class Tile>
constexpr TileChoice timed(double aligned_ns, double unaligned_ns) {
  return {Tile::kRows, Tile::kCols,  Tile::kDepth,      Tile::kBlocksPerSm,
          aligned_ns,  unaligned_ns, launch_tiles<Tile>};
}

// Rows, columns, depth; the patch's rows and columns; blocks on an SM.
inline const TileChoice kTileChoices[] = {
    timed<TileShape<128, 128, 16, 8, 8, 2>>(80.2, 89.5),
    timed<WideTile>(38.2, 45.6),
    timed<TileShape<64, 64, 16, 4, 8, 4>>(20.4, 25.4),
    timed<TileShape<32, 64, 32, 4, 4, 4>>(11.6, 16.3),
    timed<TileShape<64, 32, 32, 4, 4, 4>>(13, 17),
    timed<TileShape<16, 128, 32, 4, 4, 3>>(12.2, 21.2),
    timed<TileShape<128, 16, 32, 4, 4, 3>>(18.4, 23.5),
};

// How to compute one shape of product.
struct Plan {
  int m, n, k;
  const TileChoice* tile = nullptr;  // with none, multiply_thin does the work
  unsigned lanes = 1;                // for multiply_thin
  int parts = 1, part_depth = 0;
  size_t scratch_size = 1;  // in floats
  double estimated_us = 0;
};

// A small C has too few tiles to keep every SM busy. So cut k into parts, give each part blocks of
// its own, and add their results afterwards.
inline void split_k(Plan& plan, size_t most_parts, int multiple_of) {
  plan.part_depth = multiple_of * blocks_for(plan.k, multiple_of * most_parts);
  plan.parts = blocks_for(plan.k, plan.part_depth);
  if (plan.parts > 1) plan.scratch_size = size_t(plan.m) * plan.n * plan.parts;
}

// The product is done when the busiest SM is.
inline double estimate_us(const Plan& plan, int sms) {
  constexpr double kLaunchUs = 4, kPartialSumNs = 0.001, kWaitNs = 7, kStartAndStoreSteps = 14;
  const TileChoice& tile = *plan.tile;
  const size_t tiles = size_t{blocks_for(plan.m, tile.rows)} * blocks_for(plan.n, tile.cols);
  double blocks = blocks_for(tiles * plan.parts, sms);
  // Blocks that start together finish together, so a last, short wave is not shared out evenly.
  const double waves = std::ceil(blocks / tile.blocks_per_sm);
  if (waves > 1) blocks = (blocks + waves * tile.blocks_per_sm) / 2;

  const int steps = tile.depth * blocks_for(std::min(plan.part_depth, plan.k), tile.depth);
  const double step_ns = blocks * (plan.n % 4 == 0 ? tile.aligned_ns : tile.unaligned_ns) + kWaitNs;
  const double tiles_us = kLaunchUs + (steps + kStartAndStoreSteps) * step_ns / 1000;
  const double adding_us = kLaunchUs + plan.scratch_size * kPartialSumNs / 1000;
  return plan.parts > 1 ? tiles_us + adding_us : tiles_us;
}

inline Plan tiled_plan(int m, int n, int k, const TileChoice& tile, int most_parts) {
  Plan plan = {m, n, k, &tile};
  split_k(plan, most_parts, tile.depth);
  return plan;
}

// Enough parts to give every SM 1,024 threads, unless k is too short to repay a second launch.
inline Plan thin_plan(int m, int n, int k, int sms) {
  constexpr double kLaunchUs = 4, kBytesPerUs = 2.5e6;
  Plan plan = {m, n, k};
  while (n < 32 && plan.lanes < 32 && 2 * plan.lanes * kBatch <= unsigned(k)) plan.lanes *= 2;
  const size_t threads = size_t(m) * n * plan.lanes;
  const size_t parts = std::clamp<size_t>(1024 * sms / threads, 1, kMostParts);
  const int batch_depth = kBatch * plan.lanes;
  split_k(plan, k > 8 * batch_depth ? parts : 1, batch_depth);
  plan.estimated_us =
      kLaunchUs + sizeof(float) * (1.0 * m * k + 1.0 * k * n + 1.0 * m * n) / kBytesPerUs;
  return plan;
}

inline Plan choose_plan(int m, int n, int k) {
  const int sms = sm_count(), narrow_side = std::min(m, n);
  const size_t size = size_t(m) * n;
  if (narrow_side <= 2 || size <= 64 || (narrow_side <= 8 && k <= 8))
    return thin_plan(m, n, k, sms);

  constexpr size_t kMostScratch = 1 << 25;  // 128 MiB
  Plan best = {m, n, k};
  for (const TileChoice& tile : kTileChoices) {
    for (int parts = 1; parts <= kMostParts; parts += 1 + parts / 16) {
      Plan plan = tiled_plan(m, n, k, tile, parts);
      if (plan.scratch_size > kMostScratch) break;
      plan.estimated_us = estimate_us(plan, sms);
      if (!best.tile || plan.estimated_us < best.estimated_us) best = plan;
    }
  }
  return best;
}

// `scratch` is device memory for plan.scratch_size floats.
inline void multiply(const Plan& plan, const float* a, const float* b, float* c, float* scratch) {
  const size_t size = size_t(plan.m) * plan.n;
  float* out = plan.parts > 1 ? scratch : c;
  if (plan.tile) {
    plan.tile->launch(a, b, out, plan.m, plan.n, plan.k, plan.part_depth);
  } else {
    const dim3 grid(blocks_for(size * plan.lanes, kThinBlock), plan.parts);
    multiply_thin<<<grid, kThinBlock>>>(a, b, out, plan.m, plan.n, plan.k, plan.part_depth,
                                        plan.lanes);
  }
  if (plan.parts == 1) return;

  // Many parts of a small C would leave a few threads with long sums, so let lanes share them.
  int lanes = 1;
  while (lanes < 32 && lanes * kPartsBatch < plan.parts && size * lanes < 1 << 15) lanes *= 2;
  add_parts<<<blocks_for(size * lanes, kThinBlock), kThinBlock>>>(scratch, c, size, plan.parts,
                                                                  lanes);
}

inline std::string describe(const Plan& plan) {
  const std::string kernel =
      plan.tile ? formatted("%d x %d tiles", plan.tile->rows, plan.tile->cols) : "no tiles";
  return plan.parts > 1 ? kernel + formatted(", k in %d parts", plan.parts) : kernel;
}

}  // namespace sgemm
