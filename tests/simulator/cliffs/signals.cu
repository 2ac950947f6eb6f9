// Blocks and warps that hand data to each other within one launch.
#include <cuda/atomic>

#include "pair.cuh"

constexpr int kShare = 16;  // elements for each thread

__device__ int own_sum(const int* in) {
  int sum = 0;
  for (int i = global_index(); i < kElements; i += kElements / kShare) sum += in[i];
  return sum;
}

__device__ void add_rows(const int* rows, int count, int* out) {
  int total = 0;
  for (int row = 0; row < count; ++row) total += rows[row * kThreads + threadIdx.x];
  out[threadIdx.x] = total;
}

__global__ void add_all_rows(const int* rows, int count, int* out) { add_rows(rows, count, out); }

template <bool kFinishes>
__global__ void sum_columns(const int* in, int* rows, unsigned* tickets, int* out) {
  __shared__ bool is_last;
  rows[global_index()] = own_sum(in);
  if (!kFinishes) return;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  add_rows(rows, gridDim.x, out);
}

PAIR(last_block_of_rows) {
  int *const rows = unwritten<int>(kElements / kShare), *const out = unwritten<int>(kThreads);
  (other ? sum_columns<true> : sum_columns<false>)<<<kBlocks / kShare, kThreads>>>(
      zeros<int>(kElements), rows, zeros<unsigned>(1), out);
  if (!other) add_all_rows<<<1, kThreads>>>(rows, kBlocks / kShare, out);
}

__device__ int warp_sum(int value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

template <bool kFinishes>
__global__ void sum_by_warps(const int* in, int* total, unsigned* tickets) {
  const int sum = warp_sum(in[global_index()] + 1);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
  if (!kFinishes) return;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0 && atomicInc(tickets, gridDim.x) == gridDim.x - 1) atomicExch(total, 0);
}

PAIR(last_block_after_atomics) {
  (other ? sum_by_warps<true> : sum_by_warps<false>)<<<kBlocks, kThreads>>>(
      zeros<int>(kElements), zeros<int>(1), zeros<unsigned>(1));
}

// Each block adds the total of those before it, which it waits for or is given.
template <bool kWaits>
__global__ void add_carry(int* data, int* carries, int* flags) {
  __shared__ int carry;
  const int own = warp_sum(data[global_index()]);
  if (threadIdx.x == 0) {
    using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
    while (kWaits && blockIdx.x > 0 &&
           Flag(flags[blockIdx.x]).load(cuda::memory_order_acquire) == 0) {
    }
    carry = carries[blockIdx.x];
    if (kWaits) carries[blockIdx.x + 1] = carry + own;
    if (kWaits) Flag(flags[blockIdx.x + 1]).store(1, cuda::memory_order_release);
  }
  __syncthreads();
  data[global_index()] = own + carry;
}

PAIR(chained_scan) {
  (other ? add_carry<true> : add_carry<false>)<<<kBlocks, kThreads>>>(
      zeros<int>(kElements), zeros<int>(kBlocks + 1), zeros<int>(kBlocks + 1));
}

// The first warp brings each tile, and the others use it.
template <bool kByFlag>
__global__ void hand_over(const int* in, int* out) {
  __shared__ int tile[kThreads];
  __shared__ int is_full;
  cuda::atomic_ref<int, cuda::thread_scope_block> flag(is_full);
  if (threadIdx.x == 0) is_full = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    for (int i = threadIdx.x; i < kThreads; i += 32) tile[i] = in[blockIdx.x * kThreads + i];
    __syncwarp();
    if (kByFlag && threadIdx.x == 0) flag.store(1, cuda::memory_order_release);
  }
  while (kByFlag && flag.load(cuda::memory_order_acquire) == 0) {
  }
  if (!kByFlag) __syncthreads();
  out[global_index()] = tile[kThreads - 1 - threadIdx.x];
}

PAIR(flag_in_shared_memory) {
  (other ? hand_over<true> : hand_over<false>)<<<kBlocks, kThreads>>>(zeros<int>(kElements),
                                                                      unwritten<int>(kElements));
}
