// Finds the races among the lanes of one warp, in a stretch in which it synchronises with no other
// warp. Those between stretches are for the ClockPrefilter.
#pragma once

#include <vector>

#include "events/shape.h"

namespace cudasim {

class LaneUses {
 public:
  LaneUses(u32 words, u32 warps);

  // If so, every stretch must end, and `clear` be called, before the next two are.
  bool is_full() const { return latest_stamp_ > ~u32{0} - 2 * kStampStep; }
  void clear();
  void start_stretch(u32 warp);
  void synchronise(u32 warp, LaneMask lanes);

  // Each returns whether there may be a race. The lanes all use the words from `first` to `last`.
  bool use_together(u32 warp, bool writes, LaneMask lanes, u32 first, u32 last);
  // Each lane from `lane` on uses one word, from `first` on.
  bool use_side_by_side(u32 warp, bool writes, unsigned lane, unsigned lanes, u32 first);

 private:
  // A stamp holds a warp's number, and above that a count that grows with time.
  static constexpr u32 kStampStep = 512;

  struct Stretch {
    u32 first_stamp = 0, stamp = 0;
    // Each lane's last __syncwarp: the stamp that followed it, and the lanes that took part.
    std::array<u32, kWarpSize + kVectorLanes> sync_stamps{}, sync_lanes{};
  };
  template <class Tag>
  struct History;

  std::vector<Stretch> stretches_;  // by warp
  // By word: the last write, and the reads since then that are not ordered before another.
  std::vector<u32> write_stamps_, writers_, read_stamps_, readers_;
  u32 latest_stamp_ = 0;
};

}  // namespace cudasim
