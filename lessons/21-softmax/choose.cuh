// One shape of kernel cannot suit every matrix. This picks who shares a row: some lanes, a block, a
// cluster or the whole GPU.
#pragma once

#include "cluster.cuh"
#include "fused.cuh"
#include "grid.cuh"
#include "narrow.cuh"
#include "pipelined.cuh"

constexpr int kMostCols = 1 << 30;

inline size_t fused_scratch_bytes(size_t rows, int cols) {
  if (cols <= kMostColsForOneBlock) return 1;  // none is used
  return std::max(grid_scratch_bytes(rows, cols), pipelined_scratch_bytes(rows, cols));
}

// x, y and `scratch` must start at multiples of 16 bytes. `scratch` may hold anything.
template <class Op>
cudaError_t launch_fused(Op op, const float* x, float* y, size_t rows, int cols, void* scratch,
                         cudaStream_t stream = nullptr, bool use_clusters = true) {
  // With little work for each SM, what counts is how soon a thread is done. So it gets less to do.
  const size_t per_sm = rows * cols / sm_count(), rows_per_sm = rows / sm_count();
  if (cols <= 2048 && per_sm <= 4096 && rows_per_sm <= (cols <= 128 ? 32 : 8)) {
    return launch_team_per_row<Op, 4>(op, x, y, rows, cols, stream);
  }
  if (cols <= kMostNarrowCols) return launch_narrow(op, x, y, rows, cols, stream);

  if (use_clusters && cols > 2048) {
    const bool quick = per_sm <= 8192;
    if (quick && try_cluster<Op, QuickWarps>(op, x, y, rows, cols, stream)) {
      return cudaGetLastError();
    }
    // One or two clusters are too few SMs for the widest rows, or to load so many weights.
    const bool full = cols > 4096 && (rows > 2 || (!Op::kHasWeights && cols <= 1 << 17));
    if (full && try_cluster<Op, FullWarps>(op, x, y, rows, cols, stream)) return cudaGetLastError();
  }
  if (cols <= kMostColsForOneBlock) {
    return launch_team_per_row<Op, 16>(op, x, y, rows, cols, stream);
  }
  // A pipeline pays only if it goes round a few times.
  if (rows >= 16 && per_sm > 16384 && try_pipelined(op, x, y, rows, cols, scratch, stream)) {
    return cudaGetLastError();
  }
  return launch_grid(op, x, y, rows, cols, scratch, stream);
}
