// How long a launch would take on the card, and why.
#pragma once

#include <string>
#include <vector>

#include "base/source_line.h"

namespace cudasim {

struct LineShare {
  SourceLine line;
  double share = 0;  // of the time that warps spend
};

struct Estimate {
  double us = 0;          // with cold caches
  double occupancy = 0;   // the warps that an SM has at a time, over the most that it could
  double card_share = 1;  // how much of the card it keeps from other streams' kernels
  unsigned registers = 0, spilled_bytes = 0;
  std::string limit;             // in a beginner's words
  std::vector<LineShare> lines;  // the costliest first
  u32 depth = 0;                 // as in LaunchRequest, like the next
  u64 device_stream = 0;
  u64 sampled_blocks = 0;
  bool ran_in_full = true;  // if not, the launch has no results and no counts

  double share_of(const SourceLine& line) const {
    for (const LineShare& known : lines) {
      if (known.line == line) return known.share;
    }
    return 0;
  }
};

}  // namespace cudasim
