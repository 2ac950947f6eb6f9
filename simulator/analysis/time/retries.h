// Blocks are watched one at a time, so no atomicCAS ever loses to another warp's. On a GPU a loop
// round one goes on until it wins, and each time only one of the threads at an address does.
#pragma once

#include "analysis/time/sass/machine_code.h"
#include "analysis/time/trace.h"
#include "cards/rates.h"

namespace cudasim::timing {

// Sets Event::tries of such atomics in global memory. `wave` blocks run at once. Returns the
// part of the sample's work that is then lost.
double add_lost_tries(Sample& sample, const MachineCode& code, const Rates& rates, u64 wave);

}  // namespace cudasim::timing
