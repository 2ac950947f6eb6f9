// What a worker remembers about one memory instruction.
#pragma once

#include <utility>

#include "events/shape.h"
#include "exec/access/accessor.h"
#include "ir/kernel.h"
#include "memory/accessed_bytes.h"
#include "memory/traffic.h"

namespace cudasim {

struct AllocationUse;

struct AccessCache {
  // Serves a load or store that has the known shape, and whose lowest address is `into` the array.
  using Serve = const Instruction* (*)(Warp&, const Instruction*, AccessCache&, u64 into);

  // With the shape, the lowest address's place in its sector decides the cost.
  unsigned phase(u64 into) const { return (array_address + into) % kSectorBytes; }
  bool knows(u64 into) const { return into < places && (known_phases >> phase(into) & 1) != 0; }
  Cost cost_at(u64 into) const { return costs[phase(into)]; }

  // Adds the requests so far to the totals below. Call before the shape or the space changes.
  void forget_costs() {
    const bool in_shared = space == Space::Shared;
    Traffic& global = kind == AccessKind::Read ? global_loads : global_stores;
    for (const unsigned known : EachLane{std::exchange(known_phases, 0)}) {
      (in_shared ? shared : global).add(costs[known], std::exchange(requests[known], 0));
      (in_shared ? led_shared : led_global).add(costs[known], std::exchange(batches[known], 0));
    }
  }

  // The last request's shape and array, which the next is very likely to share.
  Shape shape;
  Serve serve = nullptr;
  Serve serve_unnoted = nullptr;  // what `serve` calls, if `is_noted`
  u64 bias = 0;       // from the lowest lane's operand, once scaled, to its place in the array
  u32 sign_flip = 0;  // makes a signed index an unsigned one
  u32 known_phases = 0;
  u64 array_address = 0;
  u64 array_offset = 0;  // in shared memory
  u64 places = 0;        // the lowest address may be less than this far into the array
  u64 last_place = 0;
  Allocation* allocation = nullptr;
  AllocationUse* shadow = nullptr;      // null while the prefilter need not see the requests
  AccessedBytes* used_bytes = nullptr;  // if the checks between streams need them
  u32 shared_array = 0;
  Space space = Space::Global;
  AccessKind kind = AccessKind::Read;
  CheckLevel level = CheckLevel::Writes;  // of the shared array
  u8 element_bytes = 0;
  u8 exact_word_bytes = 0;    // not 0 for a global array that is under the exact check
  bool goes_by_lane = false;  // its requests always do
  bool is_noted = false;      // its requests must be given to note_request
  bool reported = false;      // to observers
  bool settled = false;       // global memory that is all written and that the launch only reads

  std::vector<const Allocation*> settled_by_lane;  // see spread_request.h

  // By phase. A batch is a request that its followers made too.
  std::array<Cost, kSectorBytes> costs{};
  std::array<u64, kSectorBytes> requests{}, batches{};

  Traffic shared, global_loads, global_stores;
  Traffic led_shared, led_global;  // each follower made these requests too
  u64 global_atomics = 0;
};

// The bytes of the lane with the lowest address, which is `into` the site's array.
MemoryRange range_of(const Warp& warp, const AccessCache& site, u64 into);

}  // namespace cudasim
