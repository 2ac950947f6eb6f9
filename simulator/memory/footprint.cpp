#include "memory/footprint.h"

#include <algorithm>

namespace cudasim {

ByteSet& Footprint::page_at(Use use, u64 address) {
  Pages& used = pages(use);
  const u64 page = address / kPageBytes;
  const bool is_last = !used.empty() && used.rbegin()->first == page;
  return is_last ? used.rbegin()->second : used.try_emplace(used.end(), page)->second;
}

void Footprint::add(Use use, u64 address, u64 bytes) {
  for_each_page(address, bytes,
                [&](u64 from, u64 count) { page_at(use, from).add(from % kPageBytes, count); });
}

void Footprint::add(const UsedBytes& used) {
  for_each_page(used.address, used.bytes, [&](u64 from, u64 count) {
    page_at(used.use, from).add_pattern(from % kPageBytes, count, used.mask);
  });
}

bool Footprint::empty() const {
  return std::ranges::all_of(pages_, [](const Pages& used) { return used.empty(); });
}

}  // namespace cudasim
