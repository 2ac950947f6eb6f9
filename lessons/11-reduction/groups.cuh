// Cooperative groups name the warp, the block and the grid, and give each a barrier.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <algorithm>

#include "../../common/lesson.cuh"

namespace cg = cooperative_groups;

__global__ void sum_groups(const float* x, size_t n, float* warp_sums, float* total) {
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());

  float sum = 0;
  for (size_t i = grid.thread_rank(); i < n; i += grid.size()) sum += x[i];
  sum = cg::reduce(warp, sum, cg::plus<float>());
  if (warp.thread_rank() == 0) warp_sums[grid.thread_rank() / 32] = sum;

  grid.sync();  // every warp of every block has written its sum

  if (grid.thread_rank() >= 32) return;
  sum = 0;
  for (size_t i = warp.thread_rank(); i < grid.size() / 32; i += 32) sum += warp_sums[i];
  sum = cg::reduce(warp, sum, cg::plus<float>());
  if (warp.thread_rank() == 0) *total = sum;
}

// A grid can wait for itself only if all its blocks run at once. A cooperative launch promises
// that, and refuses a grid that is too large. It has no <<<...>>> form.
inline void launch_groups(const float* x, size_t n, float* scratch, float* total, int block) {
  int blocks_per_sm = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, sum_groups, block, 0));
  const unsigned grid = std::min<unsigned>(blocks_for(n, block), blocks_per_sm * sm_count());
  void* arguments[] = {&x, &n, &scratch, &total};  // NOLINT: the API takes untyped addresses
  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(sum_groups), grid, block, arguments));
}
