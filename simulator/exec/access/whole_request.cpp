#include "exec/access/whole_request.h"

#include "exec/explain/explain.h"

namespace cudasim {
namespace {

bool suits_whole_requests(Warp& warp, const Instruction& instruction, AccessCache& site,
                          const MemoryRange& range, u64 lowest, AccessKind kind) {
  Worker& worker = *warp.worker;
  const Strength strength = instruction.semantics.strength;
  site.is_noted = false;
  site.exact_word_bytes = 0;
  if (worker.wants_each_access(range)) return false;
  if (range.space == Space::Shared) {
    site.level = worker.launch.checked ? worker.launch.kernel.shared_levels[range.array]
                                       : CheckLevel::Writes;
    if (site.level == CheckLevel::Clocks) warp.block->cluster->clocks->admit(instruction, range);
    // Such a read needs no more than to be noted afterwards, so it can go the way of untagged ones.
    if (site.level == CheckLevel::Clocks && kind == AccessKind::Read &&
        strength == Strength::Plain && !worker.launch.kernel.clocks_follow_lanes) {
      site.level = CheckLevel::Writes;
      site.is_noted = true;
    }
    return site.level != CheckLevel::Exact &&
           !SharedAddress{static_cast<u32>(lowest)}.names_a_block();
  }
  Allocation& allocation = *range.allocation;
  const bool writes = kind != AccessKind::Read;
  if ((writes && allocation.read_only()) || allocation.address % site.shape.bytes != 0) {
    return false;
  }
  AllocationUse& use =
      worker.prefilter.prepare(allocation, range.offset, site.shape.bytes, writes,
                               strength == Strength::Atomic, std::has_single_bit(warp.active));
  if (UsedMemory* const used = worker.observers.used_memory) {
    site.is_noted = true;
    site.used_bytes =
        &(*used)[static_cast<size_t>(strength == Strength::Plain ? kind : AccessKind::Atomic)];
  }
  const std::vector<bool>& accepted = worker.launch.kernel.accepts_races;
  const bool may_race =
      use.level == CheckLevel::Prefilter && !accepted.empty() && accepted[instruction.number];
  site.shadow = use.is_tracked() && !may_race ? &use : nullptr;
  if (use.level == CheckLevel::Exact) site.exact_word_bytes = 1U << use.word_shift;
  site.settled = use.level == CheckLevel::Writes && !use.is_only_written &&
                 (allocation.written.complete() || !worker.launch.checked);
  return true;
}

[[gnu::always_inline]] inline void check_write_in_page(Warp& warp, const AccessCache& site,
                                                       u64 base, u64 lane_bytes,
                                                       std::span<const Shape::Run> runs) {
  Worker& worker = *warp.worker;
  const PageLock lock(worker.undo_log, *site.allocation, base);
  for (const Shape::Run& run : runs)
    worker.undo_log.will_write(*site.allocation, base + run.offset, run.bytes(lane_bytes));
  if (site.shadow != nullptr)
    worker.prefilter.check(warp, *site.shadow, base, lane_bytes, runs, in_both_fields(kPlainWrite));
}

[[gnu::flatten, gnu::noinline]] void check_global_write(Warp& warp, const AccessCache& site,
                                                        u64 into) {
  const Shape& shape = site.shape;
  if (!shape.is_spread_out) {
    return for_each_page_of(shape, into, [&](u64 base, std::span<const Shape::Run> runs) {
      check_write_in_page(warp, site, base, shape.bytes, runs);
    });
  }
  for (const unsigned lane : EachLane{shape.lanes}) {
    const Shape::Run alone{0, static_cast<u8>(lane), 1, false};
    check_write_in_page(warp, site, into + shape.offsets[lane], shape.bytes, {&alone, 1});
  }
}

// So that the CPU waits for all the lanes' cache lines at once, while their cost is worked out.
// GCC drops a call of a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_lanes(const Allocation& allocation, const Shape& shape,
                                                  u64 into, bool writes) {
  for (const u32 offset : shape.offsets) __builtin_prefetch(allocation.data + into + offset);
  for (const unsigned lane : EachLane{writes ? shape.lanes : 0}) {
    const u64 offset = into + shape.offsets[lane];
    __builtin_prefetch(&allocation.pages[offset / kPageBytes]);
    if (!allocation.written.complete()) __builtin_prefetch(allocation.written.word_of(offset));
  }
}

}  // namespace

