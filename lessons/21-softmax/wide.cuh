// Rows too wide for one block's registers. Several blocks each hold a slice, and swap summaries.
#pragma once

#include <algorithm>
#include <type_traits>

#include "held.cuh"
#include "too_wide.cuh"

constexpr int kWideThreads = 128;
constexpr int kLeastSlice = 1024;

// A summary as one 64-bit word, like a post in lesson 13. A spread is never negative, so its sign
// bit is free to say that the word is written.
using Post = unsigned long long;
constexpr unsigned kPosted = 0x80000000;

template <class Op>
__device__ void post_summary(volatile Post* row_posts, Summary<Op> slice) {
  if (threadIdx.x > 0) return;
  row_posts[blockIdx.x] =
      Post{__float_as_uint(slice.combined)} << 32 | __float_as_uint(slice.spread) | kPosted;
}

// Waits for the summary of each of the row's slices, and merges them.
template <class Op>
__device__ Summary<Op> gather_summaries(const volatile Post* row_posts, int cols, int slice_cols) {
  Summary<Op> mine;
  for (int slice = threadIdx.x; slice < gridDim.x; slice += blockDim.x) {
    Post post = 0;
    while (post == 0) post = row_posts[slice];
    const float count = min(slice_cols, cols - slice * slice_cols);
    const float spread = __uint_as_float(static_cast<unsigned>(post) & ~kPosted);
    mine = merge(mine, Summary<Op>{count, __uint_as_float(post >> 32), spread});
  }
  return team_merge(mine, cols);
}

// blockIdx.x is the slice, and blockIdx.y the first row. A block keeps to the same columns, so it
// loads their weights once. It posts the next row before it gathers this one, and so seldom waits.
template <class Op, int kPerThread>
__global__ void __launch_bounds__(kWideThreads, 4)
    fused_wide(Op op, const float* x, float* y, size_t rows, int cols, int slice_cols,
               Post* posts) {
  __builtin_assume(blockDim.x == kWideThreads);
  const int first_col = blockIdx.x * slice_cols, count = min(slice_cols, cols - first_col);
  x += first_col;
  y += first_col;
  size_t row = blockIdx.y;
  Held<Op, 32, kPerThread> next(x + row * cols, count);

  // Each thread reads back only what it wrote, so these need no barrier.
  __shared__ typename Op::Column columns[kWideThreads * kPerThread];
  const auto from_shared = [&](int, int col) { return columns[col]; };
  if constexpr (!std::is_empty_v<typename Op::Column>) {
    const HeldColumns<Op, 32, kPerThread> loaded(op, count, first_col);
    next.for_each([&](int k) { columns[next.first + 32 * k] = loaded.columns[k]; });
  }

  post_summary(posts + row * gridDim.x, next.summarise());
  for (; row < rows; row += gridDim.y) {
    const Held<Op, 32, kPerThread> held = next;
    const size_t next_row = row + gridDim.y;
    if (next_row < rows) {
      next = Held<Op, 32, kPerThread>(x + next_row * cols, count);
      post_summary(posts + next_row * gridDim.x, next.summarise());
    }
    const Summary<Op> whole = gather_summaries<Op>(posts + row * gridDim.x, cols, slice_cols);
    held.store(op, whole, from_shared, y + row * cols);
  }
}

// Enough for any way that launch_wide may slice the rows, and more than launch_too_wide needs.
inline size_t wide_post_count(size_t rows, int cols) {
  return rows * blocks_for(cols, kLeastSlice);
}

template <class Op, int kPerThread>
cudaError_t launch_wide(Op op, const float* x, float* y, size_t rows, int cols, Post* posts,
                        cudaStream_t stream) {
  // Blocks that wait for each other must all run at once, as in lesson 11's `groups`.
  const auto kernel = fused_wide<Op, kPerThread>;
  int blocks_per_sm = 0;
  cudaError_t error =
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, kWideThreads, 0);
  if (error != cudaSuccess) return error;
  const int resident = blocks_per_sm * sm_count();
  const int fewest_slices = blocks_for(cols, kWideThreads * kPerThread);
  if (fewest_slices > resident || !device_attribute(cudaDevAttrCooperativeLaunch)) {
    return launch_too_wide(op, x, y, rows, cols, posts, stream);
  }

  // Spread the rows that run together over all the blocks that there is room for.
  const int rows_at_once = std::min<size_t>(rows, resident / fewest_slices);
  const int even_share = blocks_for(cols, resident / rows_at_once);
  int slice_cols = std::max(kLeastSlice, (even_share + 31) / 32 * 32);
  const dim3 grid(blocks_for(cols, slice_cols), rows_at_once);

  error = cudaMemsetAsync(posts, 0, rows * grid.x * sizeof(Post), stream);
  if (error != cudaSuccess) return error;
  void* arguments[] = {&op, &x, &y, &rows, &cols, &slice_cols, &posts};  // NOLINT: untyped API
  return cudaLaunchCooperativeKernel(kernel, grid, kWideThreads, arguments, 0, stream);
}
