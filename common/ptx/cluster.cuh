// A cluster (sm_90) is a few blocks that run at the same time on neighbouring SMs and can reach
// each other's shared memory.
#pragma once

namespace ptx {

// Waits until every thread of the cluster has got here. Unlike __syncthreads(), it does not wait
// for their stores as well, which would take a microsecond.
__device__ inline void cluster_meet() {
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
}

// How many blocks the cluster has: 1 if the kernel was launched without clusters.
__device__ inline int cluster_blocks() {
  int blocks = 0;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  return blocks;
}

}  // namespace ptx

// Marks a kernel as running in clusters of `blocks` consecutive blocks along x. The attribute is
// an error for older cards, for which such a kernel is compiled empty.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define CLUSTER_OF(blocks)
#else
#define CLUSTER_OF(blocks) __cluster_dims__(blocks, 1, 1)
#endif
