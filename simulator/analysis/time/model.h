// From a sample of a launch's blocks to the time of the whole launch.
#pragma once

#include "analysis/time/l2_cache.h"
#include "analysis/time/sm.h"

namespace cudasim::timing {

struct LaunchSize {
  u64 blocks = 0;
  unsigned threads = 0, shared_bytes = 0, registers = 0;  // for each block, block and thread
  unsigned resident = 0;                                  // blocks that fit on an SM
};

struct Prediction {
  double us = 0;
  double cycles = 0;  // without the launch's own cost
  bool waits_for_straggler = false;
  bool retries_atomics = false;  // for most of its work
  u64 blocks_on_busiest_sm = 0;
  double imbalance = 1;                   // that SM's work, over the mean of those that have any
  std::array<double, kResources> load{};  // the part of `cycles` for which each is busy
  MemoryDemand memory;
  double cycles_per_atomic_pass = 0;
  Replay replay;
};

Prediction predict(const Card& card, const MachineCode& code, const LaunchSize& shape,
                   Sample& sample);

}  // namespace cudasim::timing
