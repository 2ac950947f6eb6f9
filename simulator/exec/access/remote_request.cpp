#include "exec/access/remote_request.h"

#include "exec/worker.h"

namespace cudasim {

MemoryRange check_remote_request(Warp& warp, const Instruction& instruction,
                                 const Lanes<u64>& addresses, AccessKind kind) {
  Worker& worker = *warp.worker;
  const auto& access = instruction.access;
  AccessCache& site = warp.sites[instruction.site];
  Shape& shape = site.shape;
  if (!shape.matches(addresses, warp.active)) {
    site.forget_costs();
    site.places = 0;
    shape.learn(addresses, warp.active, access.bytes, access.scale);
  }
  const u64 lowest = addresses[shape.lowest_lane];
  const MemoryRange range = find_range(warp, shape.lowest_lane, access.space, lowest, shape.span);
  if (range.data == nullptr || range.space != Space::Shared || lowest % shape.bytes != 0 ||
      worker.launch.kernel.shared_levels[range.array] != CheckLevel::Clocks ||
      worker.launch.shared_arrays[range.array].starts_zeroed || worker.wants_each_access(range)) {
    return {};
  }
  const Block& block = *worker.blocks[range.slot];
  if (block.arrays[range.array].undefined_bytes != 0 &&
      std::ranges::any_of(shape.runs(), [&](const Shape::Run& run) {
        return block.shared_marks.any(range.offset + run.offset, shape.bytes_of(run));
      })) {
    return {};
  }
  const u32 uses = uses_of({warp, instruction, 0, instruction.semantics.strength}, Space::Shared,
                           kind != AccessKind::Read);
  warp.block->cluster->clocks->check_request(warp, shape, range.slot, range.offset,
                                             static_cast<Uses>(uses & kOwnUses), nullptr);
  return range;
}

}  // namespace cudasim
