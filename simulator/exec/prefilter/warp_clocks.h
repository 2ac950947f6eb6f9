// The order among the warps and engines of one cluster, as far as vector clocks with one entry for
// each can tell. It may miss an order that analysis/races/ordering.h sees, but never adds one.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "events/events.h"

namespace cudasim {

// For each agent, by its index, a time: what it did before then has finished.
class FlatClock {
 public:
  u32 operator[](u32 agent) const {
    const u32 at = agent / kVectorLanes;
    return at < times_.size() ? times_[at][agent % kVectorLanes] : 0;
  }
  void set(u32 agent, u32 time) {
    if (agent / kVectorLanes >= times_.size()) times_.resize(agent / kVectorLanes + 1);
    times_[agent / kVectorLanes][agent % kVectorLanes] = time;
  }
  void raise(u32 agent, u32 time) { set(agent, std::max(time, (*this)[agent])); }
  void lower(u32 agent, u32 time) { set(agent, std::min(time, (*this)[agent])); }
  void clear() { std::ranges::fill(times_, Vector{}); }

  void join(const FlatClock& other) {
    if (times_.size() < other.times_.size()) times_.resize(other.times_.size());
    for (size_t at = 0; at < other.times_.size(); ++at)
      times_[at] = times_[at] > other.times_[at] ? times_[at] : other.times_[at];
  }
  void meet(const FlatClock& other) {
    for (size_t at = 0; at < times_.size(); ++at)
      times_[at] = times_[at] < other.vector(at) ? times_[at] : other.vector(at);
  }

  // Visits the agents for which this clock is ahead of the other.
  template <class Visit>
  void for_each_ahead_of(const FlatClock& other, Visit visit) const {
    for (u32 at = 0; at < times_.size(); ++at) {
      for (const unsigned place : EachLane{sign_bits(Vector(times_[at] > other.vector(at)))})
        visit(at * kVectorLanes + place);
    }
  }

 private:
  Vector vector(size_t at) const { return at < times_.size() ? times_[at] : Vector{}; }

  std::vector<Vector> times_;
};

struct Cluster;

// Warps are numbered across the cluster, and those numbers are their indices as agents too.
class WarpClocks {
 public:
  struct Agent {
    u32 rank = 0, id = 0;  // of its block in the cluster, and as an Epoch has it
    // The lanes behind those of its accesses that the rest of their warp may not know of. All of
    // them must take part in a release for it to count.
    LaneMask users = 0;
    u32 told = 0;  // no other warp knows of a later time
  };

  explicit WarpClocks(const Cluster& cluster);
  void start();

  u32 warp_number(u32 slot, u32 index) const { return (slot - first_slot_) * block_warps_ + index; }
  u32 index_of(const Epoch& engine);
  const Agent& agent(u32 index) const { return agents_[index]; }
  u32 now(u32 warp) const { return warps_[warp].time; }

  // Notes accesses at that time, and returns the time under which they must be kept.
  u32 note_use(u32 agent, LaneMask lanes, u32 time);

  // What all these lanes are ordered after. It holds until the next call.
  const FlatClock& known_to(u32 warp, LaneMask lanes);
  const FlatClock& known_to_any_lane(u32 warp);
  // Of that, what has been released to the cluster and acquired.
  const FlatClock& visible_to(u32 warp) const { return warps_[warp].visible; }
  const FlatClock& proxy_fenced() const { return proxy_fenced_; }

  bool are_all_users(u32 warp, LaneMask lanes) const { return (agents_[warp].users & ~lanes) == 0; }
  // For a Use: whether the mbarrier was initialised before it.
  bool follows_init(const Sync& use);
  // For a read or write of a flag in shared memory: whether there is anything to follow.
  bool carries_order(const Sync& flag) const;
  // A WarpBarrier must be for a whole warp.
  void follow(const Sync& sync);

 private:
  // A time of the warp's own, and those of the groups of copies that its lanes had waited for, each
  // lane for its own.
  struct Progress {
    u32 time = 0, copies = 0, bulk_copies = 0;
  };
  // Lanes that know the same. A warp has several from when only some of its lanes wait for
  // something until they all meet again.
  struct Group {
    LaneMask lanes = 0;
    FlatClock known;
  };
  struct Message {
    FlatClock ordered;
    FlatClock wide;  // what is released to the whole cluster
  };
  struct WarpState : Progress {
    u32 busy_until = 0;  // its accesses so far are before this time
    std::vector<Group> groups;
    FlatClock visible;
    FlatClock signalled;  // what came before a cluster barrier, released or not
    Message fenced;
    bool has_fenced = false;
  };
  struct PartialArrival {
    LaneMask lanes = 0;
    Progress first;
  };
  struct BarrierState {
    void reset();

    Message arriving, completed;
    std::vector<PartialArrival> partial;  // by warp, and then narrow or wide
    u32 init_warp = 0, init_time = 0;
    LaneMask init_lane = 0;
  };

  u32 index_of(u32 rank, u32 id);
  u32 warp_of(const Sync& sync) const { return warp_number(sync.warp.block.slot, sync.warp.index); }
  LaneMask with_exited(const Sync& sync) const;
  u64 key_of(const Sync& sync) const;
  BarrierState& barrier_of(const Sync& sync);

  void add_progress(FlatClock& clock, u32 warp, const Progress& progress);
  void release(FlatClock& clock, u32 warp, LaneMask lanes, PartialArrival* partial = nullptr);
  void learn(u32 warp, LaneMask lanes, const FlatClock& clock);
  FlatClock& unite(u32 warp);
  void synchronise_block(u32 slot);
  void await_engine(const Sync& sync);
  void fence(const Sync& sync);
  void arrive(const Sync& sync);
  void wait(const Sync& sync);
  void reset_barrier(const Sync& sync);
  void arrive_for_engine(const Sync& sync);
  void complete(const Sync& sync);

  const Cluster& cluster_;
  const u32 first_slot_, block_warps_;
  const bool has_several_blocks_;
  std::vector<WarpState> warps_;
  std::vector<Agent> agents_;
  std::vector<u32> engine_indices_;  // by rank and id; 0 until first used
  std::unordered_map<u64, BarrierState> barriers_;
  std::array<std::pair<u64, BarrierState*>, 32> recent_barriers_{};
  bool has_flags_ = false;  // a flag is a barrier that each write completes
  FlatClock proxy_fenced_, init_fenced_;
  FlatClock signalling_, signalled_;  // at the cluster's barrier
  FlatClock scratch_;
};

}  // namespace cudasim
