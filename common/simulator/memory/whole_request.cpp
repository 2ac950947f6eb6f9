#include "memory/whole_request.h"

#include "memory/access.h"

namespace cudasim {
namespace {

Spot spot_of(Warp& warp, const Site& site, s64 offset) {
  Spot spot;
  spot.space = site.space;
  spot.bytes = site.shape.span;
  spot.offset = offset;
  spot.allocation = site.allocation;
  spot.block = warp.block;
  spot.array = site.shared_array;
  return spot;
}

// Calls visit(offset, bytes) for what the request covers.
template <class Visit>
void for_each_range(const Shape& shape, s64 offset, Visit visit) {
  if (shape.layout == Shape::Layout::Contiguous) return visit(offset, shape.span);
  for (const unsigned lane : EachLane{shape.lanes})
    visit(offset + shape.offsets[lane], shape.bytes);
}

}  // namespace

void learn_shape(Warp& warp, const Instruction& instruction) {
  Site& site = warp.sites[instruction.site];
  site.shape.learn(lane_addresses(warp, instruction, 0, 0), warp.active, instruction.access.bytes);
  site.costs = {};
}

bool bind_array(Warp& warp, const Instruction& instruction, u64 lowest, Touch touch) {
  Worker& worker = *warp.worker;
  Site& site = warp.sites[instruction.site];
  const Shape& shape = site.shape;
  site.array_bytes = 0;
  if (lowest % shape.bytes != 0) return false;
  const Spot spot =
      find_spot(warp, shape.lowest_lane, instruction.access.space, lowest, shape.span);
  if (spot.data == nullptr) return false;

  bool is_quick = false;
  if (spot.space == Space::Shared) {
    is_quick =
        worker.rigor == Rigor::Screen && !SharedAddress{static_cast<u32>(lowest)}.names_a_block();
    site.tracked = worker.launch.kernel.shared_updated_in_place[spot.array];
  } else if (spot.space == Space::Global && spot.allocation->kind != MemoryKind::Heap &&
             (touch == Touch::Read || !spot.allocation->read_only())) {
    site.tracked = needs_tracking(warp, *spot.allocation, touch != Touch::Read);
    site.settled = !site.tracked && spot.allocation->written.complete();
    is_quick = !site.tracked || worker.rigor != Rigor::Exact;
  }
  if (!is_quick || worker.takes_samples) {
    site.hopeless = true;
    site.shape.lanes = 0;
    return false;
  }
  if (site.space != spot.space) site.costs = {};
  site.space = spot.space;
  site.array_address = lowest - static_cast<u64>(spot.offset - spot.array_offset);
  site.array_bytes = spot.array_bytes;
  site.array_offset = spot.array_offset;
  site.shared_array = spot.array;
  site.allocation = spot.allocation;
  return true;
}

Cost learn_cost(Site& site, u64 lowest, Touch touch) {
  const Shape& shape = site.shape;
  Lanes<u64> addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = lowest + shape.offsets[lane];
  return site.costs[lowest % kSectorBytes] =
             site.space == Space::Shared ? shared_cost(addresses, shape.lanes, shape.bytes, touch)
                                         : global_cost(addresses, shape.lanes);
}

void screen_shared_request(Warp& warp, const Site& site, s64 offset, Touch touch) {
  screen(warp, spot_of(warp, site, offset), site.shape, touch);
}

bool vouch_for_global(Warp& warp, const Site& site, s64 offset, Touch touch) {
  Allocation& allocation = *site.allocation;
  Journal& journal = warp.worker->journal;
  if (site.tracked) screen(warp, spot_of(warp, site, offset), site.shape, touch);
  if (allocation.written.complete()) return true;
  bool written = true;
  for_each_range(site.shape, offset, [&](u64 from, u64 bytes) {
    if (touch == Touch::Write) return journal.mark_written(allocation, from, bytes);
    written = written && (site.tracked ? journal.is_written(allocation, from, bytes)
                                       : allocation.written.all(from, bytes));
  });
  return written;
}

}  // namespace cudasim
