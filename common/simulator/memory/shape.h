// How the lanes of one request lie relative to each other. An instruction nearly always repeats
// its shape, so whatever follows from the shape is worked out once.
#pragma once

#include "base/vectors.h"

namespace cudasim {

struct Shape {
  static constexpr unsigned kGroup = kVectorLanes;

  // A span that no array holds: the lanes are misaligned, or very far apart.
  static constexpr u64 kIrregular = u64{1} << 62;

  // The first three need every lane to be active.
  enum class Layout : u8 {
    Contiguous,
    Runs,        // each group of lanes is contiguous
    Broadcasts,  // each group shares one address
    Scattered,
  };

  alignas(32) Lanes<u32> offsets{};  // from the lowest address; 0 for inactive lanes
  LaneMask lanes = 0;
  u32 lowest_lane = 0;
  u32 bytes = 0;  // for each lane
  u64 span = 0;   // from the lowest byte to just past the highest, or kIrregular
  Layout layout = Layout::Scattered;

  template <class Address>
  bool matches(const Lanes<Address>& addresses, LaneMask active) const {
    if (active != lanes) return false;
    const Address lowest = addresses[lowest_lane];
    Address differences = 0;
    if (active == kAllLanes) [[likely]] {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        differences |= (addresses[lane] - lowest) ^ offsets[lane];
      }
    } else {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const Address difference = (addresses[lane] - lowest) ^ offsets[lane];
        differences |= (active & kLaneBits[lane]) != 0 ? difference : 0;
      }
    }
    return differences == 0;
  }

  void learn(const Lanes<u64>& addresses, LaneMask active, u32 lane_bytes);
};

}  // namespace cudasim
