// Barriers that live in shared memory, and that asynchronous copies can complete on.
#pragma once

#include "exec/block.h"

namespace cudasim {

// An mbarrier, and the block that it is in.
struct MbarrierAt {
  Mbarrier& state;
  Block& block;
  SyncObject object;

  // Copies that complete on it count as made at this epoch.
  Epoch epoch() const { return {block.number, state.agent, kAllLanes, state.time}; }

  void complete_bytes(s64 bytes) const;
  void complete_phase_if_due() const;
};

// Ends the launch with a finding unless an initialised mbarrier is there. `others` are more
// lanes of the warp that use it.
MbarrierAt find_mbarrier(const Accessor& accessor, Space space, u64 address, LaneMask others = 0);

}  // namespace cudasim
