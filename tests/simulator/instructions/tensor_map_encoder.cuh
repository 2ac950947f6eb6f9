// The driver's cuTensorMapEncodeTiled, found through the runtime.
#pragma once

#include <cudaTypedefs.h>

#include "record.cuh"

inline PFN_cuTensorMapEncodeTiled_v12000 tensor_map_encoder() {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                         cudaEnableDefault));
#else
  check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault));
#endif
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}