u64 learn_request(Warp& warp, const Instruction& instruction, AccessCache& site, Space space,
                  const Lanes<u64>& addresses, AccessKind kind) {
  Shape& shape = site.shape;
  if (!shape.matches(addresses, warp.active)) {
    site.forget_costs();
    shape.learn(addresses, warp.active, instruction.access.bytes, instruction.access.scale);
  }
  site.places = 0;
  const u64 lowest = addresses[shape.lowest_lane];
  const MemoryRange range = find_range(warp, shape.lowest_lane, space, lowest, shape.span);
  if (range.data == nullptr || range.space == Space::Local || lowest % shape.bytes != 0)
    return kUnfamiliar;
  site.goes_by_lane = !suits_whole_requests(warp, instruction, site, range, lowest, kind);
  if (site.goes_by_lane) return kUnfamiliar;

  if (site.space != range.space) site.forget_costs();
  const auto into = static_cast<u64>(range.offset - range.array_offset);
  if (shape.is_spread_out && range.allocation != nullptr)
    prefetch_lanes(*range.allocation, shape, into, kind != AccessKind::Read);
  site.space = range.space;
  site.kind = kind;
  site.array_address = lowest - into;
  site.array_offset = static_cast<u64>(range.array_offset);
  site.places = range.array_bytes - shape.span + 1;
  site.reported = warp.worker->reports_requests;
  site.shared_array = range.array;
  site.allocation = range.allocation;
  site.element_bytes = instruction.access.element_bytes;
  if (kind != AccessKind::Read && range.allocation != nullptr)
    note_store_width(*range.allocation, instruction, shape.bytes);
  if (!site.knows(into)) {
    site.known_phases |= 1U << site.phase(into);
    // The counters take global atomics by the lane.
    site.costs[site.phase(into)] =
        site.space == Space::Shared ? shared_cost(addresses, shape.lanes, shape.bytes, kind)
        : kind != AccessKind::Atomic || site.reported ? global_cost(addresses, shape.lanes)
                                                      : Cost{};
  }
  return into;
}

u64 find_place(Warp& warp, const Instruction& instruction, AccessCache& site, Space space,
               const Lanes<u64>& addresses, AccessKind kind) {
  if (site.goes_by_lane) return kUnfamiliar;
  const u64 into = site.shape.matches(addresses, warp.active)
                       ? place_in_array(site, addresses[site.shape.lowest_lane])
                       : kUnfamiliar;
  if (into != kUnfamiliar) return into;
  const u64 learnt = learn_request(warp, instruction, site, space, addresses, kind);
  // Only plain loads and stores are offered to the exact check whole.
  site.goes_by_lane = site.goes_by_lane || site.exact_word_bytes != 0;
  return site.goes_by_lane ? kUnfamiliar : learnt;
}

MemoryRange range_of(const Warp& warp, const AccessCache& site, u64 into) {
  return {site.space,
          data_of(warp, site, into),
          site.shape.bytes,
          static_cast<s64>(site.array_offset + into),
          site.allocation,
          site.space == Space::Shared ? warp.block->slot : kNoSlot,
          static_cast<s64>(site.array_offset),
          site.places + site.shape.span - 1,
          site.shared_array,
          site.element_bytes};
}

