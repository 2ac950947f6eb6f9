// Other ways to bring tiles into shared memory, and to lay that out.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/pipeline>

#include "pair.cuh"

namespace cg = cooperative_groups;

constexpr int kTilesInBlock = 16, kReach = 8;

enum class Fetch { Plain, Async, ZeroFilled, Group, ThreadPipeline, Neighbour };

// Each thread sums some of its neighbours in each of its block's tiles.
template <Fetch kFetch>
__global__ void sum_windows(const float* in, float* out) {
  __shared__ __align__(16) float tiles[2][kThreads];
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline();
  const auto fetch = [&](int number) {
    const float* const from = in + (blockIdx.x * kTilesInBlock + number) * kThreads;
    float* const tile = tiles[number % 2];
    const int own = threadIdx.x;
    if (kFetch == Fetch::Plain || kFetch == Fetch::Neighbour) tile[own] = from[own];
    if (kFetch == Fetch::Async) __pipeline_memcpy_async(tile + own, from + own, 4);
    if (kFetch == Fetch::ZeroFilled) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"l"(
                       __cvta_generic_to_shared(tile + own)),
                   "l"(from + own), "r"(own % 32 < 30 ? 4 : 0));
    }
    if (kFetch == Fetch::Async || kFetch == Fetch::ZeroFilled) __pipeline_commit();
    if (kFetch == Fetch::Group) cg::memcpy_async(block, tile, from, sizeof tiles[0]);
    if (kFetch == Fetch::ThreadPipeline) {
      pipeline.producer_acquire();
      cuda::memcpy_async(tile + own, from + own, sizeof(float), pipeline);
      pipeline.producer_commit();
    }
  };
  float sum = 0;
  fetch(0);
  for (int number = 0; number < kTilesInBlock; ++number) {
    if (kFetch == Fetch::Async || kFetch == Fetch::ZeroFilled) __pipeline_wait_prior(0);
    if (kFetch == Fetch::Group) cg::wait(block);
    if (kFetch == Fetch::ThreadPipeline) pipeline.consumer_wait(), pipeline.consumer_release();
    kFetch == Fetch::Neighbour ? cg::this_cluster().sync() : block.sync();
    if (number + 1 < kTilesInBlock) fetch(number + 1);
    const float* tile = tiles[number % 2];
    if (kFetch == Fetch::Neighbour)
      tile = cg::this_cluster().map_shared_rank(tile, blockIdx.x % 2 ^ 1);
    for (int step = 0; step < kReach; ++step) sum += tile[threadIdx.x % (kThreads / 2) + step];
  }
  if (kFetch == Fetch::Neighbour) cg::this_cluster().sync();
  out[global_index()] = sum;
}

template <Fetch kFetch>
static void fetch_by(bool other, bool shares_array = false) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{
      kBlocks / kTilesInBlock, kThreads, 0, nullptr, &cluster, other && kFetch == Fetch::Neighbour};
  float* const in = zeros<float>(kElements + kElements / kTilesInBlock);
  cudaLaunchKernelEx(&config, other ? sum_windows<kFetch> : sum_windows<Fetch::Plain>, in,
                     shares_array ? in + kElements : unwritten<float>(kElements / kTilesInBlock));
}

PAIR(async_two_stages) { fetch_by<Fetch::Async>(other); }
PAIR(async_from_written_array) { fetch_by<Fetch::Async>(other, true); }
PAIR(async_zero_filled) { fetch_by<Fetch::ZeroFilled>(other); }
PAIR(async_by_group) { fetch_by<Fetch::Group>(other); }
PAIR(async_thread_pipeline) { fetch_by<Fetch::ThreadPipeline>(other); }
PAIR(distributed_shared_memory) { fetch_by<Fetch::Neighbour>(other); }

template <bool kTwoNames>
__global__ void swap_halves(int* data) {
  extern __shared__ int words[];
  extern __shared__ unsigned alias[];
  words[threadIdx.x] = data[global_index()];
  __syncthreads();
  data[global_index()] = kTwoNames ? alias[threadIdx.x ^ 128] : words[threadIdx.x ^ 128];
}

PAIR(two_extern_arrays) {
  (other ? swap_halves<true> : swap_halves<false>)<<<kBlocks, kThreads, kThreads * sizeof(int)>>>(
      zeros<int>(kElements));
}

enum class Scratch { Shared, Volatile, Masked, Global };

// Each warp sums its elements in memory.
template <Scratch kScratch>
__global__ void sum_warps(int* data) {
  __shared__ int tile[kThreads];
  using Word = std::conditional_t<kScratch == Scratch::Volatile, volatile int, int>;
  Word* const own = kScratch == Scratch::Global ? &data[global_index()] : &tile[threadIdx.x];
  *own = data[global_index()] + 1;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    if (threadIdx.x % 32 < step) *own = *own + own[step];
    if (kScratch != Scratch::Masked) __syncwarp();
    if (kScratch == Scratch::Masked && threadIdx.x % 32 < step) __syncwarp((1U << step) - 1);
  }
  if (threadIdx.x % 32 == 0) data[global_index()] = *own;
}

template <Scratch kScratch>
static void sum_warps_in(bool other) {
  (other ? sum_warps<kScratch>
         : sum_warps<Scratch::Shared>)<<<kBlocks, kThreads>>>(zeros<int>(kElements));
}

PAIR(syncwarp_volatile) { sum_warps_in<Scratch::Volatile>(other); }
PAIR(syncwarp_masked) { sum_warps_in<Scratch::Masked>(other); }
PAIR(syncwarp_in_global) { sum_warps_in<Scratch::Global>(other); }
