// Unrolled loops load from one address register many times over, at different offsets. Only the
// first of those loads has to look at the addresses.
#pragma once

#include "program/instruction.h"

namespace cudasim {

// Gives each later load in a basic block its leader. Call before registers are allocated.
void link_loads(std::vector<Instruction>& block);

}  // namespace cudasim
