// The quick way for a request in shared memory whose address names a block of the cluster.
#pragma once

#include "exec/access/access.h"

namespace cudasim {

// For a cluster that has clocks. Checks the request, and returns the bytes that it spans; the
// instruction's site then has its shape. With no data, it has to go lane by lane.
MemoryRange check_remote_request(Warp& warp, const Instruction& instruction,
                                 const Lanes<u64>& addresses, AccessKind kind);

}  // namespace cudasim
