// The quick race check that every array starts with. It only proves that there is no race: at the
// first doubt the pass is undone, and that array is given to a closer check.
//
// Each word has a tag, which says who used it last and how. Threads form groups, within which a
// barrier orders them: a warp for shared memory, and a block for global memory. From its lowest bit
// a tag holds the uses since the group's last barrier, all the group's uses, and who and when.
#pragma once

#include "base/vectors.h"
#include "events/shape.h"

namespace cudasim {

// Two sets of uses conflict if together they have both bits.
enum Uses : u32 { kStrongRead = 0, kStrongWrite = 1, kPlainRead = 2, kPlainWrite = 3 };
constexpr u32 kOwnUses = 3, kGroupUses = 12, kAllUses = 15;

constexpr u32 in_both_fields(Uses uses) { return uses << 2 | uses; }

// These work on one tag, or on a vector of them. Truth is all ones, as a vector comparison gives
// it.
using SignedVector [[gnu::vector_size(sizeof(Vector))]] = s32;
inline u32 truth(bool holds) { return holds ? ~u32{0} : 0; }
inline Vector truth(const SignedVector& holds) { return Vector(holds); }

inline bool any(u32 bits) { return bits != 0; }

template <class Tag>
inline Tag choose(const Tag& condition, const Tag& if_so, const Tag& if_not) {
  return (if_so & condition) | (if_not & ~condition);
}

// Most words are fresh, or were last used by the same thread. Their uses just add up.
template <class Tag>
[[gnu::always_inline]] inline bool is_uncontested(const Tag& old, const Tag& mine,
                                                  const Tag& current) {
  return !any(current & (old ^ mine) & ~kAllUses);
}

// A Rule has `first`, which is lane 0's tag with its uses, and knows how to read the upper bits.
template <class Rule, class Tag>
[[gnu::always_inline]] inline Tag next_tag(const Rule& rule, const Tag& old, const Tag& mine,
                                           Tag& clashes) {
  const Tag current = ~rule.is_past(old);
  if (is_uncontested(old, mine, current)) [[likely]]
    return mine | (current & old);
  const Tag inside = current & rule.is_in_group(old), outside = current & ~inside;
  const Tag same = truth((old ^ mine) >> 4 == 0);
  const Tag concurrent = inside & ~same & ~rule.is_before_barrier(old);
  const Tag both = old | mine;
  clashes |= (outside & truth((both & kGroupUses) == kGroupUses)) |
             (concurrent & truth((both & kOwnUses) == kOwnUses));
  const Tag latest = choose(truth(old > mine), old, mine) | Rule::kSeveralGroups;
  const Tag who = choose(outside, latest, choose(concurrent, Tag{} + rule.several_threads(), mine));
  return who | (mine & kAllUses) | (old & kGroupUses & current) |
         (old & kOwnUses & (same | concurrent));
}

// Tags the words of `lanes` consecutive lanes, which lie side by side from `offset` or share it.
// There must be room for a vector beyond the last tag. Returns whether any use conflicts.
template <class Rule>
[[gnu::always_inline]] inline bool tag_run(const Rule& rule, u32* tags, unsigned word_shift,
                                           u64 offset, u64 lane_bytes, unsigned lane,
                                           unsigned lanes, bool broadcast) {
  const u32 first = rule.first + lane * Rule::kLaneStep;
  const u64 words_each = lane_bytes >> word_shift;
  Vector clashes{};
  u32* const run = tags + (offset >> word_shift);
  if (lanes == kWarpSize && words_each == 1 && !broadcast) [[likely]] {
#pragma GCC unroll 4
    for (u32 at = 0; at < kWarpSize; at += kVectorLanes) {
      const Vector mine = first + (kPlaces + at) * Rule::kLaneStep;
      store_vector(run + at, next_tag(rule, load_vector(run + at), mine, clashes));
    }
    return any(clashes);
  }
  if (lanes == 1 && words_each == 1) {
    u32 clash = 0;
    *run = next_tag(rule, *run, first, clash);
    return clash != 0;
  }
  if (broadcast || words_each == 0 || lanes * words_each < 4 ||
      (lanes > 1 && !std::has_single_bit(words_each))) {
    u32 clash = 0;
    // Two lanes at one address leave the same tag as any more would.
    for (unsigned at = 0; at < (broadcast ? 2 : lanes); ++at) {
      const u64 start = offset + (broadcast ? 0 : at * lane_bytes);
      for (u64 word = start >> word_shift; word <= (start + lane_bytes - 1) >> word_shift; ++word) {
        tags[word] = next_tag(rule, tags[word], first + at * Rule::kLaneStep, clash);
      }
    }
    return clash != 0;
  }
  const auto count = static_cast<u32>(((offset + lanes * lane_bytes - 1) >> word_shift) + 1 -
                                      (offset >> word_shift));
  const int lane_shift = lanes == 1 ? 31 : std::countr_zero(words_each);
  const auto mine = [&](u32 at) {
    return first + ((kPlaces + at) >> lane_shift) * Rule::kLaneStep;
  };
  u32 at = 0;
  for (; at + kVectorLanes <= count; at += kVectorLanes)
    store_vector(run + at, next_tag(rule, load_vector(run + at), mine(at), clashes));
  if (at < count) {
    const Vector old = load_vector(run + at), counts = truth(kPlaces + at < count);
    store_vector(run + at, choose(counts, next_tag(rule, old & counts, mine(at), clashes), old));
  }
  return any(clashes);
}

}  // namespace cudasim
