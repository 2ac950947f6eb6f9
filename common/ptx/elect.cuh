// elect.sync (sm_90) picks one lane of a warp for a job that needs only one, such as a TMA copy.
#pragma once

#include <cstdint>

namespace ptx {

// All 32 lanes call this, and one gets true. `lane == 0` would do the same, but the compiler could
// not tell that a single lane remains, and would put each TMA copy in a loop over the lanes.
__device__ inline bool elect_one() {
  uint32_t elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
}

}  // namespace ptx
