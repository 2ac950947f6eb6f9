// The writes that one pass found to race with an earlier read, for the next to mark those reads.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "analysis/races/history.h"
#include "analysis/races/vector_clock.h"

namespace cudasim {

struct LaterWrites {
  // A block's number, or ~0 for global memory; and the word's offset or address.
  using Word = std::pair<u32, u64>;

  struct Write {
    Word word;
    u64 access_number;
    Record record;
    VectorClock ordered, signalled;  // what its thread knew of other threads
  };

  // Makes those found known.
  void prepare_replay(u64 last_access) {
    if (known.empty()) known.swap(found);
    std::ranges::move(std::exchange(found, {}), std::back_inserter(known));
    std::ranges::sort(known, {}, order_of);
    known_up_to = last_access;
  }

  // Those known, in order, from the first to this word after this access.
  std::span<const Write> from(Word word, u64 access_number) const {
    return {std::ranges::upper_bound(known, std::pair(word, access_number), {}, order_of),
            known.end()};
  }

  std::vector<Write> known{}, found{};
  u64 known_up_to = 0;  // the number of the last access that an earlier pass made
  bool was_cut_short = false;

  static std::pair<Word, u64> order_of(const Write& write) {
    return {write.word, write.access_number};
  }
};

}  // namespace cudasim
