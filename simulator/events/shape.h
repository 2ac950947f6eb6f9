// How the lanes of one request lie relative to each other. An instruction nearly always repeats
// its shape, so whatever follows from the shape is worked out once.
#pragma once

#include <span>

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
  bool is_spread_out = false;  // few neighbouring lanes are close, as with a table of indices

  // The same again, in the forms that `matches` reads.
  alignas(32) Lanes<u32> narrow_offsets{}, narrow_active{};  // offsets in units of `scale`
  Lanes<u64> wide_offsets{}, wide_active{};

  template <class Address>
  [[gnu::always_inline]] bool matches(const Lanes<Address>& addresses, LaneMask active) const {
    using Addresses [[gnu::vector_size(sizeof(Vector))]] = Address;
    constexpr bool kWide = sizeof(Address) == 8;
    if (active != lanes) return false;
    const Address lowest = addresses[lowest_lane];
    const auto difference = [&](unsigned lane) {
      const Vector expected =
          kWide ? load_vector(&wide_offsets[lane]) : load_vector(&narrow_offsets[lane]);
      return Vector(Addresses(expected) + lowest) ^ load_vector(&addresses[lane]);
    };
    constexpr unsigned kStep = sizeof(Vector) / sizeof(Address);
    Vector differences{};
    if (active == kAllLanes) [[likely]] {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kWarpSize; lane += kStep) differences |= difference(lane);
    } else {
#pragma GCC unroll 1
      for (unsigned lane = 0; lane < kWarpSize; lane += kStep) {
        differences |= difference(lane) & (kWide ? load_vector(&wide_active[lane])
                                                 : load_vector(&narrow_active[lane]));
      }
    }
    return !any(differences);
  }

  // Consecutive lanes whose addresses follow one another, or are all the same.
  struct Run {
    u32 offset;
    u8 lane, lanes;
    bool broadcast;

    u64 bytes(u64 lane_bytes) const { return lane_bytes * (broadcast ? 1 : lanes); }
  };
  std::span<const Run> runs() const {
    if (run_count_ == 0) find_runs();
    return {runs_.data(), run_count_};
  }
  u64 bytes_of(const Run& run) const { return run.bytes(bytes); }

  void learn(const Lanes<u64>& addresses, LaneMask active, u32 lane_bytes, u32 scale);

 private:
  // A gather from memory that is only read never needs them.
  [[gnu::noinline]] void find_runs() const;
  mutable std::array<Run, kWarpSize> runs_{};
  mutable size_t run_count_ = 0;
};

}  // namespace cudasim
