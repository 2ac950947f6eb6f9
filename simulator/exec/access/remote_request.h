// The quick way for a plain load or store in shared memory that names a block of the cluster.
#pragma once

#include "exec/access/access.h"

namespace cudasim {

// Checks and counts the request, and returns its lowest byte. The instruction's site then has its
// shape. Null means that it has to go lane by lane.
std::byte* check_remote_request(Warp& warp, const Instruction& instruction, AccessKind kind);

}  // namespace cudasim
