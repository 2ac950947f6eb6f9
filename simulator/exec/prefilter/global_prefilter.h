// The prefilter for global memory, as one worker sees it. It follows __syncthreads, and barriers
// across the whole grid. See tags.h.
#pragma once

#include <deque>
#include <unordered_map>

#include "events/analysis.h"
#include "exec/access/accessor.h"
#include "exec/prefilter/tags.h"
#include "memory/arena.h"

namespace cudasim {

struct AllocationShadow;
struct Block;
struct Worker;

// How one pass checks one allocation.
struct AllocationUse {
  // Whether GlobalPrefilter::check must see its accesses.
  bool is_tracked() const { return level == CheckLevel::Prefilter || is_only_written; }

  Allocation* allocation = nullptr;
  std::shared_ptr<AllocationShadow> shadow;
  CheckLevel level = CheckLevel::Writes;  // which here means that it is used in only one way
  bool is_only_written = false;           // each word once, so a bit for each is enough
  bool compares_values = false;           // a word may be written again, with the same value
  unsigned word_shift = 0;                // no write is narrower than a word
  bool was_read = false, was_written = false;
};

// A block takes a number for each thread, and one for several, between each two of its barriers.
struct BlockNumbers {
  u32 first = 0;    // from here on, the tags are this block's
  u32 current = 0;  // thread 0's, since the last barrier
  bool needs_more = true;
  u32 floor = 0;  // the block is ordered after every tag below this number
  size_t intervals_seen = 0;
  std::vector<std::pair<AllocationUse*, u64>> pages;  // that it has tagged
};

class GlobalPrefilter {
 public:
  GlobalPrefilter(Worker& worker, Arena& arena, unsigned index, unsigned workers);
  ~GlobalPrefilter();
  GlobalPrefilter(const GlobalPrefilter&) = delete;
  GlobalPrefilter& operator=(const GlobalPrefilter&) = delete;

  // Call before each access, or before the first of many that are alike. Throws Retry if the
  // allocation needs closer checks than it has had so far.
  AllocationUse& prepare(Allocation& allocation, u64 offset, u64 bytes, bool writes, bool is_atomic,
                         bool by_one_lane = false);

  // Runs of lanes at their offsets from `base`, all within its page, whose lock is held. `uses`
  // fills a tag's lowest 4 bits.
  void check(const Warp& warp, AllocationUse& use, u64 base, u64 lane_bytes,
             std::span<const Shape::Run> runs, u32 uses, bool by_engine = false) {
    use.is_only_written ? check_first_writes(use, base, lane_bytes, runs)
                        : check_tags(warp, use, base, lane_bytes, runs, uses, by_engine);
  }

  // For an allocation that is only written. `changes` is false if the bytes hold the value already.
  void check_first_writes(AllocationUse& use, u64 base, u64 lane_bytes,
                          std::span<const Shape::Run> runs, bool changes = true);

  void start_block(Block& block);
  void end_block(Block& block);

  const std::unordered_map<Allocation*, AllocationUse>& uses() const { return uses_; }

 private:
  struct Rule;

  AllocationUse& first_use(Allocation& allocation);
  void start_tracking(AllocationUse& use, bool is_atomic, bool by_one_lane) const;
  Retry retry_at(const AllocationUse& use, CheckLevel level, unsigned word_shift) const;
  [[noreturn, gnu::noinline]] void doubt(const AllocationUse& use) const;
  [[gnu::noinline]] void check_tags(const Warp& warp, AllocationUse& use, u64 base, u64 lane_bytes,
                                    std::span<const Shape::Run> runs, u32 uses, bool by_engine);
  [[gnu::noinline]] u64* open_bits(AllocationUse& use, u64 number);
  [[gnu::noinline]] u32* open_page(AllocationUse& use, u64 number);
  void pack_page(AllocationUse& use, u64 number);
  [[gnu::noinline]] void take_numbers(Block& block);
  [[gnu::noinline]] void reuse_numbers();
  [[noreturn, gnu::noinline]] void raise_level(const AllocationUse& use, CheckLevel level,
                                               unsigned word_shift) const;

  Worker& worker_;
  Arena& arena_;
  BlockOrdering* ordering_ = nullptr;
  std::vector<u32> intervals_;  // the first number of each that `ordering_` was told of
  u32 first_number_, next_number_, numbers_end_;
  std::unordered_map<Allocation*, AllocationUse> uses_;
  AllocationUse* last_use_ = nullptr;
  std::vector<std::pair<AllocationShadow*, u64>> opened_;
  std::deque<std::pair<AllocationUse*, u64>> idle_pages_;
  std::array<std::vector<u32*>, 5> spare_tags_;  // by word shift
};

}  // namespace cudasim
