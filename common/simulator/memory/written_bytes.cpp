#include "memory/written_bytes.h"

#include <algorithm>

#include "memory/page.h"

namespace cudasim {
namespace {

// Calls visit(word, mask) for each word of bits that the range touches.
template <class Visit>
void for_each_word(u64 offset, u64 bytes, Visit visit) {
  while (bytes > 0) {
    const u64 count = std::min(bytes, 64 - offset % 64);
    visit(offset / 64, ~u64{0} >> (64 - count) << (offset % 64));
    offset += count;
    bytes -= count;
  }
}

}  // namespace

void WrittenBytes::reset(u64 size, bool written) {
  words_.assign(round_up(size, 64) / 64, written ? ~u64{0} : 0);
  words_.shrink_to_fit();
  missing_ = written ? 0 : size;
}

void WrittenBytes::mark(u64 offset, u64 bytes) {
  if (complete()) return;
  for_each_word(offset, bytes, [&](u64 word, u64 mask) {
    missing_ -= std::popcount(mask & ~words_[word]);
    words_[word] |= mask;
  });
}

void WrittenBytes::copy(u64 offset, const WrittenBytes& source, u64 source_offset, u64 bytes) {
  if (source.all(source_offset, bytes)) return mark(offset, bytes);
  std::vector<bool> copied(bytes);  // taken first, since the two ranges may overlap
  for (u64 i = 0; i < bytes; ++i) copied[i] = source.all(source_offset + i, 1);
  for (u64 i = 0; i < bytes; ++i) {
    const u64 at = offset + i;
    missing_ += (words_[at / 64] >> (at % 64) & 1) - (copied[i] ? 1 : 0);
    set(at, 1, copied[i]);
  }
}

bool WrittenBytes::all(u64 offset, u64 bytes) const {
  u64 absent = 0;
  for_each_word(offset, bytes, [&](u64 word, u64 mask) { absent |= mask & ~words_[word]; });
  return absent == 0;
}

void WrittenBytes::set(u64 offset, u64 bytes, bool written) {
  for_each_word(offset, bytes, [&](u64 word, u64 mask) {
    words_[word] = written ? words_[word] | mask : words_[word] & ~mask;
  });
}

std::span<u64> WrittenBytes::words_of_page(u64 page) {
  const u64 first = page * (kPageBytes / 64);
  return std::span(words_).subspan(first, std::min<u64>(kPageBytes / 64, words_.size() - first));
}

void WrittenBytes::settle(std::span<const u64> before, std::span<const u64> after) {
  for (size_t i = 0; i < before.size(); ++i) {
    missing_ += static_cast<u64>(std::popcount(before[i]) - std::popcount(after[i]));
  }
}

}  // namespace cudasim
