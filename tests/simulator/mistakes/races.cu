// Races within a warp, between warps and between blocks. Most give the right answer on a GPU.
#include "mistake.cuh"

template <bool kFixed>
__global__ void sum_tiles(const int* in, int tiles, int* out) {
  __shared__ int tile[64];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    tile[threadIdx.x] = in[i * 64 + threadIdx.x];  // FINDING no_second_barrier: race
    __syncthreads();
    sum += tile[63 - threadIdx.x];  // FINDING no_second_barrier: race
    if (kFixed) __syncthreads();
  }
  out[threadIdx.x] = sum;
}

template <bool kFixed>
bool no_second_barrier() {
  int* out = fresh<int>(64);
  sum_tiles<kFixed><<<1, 64>>>(counting(128), 2, out);
  return holds(out, 63 + 127);
}

template <bool kFixed>
__global__ void swap_in_warp(int* out) {
  __shared__ volatile int slots[32];
  slots[threadIdx.x] = threadIdx.x;  // FINDING trusts_volatile: race
  if (kFixed) __syncwarp();
  out[threadIdx.x] = slots[threadIdx.x ^ 1];  // FINDING trusts_volatile: race
}

template <bool kFixed>
bool trusts_volatile() {
  int* out = fresh<int>(32);
  swap_in_warp<kFixed><<<1, 32>>>(out);
  return holds(out + 6, 7);
}

template <bool kFixed>
__global__ void swap_warps(int* out) {
  __shared__ int slots[64];
  slots[threadIdx.x] = threadIdx.x;  // FINDING syncwarp_for_block: race
  kFixed ? __syncthreads() : __syncwarp();
  out[threadIdx.x] = slots[threadIdx.x ^ 32];  // FINDING syncwarp_for_block: race
}

template <bool kFixed>
bool syncwarp_for_block() {
  int* out = fresh<int>(64);
  swap_warps<kFixed><<<1, 64>>>(out);
  return holds(out, 32);
}

template <bool kFixed>
__global__ void count_threads(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // FINDING cleared_too_late: race
  if (kFixed) __syncthreads();
  atomicAdd(&count, 1);  // FINDING cleared_too_late: race
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}

template <bool kFixed>
bool cleared_too_late() {
  int* out = fresh<int>(1);
  count_threads<kFixed><<<1, 96>>>(out);
  return holds(out, 96);
}

__global__ void shift_left(const int* in, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = i + 1 < n ? in[i + 1] : 0;  // FINDING in_place_across_blocks: race
  __syncthreads();
  out[i] = next;  // FINDING in_place_across_blocks: race
}

template <bool kFixed>
bool in_place_across_blocks() {
  int *in = counting(96), *out = kFixed ? fresh<int>(96) : in;
  shift_left<<<3, 32>>>(in, out, 96);
  return holds(out + 31, 32);
}

template <bool kFixed>
__global__ void largest(const int* in, int* best) {
  const int value = in[blockIdx.x];
  if (kFixed) atomicMax(best, value);
  if (!kFixed && value > *best) *best = value;  // FINDING plain_maximum: race
}

template <bool kFixed>
bool plain_maximum() {
  int* best = zeros<int>(1);
  largest<kFixed><<<5, 1>>>(counting(5), best);
  return holds(best, 4);
}

template <bool kFixed>
__global__ void label(int* out) {
  const int i = (kFixed ? blockIdx.x * blockDim.x : 0) + threadIdx.x;
  out[i] = blockIdx.x;  // FINDING forgets_block_index: race
}

template <bool kFixed>
bool forgets_block_index() {
  int* out = fresh<int>(64);
  label<kFixed><<<2, 32>>>(out);
  return holds(out + 63, 1);
}

// Running the blocks in order gives the right answer.
__global__ void two_phases(int* parts, int* out, bool first, bool second) {
  if (first) parts[blockIdx.x] = blockIdx.x + 1;  // FINDING fence_as_barrier: race
  __threadfence();
  if (second && blockIdx.x == 2) *out = parts[0] + parts[1];  // FINDING fence_as_barrier: race
}

template <bool kFixed>
bool fence_as_barrier() {
  int *parts = zeros<int>(3), *out = fresh<int>(1);
  two_phases<<<3, 1>>>(parts, out, true, !kFixed);
  if (kFixed) two_phases<<<3, 1>>>(parts, out, false, true);
  return holds(out, 3);
}

template <bool kFixed>
__global__ void last_block_adds(int* parts, int* done, int* out) {
  parts[blockIdx.x] = blockIdx.x + 1;  // FINDING flag_without_fence: race
  if (kFixed) __threadfence();
  if (atomicAdd(done, 1) != 2) return;
  if (kFixed) __threadfence();
  *out = parts[0] + parts[1] + parts[2];  // FINDING flag_without_fence: race
}

template <bool kFixed>
bool flag_without_fence() {
  int* out = fresh<int>(1);
  last_block_adds<kFixed><<<3, 1>>>(zeros<int>(3), zeros<int>(1), out);
  return holds(out, 6);
}

__global__ void clear_and_count(int* total, bool clear) {
  if (clear && blockIdx.x == 0 && threadIdx.x == 0) *total = 0;  // FINDING cleared_in_kernel: race
  __syncthreads();
  atomicAdd(total, 1);  // FINDING cleared_in_kernel: race
}

template <bool kFixed>
bool cleared_in_kernel() {
  int* total = zeros<int>(1);
  clear_and_count<<<4, 10>>>(total, !kFixed);
  return holds(total, 40);
}

int main(int argc, char** argv) {
  return run_mistake(
      {MISTAKE(no_second_barrier), MISTAKE(trusts_volatile), MISTAKE(syncwarp_for_block),
       MISTAKE(cleared_too_late), MISTAKE(in_place_across_blocks), MISTAKE(plain_maximum),
       MISTAKE(forgets_block_index), MISTAKE(fence_as_barrier), MISTAKE(flag_without_fence),
       MISTAKE(cleared_in_kernel)},
      argc, argv);
}
