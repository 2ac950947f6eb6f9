// What a request costs the memory system.
#pragma once

#include "base/access.h"
#include "cards/memory_geometry.h"

namespace cudasim {

struct Cost {
  u8 units = 0;      // sectors of global memory, or wavefronts of shared memory
  u8 conflicts = 0;  // the wavefronts that bank conflicts add
};

struct Traffic {
  u64 requests = 0;
  u64 units = 0;  // sectors or wavefronts
  u64 conflicts = 0;

  void add(Cost cost, u64 times = 1) {
    requests += times;
    units += times * cost.units;
    conflicts += times * cost.conflicts;
  }
  void add(const Traffic& more) {
    requests += more.requests;
    units += more.units;
    conflicts += more.conflicts;
  }
};

Cost global_cost(const Lanes<u64>& addresses, LaneMask lanes);
Cost shared_cost(const Lanes<u64>& addresses, LaneMask lanes, unsigned bytes, AccessKind touch);

}  // namespace cudasim
