// Which tensor-core instructions this program can use here, and how exact they are.
//
// Asking the card is not enough. Code that #if left out is an empty kernel, which launches happily
// and computes nothing. So we ask the device code what it was compiled for.
#pragma once

#include <cfloat>
#include <string>

#include "../../common/device.cuh"

enum class Target { kWmma, kMmaSync, kWgmma };

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
__device__ Target compiled_target = Target::kWgmma;
#elif __CUDA_ARCH__ >= 800
__device__ Target compiled_target = Target::kMmaSync;
#else
__device__ Target compiled_target = Target::kWmma;
#endif

// Empty if a variant that needs `needed` can run. Otherwise the reason, and the flag that helps.
inline std::string why_not(Target needed) {
  Target compiled;
  CHECK(cudaMemcpyFromSymbol(&compiled, compiled_target, sizeof(compiled)));
  if (compiled >= needed) return "";
  const int card = compute_capability();
  if (needed == Target::kWgmma) {
    return card == 90 ? "compile with -gencode arch=compute_90a,code=sm_90a"
                      : formatted("wgmma needs a Hopper card (sm_90), and this is sm_%d", card);
  }
  return card >= 80 ? "compile with -arch=native"
                    : formatted("cp.async needs sm_80 or later, and this is sm_%d", card);
}

// A tensor core adds 8 or 16 exact products at a time, and then cuts the sum off where a CUDA core
// would round it. Such errors all point the same way, so they grow with k and not with its root.
inline double truncated_sum_bound(int k) { return (k / 8.0 + 4) * FLT_EPSILON; }
