// The history of each word of global memory that is under the exact check.
#pragma once

#include <deque>
#include <unordered_map>

#include "analysis/races/history.h"
#include "memory/allocation.h"

namespace cudasim {

// A cell is as large as the word that it stands for, or larger. So a page that has not been used
// for a while is packed, as runs of equal cells.
class GlobalCells {
 public:
  explicit GlobalCells(Histories& histories) : histories_(histories) {}

  // Those of the page with this byte. They last until the next call.
  std::span<Histories::Id> page_at(const Allocation& allocation, u64 offset, unsigned word_shift) {
    const u64 first = offset - offset % kPageBytes;
    if (last_address_ != allocation.address + first) open(allocation, first, word_shift);
    return last_cells_;
  }

  // Calls visit(cell), which may change any part of the history but its last write. A page is
  // visited only once after it is packed.
  template <class Visit>
  void for_each(Visit visit) {
    for (auto& [address, page] : pages_) {
      std::ranges::for_each(page.cells, visit);
      if (std::exchange(page.was_visited, true)) continue;
      for (Run& run : page.runs) visit(run.pattern);
    }
  }
  // Of the pages that are not packed.
  u64 size() const { return size_; }

 private:
  // Most runs differ only in the warp that wrote them, so without that they share one history.
  struct Run {
    u16 length, agent;
    u32 block;
    Histories::Id pattern;
  };
  struct CellPage {
    std::vector<Histories::Id> cells;  // empty while it is packed
    std::vector<Run> runs;
    u32 openings = 0;
    bool was_visited = false;
  };

  void open(const Allocation& allocation, u64 first, unsigned word_shift);
  Histories::Id with_writer(Histories::Id history, u32 block, u16 agent);
  void pack(CellPage& page);

  Histories& histories_;
  std::unordered_map<u64, CellPage> pages_;  // by address
  std::deque<CellPage*> to_pack_;            // earliest first
  u64 size_ = 0;
  u64 last_address_ = ~u64{0};
  std::span<Histories::Id> last_cells_;
};

}  // namespace cudasim
