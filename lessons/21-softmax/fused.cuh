// Reads each row once, keeps it in registers through all three steps, and writes it once.
#pragma once

#include "held.cuh"
#include "narrow.cuh"
#include "wide.cuh"

constexpr int kMostCols = 1 << 30;
constexpr int kMostColsForOneBlock = 1024 * 16;

template <class Op, int kPerThread>
__global__ void __launch_bounds__(1024)
    fused(Op op, const float* __restrict__ x, float* __restrict__ y, size_t rows, int cols) {
  __builtin_assume(blockDim.x >= 32);
  const TeamRow row = team_row(rows, cols);
  const Held<Op, 32, kPerThread> held(x + row.start, row.count);
  if constexpr (kPerThread <= 8) {  // registers to spare, so load the weights with the row
    const HeldColumns<Op, 32, kPerThread> columns(op, cols);
    held.store(op, held.summarise(), columns, y + row.start);
  } else {
    const auto from_memory = [=](int, int col) { return op.column(col); };
    held.store(op, held.summarise(), from_memory, y + row.start);
  }
}

template <class Op, int kPerThread>
cudaError_t launch_team_per_row(Op op, const float* x, float* y, size_t rows, int cols,
                                cudaStream_t stream) {
  const dim3 block = block_of_teams(32 * blocks_for(cols, 32 * kPerThread));
  fused<Op, kPerThread><<<blocks_for(rows, block.y), block, 0, stream>>>(op, x, y, rows, cols);
  return cudaGetLastError();
}

inline size_t fused_post_count(size_t rows, int cols) {
  return cols > kMostColsForOneBlock ? wide_post_count(rows, cols) : 1;
}

// x and y must start at multiples of 16 bytes, and `posts` must have room for fused_post_count.
template <class Op>
cudaError_t launch_fused(Op op, const float* x, float* y, size_t rows, int cols, Post* posts,
                         cudaStream_t stream = nullptr) {
  // With too little work to fill the GPU, what counts is how soon each thread is done.
  const size_t sms = sm_count();
  if (cols > kMostColsForOneBlock) {
    if (rows * cols <= 4096 * sms) return launch_wide<Op, 8>(op, x, y, rows, cols, posts, stream);
    return launch_wide<Op, 44>(op, x, y, rows, cols, posts, stream);
  }
  if (rows * blocks_for(cols, 128) <= 32 * sms) {
    if (cols <= 2048) return launch_team_per_row<Op, 4>(op, x, y, rows, cols, stream);
    if (cols <= 8192) return launch_team_per_row<Op, 8>(op, x, y, rows, cols, stream);
  }
  // Lanes to a row, and values to a lane: few wasted, and few bank conflicts.
  if (cols <= 1) return launch_narrow<Op, 1, 1>(op, x, y, rows, cols, stream);
  if (cols <= 2) return launch_narrow<Op, 1, 2>(op, x, y, rows, cols, stream);
  if (cols <= 4) return launch_narrow<Op, 1, 4>(op, x, y, rows, cols, stream);
  if (cols <= 7) return launch_narrow<Op, 1, 8>(op, x, y, rows, cols, stream);
  if (cols <= 8) return launch_narrow<Op, 4, 2>(op, x, y, rows, cols, stream);
  if (cols <= 16) return launch_narrow<Op, 4, 4>(op, x, y, rows, cols, stream);
  if (cols <= 32) return launch_narrow<Op, 8, 4>(op, x, y, rows, cols, stream);
  if (cols <= 64) return launch_narrow<Op, 8, 8>(op, x, y, rows, cols, stream);
  if (cols <= 128) return launch_narrow<Op, 16, 8>(op, x, y, rows, cols, stream);
  if (cols <= 256) return launch_narrow<Op, 32, 8>(op, x, y, rows, cols, stream);
  return launch_team_per_row<Op, 16>(op, x, y, rows, cols, stream);
}
