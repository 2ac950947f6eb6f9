// A cluster (sm_90) is a few blocks that run at the same time on neighbouring SMs and can reach
// each other's shared memory.
#pragma once

namespace ptx {

// __syncthreads() for every thread of the cluster.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

}  // namespace ptx

// Marks a kernel as running in clusters of `blocks` consecutive blocks along x. The attribute is
// an error for older cards, for which such a kernel is compiled empty.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define CLUSTER_OF(blocks)
#else
#define CLUSTER_OF(blocks) __cluster_dims__(blocks, 1, 1)
#endif
