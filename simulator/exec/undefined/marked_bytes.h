// The marks of a block's shared memory, or of a warp's stacks.
#pragma once

#include <cstring>

#include "base/vectors.h"
#include "exec/undefined/taint.h"

namespace cudasim {

class MarkedBytes {
 public:
  void resize(size_t bytes) {
    bits_.resize(bytes + sizeof(Vector));
    if (!origins_.empty()) origins_.resize(bits_.size() / 4);
  }
  // They hold what nothing wrote.
  void reset(size_t first, size_t bytes) {
    std::memset(&bits_[first], 0xff, bytes);
    if (!origins_.empty()) std::fill(&origins_[first / 4], &origins_[(first + bytes + 3) / 4], 0);
  }

  // The undefined bits of each byte. Where some are set, so must the origin be.
  u8* data() { return bits_.data(); }
  const u8* data() const { return bits_.data(); }
  bool has_origins() const { return !origins_.empty(); }

  // The undefined bits of at most eight bytes.
  u64 bits(size_t first, unsigned bytes) const {
    u64 bits = 0;
    std::memcpy(&bits, &bits_[first], sizeof bits);
    return bits & lowest_bits(8 * bytes);
  }
  u32 origin(size_t byte) const { return origins_.empty() ? 0 : origins_[byte / 4]; }

  bool any(size_t first, size_t bytes) const {
    return bytes <= sizeof(u64) ? bits(first, static_cast<unsigned>(bytes)) != 0
                                : count(first, bytes) != 0;
  }
  u32 count(size_t first, size_t bytes) const {
    u32 undefined = 0;
    for (size_t at = 0; at < bytes; at += sizeof(Vector)) {
      const u64 wanted = lowest_bits(static_cast<unsigned>(std::min(bytes - at, sizeof(Vector))));
      undefined += std::popcount(~zero_bytes(load_vector(&bits_[first + at])) & wanted);
    }
    return undefined;
  }

  Vector vector_at(size_t first) const { return load_vector(&bits_[first]); }
  // Returns how many of its bytes were undefined.
  u32 define_vector(size_t first) {
    const u32 undefined = std::popcount(~zero_bytes(vector_at(first)));
    store_vector(&bits_[first], Vector{});
    return undefined;
  }

  void define(size_t first, size_t bytes) {
    bytes == 4 ? std::memset(&bits_[first], 0, 4) : std::memset(&bits_[first], 0, bytes);
  }
  // At most eight bytes.
  void set(size_t first, unsigned bytes, Taint taint) {
    u64 all = 0;
    std::memcpy(&all, &bits_[first], sizeof all);
    all ^= (all ^ taint.bits) & lowest_bits(8 * bytes);
    std::memcpy(&bits_[first], &all, sizeof all);
    if (!taint) return;
    if (origins_.empty()) origins_.resize(bits_.size() / 4);
    origins_[first / 4] = origins_[(first + bytes - 1) / 4] = taint.origin;
  }
  Taint get(size_t first, unsigned bytes) const {
    const u64 undefined = bits(first, bytes);
    return undefined == 0 ? Taint{}
                          : Taint{undefined, origin(first + std::countr_zero(undefined) / 8)};
  }

  void read(size_t first, size_t bytes, Mark* marks) const {
    for (size_t at = 0; at < bytes; ++at) marks_from(get(first + at, 1), marks + at, 1);
  }
  void write(size_t first, size_t bytes, const Mark* marks) {
    for (size_t at = 0; at < bytes; ++at) set(first + at, 1, taint_from(marks + at, 1));
  }
  void copy(size_t to, const MarkedBytes& source, size_t from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 4) {
      const auto count = static_cast<unsigned>(std::min<size_t>(4, bytes - at));
      set(to + at, count, source.get(from + at, count));
    }
  }

  template <class Test>
  void define_where(const Test& test) {
    // The last word is padding, with too little after it for bits() to read.
    for (size_t word = 0; word + 1 < origins_.size(); ++word) {
      if (bits(4 * word, 4) != 0 && test(origins_[word])) define(4 * word, 4);
    }
  }

 private:
  std::vector<u8> bits_;
  std::vector<u32>
      origins_;  // for each word of four bytes; empty until an undefined value is stored
};

}  // namespace cudasim
