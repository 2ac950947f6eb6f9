#include "events/shape.h"

#include <algorithm>

namespace cudasim {

namespace {

LaneMask lanes_near_the_last(const Lanes<u32>& offsets, u32 distance) {
  LaneMask near = 0;
  for (unsigned lane = 1; lane < kWarpSize; ++lane)
    near |= offsets[lane] - offsets[lane - 1] + distance < 2 * distance ? kLaneBits[lane] : 0;
  return near;
}

}  // namespace

// Programs whose shapes keep changing come here for every request, so each loop must vectorise.
void Shape::learn(const Lanes<u64>& addresses, LaneMask active, u32 lane_bytes, u32 scale) {
  constexpr u64 kReach = u64{1} << 31;
  run_count_ = 0;
  lanes = active;
  bytes = lane_bytes;
  const u64 origin = addresses[first_lane(active)] - kReach;
  Lanes<u64> from_origin;
  u64 all_distances = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    narrow_active[lane] = (active & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    wide_active[lane] = static_cast<u64>(static_cast<s32>(narrow_active[lane]));
    from_origin[lane] = ((addresses[lane] - origin - kReach) & wide_active[lane]) + kReach;
    all_distances |= from_origin[lane];
  }
  u32 lowest = ~u32{0}, highest = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    offsets[lane] = static_cast<u32>(from_origin[lane]);
    lowest = std::min(lowest, offsets[lane]);
    highest = std::max(highest, offsets[lane]);
  }
  u32 all_offsets = 0;
  LaneMask at_lowest = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    offsets[lane] = (offsets[lane] - lowest) & narrow_active[lane];
    all_offsets |= offsets[lane];
    at_lowest |= offsets[lane] == 0 ? kLaneBits[lane] : 0;
  }
  lowest_lane = first_lane(at_lowest & active);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    wide_offsets[lane] = addresses[lane] - addresses[lowest_lane];
  span = u64{highest - lowest} + bytes;
  if (all_distances >= 2 * kReach || highest - lowest > kReach ||
      (all_offsets & (bytes - 1)) != 0) {
    span = kIrregular;
    return;
  }
  const int shift = std::countr_zero(std::max(scale, 1U));
  for (unsigned lane = 0; lane < kWarpSize; ++lane) narrow_offsets[lane] = offsets[lane] >> shift;
  if (const u32 odd_part = scale >> shift; odd_part > 1) {
    for (u32& offset : narrow_offsets) offset /= odd_part;
  }
  Vector not_contiguous{}, not_runs{}, not_broadcasts{};
  for (unsigned group = 0; group < kWarpSize; group += kGroup) {
    const Vector own = load_vector(&offsets[group]);
    not_contiguous |= own ^ (kPlaces + group) * bytes;
    not_runs |= own ^ (offsets[group] + kPlaces * bytes);
    not_broadcasts |= own ^ offsets[group];
  }
  layout = active != kAllLanes    ? Layout::Scattered
           : !any(not_contiguous) ? Layout::Contiguous
           : !any(not_runs)       ? Layout::Runs
           : !any(not_broadcasts) ? Layout::Broadcasts
                                  : Layout::Scattered;
  constexpr u32 kNear = 256;
  is_spread_out = layout == Layout::Scattered && span > kWarpSize * kNear &&
                  std::popcount(lanes_near_the_last(offsets, kNear) & active) <= 4;
}

void Shape::find_runs() const {
  // The lanes that lie just after the lane before them, and those at the same address.
  LaneMask follows = 0, repeats = 0;
  Lanes<u32> before;
  before[0] = 0;
  std::copy_n(offsets.begin(), kWarpSize - 1, before.begin() + 1);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    follows |= offsets[lane] == before[lane] + bytes ? kLaneBits[lane] : 0;
    repeats |= offsets[lane] == before[lane] ? kLaneBits[lane] : 0;
  }
  follows &= lanes;
  repeats &= lanes;
  size_t count = 0;
  for (u64 rest = lanes; rest != 0;) {
    const auto lane = static_cast<unsigned>(std::countr_zero(rest));
    const int repeating = std::countr_one(u64{repeats} >> (lane + 1));
    const int length = 1 + std::max(repeating, std::countr_one(u64{follows} >> (lane + 1)));
    runs_[count++] = {offsets[lane], static_cast<u8>(lane), static_cast<u8>(length),
                      repeating != 0};
    rest &= ~u64{0} << (lane + length);
  }
  run_count_ = count;
}

}  // namespace cudasim
