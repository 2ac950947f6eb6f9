// Groups of threads other than the warp and the block.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/barrier>

#include "pair.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

template <bool kByTile>
__global__ void sum_128(const int* in, int* out) {
  __shared__ int sums[kThreads / 32];
  const cg::thread_block block = cg::this_thread_block();
  int sum = in[global_index()];
  if (kByTile) {
    sum = cg::reduce(cg::tiled_partition<128>(block), sum, cg::plus<int>());
  } else {
    sum = cg::reduce(cg::tiled_partition<32>(block), sum, cg::plus<int>());
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    block.sync();
    sum = 0;
    for (int warp = 0; warp < 4; ++warp) sum += sums[threadIdx.x / 128 * 4 + warp];
  }
  out[global_index()] = sum;
}

PAIR(tiles_of_four_warps) {
  (other ? sum_128<true> : sum_128<false>)<<<kBlocks, kThreads>>>(zeros<int>(kElements),
                                                                  unwritten<int>(kElements));
}

constexpr int kTurns = 16, kHalf = kThreads / 2;

// One half of the block fills two buffers in turn, and the other half keeps running sums of them,
// all in one array.
template <bool kSpecialised>
__global__ void produce_and_consume(const float* in, float* out) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  extern __shared__ float pool[];
  __shared__ Barrier empty[2], full[2];
  const int own = threadIdx.x % kHalf;
  float& sum = pool[2 * kHalf + own];
  const bool produces = threadIdx.x < kHalf;
  if (kSpecialised && threadIdx.x < 2) init(&empty[own], kThreads), init(&full[own], kThreads);
  if (!produces) sum = 0;
  __syncthreads();
  for (int turn = 0; kSpecialised && !produces && turn < 2; ++turn) (void)empty[turn].arrive();
  for (int turn = 0; turn < kTurns; ++turn) {
    float* const buffer = pool + turn % 2 * kHalf;
    if (produces) {
      if (kSpecialised) empty[turn % 2].arrive_and_wait();
      buffer[own] = in[(blockIdx.x * kTurns + turn) * kHalf + own];
      if (kSpecialised) (void)full[turn % 2].arrive();
    }
    if (!kSpecialised) __syncthreads();
    if (!produces) {
      if (kSpecialised) full[turn % 2].arrive_and_wait();
      float window = 0;
      for (int step = 0; step < 8; ++step) window += buffer[own / 2 + step];
      if (kSpecialised) (void)empty[turn % 2].arrive();
      sum += window;
    }
  }
  if (!produces) out[blockIdx.x * kHalf + own] = sum;
}

PAIR(producers_and_consumers) {
  (other ? produce_and_consume<true>
         : produce_and_consume<
               false>)<<<kElements / kTurns / kHalf, kThreads, 3 * kHalf * sizeof(float)>>>(
      zeros<float>(kElements), unwritten<float>(kElements / kTurns));
}

template <bool kInCluster>
__global__ void count_bins(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  kInCluster ? cluster.sync() : __syncthreads();
  for (int i = global_index(); i < kElements; i += kElements / kTurns) {
    const unsigned bin = scrambled(in[i] + i);
    atomicAdd(
        (kInCluster ? cluster.map_shared_rank(bins, bin / kThreads % 2) : bins) + bin % kThreads,
        1);
  }
  kInCluster ? cluster.sync() : __syncthreads();
  out[global_index()] = bins[threadIdx.x];
}

PAIR(cluster_histogram) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kBlocks / kTurns, kThreads, 0, nullptr, &cluster, other};
  cudaLaunchKernelEx(&config, other ? count_bins<true> : count_bins<false>,
                     zeros<unsigned>(kElements), unwritten<unsigned>(kElements / kTurns));
}

template <bool kAggregates>
__global__ void keep_even(const unsigned* in, unsigned* count, unsigned* list) {
  const unsigned value = scrambled(in[global_index()] + global_index());
  if (value % 2 != 0) return;
  if (!kAggregates) return void(list[atomicAdd(count, 1)] = value);
  const cg::coalesced_group group = cg::coalesced_threads();
  const unsigned first = group.thread_rank() == 0 ? atomicAdd(count, group.size()) : 0;
  list[group.shfl(first, 0) + group.thread_rank()] = value;
}

PAIR(coalesced_groups) {
  (other ? keep_even<true> : keep_even<false>)<<<kBlocks, kThreads>>>(
      zeros<unsigned>(kElements), zeros<unsigned>(1), unwritten<unsigned>(kElements));
}

__device__ void halve(int* data, int half) {
  for (int i = global_index(); i < half; i += gridDim.x * blockDim.x) data[i] += data[i + half] + 1;
}

__global__ void halve_once(int* data, int half) { halve(data, half); }

__global__ void halve_to_one(int* data) {
  for (int half = kElements / 2; half > 0; half /= 2) {
    halve(data, half);
    cg::this_grid().sync();
  }
}

PAIR(grid_sync_in_place) {
  constexpr int kResident = 512;
  int* data = zeros<int>(kElements);
  void* arguments[] = {&data};
  if (other) cudaLaunchCooperativeKernel(halve_to_one, kResident, kThreads, arguments);
  for (int half = kElements / 2; !other && half > 0; half /= 2)
    halve_once<<<kResident, kThreads>>>(data, half);
}
