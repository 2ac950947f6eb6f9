// The quick way for a plain load or store: all its lanes at once, if they lie in one array and the
// prefilter can vouch for them.
#pragma once

#include "exec/access/access.h"
#include "exec/worker.h"

namespace cudasim {

constexpr u64 kUnfamiliar = ~u64{0};

// How far into the site's array this lowest address is; kUnfamiliar unless the site already knows
// the array and the cost. A misaligned address never has a known cost.
inline u64 place_in_array(const AccessCache& site, u64 lowest) {
  const u64 into = lowest - site.array_address;
  return site.knows(into) ? into : kUnfamiliar;
}

// Teaches the site this request, and returns its place. kUnfamiliar means that it has to go lane by
// lane.
u64 learn_request(Warp& warp, const Instruction& instruction, AccessCache& site, Space space,
                  const Lanes<u64>& addresses, AccessKind kind);

// The request's place, which the site is first taught if need be.
u64 find_place(Warp& warp, const Instruction& instruction, AccessCache& site, Space space,
               const Lanes<u64>& addresses, AccessKind kind);

// Whether a read of the site's array needs no checks just now.
inline bool is_settled(const Warp& warp, const AccessCache& site) {
  if (site.space != Space::Shared) return site.settled;
  Block& block = *warp.block;
  return block.reads_need_no_tags(site.shared_array, site.level) &&
         block.arrays[site.shared_array].undefined_bytes == 0;
}

// Has the prefilter look at a read, and says whether all its bytes are defined.
bool check_read(Warp& warp, const AccessCache& site, u64 into, bool by_engine = false);
// Call before the bytes change. They count as defined afterwards. The last two are for
// shared memory.
void check_write(Warp& warp, const AccessCache& site, u64 into, Uses uses = kPlainWrite,
                 const Epoch* engine = nullptr);
// The same for a word in each lane, side by side within one page of global memory.
void check_write_of_words(Warp& warp, const AccessCache& site, u64 into);

// For a site with `exact_word_bytes`. False means that the request has to go lane by lane.
bool passes_exact_check(Warp& warp, const Instruction& instruction, const AccessCache& site,
                        u64 into);

void report_request(Warp& warp, const Instruction& instruction, const AccessCache& site, u64 into,
                    AccessKind kind);

// Adds the request to the counters, and tells the observers of it.
inline void count_request(Warp& warp, const Instruction& instruction, AccessCache& site, u64 into,
                          AccessKind kind) {
  ++site.requests[site.phase(into)];
  if (site.reported) [[unlikely]]
    report_request(warp, instruction, site, into, kind);
}

// For a site that `is_noted`.
inline void note_request(const Warp& warp, const AccessCache& site, u64 into) {
  const Shape& shape = site.shape;
  if (site.space == Space::Shared)
    return warp.block->cluster->clocks->check_reads(warp, warp.block->slot,
                                                    site.array_offset + into, shape.span);
  for (const Shape::Run& run : shape.runs())
    site.used_bytes->mark(site.array_address + into + run.offset, shape.bytes_of(run));
}

inline std::byte* data_of(const Warp& warp, const AccessCache& site, u64 into) {
  return (site.space == Space::Shared ? warp.block->shared + site.array_offset
                                      : site.allocation->data) +
         into;
}

// Calls visit(offset, run) for each run of lanes, cut where it crosses into another page.
template <class Visit>
[[gnu::always_inline]] inline void for_each_run_in_page(const Shape& shape, u64 into, Visit visit) {
  for (Shape::Run run : shape.runs()) {
    u64 offset = into + run.offset;
    const u64 room = kPageBytes - offset % kPageBytes;
    if (shape.bytes_of(run) > room) [[unlikely]] {
      const auto fitting = static_cast<u8>(room / shape.bytes);
      visit(offset, Shape::Run{0, run.lane, fitting, false});
      run = {0, static_cast<u8>(run.lane + fitting), static_cast<u8>(run.lanes - fitting), false};
      offset += room;
    }
    visit(offset, run);
  }
}

// Calls visit(base, runs) for runs that lie in one page, at their offsets from `base`.
template <class Visit>
[[gnu::always_inline]] inline void for_each_page_of(const Shape& shape, u64 into, Visit visit) {
  if (into % kPageBytes + shape.span <= kPageBytes) return visit(into, shape.runs());
  for_each_run_in_page(shape, into, [&](u64 offset, Shape::Run run) {
    run.offset = 0;
    visit(offset, std::span<const Shape::Run>(&run, 1));
  });
}

}  // namespace cudasim
