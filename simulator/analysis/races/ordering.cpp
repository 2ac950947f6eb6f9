#include "analysis/races/ordering.h"

#include <utility>

#include "base/exemptions.h"

namespace cudasim {
namespace {

constexpr auto kDevice = static_cast<unsigned>(Scope::Device);

}  // namespace

// Most often all scopes hold the same, and then they go on sharing one clock.
void Ordering::ScopedClocks::join(const ScopedClocks& other, Scope widest) {
  VectorClock before;
  for (unsigned scope = 0; scope <= static_cast<unsigned>(widest); ++scope) {
    VectorClock& own = (*this)[scope];
    if (scope != 0 && own.is(before) && other[scope].is(other[scope - 1])) {
      own = (*this)[scope - 1];
    } else {
      before = own;
      own.join(other[scope]);
    }
  }
}

void Ordering::ScopedClocks::join(const VectorClock& clock, Scope widest) {
  join(ScopedClocks{{clock, clock, clock}}, widest);
}

void Ordering::LaneClocks::learn(LaneMask lanes, const VectorClock& clock) {
  if (clock.empty()) return;
  // Lanes that knew the same go on sharing one clock.
  VectorClock before;
  VectorClock after = clock;
  for (const unsigned lane : EachLane{lanes}) {
    if (!before.is(known[lane])) {
      after = before = known[lane];
      after.join(clock);
    }
    known[lane] = after;
  }
  knowing |= lanes;
}

void Ordering::LaneClocks::join_into(VectorClock& clock, LaneMask lanes) const {
  const VectorClock* previous = nullptr;
  for (const unsigned lane : EachLane{lanes & knowing}) {
    if (previous == nullptr || !previous->is(known[lane])) clock.join(known[lane]);
    previous = &known[lane];
  }
}

bool Ordering::LaneClocks::are_alike(LaneMask lanes) const {
  const VectorClock& first = known[first_lane(lanes)];
  for (const unsigned lane : EachLane{(knowing & lanes) != 0 ? lanes : 0}) {
    if (!known[lane].is(first)) return false;
  }
  return true;
}

void Ordering::LaneClocks::move_into(VectorClock& clock) {
  join_into(clock, kAllLanes);
  for (const unsigned lane : EachLane{std::exchange(knowing, 0)}) known[lane] = {};
}

void Ordering::start_block(BlockId block) {
  if (block.slot >= blocks_.size()) {
    blocks_.resize(block.slot + 1);
    warps_.resize(blocks_.size() * grid_.warps);
  }
  blocks_[block.slot] = {};
  for (u32 index = 0; index < grid_.warps; ++index) {
    WarpOrder& order = order_of({block, index});
    for (LaneClocks* clocks : {&order.ordered, &order.signalled}) {
      for (const unsigned lane : EachLane{std::exchange(clocks->knowing, 0)})
        clocks->known[lane] = {};
    }
    order.sync_time = 0;
    order.fenced = {};
  }
}

void Ordering::end_block(BlockId block) {
  if (block.number >= last_signals_.size()) last_signals_.resize(size_t{block.number} + 1);
  last_signals_[block.number] = blocks_[block.slot].signal_time + 1;
}

bool Ordering::is_beyond_ordering(const Epoch& epoch) const {
  const u32 ended = epoch.block < last_signals_.size() ? last_signals_[epoch.block] : 0;
  return ended != 0 && is_warp(epoch.agent) && epoch.time >= ended - 1;
}

Scope Ordering::scope_between(u32 block, u32 other) const {
  if (block == other) return Scope::Block;
  const Dim3 size = grid_.cluster;
  if (size.volume() == 1) return Scope::Device;
  const Dim3 a = grid_.request.grid.position(block), b = grid_.request.grid.position(other);
  const bool together =
      a.x / size.x == b.x / size.x && a.y / size.y == b.y / size.y && a.z / size.z == b.z / size.z;
  return together ? Scope::Cluster : Scope::Device;
}

LaneMask Ordering::unordered_lanes(WarpId warp, unsigned lane, const Epoch& epoch) const {
  const BlockOrder& block = blocks_[warp.block.slot];
  const WarpOrder& order = order_of(warp);
  Epoch rest = epoch;
  if (epoch.block == warp.block.number && is_warp(epoch.agent)) {
    if (epoch.time < block.barrier_time) return 0;
    if (epoch.agent == warp.index) {
      rest.lanes &= ~lane_bit(lane);
      if (epoch.time < order.sync_time || rest.lanes == 0) return 0;
    }
  }
  if (has_lane(order.ordered.knowing, lane)) rest.lanes = order.ordered.known[lane].unknown(rest);
  return rest.lanes == 0 || block.ordered.empty() ? rest.lanes : block.ordered.unknown(rest);
}

LaneMask Ordering::unknown_to_warp(WarpId warp, const Epoch& epoch) const {
  const LaneClocks& clocks = order_of(warp).ordered;
  LaneMask unknown = epoch.lanes;
  for (const unsigned lane : EachLane{clocks.knowing}) unknown &= clocks.known[lane].unknown(epoch);
  return unknown;
}

LaneMask Ordering::unsignalled_lanes(WarpId warp, unsigned lane, const Epoch& epoch) const {
  return order_of(warp).signalled.known[lane].unknown(epoch) &
         blocks_[warp.block.slot].signalled.unknown(epoch);
}

Visibility Ordering::visibility(BlockId reader, const Epoch& write) const {
  const BlockOrder& block = blocks_[reader.slot];
  const auto scope = static_cast<unsigned>(scope_between(reader.number, write.block));
  if (block.acquired[scope].unknown(write) == 0) return Visibility::Visible;
  if (block.received[scope].unknown(write) != 0) return Visibility::NarrowlyReleased;
  return block.ticketed.unknown(write) == 0 ? Visibility::NotAcquiredAfterTicket
                                            : Visibility::NotAcquired;
}

void Ordering::add_interval(BlockId block) {
  intervals_.push_back({block.number, 0, 0, blocks_[block.slot].time});
}

bool Ordering::has_seen(BlockId block, size_t interval) const {
  const BlockOrder& order = blocks_[block.slot];
  const Epoch& start = intervals_[interval];
  return order.ordered.barrier_time(start.block) > start.time &&
         order.acquired[kDevice].barrier_time(start.block) > start.time;
}

bool Ordering::know_the_same(WarpId warp, LaneMask lanes) const {
  return order_of(warp).ordered.are_alike(lanes) && order_of(warp).signalled.are_alike(lanes);
}

std::optional<bool> Ordering::all_follow(WarpId warp, LaneMask lanes, const Epoch& epoch) const {
  const WarpOrder& order = order_of(warp);
  if (epoch.block == warp.block.number && is_warp(epoch.agent)) {
    if (epoch.time < blocks_[warp.block.slot].barrier_time) return true;
    if (epoch.agent == warp.index)
      return epoch.time < order.sync_time ? std::optional(true) : std::nullopt;
  }
  if (!order.ordered.are_alike(lanes)) return std::nullopt;
  const LaneMask unordered = unordered_lanes(warp, first_lane(lanes), epoch);
  if (unordered != 0 && unordered != epoch.lanes) return std::nullopt;
  return unordered == 0;
}

VectorClock Ordering::knowledge(WarpId warp, LaneMask lanes, LaneMask own) const {
  const BlockOrder& block = blocks_[warp.block.slot];
  const WarpOrder& order = order_of(warp);
  const u32 number = warp.block.number;
  VectorClock clock =
      VectorClock::before({number, warp.index, own, block.time + 1}, block.barrier_time);
  if (order.sync_time > block.barrier_time && own != kAllLanes) {
    clock.join(VectorClock::before({number, warp.index, kAllLanes, order.sync_time}));
  }
  clock.join(block.ordered);
  order.ordered.join_into(clock, lanes);
  return clock;
}

VectorClock Ordering::with_signals(VectorClock clock, WarpId warp, LaneMask lanes) const {
  clock.join(blocks_[warp.block.slot].signalled);
  order_of(warp).signalled.join_into(clock, lanes);
  return clock;
}

VectorClock Ordering::release(WarpId warp, LaneMask lanes) {
  VectorClock clock = knowledge(warp, lanes, lanes);
  ++blocks_[warp.block.slot].time;
  return clock;
}

void Ordering::synchronise_lanes(WarpId warp, LaneMask lanes) {
  WarpOrder& order = order_of(warp);
  if (lanes != kAllLanes) {
    order.ordered.learn(lanes, release(warp, lanes));
  } else {
    order.sync_time = ++blocks_[warp.block.slot].time;
  }
  for (LaneClocks* clocks : {&order.ordered, &order.signalled}) {
    if (clocks->knowing == 0) continue;
    VectorClock together;
    clocks->join_into(together, lanes);
    clocks->learn(lanes, together);
  }
}

void Ordering::synchronise_block(BlockId id) {
  BlockOrder& block = blocks_[id.slot];
  block.barrier_time = ++block.time;
  for (u32 index = 0; index < grid_.warps; ++index) {
    WarpOrder& order = order_of({id, index});
    if (order.ordered.knowing != 0) order.ordered.move_into(block.ordered);
    if (order.signalled.knowing != 0) order.signalled.move_into(block.signalled);
  }
  for (const u32 index : EachLane{std::exchange(block.fencing_warps, 0)}) {
    block.fenced.join(std::exchange(order_of({id, index}).fenced, {}));
  }
}

void Ordering::fence(const Sync& sync) {
  BlockOrder& block = blocks_[sync.warp.block.slot];
  if (sync.semantics.acquires)
    std::copy_n(block.received.begin(), static_cast<int>(sync.semantics.scope) + 1,
                block.acquired.begin());
  if (!sync.semantics.releases) return;
  WarpOrder& order = order_of(sync.warp);
  order.fence = {sync.warp.block.number, sync.warp.index, sync.lanes, block.time};
  order.fenced.join(release(sync.warp, sync.lanes), sync.semantics.scope);
  block.fencing_warps |= 1U << sync.warp.index;
}

bool Ordering::has_anything_to_send(const Sync& sync) const {
  const BlockOrder& block = blocks_[sync.warp.block.slot];
  return sync.semantics.releases || sync.is_exact || grid_.kernel.follows_signals ||
         block.fencing_warps != 0 || !block.fenced[0].empty();
}

void Ordering::send(const Sync& sync, Message& message) {
  BlockOrder& block = blocks_[sync.warp.block.slot];
  const Semantics semantics = sync.semantics;
  const bool is_flag = sync.kind == Sync::Kind::WriteFlag;
  // What a flag says includes that it was itself written, unless it is a volatile store of data.
  if (is_flag ? sync.is_exact || grid_.kernel.follows_signals
              : !semantics.releases || grid_.kernel.follows_signals) {
    const bool is_data = semantics.strength == Strength::Volatile;
    block.time -= is_data ? 1 : 0;
    message.signalled.join(
        with_signals(knowledge(sync.warp, sync.lanes, sync.lanes), sync.warp, sync.lanes));
    block.time += is_data ? 2 : 1;
  }
  ScopedClocks released = block.fenced;
  for (const u32 index : EachLane{block.fencing_warps}) {
    const WarpOrder& other = order_of({sync.warp.block, index});
    if ((exempt::kWarpFence && index == sync.warp.index) ||
        unordered_lanes(sync.warp, first_lane(sync.lanes), other.fence) != other.fence.lanes) {
      released.join(other.fenced);
    }
  }
  if (semantics.releases) released.join(release(sync.warp, sync.lanes), semantics.scope);
  // A GPU holds a fence to its own scope, whatever that of the signal after it.
  message.released.join(released);
  if (sync.object.slot != sync.warp.block.slot || grid_.cluster.volume() > 1)
    block.signal_time = block.time;
}

void Ordering::receive(const Sync& sync, const Message& message) {
  BlockOrder& block = blocks_[sync.warp.block.slot];
  WarpOrder& order = order_of(sync.warp);
  order.ordered.learn(sync.lanes, message.released[0]);
  order.signalled.learn(sync.lanes, message.signalled);
  if (message.released[static_cast<unsigned>(Scope::Cluster)].empty()) return;
  block.received.join(message.released);
  if (sync.is_ticket) block.ticketed.join(message.released[kDevice]);
  if (sync.semantics.acquires)
    std::copy_n(block.received.begin(), static_cast<int>(sync.semantics.scope) + 1,
                block.acquired.begin());
}

void Ordering::follow_flag(const Sync& sync) {
  auto& flags = sync.object.slot == kNoSlot ? global_flags_ : blocks_[sync.object.slot].flags;
  if (sync.kind == Sync::Kind::WriteFlag) {
    if (has_anything_to_send(sync)) send(sync, flags[sync.object.id]);
  } else if (!flags.empty()) {
    if (const auto found = flags.find(sync.object.id); found != flags.end())
      receive(sync, found->second);
  }
}

void Ordering::follow_barrier(const Sync& sync) {
  using enum Sync::Kind;
  BarrierOrder& barrier = blocks_[sync.object.slot].barriers[sync.object.id];
  if (sync.kind == Reset) barrier = {};
  if (sync.kind == Arrive) send(sync, barrier.arriving);
  if (sync.kind == EngineArrive)
    barrier.arriving.released[0].join(VectorClock::before(sync.engine));
  if (sync.kind == Complete) barrier.completed = barrier.arriving;
  if (sync.kind == Wait) receive(sync, barrier.completed);
}

// Each lane learns only of its own work.
void Ordering::await_engine(const Sync& sync) {
  Epoch own = sync.engine;
  for (const unsigned lane : EachLane{sync.lanes}) {
    own.lanes = lane_bit(lane);
    order_of(sync.warp).ordered.learn(own.lanes, VectorClock::before(own));
  }
}

void Ordering::follow(const Sync& sync) {
  using enum Sync::Kind;
  const BlockId block = sync.warp.block;
  switch (sync.kind) {
    case WarpBarrier:
      return synchronise_lanes(sync.warp, sync.lanes);
    case BlockBarrier:
      return synchronise_block(block);
    case Fence:
      return fence(sync);
    case ProxyFence:
      return blocks_[leader(block)].proxy_fenced.join(release(sync.warp, sync.lanes));
    case InitFence:
      return blocks_[leader(block)].init_fenced.join(release(sync.warp, sync.lanes));
    case AwaitEngine:
      return await_engine(sync);
    case ReadFlag:
    case WriteFlag:
      return follow_flag(sync);
    default:
      return follow_barrier(sync);
  }
}

}  // namespace cudasim
