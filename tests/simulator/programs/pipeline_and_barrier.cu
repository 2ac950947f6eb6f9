// cuda::pipeline and cuda::barrier: asynchronous copies, and a producer warp with a consumer warp.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "support.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr int kTile = 64, kTiles = 7;

__global__ void two_stages(const int* in, int* out) {
  __shared__ alignas(16) int tiles[2][kTile];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < kTiles; ++used) {
    for (; fetched < kTiles && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * kTile, sizeof tiles[0],
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = 3 * sum + tiles[used % 2][kTile - 1 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void with_primitives(const int* in, int* out) {
  __shared__ int tiles[2][kTile];
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&tiles[stage][threadIdx.x], in + stage * kTile + threadIdx.x, 4);
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  const int own = tiles[0][threadIdx.x];
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = own - tiles[1][threadIdx.x ^ 37];
}

__global__ void copy_on_barrier(const int* in, int* out) {
  __shared__ alignas(16) int tile[kTile];
  __shared__ Barrier arrived;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&arrived, kTile);
  block.sync();
  cuda::memcpy_async(block, tile, in + kTile, cuda::aligned_size_t<16>(sizeof tile), arrived);
  arrived.arrive_and_wait();
  out[threadIdx.x] = tile[(threadIdx.x * 5) % kTile];
}

__global__ void producer_and_consumer(const int* in, int* out) {
  __shared__ int slot[32];
  __shared__ Barrier emptied, filled;
  if (threadIdx.x == 0) {
    init(&emptied, 64);
    init(&filled, 64);
  }
  __syncthreads();
  const int lane = threadIdx.x % 32;
  int sum = 0;
  for (int round = 0; round < kTiles; ++round) {
    if (threadIdx.x < 32) {
      emptied.arrive_and_wait();
      slot[lane] = in[round * 32 + lane];
      (void)filled.arrive();
    } else {
      (void)emptied.arrive();
      filled.arrive_and_wait();
      sum = 2 * sum + slot[(lane + round) % 32];
    }
  }
  out[threadIdx.x] = sum;
}

int main() {
  const int* in = scrambled<int>(kTile * kTiles, 1000);
  for (const auto kernel : {two_stages, with_primitives, copy_on_barrier, producer_and_consumer}) {
    int* out = fresh<int>(kTile);
    kernel<<<1, kTile>>>(in, out);
    print_hash("result", out, kTile);
  }
}
