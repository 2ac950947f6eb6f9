#include "analysis/races/global_cells.h"

namespace cudasim {
namespace {

constexpr size_t kPagesKeptOpen = 256;
// A page that the kernel keeps coming back to is left open.
constexpr u32 kMostOpenings = 3;

}  // namespace

void GlobalCells::open(const Allocation& allocation, u64 first, unsigned word_shift) {
  last_address_ = allocation.address + first;
  CellPage& page = pages_[last_address_];
  if (page.cells.empty()) {
    const u64 count = ((std::min(kPageBytes, allocation.size - first) - 1) >> word_shift) + 1;
    page.cells.reserve(count);
    for (const Run& run : std::exchange(page.runs, {}))
      page.cells.insert(page.cells.end(), run.length, run.cell);
    page.cells.resize(count);
    open_cells_ += count;
    if (++page.openings < kMostOpenings) to_pack_.push_back(&page);
    if (to_pack_.size() > kPagesKeptOpen) {
      pack(*to_pack_.front());
      to_pack_.pop_front();
    }
  }
  last_cells_ = page.cells;
}

void GlobalCells::pack(CellPage& page) {
  const std::vector<Histories::Id>& cells = page.cells;
  size_t runs = 1;
  for (size_t at = 1; at < cells.size(); ++at) runs += cells[at] != cells[at - 1] ? 1 : 0;
  if (2 * runs * sizeof(Run) > cells.size() * sizeof(Histories::Id)) return;
  page.runs.reserve(runs);
  for (auto first = cells.begin(); first != cells.end();) {
    const auto end = std::find_if(first, cells.end(), [&](auto cell) { return cell != *first; });
    page.runs.push_back({static_cast<u32>(end - first), *first});
    first = end;
  }
  open_cells_ -= cells.size();
  page.cells = std::vector<Histories::Id>();
}

}  // namespace cudasim
