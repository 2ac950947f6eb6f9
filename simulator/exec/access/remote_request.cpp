#include "exec/access/remote_request.h"

#include "exec/access/count_request.h"
#include "exec/worker.h"

namespace cudasim {

std::byte* check_remote_request(Warp& warp, const Instruction& instruction, AccessKind kind) {
  Worker& worker = *warp.worker;
  std::optional<ClockPrefilter>& clocks = warp.block->cluster->clocks;
  const auto& access = instruction.access;
  if (!clocks || warp.reads_undefined) return nullptr;
  const Lanes<u64> addresses = lane_addresses(warp, instruction, 0, instruction.offset);
  AccessCache& site = warp.sites[instruction.site];
  Shape& shape = site.shape;
  if (!shape.matches(addresses, warp.active)) {
    site.forget_costs();
    shape.learn(addresses, warp.active, access.bytes, access.scale);
  }
  const u64 lowest = addresses[shape.lowest_lane];
  const MemoryRange range = find_range(warp, shape.lowest_lane, access.space, lowest, shape.span);
  if (range.data == nullptr || range.space != Space::Shared || lowest % shape.bytes != 0 ||
      worker.launch.kernel.shared_levels[range.array] != CheckLevel::Clocks ||
      worker.wants_each_access(range)) {
    return nullptr;
  }
  const MarkedBytes& marks = worker.blocks[range.slot]->shared_marks;
  if (std::ranges::any_of(shape.runs(), [&](const Shape::Run& run) {
        return marks.any(range.offset + run.offset, shape.bytes_of(run));
      })) {
    return nullptr;
  }
  clocks->check_request(warp, shape, range.slot, range.offset,
                        kind == AccessKind::Read ? kPlainRead : kPlainWrite, nullptr);
  count_request(warp, instruction, access.space, addresses, access.bytes, kind);
  return range.data;
}

}  // namespace cudasim
