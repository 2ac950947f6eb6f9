// The 32 lanes of a warp, as masks and as arrays.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace cudasim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

constexpr unsigned kWarpSize = 32;

using LaneMask = u32;
constexpr LaneMask kAllLanes = ~LaneMask{0};

template <class T>
using Lanes = std::array<T, kWarpSize>;

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask mask, unsigned lane) { return ((mask >> lane) & 1) != 0; }
constexpr unsigned first_lane(LaneMask mask) { return std::countr_zero(mask); }

// Loops that test a mask against this table vectorise; loops that shift by the lane do not.
inline constexpr Lanes<LaneMask> kLaneBits = [] {
  Lanes<LaneMask> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

// for (unsigned lane : EachLane{mask}) visits the set bits, lowest first.
struct EachLane {
  LaneMask remaining;
  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
  unsigned operator*() const { return first_lane(remaining); }
  void operator++() { remaining &= remaining - 1; }
  bool operator==(const EachLane&) const = default;
};

// As a loop over EachLane, but quicker for a whole warp and a tiny body.
template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneMask lanes, Visit visit) {
  if (lanes == kAllLanes) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane) visit(lane);
  } else {
    for (const unsigned lane : EachLane{lanes}) visit(lane);
  }
}

constexpr u64 round_up(u64 value, u64 multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace cudasim
