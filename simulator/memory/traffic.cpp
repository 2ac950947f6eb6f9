#include "memory/traffic.h"

#include <algorithm>

#include "base/vectors.h"

namespace cudasim {
namespace {

// Whether every lane reads the same address as the active lane `distance` away from it.
bool in_pairs(const Lanes<u64>& addresses, LaneMask lanes, unsigned distance) {
  for (const unsigned lane : EachLane{lanes}) {
    const unsigned partner = lane ^ distance;
    if (has_lane(lanes, partner) && addresses[lane] != addresses[partner]) return false;
  }
  return true;
}

// The lanes whose value no lower lane has.
LaneMask first_of_each(const Lanes<u32>& values, LaneMask lanes) {
  LaneMask firsts = 0;
  while (lanes != 0) {
    const unsigned first = first_lane(lanes);
    firsts |= lane_bit(first);
    LaneMask same = 0;
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
      same |= sign_bits(Vector(load_vector(&values[lane]) == values[first])) << lane;
    lanes &= ~same;
  }
  return firsts;
}

bool seem_scattered(const Lanes<u32>& values) {
  return values[0] != values[1] && values[1] != values[2];
}

// True proves that the values all differ, in a third of the time that first_of_each then takes.
bool hash_apart(const Lanes<u32>& values) {
  constexpr u32 kMultiplier = 0x9E3779B1;
  std::array<u8, 1 << 13> last_lane;  // only entries that have been set are read
  Lanes<u32> hashes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) hashes[lane] = values[lane] * kMultiplier >> 19;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) last_lane[hashes[lane]] = static_cast<u8>(lane);
  unsigned collisions = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) collisions |= last_lane[hashes[lane]] ^ lane;
  return collisions == 0;
}

// The most different words that these lanes want from any one bank.
unsigned deepest_bank(const Lanes<u32>& words, LaneMask lanes, AccessKind touch) {
  u32 banks = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    banks |= ((lanes & kLaneBits[lane]) != 0 ? 1U : 0) << words[lane] % kBanks;
  if (std::popcount(banks) == std::popcount(lanes)) return lanes != 0 ? 1 : 0;
  std::array<u8, kBanks> depths{};
  for (const unsigned lane :
       EachLane{touch == AccessKind::Atomic ? lanes : first_of_each(words, lanes)})
    ++depths[words[lane] % kBanks];
  return std::ranges::max(depths);
}

}  // namespace

Cost global_cost(const Lanes<u64>& addresses, LaneMask lanes) {
  // 32 bits tell apart the sectors of 128 GB, which is all that device addresses span.
  Lanes<u32> sectors;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    sectors[lane] = static_cast<u32>(addresses[lane] / kSectorBytes);
  const LaneMask firsts =
      seem_scattered(sectors) && hash_apart(sectors) ? lanes : first_of_each(sectors, lanes);
  return {static_cast<u8>(std::popcount(firsts)), 0};
}

// A wavefront carries 128 bytes, so 8-byte requests are served half a warp at a time and 16-byte
// requests a quarter. Loads in which neighbouring lanes pair up serve twice as many lanes at once.
Cost shared_cost(const Lanes<u64>& addresses, LaneMask lanes, unsigned bytes, AccessKind touch) {
  unsigned together = kBanks * kBankBytes / std::max(bytes, kBankBytes);
  if (together < kWarpSize && touch == AccessKind::Read &&
      (in_pairs(addresses, lanes, 1) || in_pairs(addresses, lanes, 2))) {
    together *= 2;
  }
  Lanes<u32> words;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    words[lane] = static_cast<u32>(addresses[lane]) / kBankBytes;
  Cost cost;
  for (unsigned first = 0; first < kWarpSize; first += together) {
    const LaneMask part = lanes & kAllLanes >> (kWarpSize - together) << first;
    const unsigned wavefronts = deepest_bank(words, part, touch);
    cost.units += wavefronts;
    cost.conflicts += wavefronts > 0 ? wavefronts - 1 : 0;
  }
  return cost;
}

}  // namespace cudasim
