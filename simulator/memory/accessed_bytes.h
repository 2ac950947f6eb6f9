// The bytes of global memory that one worker has used in one way. A kernel comes back to the same
// bytes many times, so they are gathered as bits before they go into a Footprint.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "memory/page.h"

namespace cudasim {

class AccessedBytes {
 public:
  void mark(u64 address, u64 bytes) {
    if (address % kPageBytes + bytes > kPageBytes) [[unlikely]]
      return mark_across_pages(address, bytes);
    const Recent& recent = recent_[address / kPageBytes & recent_mask_];
    Bits& bits = recent.page == address / kPageBytes ? *recent.bits : find(address / kPageBytes);
    for_each_word(address % kPageBytes, bytes, [&](u64 word, u64 mask) { bits[word] |= mask; });
  }

  // Calls visit(address, mask) for each aligned 64 bytes of which it holds any.
  template <class Visit>
  void for_each_mask(Visit visit) const {
    for (const auto& [page, bits] : pages_) {
      for (u64 word = 0; word < bits.size(); ++word) {
        if (bits[word] != 0) visit(page * kPageBytes + word * 64, bits[word]);
      }
    }
  }

 private:
  using Bits = std::array<u64, kPageBytes / 64>;
  struct Recent {
    u64 page = ~u64{0};
    Bits* bits = nullptr;
  };

  [[gnu::noinline]] Bits& find(u64 page) {
    if (pages_.size() > recent_.size() / 2) {
      recent_.assign(4 * recent_.size(), {});
      recent_mask_ = recent_.size() - 1;
    }
    return *(recent_[page & recent_mask_] = {page, &pages_[page]}).bits;
  }
  [[gnu::noinline]] void mark_across_pages(u64 address, u64 bytes) {
    for_each_page(address, bytes, [&](u64 from, u64 count) { mark(from, count); });
  }

  std::unordered_map<u64, Bits> pages_;
  u64 recent_mask_ = 3;
  std::vector<Recent> recent_{recent_mask_ + 1};
};

// By AccessKind. Volatile accesses count as atomic.
using UsedMemory = std::array<AccessedBytes, kAccessKinds>;

}  // namespace cudasim
