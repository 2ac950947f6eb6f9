// The pages of global memory that one worker was first to write, and what they held before.
#pragma once

#include "memory/allocation.h"
#include "memory/arena.h"

namespace cudasim {

class UndoLog {
 public:
  // Whether other workers are running, so that pages have to be locked.
  bool contended = false;

  // These need the page's lock, and bytes that lie within one page. Call before the bytes change.
  void will_write(Allocation& allocation, u64 offset, u64 bytes) {
    const Page& page = allocation.pages[offset / kPageBytes];
    if (page.backup == nullptr) [[unlikely]]
      save(allocation, offset / kPageBytes);
    if (page.stored != nullptr) [[unlikely]] {
      for_each_word(offset % kPageBytes, bytes,
                    [&](u64 word, u64 mask) { page.stored[word] |= mask; });
    }
    if (allocation.written.complete()) return;
    if (page.written_backup == nullptr) [[unlikely]]
      save_written(allocation, offset / kPageBytes);
    allocation.written.set(offset, bytes, true);
  }
  // After will_write, if what is stored is undefined.
  void mark_undefined(Allocation& allocation, u64 offset, u64 bytes, UndefinedByte mark);

  struct SavedPage {
    Allocation& allocation;
    u64 offset, bytes;
    const std::byte* before;
    const u64* written_before;  // a bit for each byte; null if none of them has changed
  };
  template <class Visit>
  void for_each_saved(Visit visit) const {
    for (const auto& [allocation, number] : pages_) {
      const Page& page = allocation->pages[number];
      const u64 offset = number * kPageBytes;
      visit(SavedPage{*allocation, offset, std::min(kPageBytes, allocation->size - offset),
                      page.backup, page.written_backup});
    }
  }

  // Each ends the pass, once no worker is running.
  void keep() { finish(false); }
  void undo() { finish(true); }

 private:
  [[gnu::noinline]] void save(Allocation& allocation, u64 number);
  [[gnu::noinline]] void save_written(Allocation& allocation, u64 number);
  void finish(bool restore);

  std::vector<std::pair<Allocation*, u64>> pages_;
  Arena arena_;
};

// Guards a page's backup, its written bits and its shadow while several workers run.
class PageLock {
 public:
  PageLock(const UndoLog& log, Allocation& allocation, u64 offset)
      : busy_(log.contended ? &allocation.pages[offset / kPageBytes].busy : nullptr) {
    while (busy_ != nullptr && busy_->test_and_set(std::memory_order_acquire)) {
    }
  }
  ~PageLock() {
    if (busy_ != nullptr) busy_->clear(std::memory_order_release);
  }
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;

 private:
  std::atomic_flag* busy_;
};

}  // namespace cudasim
