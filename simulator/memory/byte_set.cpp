#include "memory/byte_set.h"

#include <bit>

namespace cudasim {

void ByteSet::start_bits() {
  if (bits_ != nullptr) return;
  bits_ = std::make_unique<Bits>();
  for_each_word(first_, end_ - first_, [&](u64 index, u64 mask) { (*bits_)[index] = mask; });
}

void ByteSet::add(u64 offset, u64 bytes) {
  if (empty()) first_ = end_ = static_cast<u16>(offset);
  if (offset > end_ || offset + bytes < first_) start_bits();
  if (bits_ != nullptr) {
    for_each_word(offset, bytes, [&](u64 index, u64 mask) { (*bits_)[index] |= mask; });
  }
  first_ = static_cast<u16>(std::min<u64>(first_, offset));
  end_ = static_cast<u16>(std::max<u64>(end_, offset + bytes));
}

void ByteSet::add_pattern(u64 offset, u64 bytes, u64 mask) {
  const u64 first = offset + std::countr_zero(mask), end = offset + bytes - std::countl_zero(mask);
  if (static_cast<u64>(std::popcount(mask)) * (bytes / 64) == end - first)
    return add(first, end - first);
  if (empty()) first_ = end_ = static_cast<u16>(first);
  start_bits();
  for (u64 at = offset; at < offset + bytes; at += 64) (*bits_)[at / 64] |= mask;
  first_ = static_cast<u16>(std::min<u64>(first_, first));
  end_ = static_cast<u16>(std::max<u64>(end_, end));
}

void ByteSet::add(const ByteSet& other) {
  if (other.bits_ == nullptr)
    return other.empty() ? void() : add(other.first_, other.end_ - other.first_);
  for (u64 index = other.first_ / 64; index * 64 < other.end_; ++index) {
    if (other.word(index) != 0) add_pattern(index * 64, 64, other.word(index));
  }
}

void ByteSet::remove(const ByteSet& other) {
  const u16 from = std::max(first_, other.first_), to = std::min(end_, other.end_);
  if (from >= to) return;
  if (bits_ == nullptr && other.bits_ == nullptr && (from == first_ || to == end_)) {
    (from == first_ ? first_ : end_) = from == first_ ? to : from;
    return;
  }
  start_bits();
  for_each_word(from, to - from,
                [&](u64 index, u64 mask) { (*bits_)[index] &= ~(mask & other.word(index)); });
  if (const std::optional<unsigned> left = search_shared(*this)) {
    first_ = static_cast<u16>(*left);
  } else {
    *this = ByteSet();
  }
}

std::optional<unsigned> ByteSet::search_shared(const ByteSet& other) const {
  const unsigned end = std::min(end_, other.end_);
  for (unsigned at = std::max(first_, other.first_); at < end; at += 64 - at % 64) {
    const u64 both = (word(at / 64) & other.word(at / 64)) >> at % 64;
    if (both == 0) continue;
    const unsigned found = at + std::countr_zero(both);
    return found < end ? std::optional(found) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace cudasim
