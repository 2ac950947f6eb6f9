// The prefilter for shared arrays whose order tags cannot follow: that of mbarriers, named
// barriers, clusters, bulk copies, wgmma and parts of warps. Like tags, it only proves that there
// is no race.
//
// In each stretch between two of its synchronisations, a warp's accesses are just gathered in sets
// of words. At its end those are compared with the sets that it is not ordered after. Of two sets
// that are in order the earlier is always compared first, since that is done before it is released.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "events/analysis.h"
#include "exec/access/accessor.h"
#include "exec/prefilter/lane_uses.h"
#include "exec/prefilter/tags.h"
#include "exec/prefilter/warp_clocks.h"
#include "exec/prefilter/word_set.h"
#include "ir/kernel.h"

namespace cudasim {

struct Launch;
struct Worker;

// For one cluster.
class ClockPrefilter {
 public:
  explicit ClockPrefilter(const Cluster& cluster);

  // Gives each of the worker's clusters one, and tells it what happens there. Null if no array is
  // at CheckLevel::Clocks.
  static std::unique_ptr<Observer> observe(Worker& worker);

  void start();
  void follow(const Sync& sync);
  // Ends every stretch. Until then, a race may have gone unnoticed.
  void finish();

  // Call before the first request that an instruction makes in an array.
  void admit(const Instruction& instruction, const MemoryRange& range) const;
  // One lane's access.
  void check(const Accessor& accessor, const MemoryRange& range, Uses uses);
  // The rest take offsets in the shared memory of the block at `slot`.
  void check_request(const Warp& warp, const Shape& shape, u32 slot, u64 lowest, Uses uses,
                     const Epoch* engine);
  // The active lanes read somewhere within these bytes. Not if Kernel::clocks_follow_lanes.
  void check_reads(const Warp& warp, u32 slot, u64 offset, u64 bytes);

 private:
  enum Kind : u8 { kRead, kWritten, kAtomic, kKinds };

  struct Stretch {
    explicit Stretch(u32 words) : sets{WordSet(words), WordSet(words), WordSet(words)} {}

    LaneMask lanes = 0;  // none until it has begun
    std::array<WordSet, kKinds> sets;
    std::optional<u32> written_twice;
  };
  // One agent's earlier stretches, by time. The first stands for all before it too.
  struct Ended {
    u32 time;
    WordSet* words;
  };
  using Past = std::vector<Ended>;

  static Kind kind_of(Uses uses) {
    return uses == kPlainRead ? kRead : uses == kPlainWrite ? kWritten : kAtomic;
  }
  u32 word_at(u32 slot, u64 offset) const {
    return (slot - first_slot_) * block_words_ + static_cast<u32>(offset >> word_shift_);
  }
  bool is_in_scratch(u64 offset) const { return offset - scratch_.offset < scratch_.bytes; }
  Stretch& stretch_for(u32 warp, LaneMask lanes, u64 offset, const Epoch* engine);
  void add(Stretch& stretch, Kind kind, u32 first, u32 last);
  void make_room_for_stamps();

  void end_warps_stretch(u32 warp, bool tells_others = true);
  void end_engines_stretch();
  void compare_within(const Stretch& stretch, bool reads_and_writes) const;
  const FlatClock& writes_seen(const FlatClock& known, u32 warp, bool by_async_proxy);
  const FlatClock& known_to(u32 warp, LaneMask lanes);
  void compare_with_pasts(const Stretch& stretch, const FlatClock& known, u32 warp,
                          bool by_async_proxy);
  void keep(Stretch& stretch, u32 agent, u32 time, bool tells_others);
  void follow_mbarrier(const Sync& sync);
  [[noreturn]] void doubt(u32 word) const;

  const Launch& launch_;
  const unsigned word_shift_;
  const u32 first_slot_, block_words_, words_;
  WarpClocks clocks_;

  std::vector<Stretch> by_warps_;
  // Cooperative groups have an array of their own, in which they take a warp to run in step.
  Extent scratch_;
  std::vector<Stretch> in_scratch_;
  Stretch by_engine_;  // one at a time, for any warp
  u32 engines_warp_ = 0;
  Epoch engines_epoch_;

  std::vector<std::array<Past, kKinds>> pasts_;  // by agent
  std::array<FlatClock, kKinds> past_ends_;      // each agent's past is all before this time
  std::deque<WordSet> sets_;
  std::vector<WordSet*> spare_sets_;
  FlatClock known_to_lanes_, writes_seen_;

  WordSet mbarriers_;
  std::unique_ptr<LaneUses> lane_uses_;  // if Kernel::clocks_follow_lanes
};

}  // namespace cudasim
