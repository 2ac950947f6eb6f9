// The prefilter for a block's shared memory. It follows __syncthreads, __syncwarp of a whole warp,
// and cp.async. See tags.h.
#pragma once

#include <vector>

#include "exec/access/access_cache.h"
#include "exec/prefilter/tags.h"

namespace cudasim {

struct Block;

struct SharedArrayState {
  u32 undefined_bytes = 0;
  u32 copies_in_flight = 0;
  // Reads leave no tags until the array proves to be read and written between the same barriers.
  // Nor do atomics, until it proves to be used in another way between the same barriers.
  u32 read_in = 0, written_in = 0, only_updated_in = 0;
};

// Ends the pass, for one in which the array has closer checks.
[[noreturn, gnu::noinline]] void raise_shared_level(Kernel& kernel, u32 array, CheckLevel level);

class SharedPrefilter {
 public:
  explicit SharedPrefilter(Block& block);

  void start_block();
  void pass_block_barrier();
  void pass_warp_barrier(u32 warp);
  u32 interval() const { return interval_; }

  // One lane's access. False means that the array is under the exact check.
  bool check(const Accessor& accessor, const MemoryRange& range, Uses uses);
  // A request with the site's shape and array, whose lowest address is `into` that array.
  void check_request(const Warp& warp, const AccessCache& site, u64 into, Uses uses,
                     const Epoch* engine = nullptr);

  // A short cut for check_request, where each lane uses one tag and each group of lanes is
  // contiguous. False means that another thread has used some word, and that it is needed after
  // all.
  bool tags_words() const { return word_shift_ == 2; }
  template <class Groups>
  [[gnu::always_inline]] bool tag_own_words(u32 warp, const Groups& groups, u64 place, Uses uses) {
    const Vector first = first_tag(warp, uses) + kPlaces * kLaneStep;
    const u32 barrier_stamp = barrier_stamp_;
    std::byte* const tags = reinterpret_cast<std::byte*>(tags_.data()) + place;
    Vector latest{};
    groups.for_each([&](unsigned /*lane*/, size_t offset) {
      const Vector old = load_vector(tags + offset);
      latest = old > latest ? old : latest;
    });
    if (Groups::kAreApart && !any(truth(latest >= barrier_stamp))) {
      groups.for_each([&](unsigned lane, size_t offset) {
        store_vector(tags + offset, first + lane * kLaneStep);
      });
      return true;
    }
    bool are_own = true;
    groups.for_each([&](unsigned lane, size_t offset) {
      const Vector old = load_vector(tags + offset), mine = first + lane * kLaneStep;
      const Vector current = truth(old >= barrier_stamp);
      are_own = are_own && is_uncontested(old, mine, current);
      if (are_own) store_vector(tags + offset, mine | (current & old));
    });
    return are_own;
  }

  // These lanes have been checked as writers of a cp.async, and now nobody may use its bytes.
  void start_copy(const Warp& warp, const Lanes<u64>& addresses, LaneMask lanes, u32 bytes,
                  const Lanes<u32>& groups);
  // Each lane has waited for its groups before these.
  void finish_copies(const Warp& warp, const Lanes<u32>& groups);

 private:
  // Above the uses: 5 bits for the lane, one for several lanes, 5 for the warp, one for several
  // warps, and 16 for a stamp that every barrier advances.
  static constexpr u32 kLaneStep = 16, kSeveralLanes = 1 << 9, kWarpStep = 1 << 10,
                       kStampStep = 1 << 16;
  static constexpr u32 kInFlight = ~u32{0};
  static constexpr u32 kLastWarpStamp = kInFlight - 2 * kStampStep;

  struct Rule;
  struct Copy {
    Lanes<u32> words;
    LaneMask lanes;
    u32 words_each, array, group;
  };

  u32 first_tag(u32 warp, Uses uses) const {
    return warp_stamps_[warp] | warp * kWarpStep | in_both_fields(uses);
  }
  Rule rule_for(const Warp& warp, u32 array, Uses uses);
  void retag(const Copy& copy, LaneMask lanes, u32 first, u32 lane_step);
  bool atomics_need_no_tags(u32 array);
  [[noreturn, gnu::noinline]] void doubt(u32 array) const;
  [[noreturn]] void raise_level(u32 array, CheckLevel level) const;

  Block& block_;
  unsigned word_shift_;
  std::vector<u32> tags_;
  u32 interval_ = 0;  // between two barriers of the block
  u32 barrier_stamp_ = 0, latest_stamp_ = 0;
  Lanes<u32> warp_stamps_{};
  std::vector<std::vector<Copy>> copies_;  // for each warp
  u32 copies_in_flight_ = 0;
};

}  // namespace cudasim
