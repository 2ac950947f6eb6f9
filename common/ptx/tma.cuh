// The Tensor Memory Accelerator (TMA, sm_90) copies a box of a matrix between global and shared
// memory while the threads do something else. One thread starts a copy by naming a tensor map
// (tensor_map.cuh) and the box's first row and column. Whatever part of the box lies outside the
// matrix is read as zero, and is not written.
#pragma once

#include <cuda.h>

#include "mbarrier.cuh"

namespace ptx {

// Starts copying a box to shared memory. `barrier` is credited with the whole box's bytes.
__device__ inline void tma_load(void* box, const CUtensorMap* map, int row, int col,
                                Mbarrier* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(box)),
      "l"(map), "r"(col), "r"(row), "r"(shared_address(barrier))
      : "memory");
}

// Reads the box once and delivers it to the same place in several blocks of the cluster: those
// whose bits are set in `receivers`. Each of them has its own `barrier` credited.
__device__ inline void tma_load_multicast(void* box, const CUtensorMap* map, int row, int col,
                                          Mbarrier* barrier, uint16_t receivers) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(box)),
      "l"(map), "r"(col), "r"(row), "r"(shared_address(barrier)), "h"(receivers)
      : "memory");
}

// TMA does not see a thread's ordinary stores to shared memory until that thread has called this.
__device__ inline void tma_store_fence() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Starts copying a box to global memory, as a group of its own for tma_store_wait().
__device__ inline void tma_store(const CUtensorMap* map, int row, int col, const void* box) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
      "cp.async.bulk.commit_group;" ::"l"(map),
      "r"(col), "r"(row), "r"(shared_address(box))
      : "memory");
}

// Waits until all but this thread's newest kPending stores have finished reading shared memory.
template <int kPending>
__device__ inline void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace ptx
