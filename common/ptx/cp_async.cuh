// cp.async (sm_80) copies from global to shared memory without passing through registers, and
// without making the thread wait for the data.
#pragma once

#include "shared_address.cuh"

namespace ptx {

// Starts copying 16 bytes, aligned at both ends. Unless `inside`, it reads nothing and writes
// zeros.
__device__ inline void cp_async_16_bytes(void* to_shared, const void* from_global, bool inside) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to_shared)),
               "l"(from_global), "r"(inside ? 16 : 0)
               : "memory");
}

// Makes one group of all copies that this thread has started since its last commit.
__device__ inline void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until all but this thread's newest kPending groups have arrived. Other threads' copies
// need a barrier as well.
template <int kPending>
__device__ inline void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

}  // namespace ptx
