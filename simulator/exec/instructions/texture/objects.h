// What the texture and the surface instructions share.
#pragma once

#include "base/findings.h"
#include "exec/access/access.h"
#include "exec/decode/decoder.h"
#include "exec/instructions/alike.h"
#include "memory/texture.h"

namespace cudasim::texture {

// The sources of each instruction begin with the object, the layer and three
// coordinates. What the geometry lacks is 0.
constexpr size_t kObject = 0, kLayer = 1, kCoordinates = 2, kAfterCoordinates = 5;

struct Geometry {
  unsigned dimensions = 1;
  bool is_cube = false;
};

// Takes the geometry's modifier, and those sources from the operand [object, {coordinates}].
Geometry take_place(Decoder& decoder, size_t operand, ptx::Type coordinate);

// Reports an undefined object or coordinate.
void require_defined_place(Warp& warp, const Instruction& instruction);

// Ends the launch if the lane's handle is not a live object of this sort.
const Texture& object_of(const Accessor& accessor, bool is_surface);

// Calls visit(object) for each run of lanes that name the same one, with only those active.
template <class Visit>
void for_each_object(Warp& warp, const Instruction& instruction, bool is_surface, Visit visit) {
  const Operand handles = instruction.sources[kObject];
  const LaneMask active = warp.active;
  for (LaneMask rest = active; rest != 0; rest &= ~warp.active) {
    warp.active = handles.wide ? leading_alike(warp.read<u64>(handles), rest)
                               : leading_alike(warp.read<u32>(handles), rest);
    visit(object_of({warp, instruction, first_lane(rest)}, is_surface));
  }
  warp.active = active;
}

// Reports a mistake that would stop a GPU.
[[noreturn]] void stop(const Accessor& accessor, FindingKind kind, const std::string& what,
                       const std::string& fix);

void add_surface_opcodes(OpcodeTable& table);

}  // namespace cudasim::texture
