// The quick way for a plain load whose lanes read different allocations, such as the rows of a
// matrix that is an array of pointers.
#pragma once

#include "exec/access/access.h"

namespace cudasim {

// Checks and counts the load, and says where each lane's bytes are. An idle lane gets another's.
// False means that it has to go lane by lane.
bool check_spread_load(Warp& warp, const Instruction& load, Lanes<const std::byte*>& places);

}  // namespace cudasim
