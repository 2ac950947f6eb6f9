// Reads each row once, keeps it in registers through all three steps, and writes it once.
#pragma once

#include "held.cuh"

constexpr int kMostColsForOneBlock = 1024 * 16;

// A team for each row: a warp, or a whole block.
template <class Op, int kPerThread>
__global__ void __launch_bounds__(1024)
    fused(Op op, const float* __restrict__ x, float* __restrict__ y, size_t rows, int cols) {
  __builtin_assume(blockDim.x >= 32);  // a promise, which lets the compiler drop some tests
  const TeamRow row = team_row(rows, cols);
  const Held<Op, 32, kPerThread> held(x + row.start, row.count);
  const HeldColumns<Op, 32, kPerThread> columns(op, cols);
  held.store(op, held.summarise(), columns, y + row.start);
}

template <class Op, int kPerThread>
cudaError_t launch_team_per_row(Op op, const float* x, float* y, size_t rows, int cols,
                                cudaStream_t stream) {
  const dim3 block = block_of_teams(32 * blocks_for(cols, 32 * kPerThread));
  fused<Op, kPerThread><<<blocks_for(rows, block.y), block, 0, stream>>>(op, x, y, rows, cols);
  return cudaGetLastError();
}
