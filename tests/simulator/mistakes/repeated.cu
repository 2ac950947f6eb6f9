// Mistakes that an instruction makes only after it has run well, when the simulator has learnt to
// take its requests whole.
#include <cooperative_groups.h>

#include "mistake.cuh"

namespace cg = cooperative_groups;

constexpr int kLanes = 32;

__global__ void sum_scratch(int* out, int turns, int freeing_turn) {
  __shared__ int* scratch;
  if (threadIdx.x == 0) scratch = static_cast<int*>(malloc(kLanes * sizeof(int)));
  __syncthreads();
  scratch[threadIdx.x] = 1;
  int sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    sum += scratch[threadIdx.x];  // FINDING heap_freed_in_a_loop: invalid-pointer
    __syncthreads();
    if (threadIdx.x == 0 && turn == freeing_turn) free(scratch);
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}

template <bool kFixed>
bool heap_freed_in_a_loop() {
  int* out = fresh<int>(kLanes);
  sum_scratch<<<1, kLanes>>>(out, 3, kFixed ? 2 : 1);
  return holds(out, 3);
}

__global__ void sum_rows(int* const* rows, int length, int* out) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < length; ++i)
    sum += rows[threadIdx.x][i];  // FINDING one_short_row: out-of-bounds
  out[threadIdx.x] = sum;
}

template <bool kFixed>
bool one_short_row() {
  int* rows[kLanes];
  for (int row = 0; row < kLanes; ++row) rows[row] = counting(kFixed || row != 7 ? row + 4 : 3);
  int **table = fresh<int*>(kLanes), *out = fresh<int>(kLanes);
  cudaMemcpy(static_cast<void*>(table), static_cast<void*>(rows), sizeof rows,
             cudaMemcpyHostToDevice);
  sum_rows<<<1, kLanes>>>(table, 4, out);
  return holds(out + 7, 6);
}

__global__ void swap_in_tiles(int* out, int distance) {
  __shared__ cg::block_tile_memory<4 * kLanes> room;
  __shared__ int values[4 * kLanes];
  const auto tile = cg::tiled_partition<2 * kLanes>(cg::this_thread_block(room));
  values[threadIdx.x] = 0;
  __syncthreads();
  values[threadIdx.x] = threadIdx.x;  // FINDING beyond_the_tile: race
  tile.sync();
  out[threadIdx.x] = values[threadIdx.x ^ distance];  // FINDING beyond_the_tile: race
}

template <bool kFixed>
bool beyond_the_tile() {
  int* out = fresh<int>(4 * kLanes);
  swap_in_tiles<<<1, 4 * kLanes>>>(out, kFixed ? kLanes : 2 * kLanes);
  return holds(out, kLanes);
}

int main(int argc, char** argv) {
  return run_mistake(
      {MISTAKE(heap_freed_in_a_loop), MISTAKE(one_short_row), MISTAKE(beyond_the_tile)}, argc,
      argv);
}