static Request request_at(const Warp& warp, const Instruction& instruction, const AccessCache& site,
                          u64 into, AccessKind kind) {
  const Shape& shape = site.shape;
  return {id_of(warp),
          instruction,
          user_line(warp, instruction),
          kind,
          site.space,
          shape.lanes,
          shape.bytes,
          instruction.access.counted ? site.cost_at(into) : Cost{},
          range_of(warp, site, into),
          true,
          site.array_address + into,
          shape.wide_offsets,
          &shape};
}

void report_request(Warp& warp, const Instruction& instruction, const AccessCache& site, u64 into,
                    AccessKind kind) {
  const Request request = request_at(warp, instruction, site, into, kind);
  for (Observer* observer : warp.worker->observers.of_requests) observer->on_request(request);
}

bool passes_exact_check(Warp& warp, const Instruction& instruction, const AccessCache& site,
                        u64 into) {
  const Request request = request_at(warp, instruction, site, into, site.kind);
  return std::ranges::all_of(warp.worker->observers.of_accesses, [&](Observer* observer) {
    return observer->takes_whole(request, site.exact_word_bytes);
  });
}

bool check_read(Warp& warp, const AccessCache& site, u64 into, bool by_engine) {
  Worker& worker = *warp.worker;
  const Shape& shape = site.shape;
  if (!worker.launch.checked) return true;
  bool defined = true;
  if (site.space == Space::Shared) {
    Block& block = *warp.block;
    if (!block.reads_need_no_tags(site.shared_array, site.level))
      block.prefilter.check_request(warp, site, into, kPlainRead);
    if (block.arrays[site.shared_array].undefined_bytes == 0) return true;
    for (const Shape::Run& run : shape.runs()) {
      defined &=
          !block.shared_marks.any(site.array_offset + into + run.offset, shape.bytes_of(run));
    }
    return defined;
  }
  Allocation& allocation = *site.allocation;
  if (site.shadow == nullptr) {
    return (shape.span <= kPageBytes && allocation.written.all(into, shape.span)) ||
           std::ranges::all_of(shape.runs(), [&](const Shape::Run& run) {
             return allocation.written.all(into + run.offset, shape.bytes_of(run));
           });
  }
  for_each_page_of(shape, into, [&](u64 base, std::span<const Shape::Run> runs) {
    const PageLock lock(worker.undo_log, allocation, base);
    worker.prefilter.check(warp, *site.shadow, base, shape.bytes, runs, in_both_fields(kPlainRead),
                           by_engine);
    if (allocation.written.complete()) return;
    for (const Shape::Run& run : runs)
      defined = defined && allocation.written.all(base + run.offset, shape.bytes_of(run));
  });
  return defined;
}

[[gnu::flatten]] void check_write_of_words(Warp& warp, const AccessCache& site, u64 into) {
  // The undo log will soon copy the next page.
  const u64 ahead = std::bit_cast<u64>(site.allocation->data) + into + kPageBytes;
  __builtin_prefetch(std::bit_cast<const void*>(ahead));
  __builtin_prefetch(std::bit_cast<const void*>(ahead + 64));
  constexpr Shape::Run kWholeWarp{0, 0, kWarpSize, false};
  check_write_in_page(warp, site, into, sizeof(u32), {&kWholeWarp, 1});
}

void check_write(Warp& warp, const AccessCache& site, u64 into, Uses uses, const Epoch* engine) {
  if (site.space == Space::Global) return check_global_write(warp, site, into);
  Worker& worker = *warp.worker;
  const Shape& shape = site.shape;
  if (!worker.launch.checked) return;
  Block& block = *warp.block;
  block.prefilter.check_request(warp, site, into, uses, engine);
  u32& undefined = block.arrays[site.shared_array].undefined_bytes;
  if (undefined == 0) return;
  for (const Shape::Run& run : shape.runs()) {
    const u64 first = site.array_offset + into + run.offset, bytes = shape.bytes_of(run);
    const u32 count = block.shared_marks.count(first, bytes);
    if (count != 0) block.shared_marks.define(first, bytes);
    undefined -= count;
  }
}

}  // namespace cudasim
