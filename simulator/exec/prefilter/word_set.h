// A set of words of shared memory, with a bit for each.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/vectors.h"

namespace cudasim {

// The bits lie in at most 64 chunks, and a mask tells which of those have any. So the cost of
// working with a set follows from how much it holds, and not from the size of the memory.
class WordSet {
 public:
  explicit WordSet(u32 words)
      : chunk_shift_(std::max(kVectorShift, static_cast<unsigned>(std::bit_width(words / 64)))),
        bits_(round_up(words + 1, u64{1} << chunk_shift_) / 64) {}

  bool empty() const { return chunks_ == 0; }

  // These take the words from `first` to `last`. `add` says whether any was there already.
  bool add(u32 first, u32 last) {
    chunks_ |= bits_between(first >> chunk_shift_, last >> chunk_shift_);
    u64 known = 0;
    for_each_mask(first, last, [&](u32 at, u64 mask) {
      known |= bits_[at] & mask;
      bits_[at] |= mask;
    });
    return known != 0;
  }
  void remove(u32 first, u32 last) {
    for_each_mask(first, last, [&](u32 at, u64 mask) { bits_[at] &= ~mask; });
  }
  bool has_any(u32 first, u32 last) const {
    if ((chunks_ & bits_between(first >> chunk_shift_, last >> chunk_shift_)) == 0) return false;
    u64 found = 0;
    for_each_mask(first, last, [&](u32 at, u64 mask) { found |= bits_[at] & mask; });
    return found != 0;
  }

  bool meets(const WordSet& other) const {
    Vector common{};
    for_each_vector(chunks_ & other.chunks_, [&](u32 at) {
      common |= load_vector(&bits_[at]) & load_vector(&other.bits_[at]);
    });
    return any(common);
  }
  // For sets that meet.
  u32 first_in_common(const WordSet& other) const {
    u32 at = 0;
    while ((bits_[at] & other.bits_[at]) == 0) ++at;
    return at * 64 + std::countr_zero(bits_[at] & other.bits_[at]);
  }

  // Leaves the other empty.
  void take_from(WordSet& other) {
    chunks_ |= other.chunks_;
    for_each_vector(std::exchange(other.chunks_, 0), [&](u32 at) {
      store_vector(&bits_[at], load_vector(&bits_[at]) | load_vector(&other.bits_[at]));
      store_vector(&other.bits_[at], Vector{});
    });
  }
  void clear() {
    for_each_vector(std::exchange(chunks_, 0), [&](u32 at) { store_vector(&bits_[at], Vector{}); });
  }

 private:
  static constexpr unsigned kVectorShift = std::countr_zero(8 * sizeof(Vector));

  static u64 bits_between(u32 first, u32 last) {
    return ~u64{0} << first % 64 & ~u64{0} >> (63 - last % 64);
  }
  template <class Visit>
  static void for_each_mask(u32 first, u32 last, Visit visit) {
    for (; first / 64 != last / 64; first = (first | 63) + 1)
      visit(first / 64, bits_between(first, 63));
    visit(first / 64, bits_between(first, last));
  }
  template <class Visit>
  void for_each_vector(u64 chunks, Visit visit) const {
    const u32 length = 1U << (chunk_shift_ - 6);
    for (; chunks != 0; chunks &= chunks - 1) {
      const u32 start = std::countr_zero(chunks) * length;
      for (u32 at = start; at < start + length; at += sizeof(Vector) / sizeof(u64)) visit(at);
    }
  }

  unsigned chunk_shift_;
  u64 chunks_ = 0;
  std::vector<u64> bits_;
};

}  // namespace cudasim
