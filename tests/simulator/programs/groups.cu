// Cooperative groups: coalesced threads, partitions, scans, a grid-wide barrier and clusters.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "support.cuh"

namespace cg = cooperative_groups;

__global__ void count_multiples(const int* in, int* count) {
  if (in[blockIdx.x * blockDim.x + threadIdx.x] % 3 != 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  if (active.thread_rank() == 0) atomicAdd(count, active.size());
}

__global__ void partitions(const int* in, int* out) {
  __shared__ alignas(16) int staged[128];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged, in, sizeof staged);
  cg::wait(block);
  const int value = staged[127 - block.thread_rank()];
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const auto alike = cg::labeled_partition(warp, value % 4);
  int result = cg::inclusive_scan(eight, value);
  result += 7 * cg::reduce(alike, value, cg::greater<int>());
  result += 11 * cg::binary_partition(warp, value > 50).thread_rank();
  result += 13 * cg::reduce(cg::tiled_partition<64>(block), value, cg::plus<int>());
  out[block.thread_rank()] = result;
}

__global__ void diffuse(int* a, int* b, int n, int steps) {
  const cg::grid_group grid = cg::this_grid();
  for (int step = 0; step < steps; ++step) {
    for (int i = grid.thread_rank(); i < n; i += grid.size()) {
      b[i] = (a[(i + n - 1) % n] + 2 * a[i] + a[(i + 101) % n]) % 1000;
    }
    grid.sync();
    int* const old = a;
    a = b;
    b = old;
  }
}

__global__ void read_neighbour_block(const int* in, int* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ int mine[32];
  const cg::cluster_group cluster = cg::this_cluster();
  const int i = blockIdx.x * 32 + threadIdx.x;
  mine[threadIdx.x] = in[i];
  cluster.sync();
  out[i] = cluster.map_shared_rank(
      mine, (cluster.block_rank() + 1) % cluster.num_blocks())[31 - threadIdx.x];
  cluster.sync();
#endif
}

int main() {
  int n = 500, steps = 6;
  int *in = scrambled<int>(n, 100), *out = fresh<int>(n), *count = zeros<int>(1);
  count_multiples<<<5, 100>>>(in, count);
  printf("multiples of three: %d\n", fetch(count));
  partitions<<<1, 128>>>(in, out);
  print_hash("partitions", out, 128);

  void* arguments[] = {&in, &out, &n, &steps};
  OK(cudaLaunchCooperativeKernel((void*)diffuse, 3, 96, arguments));
  print_hash("diffusion", in, n);

  cudaLaunchAttribute cluster = {};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {4, 1, 1};
  const cudaLaunchConfig_t config = {8, 32, 0, nullptr, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, read_neighbour_block, in, out));
  print_hash("clusters", out, 256);
}
