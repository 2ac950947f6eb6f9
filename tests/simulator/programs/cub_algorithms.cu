// CUB's block and warp algorithms on a partial tile, and two of its device-wide ones.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "support.cuh"

__global__ void sort_tiles(const int* in, int n, int* out) {
  using Load = cub::BlockLoad<int, 64, 5, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 5>;
  using Store = cub::BlockStore<int, 64, 5, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Store::TempStorage store;
  } scratch;
  const int first = blockIdx.x * 320, valid = min(320, n - first);
  int items[5];
  Load(scratch.load).Load(in + first, items, valid, -1);
  __syncthreads();
  Sort(scratch.sort).SortDescending(items);
  __syncthreads();
  Store(scratch.store).Store(out + first, items, valid);
}

// Groups of 7 lanes, not being a power of two, go through shared memory.
__global__ void odd_warps(const int* in, int* out) {
  using Scan = cub::WarpScan<int, 7>;
  using Reduce = cub::WarpReduce<int>;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  if (threadIdx.x < 7) Scan(scan).ExclusiveSum(in[threadIdx.x], out[threadIdx.x]);
  const int sum = Reduce(reduce).Sum(in[threadIdx.x], 19);
  if (threadIdx.x == 0) out[7] = sum;
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  OK(algorithm(nullptr, bytes));
  OK(algorithm(fresh<char>(bytes), bytes));
}

int main() {
  constexpr int n = 3333;
  int *in = scrambled<int>(n, 700), *sorted = fresh<int>(n), *out = fresh<int>(n);
  sort_tiles<<<(n + 319) / 320, 64>>>(in, n, sorted);
  print_hash("tiles", sorted, n);
  odd_warps<<<1, 32>>>(in, out);
  print_hash("warps", out, 8);

  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, out, 36, 0, 700, n);
  });
  print_hash("histogram", out, 35);

  int *lengths = fresh<int>(n), *runs = fresh<int>(1);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, sorted, out, lengths, runs, n);
  });
  printf("%d runs\n", fetch(runs));
  print_hash("lengths", lengths, fetch(runs));
}
