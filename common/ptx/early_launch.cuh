// A kernel normally starts only after the one before it has finished, which leaves the GPU idle
// for a microsecond or two. From sm_90 on it may start early, and wait only where it needs to.
#pragma once

#include "../check.cuh"

namespace ptx {

// kernel<<<blocks, threads>>>(arguments...), for a kernel that calls wait_for_previous_kernel().
template <typename... Arguments>
void launch_early(void (*kernel)(Arguments...), int blocks, int threads, Arguments... arguments) {
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.attrs = &early;
  config.numAttrs = 1;
  CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Waits until the previous kernel has finished and all that it wrote can be read.
__device__ inline void wait_for_previous_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace ptx
