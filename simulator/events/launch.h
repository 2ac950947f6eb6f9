// What is launched, and the ways in which a pass over it can end early.
#pragma once

#include <functional>
#include <vector>

#include "base/geometry.h"
#include "ir/kernel.h"
#include "memory/allocation.h"
#include "memory/footprint.h"
#include "ptx/ptxas.h"

namespace cudasim {

struct LaunchRequest {
  Kernel* kernel = nullptr;
  Dim3 grid, block;
  Dim3 cluster;  // in blocks
  u32 dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  // laid out as Kernel::parameters says
  bool cooperative = false;
  bool may_wait = false;          // for the host or for later work, which may yet set what it polls
  u32 peer_devices = 0;           // a bit for each other device whose memory it may use
  u64 heap_bytes = u64{8} << 20;  // cudaLimitMallocHeapSize
  u64 stack_bytes = 1024;         // cudaLimitStackSize
  u64 printf_bytes = 8650752;     // cudaLimitPrintfFifoSize
  u64 pending_launches = 2048;    // cudaLimitDevRuntimePendingLaunchCount
  u32 depth = 0;                  // how many kernels lie between it and the host
  u64 device_stream = 0;  // a kernel's children with the same one take turns, unless it is 0
  std::function<const ptx::Assembly*()> assembly;  // may be empty or give null; slow at first
  Footprint* footprint = nullptr;  // if given, the global memory that it uses is added
};

// Whether the grid and block are possible for this kernel at all. The opt-in limit on dynamic
// shared memory and the residency of a cooperative launch are the caller's to check.
bool has_possible_shape(const LaunchRequest& request);

// A request, with all that follows from it.
struct Grid {
  explicit Grid(const LaunchRequest& asked);

  const LaunchRequest& request;
  Kernel& kernel;
  Dim3 cluster;   // in blocks
  Dim3 clusters;  // in the grid
  u32 threads;    // in a block, like the rest
  u32 warps;
  u32 shared_bytes;
  std::vector<SharedArray> shared_arrays;
};

// What ends a launch early and, as on a GPU, leaves the device in a sticky error.
enum class Fault : u8 {
  None,
  IllegalAddress,
  MisalignedAddress,
  Assert,
  Trap,
  Timeout,
  Waiting,  // no error: a launch that may wait has been undone, to be tried again
  Unsupported
};

// Thrown to end a pass, which is then undone and run again.
struct Retry {
  bool one_core = false;
  std::function<void()> adjust = nullptr;  // called first, once every worker has stopped
};

// Thrown to end a launch, as an error on a GPU does.
struct Abort {
  Fault fault;
};

}  // namespace cudasim
