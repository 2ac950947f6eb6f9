// Unrolled loops repeat themselves, and running the repeats as one batch saves most of their cost.
#pragma once

#include "ir/control_flow.h"

namespace cudasim {

// Moves loads that use one address register, at different offsets, up behind the first of them.
// That one, the leader, can then check and serve them all. Call before registers are allocated.
void batch_loads(std::vector<Instruction>& block);

// Sets Instruction::chains and feeds_next. Call once the code is in its final order, and before
// registers are allocated.
void mark_chains(std::vector<BasicBlock>& blocks, size_t register_count);

}  // namespace cudasim
