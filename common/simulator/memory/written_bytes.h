// Which bytes of an allocation hold a value.
#pragma once

#include <span>
#include <vector>

#include "base/lanes.h"

namespace cudasim {

class WrittenBytes {
 public:
  void reset(u64 size, bool written);

  // For the host, between launches.
  void mark(u64 offset, u64 bytes);
  void copy(u64 offset, const WrittenBytes& source, u64 source_offset, u64 bytes);

  bool all(u64 offset, u64 bytes) const;

  // Whether every byte was written when the running launch began.
  bool complete() const { return missing_ == 0; }

  // For a launch, which changes bits page by page and settles the count when it ends.
  void set(u64 offset, u64 bytes, bool written);
  std::span<u64> words_of_page(u64 page);
  void settle(std::span<const u64> before, std::span<const u64> after);

 private:
  std::vector<u64> words_;
  u64 missing_ = 0;
};

}  // namespace cudasim
