// What a launch keeps about 4 KB of an allocation that it writes.
#pragma once

#include <algorithm>
#include <atomic>

#include "base/access.h"

namespace cudasim {

constexpr u64 kPageBytes = 4096;

// The pointers are null until needed, and lead into the undo log of the worker that set them.
struct Page {
  std::atomic_flag busy;
  const std::byte* backup = nullptr;
  u64* written_backup = nullptr;
  u64* stored = nullptr;  // if the host can address it: a bit for each byte that the pass stored to
};

// Calls visit(offset, bytes) for the part of a range in each page.
template <class Visit>
void for_each_page(u64 offset, u64 bytes, Visit visit) {
  for (const u64 end = offset + bytes; offset < end;) {
    const u64 count = std::min(end - offset, kPageBytes - offset % kPageBytes);
    visit(offset, count);
    offset += count;
  }
}

// Calls visit(word, mask) for each 64-bit word that a range touches, where a bit stands for a byte.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(u64 offset, u64 bytes, Visit visit) {
  while (bytes > 0) {
    const u64 count = std::min(bytes, 64 - offset % 64);
    visit(offset / 64, ~u64{0} >> (64 - count) << (offset % 64));
    offset += count;
    bytes -= count;
  }
}

}  // namespace cudasim
