// The two levels of cache through which an SM reads its code, and likewise its constants.
#pragma once

#include <vector>

#include "base/lanes.h"

namespace cudasim::timing {

// Pieces leave in the order in which they came.
class FetchCache {
 public:
  enum class Found : u8 { Near, Far, Evicted, NeverFetched };

  // The sizes are in pieces.
  FetchCache(u64 near_size, u64 far_size) : near_{near_size}, far_{far_size} {}

  Found fetch(u32 piece) {
    if (piece >= near_.arrivals.size()) {
      near_.arrivals.resize(piece + 1);
      far_.arrivals.resize(piece + 1);
    }
    if (near_.has_or_takes(piece)) return Found::Near;
    const bool is_new = far_.arrivals[piece] == 0;
    return far_.has_or_takes(piece) ? Found::Far : is_new ? Found::NeverFetched : Found::Evicted;
  }

 private:
  struct Level {
    u64 size, entered = size;
    std::vector<u64> arrivals{};

    bool has_or_takes(u32 piece) {
      if (entered - arrivals[piece] < size) return true;
      arrivals[piece] = ++entered;
      return false;
    }
  };
  Level near_, far_;
};

}  // namespace cudasim::timing
