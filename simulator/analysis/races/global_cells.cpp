#include "analysis/races/global_cells.h"

namespace cudasim {
namespace {

constexpr size_t kCellsKeptOpen = 1 << 18;
// A page that the kernel keeps coming back to is left open.
constexpr u32 kMostOpenings = 3;

}  // namespace

void GlobalCells::open(const Allocation& allocation, u64 first, unsigned word_shift) {
  last_address_ = allocation.address + first;
  CellPage& page = pages_[last_address_];
  if (page.cells.empty()) {
    const u64 count = ((std::min(kPageBytes, allocation.size - first) - 1) >> word_shift) + 1;
    page.cells.reserve(count);
    for (const Run& run : page.runs) {
      const Histories::Id cell = with_writer(run.pattern, run.block, run.agent);
      histories_.drop(run.pattern);
      page.cells.resize(page.cells.size() + run.length);
      histories_.assign_all(std::span(page.cells).last(run.length), cell);
      histories_.drop(cell);
    }
    page.cells.resize(count);
    page.runs = std::vector<Run>();
    size_ += count;
    if (++page.openings < kMostOpenings) to_pack_.push_back(&page);
    if (to_pack_.size() * (kPageBytes >> word_shift) > kCellsKeptOpen) {
      pack(*to_pack_.front());
      to_pack_.pop_front();
    }
  }
  last_cells_ = page.cells;
}

// Returns a new reference.
Histories::Id GlobalCells::with_writer(Histories::Id history, u32 block, u16 agent) {
  if (history == 0) return 0;
  auto [write, reads, strong] = histories_.get(history, 0);
  write.block = block;
  write.agent = agent;
  Histories::Id changed = 0;
  histories_.set(changed, {write, histories_.keep(reads), histories_.keep(strong)}, 0);
  return changed;
}

void GlobalCells::pack(CellPage& page) {
  std::vector<Histories::Id>& cells = page.cells;
  size_t runs = 1;
  for (size_t at = 1; at < cells.size(); ++at) runs += cells[at] != cells[at - 1] ? 1 : 0;
  page.runs.reserve(runs);
  for (auto first = cells.begin(); first != cells.end();) {
    const Histories::Id cell = *first;
    const auto end = std::find_if(first, cells.end(), [&](auto other) { return other != cell; });
    const Record write = histories_.get(cell, 0).write;
    page.runs.push_back(
        {static_cast<u16>(end - first), write.agent, write.block, with_writer(cell, 0, 0)});
    histories_.assign_all({first, end}, 0);
    first = end;
  }
  size_ -= cells.size();
  page.was_visited = false;
  cells = std::vector<Histories::Id>();
}

}  // namespace cudasim
