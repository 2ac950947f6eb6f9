#include "exec/access/spread_request.h"

#include "exec/access/count_request.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

// One that is all written, and that the launch only reads; or else null.
const Allocation* find_settled(Warp& warp, unsigned lane, Space space, u64 address, u64 bytes) {
  Worker& worker = *warp.worker;
  const MemoryRange range = find_range(warp, lane, space, address, bytes);
  if (range.data == nullptr || range.space != Space::Global || worker.wants_each_access(range))
    return nullptr;
  Allocation& allocation = *range.allocation;
  const bool is_settled =
      allocation.kind != MemoryKind::Heap && allocation.written.complete() &&
      worker.prefilter.prepare(allocation, range.offset, bytes, false, false).level ==
          CheckLevel::Writes;
  return is_settled ? &allocation : nullptr;
}

}  // namespace

bool check_spread_load(Warp& warp, const Instruction& load, Lanes<const std::byte*>& places) {
  const auto& access = load.access;
  AccessCache& site = warp.sites[load.site];
  if (warp.reads_undefined || access.space == Space::Shared || site.shape.lanes != warp.active)
    return false;
  const Lanes<u64> addresses = lane_addresses(warp, load, 0, load.offset);
  site.settled_by_lane.resize(kWarpSize);
  for (const unsigned lane : EachLane{warp.active}) {
    const u64 address = addresses[lane];
    const Allocation*& allocation = site.settled_by_lane[lane];
    if (allocation == nullptr || !allocation->holds(address, access.bytes))
      allocation = find_settled(warp, lane, access.space, address, access.bytes);
    if (allocation == nullptr || (address & (access.bytes - 1)) != 0) return false;
    places[lane] = allocation->data + (address - allocation->address);
  }
  for (const unsigned lane : EachLane{~warp.active}) places[lane] = places[first_lane(warp.active)];
  UsedMemory* const used = warp.worker->observers.used_memory;
  for (const unsigned lane : EachLane{used != nullptr ? warp.active : 0})
    (*used)[static_cast<size_t>(AccessKind::Read)].mark(addresses[lane], access.bytes);
  count_request(warp, load, access.space, addresses, access.bytes, AccessKind::Read,
                access.counted);
  return true;
}

}  // namespace cudasim
