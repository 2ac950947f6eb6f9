// Barriers that threads disagree on, shuffles from absent lanes, and waits that never end.
#include <cooperative_groups.h>

#include "mistake.cuh"

template <bool kFixed>
__global__ void rounds(int n, int* out) {
  int count = 0;
  for (int i = kFixed ? 0 : threadIdx.x; i < n; i += blockDim.x) {
    ++count;
    __syncthreads();  // FINDING uneven_loop: barrier
  }
  out[threadIdx.x] = count;
  __syncthreads();  // FINDING uneven_loop: barrier
  if (threadIdx.x == 0) out[0] += out[1];
}

template <bool kFixed>
bool uneven_loop() {
  int* out = fresh<int>(64);
  rounds<kFixed><<<1, 64>>>(100, out);
  return holds(out, 4);
}

template <bool kFixed>
__global__ void halve(int* out) {
  __shared__ int part[128];
  const int t = threadIdx.x;
  part[t] = t;
  __syncthreads();
  if (t < 64) {
    part[t] += part[t + 64];
    if (!kFixed) __syncthreads();  // FINDING barrier_for_some_warps: barrier
  }
  __syncthreads();  // FINDING barrier_for_some_warps: barrier
  out[t] = part[t];
}

template <bool kFixed>
bool barrier_for_some_warps() {
  int* out = fresh<int>(128);
  halve<kFixed><<<1, 128>>>(out);
  return holds(out + 1, 66);
}

__global__ void warp_sum(int n, int* out) {
  int sum = threadIdx.x < n ? 1 : 0;
  for (int gap = 16; gap > 0; gap /= 2) {
    sum += __shfl_down_sync(~0u, sum, gap);  // FINDING partial_warp: shuffle
  }
  if (threadIdx.x == 0) *out = sum;
}

template <bool kFixed>
bool partial_warp() {
  int* out = fresh<int>(1);
  warp_sum<<<1, kFixed ? 32 : 20>>>(20, out);
  return holds(out, 20);
}

template <bool kFixed>
__global__ void broadcast(int* out) {
  if (threadIdx.x >= 16) {
    const int source = kFixed ? 16 : 0;
    out[threadIdx.x] = __shfl_sync(0xffff0000, threadIdx.x, source);  // FINDING unmasked: shuffle
  }
  __syncthreads();
}

template <bool kFixed>
bool unmasked() {
  int* out = fresh<int>(32);
  broadcast<kFixed><<<1, 32>>>(out);
  return holds(out + 31, 16);
}

template <bool kFixed>
__global__ void forgets_to_unlock(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) continue;  // FINDING lock_kept: deadlock
  if (kFixed) atomicExch(lock, 0);
}

template <bool kFixed>
bool lock_kept() {
  int* lock = zeros<int>(1);
  forgets_to_unlock<kFixed><<<2, 3>>>(lock);
  return holds(lock, 0);
}

template <bool kFixed>
__global__ void own_grid_barrier(int* arrived) {
  const int expected = kFixed ? gridDim.x : gridDim.x * blockDim.x;
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < expected) continue;  // FINDING counts_threads: deadlock
  }
  __syncthreads();
}

template <bool kFixed>
bool counts_threads() {
  int* arrived = zeros<int>(1);
  own_grid_barrier<kFixed><<<3, 40>>>(arrived);
  return holds(arrived, 3);
}

template <bool kFixed>
__global__ void count_down(unsigned start, volatile int* out) {
  const unsigned step = kFixed ? 1 : 2;
  for (unsigned i = start; i != 0; i -= step) *out = i;  // FINDING steps_over_zero: deadlock
}

template <bool kFixed>
bool steps_over_zero() {
  int* out = fresh<int>(1);
  count_down<kFixed><<<1, 1>>>(7, out);
  return holds(out, 1);
}

__global__ void sync_grid(int* out) {
  cooperative_groups::this_grid().sync();  // FINDING not_cooperative: barrier
  *out = 1;
}

template <bool kFixed>
bool not_cooperative() {
  int* out = fresh<int>(1);
  void* arguments[] = {&out};
  if (kFixed) cudaLaunchCooperativeKernel((void*)sync_grid, 2, 32, arguments);
  if (!kFixed) sync_grid<<<2, 32>>>(out);
  return holds(out, 1);
}

int main(int argc, char** argv) {
  return run_mistake({MISTAKE(not_cooperative), MISTAKE(uneven_loop),
                      MISTAKE(barrier_for_some_warps), MISTAKE(partial_warp), MISTAKE(unmasked),
                      MISTAKE(lock_kept), MISTAKE(counts_threads), MISTAKE(steps_over_zero)},
                     argc, argv);
}
