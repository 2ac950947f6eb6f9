// Splits a warp's lanes into runs that an instruction can serve at once, in the order of the lanes.
#pragma once

#include "base/lanes.h"

namespace cudasim {

// The first of `lanes`, and those after it up to the first whose key differs in the counting bits.
template <class T>
LaneMask leading_alike(const Lanes<T>& keys, LaneMask lanes, T counting = ~T{0}) {
  const T own = keys[first_lane(lanes)];
  T differences = 0;
  for (const T key : keys) differences |= key ^ own;
  if ((differences & counting) == 0) return lanes;
  for (const unsigned lane : EachLane{lanes}) {
    if (((keys[lane] ^ own) & counting) != 0) return lanes & (lane_bit(lane) - 1);
  }
  return lanes;
}

}  // namespace cudasim
