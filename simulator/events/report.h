// What the analyses have to say about a launch once it has ended.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../common/simulator_totals.h"
#include "base/access.h"
#include "base/geometry.h"
#include "base/source_line.h"
#include "events/estimate.h"
#include "memory/footprint.h"

namespace cudasim {

// `launches` and `findings` are zero except in a launch's total.
using Counts = SimulatorTotals;

struct LineCounts {
  SourceLine line;
  Counts counts;
};

// The first request that one memory instruction made, or its costliest if that is another.
struct AccessSample {
  SourceLine line;
  bool shared = false;
  AccessKind touch = AccessKind::Read;
  std::string array;
  Dim3 block;
  unsigned warp = 0;
  LaneMask lanes = 0;
  unsigned bytes = 0;      // for each lane
  Lanes<u64> addresses{};  // global addresses, or offsets in the block's shared memory
  u64 array_address = 0;   // where `array` starts, in the same terms
  unsigned cost = 0;       // sectors, or wavefronts
};

struct LaunchReport {
  std::string kernel;
  Dim3 grid, block;
  Counts total{};
  std::vector<LineCounts> lines;      // in source order; only with CUDASIM_COUNTERS or _PICTURE
  std::vector<UsedBytes> footprint;   // only if the request has one to fill
  std::vector<AccessSample> samples;  // in code order; only with CUDASIM_PICTURE
  std::optional<Estimate> estimate;   // only with CUDASIM_ESTIMATE
};

}  // namespace cudasim
