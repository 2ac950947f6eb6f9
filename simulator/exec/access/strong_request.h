// The quick way for an atomic, or a volatile load or store: its lanes are checked all at once.
#pragma once

#include "exec/access/whole_request.h"

namespace cudasim {

// Checks and counts the request, and returns its place in the array of the instruction's site.
// kUnfamiliar means that it has to go lane by lane, as it does if it reads an undefined byte.
u64 check_strong_request(Warp& warp, const Instruction& instruction, const Lanes<u64>& addresses,
                         AccessKind kind);

}  // namespace cudasim
