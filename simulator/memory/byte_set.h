// Some of the bytes of one page. It takes a bit for each byte only if they are not one run.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "memory/page.h"

namespace cudasim {

class ByteSet {
 public:
  ByteSet() = default;
  ByteSet(u64 offset, u64 bytes) { add(offset, bytes); }

  void add(u64 offset, u64 bytes);
  // Those of the mask in each 64 bytes. The offset and the size are multiples of that.
  void add_pattern(u64 offset, u64 bytes, u64 mask);
  void add(const ByteSet& other);
  void remove(const ByteSet& other);

  bool empty() const { return first_ == end_; }
  unsigned first() const { return first_; }

  // The lowest offset that both hold.
  std::optional<unsigned> first_shared_with(const ByteSet& other) const {
    if (first_ >= other.end_ || other.first_ >= end_) return std::nullopt;
    return search_shared(other);
  }

 private:
  using Bits = std::array<u64, kPageBytes / 64>;

  std::optional<unsigned> search_shared(const ByteSet& other) const;
  u64 word(u64 index) const { return bits_ != nullptr ? (*bits_)[index] : ~u64{0}; }
  void start_bits();

  u16 first_ = 0, end_ = 0;     // no byte lies outside these
  std::unique_ptr<Bits> bits_;  // null if it holds every byte between them
};

}  // namespace cudasim
