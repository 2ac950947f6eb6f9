// Two ways to launch a kernel (sm_90) that <<<...>>> has no words for.
#pragma once

#include "../check.cuh"

namespace ptx {

struct Launch {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  dim3 cluster = 1;  // Its shape, in blocks.
  // A kernel normally starts only after the one before it has finished, which leaves the GPU idle
  // for a microsecond or two. An early one does not, and calls wait_for_previous_kernel() itself.
  bool early = false;
};

// kernel<<<grid, block, shared_bytes>>>(arguments...), with the rest of `how` as well.
template <typename... Arguments>
void launch(void (*kernel)(Arguments...), const Launch& how, Arguments... arguments) {
  cudaLaunchAttribute attributes[2] = {};
  attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[0].val.programmaticStreamSerializationAllowed = how.early;
  attributes[1].id = cudaLaunchAttributeClusterDimension;
  attributes[1].val.clusterDim = {how.cluster.x, how.cluster.y, how.cluster.z};
  const unsigned count = how.cluster.x * how.cluster.y * how.cluster.z > 1 ? 2 : 1;
  const cudaLaunchConfig_t config = {how.grid, how.block,  how.shared_bytes,
                                     nullptr,  attributes, count};
  CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Waits until the previous kernel has finished and all that it wrote can be read.
__device__ inline void wait_for_previous_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace ptx
