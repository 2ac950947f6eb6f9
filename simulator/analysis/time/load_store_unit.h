// The way into an SM's L1 and shared memory, which takes all its warps' requests in order.
#pragma once

#include "analysis/time/sm_state.h"

namespace cudasim::timing {

class LoadStoreUnit {
 public:
  LoadStoreUnit(const Card& card, u64 l1_bytes, const Prices& prices)
      : path(card, l1_bytes, prices), rates_(card.rates) {}

  struct Outcome {
    Result result;
    double sources_read = 0;
  };
  Outcome access(Scheduler& scheduler, SmWarp& warp, const SassInstruction& sass,
                 const Event* event, double now);
  // An instruction that no lane runs goes through the queue all the same. Returns when it is done.
  double pass_through(Scheduler& scheduler, double now);
  MemoryPath::Reply to_global(SmWarp& warp, const Event& event, double now);

  MemoryPath path;
  Server l1, textures;
  double conflict_cycles = 0;  // of l1's

 private:
  double enter(Scheduler& scheduler, double now, unsigned wavefronts);
  MemoryPath::Reply spill(SmWarp& warp, const SassInstruction& sass, double now);

  const Rates& rates_;
};

}  // namespace cudasim::timing
