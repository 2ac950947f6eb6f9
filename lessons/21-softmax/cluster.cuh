// A row for each cluster: up to 16 blocks that run together and can write to each other's shared
// memory (sm_90). Each warp holds a stretch of the row, and sends its summary to every block.
#pragma once

#include <algorithm>

#include "held.cuh"
#include "mailbox.cuh"

constexpr unsigned kMostClusterBlocks = 16;

// The two sizes of the kernel. The blocks that must fit on an SM set a limit on its registers.
struct QuickWarps {  // few values, so that each warp is soon done
  static constexpr int kPerThread = 16, kMostWarps = 8, kBlocksPerSm = 3;
};
struct FullWarps {  // many values, so that many loads are in flight
  static constexpr int kPerThread = 32, kMostWarps = 16, kBlocksPerSm = 2;
};

// blockIdx.x is the row, and blockIdx.y the block's number in its cluster. A team is a warp.
template <class Op, class Size>
__global__ void __launch_bounds__(32 * Size::kMostWarps, Size::kBlocksPerSm)
    fused_cluster(Op op, const float* __restrict__ x, float* __restrict__ y, int cols) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  assume_team_size<32>();
  constexpr int kPerThread = Size::kPerThread, kStretch = 32 * kPerThread;
  const int warp = blockIdx.y * blockDim.y + threadIdx.y, warps = gridDim.y * blockDim.y;
  const int first_col = min(warp * kStretch, cols);
  const size_t start = size_t{blockIdx.x} * cols + first_col;
  const Held<Op, 32, kPerThread> held(x + start, min(kStretch, cols - first_col));

  const auto summarise_row = [&] {
    __shared__ Mailbox<Op> mailbox;
    mailbox.open(warps);
    const Summary<Op> mine = held.summarise();
    if (threadIdx.x < gridDim.y) mailbox.send(mine, warp, threadIdx.x);  // a lane for each block
    mailbox.wait_until_full();
    return merge_table(mailbox.table, warps, cols);
  };
  if constexpr (kPerThread <= 16) {  // registers to spare, so load the weights with the row
    const HeldColumns<Op, 32, kPerThread> columns(op, cols, first_col);
    held.store(op, summarise_row(), columns, y + start);
  } else {
    const auto from_memory = [&](int k) { return op.column(first_col + held.first + 32 * k); };
    held.store(op, summarise_row(), from_memory, y + start);
  }
#endif
}

// The most blocks that a cluster can have here. It is 0 if the GPU, or the architecture that the
// program was compiled for, has no clusters.
template <class Op, class Size>
unsigned most_cluster_blocks() {
  if (CUDART_VERSION < 12010) return 0;  // the mailbox's st.async came with CUDA 12.1
  const auto kernel = fused_cluster<Op, Size>;
  cudaFuncAttributes compiled;
  if (cudaFuncGetAttributes(&compiled, kernel) != cudaSuccess || compiled.ptxVersion < 90) return 0;

  // Only 8 are promised. A kernel must ask for more, and an H100 then allows 16.
  cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(kMostClusterBlocks);
  config.blockDim = dim3(32, Size::kMostWarps);
  int blocks = 0;
  cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config);
  return std::min<unsigned>(blocks, kMostClusterBlocks);
}

// Launches the kernel, unless the rows are too wide for a cluster. Returns whether it did. Any
// error is left for cudaGetLastError, as after <<<...>>>.
template <class Op, class Size>
bool try_cluster(Op op, const float* x, float* y, size_t rows, int cols, cudaStream_t stream) {
  static_assert(kMostClusterBlocks * Size::kMostWarps <= kMostInTable);
  const unsigned warps = blocks_for(cols, 32 * Size::kPerThread);
  const unsigned most_blocks = most_cluster_blocks<Op, Size>();
  if (warps > most_blocks * Size::kMostWarps) return false;

  const unsigned blocks =
      std::min(blocks_for(warps, 4), most_blocks);  // an SM runs 4 warps at once
  cudaLaunchAttribute cluster = {};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {1, blocks, 1};
  const cudaLaunchConfig_t config = {
      dim3(rows, blocks), dim3(32, blocks_for(warps, blocks)), 0, stream, &cluster, 1};
  cudaLaunchKernelEx(&config, fused_cluster<Op, Size>, op, x, y, cols);
  return true;
}
