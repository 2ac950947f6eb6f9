// A row too wide for all of the GPU's registers must be read twice, so this cannot exceed two
// thirds of a copy's speed. Three kernels: summarise each slice, merge each row's, normalise each
// slice.
#pragma once

#include "held.cuh"

constexpr int kSliceThreads = 256;
constexpr int kSlicePerThread = 16;
constexpr int kSliceCols = kSliceThreads * kSlicePerThread;

// Neighbouring blocks take the same columns of different rows, so the weights stay in the cache.
struct Slice {
  size_t row, start;
  int first_col, count;
};

__device__ inline Slice slice_of_block(unsigned rows, int cols) {
  const size_t row = blockIdx.x % rows;
  const int first_col = blockIdx.x / rows * kSliceCols;
  return {row, row * cols + first_col, first_col, min(kSliceCols, cols - first_col)};
}

template <class Op>
__global__ void summarise_slices(const float* x, unsigned rows, int cols, Summary<Op>* of_slice) {
  const Slice slice = slice_of_block(rows, cols);
  const Summary<Op> summary =
      Held<Op, 32, kSlicePerThread>(x + slice.start, slice.count).summarise();
  if (threadIdx.x == 0) of_slice[blockIdx.x] = summary;
}

template <class Op>
__global__ void merge_slices(const Summary<Op>* of_slice, int cols, Summary<Op>* of_row) {
  const size_t slices = blocks_for(cols, kSliceCols);
  Summary<Op> mine;
  for (size_t i = threadIdx.x; i < slices; i += blockDim.x) {
    mine = merge(mine, of_slice[i * gridDim.x + blockIdx.x]);
  }
  const Summary<Op> whole = team_merge(mine, cols);
  if (threadIdx.x == 0) of_row[blockIdx.x] = whole;
}

template <class Op>
__global__ void normalise_slices(Op op, const float* x, float* y, unsigned rows, int cols,
                                 const Summary<Op>* of_row) {
  const Slice slice = slice_of_block(rows, cols);
  const Held<Op, 32, kSlicePerThread> held(x + slice.start, slice.count);
  const auto from_memory = [=](int, int col) { return op.column(slice.first_col + col); };
  held.store(op, of_row[slice.row], from_memory, y + slice.start);
}

// `scratch` holds a summary for each row and for each slice.
template <class Op>
cudaError_t launch_too_wide(Op op, const float* x, float* y, size_t rows, int cols, void* scratch,
                            cudaStream_t stream) {
  auto* of_row = static_cast<Summary<Op>*>(scratch);
  const unsigned grid = rows * blocks_for(cols, kSliceCols);
  summarise_slices<<<grid, kSliceThreads, 0, stream>>>(x, rows, cols, of_row + rows);
  merge_slices<<<rows, 1024, 0, stream>>>(of_row + rows, cols, of_row);
  normalise_slices<<<grid, kSliceThreads, 0, stream>>>(op, x, y, rows, cols, of_row);
  return cudaGetLastError();
}
