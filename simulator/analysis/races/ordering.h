// Happens-before, as the PTX memory model has it: a release, then a signal that the other thread
// sees. Between blocks a write must also be released widely enough, and then acquired.
#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/races/vector_clock.h"
#include "events/analysis.h"

namespace cudasim {

// How far an earlier write by another block has come towards a thread that is ordered after it.
enum class Visibility : u8 { NarrowlyReleased, NotAcquired, NotAcquiredAfterTicket, Visible };

class Ordering final : public BlockOrdering {
 public:
  explicit Ordering(const Grid& grid) : grid_(grid) {}

  void start_block(BlockId block);
  void end_block(BlockId block);
  void follow(const Sync& sync);

  Epoch now(WarpId warp, unsigned lane) const {
    return {warp.block.number, warp.index, lane_bit(lane), blocks_[warp.block.slot].time};
  }
  // The lanes at that epoch which this thread is not ordered after.
  LaneMask unordered_lanes(WarpId warp, unsigned lane, const Epoch& epoch) const;
  LaneMask unknown_to_warp(WarpId warp, const Epoch& epoch) const;
  // Of those, the ones that it would not be ordered after even had every signal been a release.
  LaneMask unsignalled_lanes(WarpId warp, unsigned lane, const Epoch& epoch) const;
  Visibility visibility(BlockId reader, const Epoch& write) const;
  // The narrowest that takes in both.
  Scope scope_between(u32 block, u32 other) const;
  // Its block has ended, and told no other of it.
  bool is_beyond_ordering(const Epoch& epoch) const;

  // Whether nothing has told one of these lanes more than another.
  bool know_the_same(WarpId warp, LaneMask lanes) const;
  // Whether they are ordered after that epoch. Nothing if that differs between lanes, theirs or
  // its.
  std::optional<bool> all_follow(WarpId warp, LaneMask lanes, const Epoch& epoch) const;

  // All that these lanes know, and what those in `own` have done until now.
  VectorClock knowledge(WarpId warp, LaneMask lanes, LaneMask own) const;
  VectorClock with_signals(VectorClock clock, WarpId warp, LaneMask lanes) const;
  // What any thread of the block's cluster knew at a fence.proxy.async, or a fence.mbarrier_init.
  const VectorClock& proxy_fenced(BlockId block) const {
    return blocks_[leader(block)].proxy_fenced;
  }
  const VectorClock& init_fenced(BlockId block) const { return blocks_[leader(block)].init_fenced; }

  void add_interval(BlockId block) override;
  bool has_seen(BlockId block, size_t interval) const override;

 private:
  // By scope. What is released to a scope is released to the narrower ones too.
  struct ScopedClocks : std::array<VectorClock, kScopes> {
    void join(const VectorClock& clock, Scope widest);
    void join(const ScopedClocks& other, Scope widest = Scope::Device);
  };
  // What a flag or a barrier carries.
  struct Message {
    ScopedClocks released;
    VectorClock signalled;  // all that came before, released or not
  };
  struct BarrierOrder {
    Message arriving, completed;
  };
  // What the lanes of a warp know beyond what their whole block does.
  struct LaneClocks {
    LaneMask knowing = 0;
    Lanes<VectorClock> known;

    void learn(LaneMask lanes, const VectorClock& clock);
    void join_into(VectorClock& clock, LaneMask lanes) const;
    bool are_alike(LaneMask lanes) const;
    void move_into(VectorClock& clock);
  };
  struct WarpOrder {
    u32 sync_time = 0;
    LaneClocks ordered, signalled;
    ScopedClocks fenced;  // since the block's last barrier
    Epoch fence;          // the latest
  };
  // The two common cases, a barrier for the block and one for the warp, are plain times, so that
  // most kernels never build a clock.
  struct BlockOrder {
    u32 time = 0;  // advances at every synchronisation in the block
    u32 barrier_time = 0;
    u32 signal_time = 0;  // of the last thing that it told another block
    u32 fencing_warps = 0;
    VectorClock ordered, signalled;  // known to every thread
    ScopedClocks fenced;
    // An acquire empties the SM's L1, so these belong to the block.
    ScopedClocks received, acquired;
    VectorClock ticketed;
    VectorClock proxy_fenced, init_fenced;
    std::unordered_map<u64, Message> flags;
    std::unordered_map<u64, BarrierOrder> barriers;
  };

  u32 leader(BlockId block) const { return block.slot - block.slot % grid_.cluster.volume(); }
  WarpOrder& order_of(WarpId warp) { return warps_[warp.block.slot * grid_.warps + warp.index]; }
  const WarpOrder& order_of(WarpId warp) const {
    return warps_[warp.block.slot * grid_.warps + warp.index];
  }
  VectorClock release(WarpId warp, LaneMask lanes);
  void synchronise_lanes(WarpId warp, LaneMask lanes);
  void synchronise_block(BlockId id);
  void fence(const Sync& sync);
  bool has_anything_to_send(const Sync& sync) const;
  void send(const Sync& sync, Message& message);
  void receive(const Sync& sync, const Message& message);
  void await_engine(const Sync& sync);
  void follow_flag(const Sync& sync);
  void follow_barrier(const Sync& sync);

  const Grid& grid_;
  std::vector<BlockOrder> blocks_;  // by slot
  std::vector<WarpOrder> warps_;    // by slot, and then by index
  std::unordered_map<u64, Message> global_flags_;
  std::vector<Epoch> intervals_;
  std::vector<u32> last_signals_;  // by block: 0 while it runs, and then 1 + its signal_time
};

}  // namespace cudasim
