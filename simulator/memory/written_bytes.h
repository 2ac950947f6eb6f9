// Which bytes of an allocation hold a value, and what is known of those that do not.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "memory/page.h"

namespace cudasim {

struct UndefinedByte {
  u16 origin = 0;  // of the undefined value that was stored in its word; 0 if none was
  u8 bits = 0xff;  // that are undefined
};

class WrittenBytes {
 public:
  void reset(u64 size, bool written);

  // For the host, between launches.
  void mark(u64 offset, u64 bytes);
  void copy(u64 offset, const WrittenBytes& source, u64 source_offset, u64 bytes);

  bool all(u64 offset, u64 bytes) const {
    return complete() || find(false, offset, offset + bytes) == offset + bytes;
  }
  // The first byte from `offset` on that is written, or that is not; `end` if there is none.
  u64 find(bool written, u64 offset, u64 end) const;

  // Whether every byte was written when the running launch began, and still is.
  bool complete() const { return missing_ == 0 && !expects_gaps_; }

  // Advances whenever the bytes may have changed, unless the host can reach them by itself.
  u64 version() const { return version_; }
  void note_change() { ++version_; }
  // Advances whenever which of them are written does.
  u64 layout_version() const { return layout_version_; }

  bool none() const { return missing_ == size_; }
  bool holds_stored_values() const { return !explained_.empty(); }
  // Nothing was ever stored there, not even an undefined value.
  bool is_untouched(u64 offset, u64 bytes) const;
  // For a byte that is not written.
  UndefinedByte explanation(u64 offset) const;

  // For a launch, which changes bits page by page and settles the count when it ends.
  void set(u64 offset, u64 bytes, bool written) {
    for_each_word(offset, bytes, [&](u64 word, u64 mask) {
      words_[word] = written ? words_[word] | mask : words_[word] & ~mask;
    });
  }
  void expect_gaps();
  void explain(u64 offset, u64 bytes, UndefinedByte mark);               // within one page
  const u64* word_of(u64 offset) const { return &words_[offset / 64]; }  // unless complete()
  std::span<u64> words_of_page(u64 page) const;
  void settle(std::span<const u64> before, std::span<const u64> after);

 private:
  struct ExplainedPage {
    std::array<u16, kPageBytes / 4> origins{};
    std::vector<u8> bits;  // empty while no byte is partly defined
  };

  void start_bits(bool written);

  // A bit for each byte; null while all are written. From calloc, so untouched parts take no room.
  std::unique_ptr<u64[], decltype(&std::free)> words_{nullptr, &std::free};
  std::unordered_map<u64, ExplainedPage> explained_;
  u64 size_ = 0;
  u64 missing_ = 0;
  u64 version_ = 0, layout_version_ = 0;
  bool expects_gaps_ = false;
};

}  // namespace cudasim
