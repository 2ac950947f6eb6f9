#include "exec/prefilter/warp_clocks.h"

#include "base/exemptions.h"
#include "exec/block.h"

namespace cudasim {

WarpClocks::WarpClocks(const Cluster& cluster)
    : cluster_(cluster),
      first_slot_(cluster.blocks.front().slot),
      block_warps_(static_cast<u32>(cluster.blocks.front().warps.size())),
      has_several_blocks_(cluster.blocks.size() > 1),
      warps_(cluster.blocks.size() * block_warps_),
      engine_indices_(cluster.blocks.size() * kAgentCount) {
  for (u32 warp = 0; warp < warps_.size(); ++warp)
    agents_.push_back({warp / block_warps_, warp % block_warps_});
}

void WarpClocks::start() {
  for (Agent& agent : agents_) agent.users = agent.told = 0;
  for (WarpState& warp : warps_) {
    static_cast<Progress&>(warp) = {};
    warp.busy_until = 0;
    warp.has_fenced = false;
    warp.groups.resize(1);
    warp.groups[0].lanes = kAllLanes;
    for (FlatClock* clock : {&warp.groups[0].known, &warp.visible, &warp.signalled,
                             &warp.fenced.ordered, &warp.fenced.wide}) {
      clock->clear();
    }
  }
  for (auto& [key, barrier] : barriers_) barrier.reset();
  for (FlatClock* clock : {&proxy_fenced_, &init_fenced_, &signalling_, &signalled_})
    clock->clear();
}

void WarpClocks::BarrierState::reset() {
  for (FlatClock* clock : {&arriving.ordered, &arriving.wide, &completed.ordered, &completed.wide})
    clock->clear();
  partial.clear();
}

u32 WarpClocks::index_of(u32 rank, u32 id) {
  u32& index = engine_indices_[rank * kAgentCount + id];
  if (index == 0) {
    index = static_cast<u32>(agents_.size());
    agents_.push_back({rank, id});
  }
  return index;
}

u32 WarpClocks::index_of(const Epoch& engine) {
  u32 rank = 0;
  while (has_several_blocks_ && cluster_.blocks[rank].number != engine.block) ++rank;
  return index_of(rank, engine.agent);
}

u32 WarpClocks::note_use(u32 agent, LaneMask lanes, u32 time) {
  agents_[agent].users |= lanes;
  if (agent < warps_.size()) warps_[agent].busy_until = time + 1;
  // A lane that is new to an engine counts its groups from 0, whatever the others have waited for.
  return std::max(time, agents_[agent].told);
}

const FlatClock& WarpClocks::known_to(u32 warp, LaneMask lanes) {
  const FlatClock* common = nullptr;
  for (const Group& group : warps_[warp].groups) {
    if ((group.lanes & lanes) == 0) continue;
    if (common == nullptr) {
      common = &group.known;
      continue;
    }
    scratch_ = *common;
    scratch_.meet(group.known);
    common = &scratch_;
  }
  return *common;
}

const FlatClock& WarpClocks::known_to_any_lane(u32 warp) {
  scratch_.clear();
  for (const Group& group : warps_[warp].groups) scratch_.join(group.known);
  return scratch_;
}

LaneMask WarpClocks::with_exited(const Sync& sync) const {
  const Block& block = cluster_.blocks[sync.warp.block.slot - first_slot_];
  return (block.warps[sync.warp.index].alive & ~sync.lanes) == 0 ? kAllLanes : sync.lanes;
}

// A flag at the place of an earlier mbarrier, or the reverse, is another object.
u64 WarpClocks::key_of(const Sync& sync) const {
  return sync.object.id << 6 | (sync.object.slot - first_slot_) << 1 | (sync.is_flag() ? 1 : 0);
}

WarpClocks::BarrierState& WarpClocks::barrier_of(const Sync& sync) {
  const u64 key = key_of(sync);
  auto& [recent_key, barrier] =
      recent_barriers_[(sync.object.id / sizeof(u64) + sync.object.id + sync.object.slot * 8) %
                       recent_barriers_.size()];
  if (barrier == nullptr || recent_key != key) barrier = &barriers_[recent_key = key];
  return *barrier;
}

bool WarpClocks::carries_order(const Sync& flag) const {
  if (flag.kind == Sync::Kind::ReadFlag) return has_flags_ && barriers_.contains(key_of(flag));
  return flag.semantics.releases || warps_[warp_of(flag)].has_fenced;
}

void WarpClocks::add_progress(FlatClock& clock, u32 warp, const Progress& progress) {
  clock.raise(warp, progress.time);
  const auto [rank, index] = std::pair(agents_[warp].rank, agents_[warp].id);
  if (progress.copies != 0) clock.raise(index_of(rank, kFirstCopyAgent + index), progress.copies);
  if (progress.bulk_copies != 0)
    clock.raise(index_of(rank, kFirstBulkAgent + index), progress.bulk_copies);
}

// Adds all that these lanes know to the clock, and what their warp has done if they did it all.
// The lanes of a diverged warp may reach a barrier one after another, which `partial` keeps track
// of.
void WarpClocks::release(FlatClock& clock, u32 warp, LaneMask lanes, PartialArrival* partial) {
  WarpState& state = warps_[warp];
  agents_[warp].told = ++state.time;
  for (const Group& group : state.groups) {
    if ((group.lanes & lanes) != 0) clock.join(group.known);
  }
  if (are_all_users(warp, lanes)) return add_progress(clock, warp, state);
  if (partial == nullptr) return;
  if (partial->lanes == 0) partial->first = state;
  partial->lanes |= lanes;
  if (are_all_users(warp, partial->lanes)) add_progress(clock, warp, partial->first);
}

void WarpClocks::learn(u32 warp, LaneMask lanes, const FlatClock& clock) {
  WarpState& state = warps_[warp];
  bool knows_own_past = true;
  for (size_t index = 0; index < state.groups.size(); ++index) {
    const LaneMask members = state.groups[index].lanes;
    if ((members & lanes) != 0 && (members & ~lanes) != 0) {
      state.groups.push_back({members & ~lanes, state.groups[index].known});
      state.groups[index].lanes = members & lanes;
    }
    FlatClock& known = state.groups[index].known;
    if ((members & lanes) != 0) known.join(clock);
    knows_own_past = knows_own_past && known[warp] >= state.busy_until;
  }
  if (knows_own_past) agents_[warp].users = 0;
}

// Makes one group of the warp, which knows all that any lane knew or did.
FlatClock& WarpClocks::unite(u32 warp) {
  WarpState& state = warps_[warp];
  FlatClock& known = state.groups[0].known;
  for (; state.groups.size() > 1; state.groups.pop_back()) known.join(state.groups.back().known);
  state.groups[0].lanes = kAllLanes;
  ++state.time;
  add_progress(known, warp, state);
  agents_[warp].users = 0;
  return known;
}

void WarpClocks::synchronise_block(u32 slot) {
  const u32 first = warp_number(slot, 0), last = first + block_warps_ - 1;
  WarpState& gatherer = warps_[last];
  FlatClock& known = unite(last);
  for (u32 warp = first; warp < last; ++warp) {
    known.join(unite(warp));
    gatherer.visible.join(warps_[warp].visible);
  }
  for (u32 warp = first; warp <= last; ++warp) {
    agents_[warp].told = warps_[warp].time;
    warps_[warp].groups[0].known.join(known);
    warps_[warp].visible.join(gatherer.visible);
  }
}

void WarpClocks::await_engine(const Sync& sync) {
  const u32 warp = warp_of(sync), index = index_of(sync.engine), time = sync.engine.time;
  const LaneMask users = agents_[index].users;
  if (users == 0 || (users & ~sync.lanes) != 0) return;
  agents_[index].told = std::max(agents_[index].told, time);
  if (std::has_single_bit(users)) {
    scratch_.clear();
    scratch_.set(index, time);
    return learn(warp, users, scratch_);
  }
  // Each lane knows only of its own copies, so they count as accesses that it has just made.
  WarpState& state = warps_[warp];
  (is_async_proxy(sync.engine.agent) ? state.bulk_copies : state.copies) = time;
  note_use(warp, users, state.time);
}

void WarpClocks::fence(const Sync& sync) {
  if (!sync.semantics.releases) return;
  warps_[warp_of(sync)].has_fenced = true;
  Message& fenced = warps_[warp_of(sync)].fenced;
  const bool is_wide = has_several_blocks_ && sync.semantics.scope != Scope::Block;
  release(is_wide ? fenced.wide : fenced.ordered, warp_of(sync), sync.lanes);
  if (is_wide) fenced.ordered.join(fenced.wide);
}

void WarpClocks::arrive(const Sync& sync) {
  const u32 warp = warp_of(sync);
  BarrierState& barrier = barrier_of(sync);
  Message& message = barrier.arriving;
  if (!sync.semantics.releases) {
    static_assert(static_cast<bool>(exempt::kWarpFence));
    message.ordered.join(warps_[warp].fenced.ordered);
    message.wide.join(warps_[warp].fenced.wide);
    if (sync.object.id == SyncObject::kClusterBarrier) release(signalling_, warp, sync.lanes);
    return;
  }
  const bool is_wide = has_several_blocks_ && sync.semantics.scope != Scope::Block;
  PartialArrival* partial = nullptr;
  if (!are_all_users(warp, sync.lanes)) {
    barrier.partial.resize(2 * warps_.size());
    partial = &barrier.partial[2 * warp + (is_wide ? 1 : 0)];
  }
  release(is_wide ? message.wide : message.ordered, warp, sync.lanes, partial);
  if (is_wide) message.ordered.join(message.wide);
}

void WarpClocks::wait(const Sync& sync) {
  const u32 warp = warp_of(sync);
  const LaneMask lanes = with_exited(sync);
  const Message& message = barrier_of(sync).completed;
  learn(warp, lanes, message.ordered);
  if (has_several_blocks_ && sync.semantics.acquires && sync.semantics.scope != Scope::Block)
    warps_[warp].visible.join(message.wide);
  if (sync.object.id == SyncObject::kClusterBarrier && lanes == kAllLanes)
    warps_[warp].signalled.join(signalled_);
}

bool WarpClocks::follows_init(const Sync& use) {
  const BarrierState& barrier = barrier_of(use);
  const u32 warp = warp_of(use);
  const auto is_known_in = [&](const FlatClock& clock) {
    return clock[barrier.init_warp] > barrier.init_time;
  };
  const LaneMask others = use.lanes & ~(warp == barrier.init_warp ? barrier.init_lane : 0);
  return others == 0 || is_known_in(known_to(warp, others)) ||
         (is_known_in(warps_[warp].signalled) && is_known_in(init_fenced_));
}

void WarpClocks::reset_barrier(const Sync& sync) {
  BarrierState& barrier = barrier_of(sync);
  barrier.reset();
  if (sync.lanes == 0) return;
  barrier.init_warp = warp_of(sync);
  barrier.init_time = now(barrier.init_warp);
  barrier.init_lane = sync.lanes;
}

void WarpClocks::arrive_for_engine(const Sync& sync) {
  const u32 index = index_of(sync.engine);
  Agent& engine = agents_[index];
  if ((engine.users & ~sync.engine.lanes) != 0) return;
  engine.told = std::max(engine.told, sync.engine.time);
  barrier_of(sync).arriving.ordered.raise(index, sync.engine.time);
}

void WarpClocks::complete(const Sync& sync) {
  BarrierState& barrier = barrier_of(sync);
  barrier.completed.ordered.join(barrier.arriving.ordered);
  barrier.completed.wide.join(barrier.arriving.wide);
  barrier.partial.clear();
  if (sync.object.id == SyncObject::kClusterBarrier) signalled_.join(signalling_);
}

void WarpClocks::follow(const Sync& sync) {
  using enum Sync::Kind;
  switch (sync.kind) {
    case WarpBarrier:
      return void(unite(warp_of(sync)));
    case BlockBarrier:
      return synchronise_block(sync.warp.block.slot);
    case Fence:
      return fence(sync);
    case ProxyFence:
      return release(proxy_fenced_, warp_of(sync), sync.lanes);
    case InitFence:
      return release(init_fenced_, warp_of(sync), sync.lanes);
    case AwaitEngine:
      return await_engine(sync);
    case Reset:
      return reset_barrier(sync);
    case Arrive:
      return arrive(sync);
    case EngineArrive:
      return arrive_for_engine(sync);
    case Complete:
      return complete(sync);
    case Wait:
    case ReadFlag:
      return wait(sync);
    case WriteFlag:
      has_flags_ = true;
      arrive(sync);
      return complete(sync);
    case Use:
      return;
  }
}

}  // namespace cudasim
