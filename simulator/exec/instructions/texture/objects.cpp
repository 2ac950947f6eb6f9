#include "exec/instructions/texture/objects.h"

#include "base/text.h"
#include "exec/explain/explain.h"

namespace cudasim::texture {

Geometry take_place(Decoder& decoder, size_t operand, ptx::Type coordinate) {
  const int shape = decoder.take_one_of({"1d", "2d", "3d", "cube", "a1d", "a2d", "", "acube"});
  const ptx::Operand& place = decoder.operand(operand);
  if (shape < 0 || place.items.size() != 2) throw Unsupported("a texture of this form");
  const bool is_layered = shape >= 4;
  const Geometry geometry{std::min(shape % 4 + 1U, 3U), shape % 4 == 3};
  const ptx::Operand& all = place.items[1];
  const auto items = all.kind == ptx::Operand::Kind::Vector ? all.items : std::vector{all};
  if (items.size() < geometry.dimensions + is_layered) throw Unsupported("too few coordinates");

  decoder.source(place.items[0], ptx::kB64);
  is_layered ? decoder.source(items[0], ptx::kB32) : decoder.constant(0);
  for (unsigned axis = 0; axis < 3; ++axis) {
    axis < geometry.dimensions ? decoder.source(items[axis + is_layered], coordinate)
                               : decoder.constant(0);
  }
  return geometry;
}

void require_defined_place(Warp& warp, const Instruction& instruction) {
  for (size_t source = 0; warp.reads_undefined && source < kAfterCoordinates; ++source) {
    require_defined(warp, instruction, instruction.sources[source], "an address");
  }
}

void stop(const Accessor& accessor, FindingKind kind, const std::string& what,
          const std::string& fix) {
  if (Finding* finding = add_finding(accessor, kind)) {
    finding->what = what;
    finding->fix = fix;
  }
  throw Abort{Fault::IllegalAddress};
}

const Texture& object_of(const Accessor& accessor, bool is_surface) {
  const u64 handle = accessor.warp.read_lane(accessor.instruction.sources[kObject], accessor.lane);
  const auto found = textures().find(handle);
  if (found != textures().end() && found->second.is_surface == is_surface) return found->second;
  stop(accessor, FindingKind::InvalidPointer,
       text("this ", is_surface ? "surface" : "texture",
            " object was never created, or was destroyed"),
       text("check that cudaCreate", is_surface ? "Surface" : "Texture",
            "Object succeeds, and destroy the object only after its last use."));
}

}  // namespace cudasim::texture
