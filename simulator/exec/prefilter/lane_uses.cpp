#include "exec/prefilter/lane_uses.h"

#include <algorithm>

#include "exec/prefilter/tags.h"

namespace cudasim {

// Of one word, or of a vector of them.
template <class Tag>
struct LaneUses::History {
  Tag write_stamp, writers, read_stamp, readers;

  // Returns where the new use may race.
  Tag add(const Stretch& stretch, bool writes, Tag lanes, Tag sync_stamp, Tag sync_lanes) {
    const auto is_unordered = [&](const Tag& stamp, const Tag& users) {
      const Tag is_in_stretch =
          truth(stamp >= stretch.first_stamp) & truth((stamp ^ stretch.stamp) % kStampStep == 0);
      const Tag is_one_lane = truth(users == lanes) & truth((lanes & (lanes - 1)) == 0);
      const Tag has_met = truth(stamp < sync_stamp) & truth((users & ~sync_lanes) == 0);
      return is_in_stretch & ~is_one_lane & ~has_met;
    };
    const Tag after_write = is_unordered(write_stamp, writers);
    const Tag after_reads = is_unordered(read_stamp, readers);
    if (writes) {
      *this = {Tag{} + stretch.stamp, lanes, Tag{}, Tag{}};
      return after_write | after_reads | (lanes & (lanes - 1));
    }
    read_stamp = Tag{} + stretch.stamp;
    readers = lanes | (readers & after_reads);
    return after_write;
  }
};

LaneUses::LaneUses(u32 words, u32 warps)
    : stretches_(warps),
      write_stamps_(words + kVectorLanes),
      writers_(write_stamps_),
      read_stamps_(write_stamps_),
      readers_(write_stamps_) {}

void LaneUses::clear() {
  std::ranges::fill(stretches_, Stretch{});
  std::ranges::fill(write_stamps_, 0);
  std::ranges::fill(read_stamps_, 0);
  latest_stamp_ = 0;
}

void LaneUses::start_stretch(u32 warp) {
  stretches_[warp].first_stamp = stretches_[warp].stamp = (latest_stamp_ += kStampStep) + warp;
}

void LaneUses::synchronise(u32 warp, LaneMask lanes) {
  Stretch& stretch = stretches_[warp];
  const u32 stamp = stretch.stamp = (latest_stamp_ += kStampStep) + warp;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u32 takes_part = truth((lanes & kLaneBits[lane]) != 0);
    stretch.sync_stamps[lane] = choose(takes_part, stamp, stretch.sync_stamps[lane]);
    stretch.sync_lanes[lane] = choose(takes_part, lanes, stretch.sync_lanes[lane]);
  }
}

bool LaneUses::use_together(u32 warp, bool writes, LaneMask lanes, u32 first, u32 last) {
  const Stretch& stretch = stretches_[warp];
  // The first lane's last __syncwarp counts for the others if they took part in it.
  const unsigned lane = first_lane(lanes);
  const u32 sync_stamp = (lanes & ~stretch.sync_lanes[lane]) == 0 ? stretch.sync_stamps[lane] : 0;
  u32 races = 0;
  for (u32 word = first; word <= last; ++word) {
    History<u32> uses{write_stamps_[word], writers_[word], read_stamps_[word], readers_[word]};
    races |= uses.add(stretch, writes, lanes, sync_stamp, stretch.sync_lanes[lane]);
    write_stamps_[word] = uses.write_stamp;
    writers_[word] = uses.writers;
    read_stamps_[word] = uses.read_stamp;
    readers_[word] = uses.readers;
  }
  return races != 0;
}

bool LaneUses::use_side_by_side(u32 warp, bool writes, unsigned lane, unsigned lanes, u32 first) {
  const Stretch& stretch = stretches_[warp];
  Vector races{};
  for (u32 at = 0; at < lanes; at += kVectorLanes) {
    const u32 word = first + at;
    const History<Vector> old{load_vector(&write_stamps_[word]), load_vector(&writers_[word]),
                              load_vector(&read_stamps_[word]), load_vector(&readers_[word])};
    const Vector counts = truth(kPlaces + at < lanes);
    History<Vector> uses = old;
    races |= counts & uses.add(stretch, writes, (Vector{} + lane_bit(lane + at)) << kPlaces,
                               load_vector(&stretch.sync_stamps[lane + at]),
                               load_vector(&stretch.sync_lanes[lane + at]));
    store_vector(&read_stamps_[word], choose(counts, uses.read_stamp, old.read_stamp));
    store_vector(&readers_[word], choose(counts, uses.readers, old.readers));
    if (!writes) continue;
    store_vector(&write_stamps_[word], choose(counts, uses.write_stamp, old.write_stamp));
    store_vector(&writers_[word], choose(counts, uses.writers, old.writers));
  }
  return any(races);
}

}  // namespace cudasim
