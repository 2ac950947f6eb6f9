// Other ways to order shared memory than __syncthreads().
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "pair.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int kSide = 512, kTile = 16;

struct Tiles {
  alignas(16) float x[kTile][kTile], y[kTile][kTile];

  __device__ static const float* x_at(const float* a, int k) {
    return a + (blockIdx.y * kTile + threadIdx.y) * kSide + k + threadIdx.x;
  }
  __device__ static const float* y_at(const float* a, int k) {
    return a + (k + threadIdx.y) * kSide + blockIdx.x * kTile + threadIdx.x;
  }
  __device__ void load(const float* a, int k) {
    x[threadIdx.y][threadIdx.x] = *x_at(a, k);
    y[threadIdx.y][threadIdx.x] = *y_at(a, k);
  }
  template <class Completion>
  __device__ void copy(const float* a, int k, Completion& completion) {
    cuda::memcpy_async(&x[threadIdx.y][threadIdx.x], x_at(a, k), sizeof(float), completion);
    cuda::memcpy_async(&y[threadIdx.y][threadIdx.x], y_at(a, k), sizeof(float), completion);
  }
  __device__ void add_product(float& sum) const {
    for (int j = 0; j < kTile; ++j) sum += x[threadIdx.y][j] * y[j][threadIdx.x];
  }
};

__device__ void store_sum(float* c, float sum) {
  c[(blockIdx.y * kTile + threadIdx.y) * kSide + blockIdx.x * kTile + threadIdx.x] = sum;
}

__device__ void set_up(Barrier& barrier) {
  const cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() == 0) init(&barrier, block.size());
  block.sync();
}

__global__ void plain_product(const float* a, float* c) {
  __shared__ Tiles tiles;
  float sum = 0;
  for (int k = 0; k < kSide; k += kTile) {
    tiles.load(a, k);
    __syncthreads();
    tiles.add_product(sum);
    __syncthreads();
  }
  store_sum(c, sum);
}

template <bool kCopies>
__global__ void product_with_barrier(const float* a, float* c) {
  __shared__ Tiles tiles;
  __shared__ Barrier barrier;
  set_up(barrier);
  float sum = 0;
  for (int k = 0; k < kSide; k += kTile) {
    kCopies ? tiles.copy(a, k, barrier) : tiles.load(a, k);
    barrier.arrive_and_wait();
    tiles.add_product(sum);
    barrier.arrive_and_wait();
  }
  store_sum(c, sum);
}

__global__ void product_with_pipeline(const float* a, float* c) {
  constexpr int kStages = 2, kSteps = kSide / kTile;
  __shared__ Tiles tiles[kStages];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, kStages> state;
  auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
  float sum = 0;
  for (int step = 0, fetched = 0; step < kSteps; ++step) {
    for (; fetched < kSteps && fetched < step + kStages; ++fetched) {
      pipeline.producer_acquire();
      tiles[fetched % kStages].copy(a, fetched * kTile, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    tiles[step % kStages].add_product(sum);
    pipeline.consumer_release();
  }
  store_sum(c, sum);
}

// The matrix is taken to be stored tile by tile, so that each tile is one bulk copy.
__global__ void product_with_bulk_copies(const float* a, float* c) {
  __shared__ Tiles tiles;
  __shared__ Barrier barrier;
  set_up(barrier);
  const cuda::aligned_size_t<16> bytes(sizeof tiles.x);
  float sum = 0;
  for (int k = 0; k < kSide; k += kTile) {
    cuda::memcpy_async(cg::this_thread_block(), tiles.x, a + (blockIdx.y * kSide + k) * kTile,
                       bytes, barrier);
    cuda::memcpy_async(cg::this_thread_block(), tiles.y, a + (blockIdx.x * kSide + k) * kTile,
                       bytes, barrier);
    barrier.arrive_and_wait();
    tiles.add_product(sum);
    __syncthreads();
  }
  store_sum(c, sum);
}

static void multiply(bool other, void (*kernel)(const float*, float*)) {
  (other ? kernel : plain_product)<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(
      zeros<float>(kSide * kSide), unwritten<float>(kSide * kSide));
}

PAIR(cuda_barrier) { multiply(other, product_with_barrier<false>); }
PAIR(memcpy_async) { multiply(other, product_with_barrier<true>); }
PAIR(block_pipeline) { multiply(other, product_with_pipeline); }
PAIR(bulk_copy) { multiply(other, product_with_bulk_copies); }

enum class Wait { Block, Mbarrier, HalfBlock, Tile, Cluster };

// Sums each kWidth elements in shared memory.
template <Wait kWait, int kWidth>
__global__ void tree_sum(const int* in, int* out) {
  __shared__ int sums[kThreads];
  __shared__ Barrier barrier;
  if (kWait == Wait::Mbarrier) set_up(barrier);
  const int lane = threadIdx.x % kWidth;
  sums[threadIdx.x] = in[global_index()];
  for (int step = kWidth / 2; step > 0; step /= 2) {
    if (kWait == Wait::Block) __syncthreads();
    if (kWait == Wait::Mbarrier) barrier.arrive_and_wait();
    if (kWait == Wait::HalfBlock) __barrier_sync_count(1 + threadIdx.x / kWidth, kWidth);
    if (kWait == Wait::Tile) cg::tiled_partition<16>(cg::this_thread_block()).sync();
    if (kWait == Wait::Cluster) cg::this_cluster().sync();
    if (lane < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  if (lane == 0) out[global_index() / kWidth] = sums[threadIdx.x];
}

template <Wait kWait, int kWidth>
static void sum_in_trees(bool other) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kBlocks, kThreads, 0,
                                  nullptr, &cluster, other && kWait == Wait::Cluster};
  cudaLaunchKernelEx(&config, other ? tree_sum<kWait, kWidth> : tree_sum<Wait::Block, kWidth>,
                     zeros<int>(kElements), unwritten<int>(kElements / kWidth));
}

PAIR(cuda_barrier_in_place) { sum_in_trees<Wait::Mbarrier, kThreads>(other); }
PAIR(named_barriers) { sum_in_trees<Wait::HalfBlock, kThreads / 2>(other); }
PAIR(tile_sync) { sum_in_trees<Wait::Tile, 16>(other); }
PAIR(cluster_sync) { sum_in_trees<Wait::Cluster, kThreads>(other); }

__device__ void smooth(const float* from, float* to, int count) {
  for (int i = global_index(); i < count; i += gridDim.x * blockDim.x)
    to[i] = (from[i] + from[(i + 1) % count]) / 2 + 1;
}

__global__ void smooth_once(const float* from, float* to, int count) { smooth(from, to, count); }

__global__ void smooth_often(float* a, float* b, int count, int steps) {
  for (int step = 0; step < steps; ++step) {
    step % 2 == 0 ? smooth(a, b, count) : smooth(b, a, count);
    cg::this_grid().sync();
  }
}

PAIR(grid_sync) {
  int count = 1 << 16, steps = 100;
  float *a = zeros<float>(count), *b = zeros<float>(count);
  void* arguments[] = {&a, &b, &count, &steps};
  if (other) cudaLaunchCooperativeKernel(smooth_often, 64, kThreads, arguments);
  for (int step = 0; !other && step < steps; ++step, std::swap(a, b))
    smooth_once<<<64, kThreads>>>(a, b, count);
}
