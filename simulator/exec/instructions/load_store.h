// ld and st, for families that are built on them.
#pragma once

#include "exec/instructions/modifiers.h"

namespace cudasim {

constexpr unsigned kWidestAccess = 32;  // bytes for one lane

struct Transfer {
  Space space = Space::Generic;
  ptx::Type type;  // of each element
  Semantics semantics;
  bool counted = true;  // the parameters of calls are not traffic
};

// The instruction in hand has its offset set, and the address as its first source. The elements
// are a load's destinations, or a store's other sources.
void emit_load(Decoder& decoder, const Transfer& transfer);
void emit_store(Decoder& decoder, const Transfer& transfer);

// The general way, for any address, space and check level.
const Instruction* load_by_lane(Warp& warp, const Instruction* instruction);
const Instruction* store_by_lane(Warp& warp, const Instruction* instruction);

}  // namespace cudasim
