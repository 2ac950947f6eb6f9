// CHECK and CHECK_LAUNCH: stop at the first CUDA error, and say what caused it and how to fix it.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "exit_codes.h"
#include "text.h"

// Wrap every CUDA call: CHECK(cudaMalloc(&d_a, bytes));
#define CHECK(call) check_cuda((call), #call, __FILE__, __LINE__)

// A launch returns nothing, and can fail twice: at once (a bad block size), which
// cudaGetLastError reports, or while it runs (a bad address), which the next wait reports.
#define CHECK_LAUNCH()              \
  do {                              \
    CHECK(cudaGetLastError());      \
    CHECK(cudaDeviceSynchronize()); \
  } while (false)

// CUDA writes version 13.0 as 13000.
inline std::string version_text(int version) {
  return formatted("%d.%d", version / 1000, version % 1000 / 10);
}

// The usual cause of an error and its fix. `capability` is 90 for compute capability 9.0.
inline std::string advice_for(cudaError_t error, int capability) {
  switch (error) {
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorInvalidPtx:
      return formatted("The program holds no code for this GPU. Compile with -arch=sm_%d.",
                       capability);
    case cudaErrorInvalidSymbol:
      return formatted(
          "Pass a __device__ or __constant__ variable itself, without &. If you did, the program "
          "holds no code for this GPU. Compile with -arch=sm_%d.",
          capability);
    case cudaErrorUnsupportedPtxVersion:
      return formatted(
          "The toolkit is newer than the driver, which cannot translate its PTX. Compile with "
          "-arch=sm_%d, or update the driver.",
          capability);
    case cudaErrorInsufficientDriver:
    case cudaErrorNoDevice:
      return "No GPU is usable. Check nvidia-smi, or use the simulator: scripts/run --sim FILE.cu";
    case cudaErrorInvalidValue:
    case cudaErrorInvalidConfiguration:
      return "An argument is out of range. In a launch: a block has 1 to 1024 threads, a grid has "
             "at least 1 block, under 2^31 along x and at most 65535 along y and z, and shared "
             "memory above 48 KB "
             "needs cudaFuncSetAttribute. In a copy: check the pointers, the size and the "
             "direction.";
    case cudaErrorLaunchOutOfResources:
      return "The block needs more registers than an SM has. Use fewer threads per block.";
    case cudaErrorMemoryAllocation:
      return "The GPU's memory is full. Use a smaller size, or look for a missing cudaFree.";
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
      return "A kernel used a bad address: a missing bounds guard, a host pointer or a misaligned "
             "vector load. compute-sanitizer or scripts/run --sim names the line.";
    case cudaErrorLaunchFailure:
    case cudaErrorIllegalInstruction:
      return "A kernel trapped or broke an instruction's rules, as grid.sync() does in an ordinary "
             "launch. scripts/run --sim names the line.";
    case cudaErrorCooperativeLaunchTooLarge:
      return "All blocks must fit on the GPU at once. Size the grid with "
             "cudaOccupancyMaxActiveBlocksPerMultiprocessor.";
    case cudaErrorInvalidClusterSize:
      return "A cluster must divide the grid, and has at most 8 blocks unless the kernel opts in "
             "to more.";
    case cudaErrorAssert:
      return "An assert in a kernel failed. Its message is above.";
    case cudaErrorLaunchTimeout:
      return "This GPU drives a display, so a watchdog stops long kernels. Use a smaller size.";
    default:
      return "The error may come from an earlier launch: put CHECK_LAUNCH() after each one.";
  }
}

// The error, the machine it happened on, and the fix, as three lines.
inline std::string explain(cudaError_t error) {
  // After a fatal error these queries may fail too, and then leave their zeros.
  int device = 0, major = 0, minor = 0, driver = 0, runtime = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  cudaDriverGetVersion(&driver);
  cudaRuntimeGetVersion(&runtime);
  return formatted("%s: %s\n  Compute capability %d.%d, driver for CUDA %s, runtime %s.\n  %s",
                   cudaGetErrorName(error), cudaGetErrorString(error), major, minor,
                   version_text(driver).c_str(), version_text(runtime).c_str(),
                   advice_for(error, major * 10 + minor).c_str());
}

inline void check_cuda(cudaError_t error, const char* call, const char* file, int line) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s:%d: %s failed with %s\n", file, line, call, explain(error).c_str());
  exit(kExitWrong);
}
