#include "queue/in_flight.h"

#include <unordered_map>

#include "base/exemptions.h"
#include "memory/device_memory.h"
#include "queue/explain_race.h"
#include "queue/page_guard.h"

namespace cudasim::queue {
namespace {

struct PageUse {
  InFlight* by;
  Use use;
  ByteSet bytes;
};

// The uses of one page, earliest first.
struct PageUses : std::vector<PageUse> {
  // Holds every byte that they ever had, so that many small copies need not each look at all.
  ByteSet all_bytes;
};

// Allocating in a stream's order counts as writing all of the memory, which may be many pages.
struct Allocated {
  u64 address;
  InFlight* by;
};

struct Shadow {
  std::map<u64, Allocated> allocations;  // by their ends
  std::unordered_map<u64, PageUses> pages;
  std::map<u64, std::map<u64, InFlight>> operations;  // by strand, then by number
};

Shadow& shadow() {
  static auto* const only = new Shadow;
  return *only;
}

constexpr std::array kUses = {Use::Read, Use::Write, Use::Atomic, Use::Rewrite};

// Writing what is there already can only undo a change, and any change would come later.
bool conflicts(Use later, Use earlier) {
  if (exempt::kRewrite && later == Use::Rewrite) return false;
  if (later == Use::Read) return earlier == Use::Write || earlier == Use::Atomic;
  return later == Use::Write || earlier != Use::Atomic;
}

struct Overlap {
  const PageUse* earlier;
  u64 address;
};

// Calls found(overlap) for each use of the same bytes that passes the test, until it returns true.
template <class Test, class Found>
bool find_overlap(const Footprint::Pages& pages, Test test, Found found) {
  if (shadow().pages.empty()) return false;
  for (const auto& [page, bytes] : pages) {
    const auto uses = shadow().pages.find(page);
    if (uses == shadow().pages.end() || !bytes.first_shared_with(uses->second.all_bytes)) continue;
    for (auto use = uses->second.rbegin(); use != uses->second.rend(); ++use) {
      const std::optional<unsigned> offset = bytes.first_shared_with(use->bytes);
      if (offset && test(*use) && found(Overlap{&*use, page * kPageBytes + *offset})) return true;
    }
  }
  return false;
}

// A kernel that can acquire follows each one that can release and whose atomic word it used.
void acquire(const Footprint& footprint, VectorClock& clock) {
  const auto releases = [&](const PageUse& use) {
    return use.use == Use::Atomic && use.by->released && !clock.covers(use.by->epoch);
  };
  find_overlap(footprint.pages(Use::Atomic), releases, [&](const Overlap& overlap) {
    clock.join(*overlap.earlier->by->released);
    return false;
  });
}

// A kernel that had to wait follows the copy or the fill that set its flag.
void follow_flag_setters(const Footprint& footprint, VectorClock& clock) {
  const auto sets = [](const PageUse& use) { return use.use == Use::Write && !use.by->is_launch; };
  find_overlap(footprint.pages(Use::Atomic), sets, [&](const Overlap& overlap) {
    clock.add(overlap.earlier->by->epoch);
    return false;
  });
}

bool report_use_before_allocation(const InFlight& later, Use use, const Footprint::Pages& pages,
                                  const VectorClock& clock) {
  if (shadow().allocations.empty()) return false;
  for (const auto& [page, bytes] : pages) {
    const u64 address = page * kPageBytes + bytes.first();
    const auto found = shadow().allocations.upper_bound(address);
    if (found == shadow().allocations.end()) break;
    const Allocated& allocated = found->second;
    if (allocated.address > address || clock.covers(allocated.by->epoch)) continue;
    report_race(later, use, *allocated.by, Use::Write, address);
    return true;
  }
  return false;
}

void report_first_race(const InFlight& later, const Footprint& footprint,
                       const VectorClock& clock) {
  for (const Use mine : kUses) {
    if (report_use_before_allocation(later, mine, footprint.pages(mine), clock)) return;
    const auto races = [&](const PageUse& use) {
      const InFlight& earlier = *use.by;
      const bool starts_too_soon =
          earlier.epoch.number == later.overlaps && earlier.is_launch && !earlier.released;
      return conflicts(mine, use.use) && (starts_too_soon || !clock.covers(earlier.epoch));
    };
    const auto report = [&](const Overlap& overlap) {
      report_race(later, mine, *overlap.earlier->by, overlap.earlier->use, overlap.address);
      return true;
    };
    if (find_overlap(footprint.pages(mine), races, report)) return;
  }
}

// Calls visit(address, bytes) for the part of the range in each page that has uses.
template <class Visit>
void for_each_used_page(u64 address, u64 bytes, Visit visit) {
  std::vector<u64> used;
  const u64 first = address / kPageBytes, end = (address + bytes - 1) / kPageBytes + 1;
  if (shadow().pages.size() < end - first) {
    for (const auto& [page, uses] : shadow().pages) {
      if (first <= page && page < end) used.push_back(page);
    }
  } else {
    for (u64 page = first; page < end; ++page) {
      if (shadow().pages.contains(page)) used.push_back(page);
    }
  }
  for (const u64 page : used) {
    const u64 from = std::max(address, page * kPageBytes);
    visit(from, std::min(address + bytes, (page + 1) * kPageBytes) - from);
  }
}

void forget_operation(const InFlight& operation) {
  const Epoch epoch = operation.epoch;
  shadow().operations[epoch.strand].erase(epoch.number);
}

// Tells the guard what the host may do with a page, if the host can address it at all.
void update_guard(u64 page) {
  if (!overlaps_guarded_range(page * kPageBytes, 1)) return;
  Protection protection = Protection::Open;
  if (const auto uses = shadow().pages.find(page); uses != shadow().pages.end()) {
    const auto changes = [](const PageUse& use) { return conflicts(Use::Read, use.use); };
    protection =
        std::ranges::any_of(uses->second, changes) ? Protection::Closed : Protection::ReadOnly;
  }
  protect_page(page, protection);
}

// Takes these bytes out of each use that passes the test.
template <class Test>
void remove_uses(std::vector<PageUse>& uses, const ByteSet& bytes, Test test) {
  bool emptied = false;
  for (PageUse& use : uses) {
    if (!bytes.first_shared_with(use.bytes) || !test(use)) continue;
    use.bytes.remove(bytes);
    if (!use.bytes.empty()) continue;
    emptied = true;
    if (--use.by->uses == 0) forget_operation(*use.by);
  }
  if (emptied) std::erase_if(uses, [](const PageUse& use) { return use.bytes.empty(); });
}

// Whatever would race with an earlier use of the same kind, or with any before a write, also races
// with the new one.
void keep_uses(InFlight& operation, Footprint& footprint, const VectorClock& clock) {
  for (const Use mine : kUses) {
    const auto is_replaced = [&](const PageUse& use) {
      const bool loses_release = use.use == Use::Atomic && use.by->released && !operation.released;
      return (mine == Use::Write || (mine == use.use && !loses_release)) && use.by != &operation &&
             clock.covers(use.by->epoch);
    };
    for (auto& [page, bytes] : footprint.pages(mine)) {
      PageUses& uses = shadow().pages[page];
      if (bytes.first_shared_with(uses.all_bytes)) remove_uses(uses, bytes, is_replaced);
      uses.all_bytes.add(bytes);
      uses.push_back({&operation, mine, std::move(bytes)});
      operation.pages.push_back(page);
      ++operation.uses;
    }
  }
  for (const u64 page : operation.pages) update_guard(page);
}

InFlight describe(const Step& step) {
  InFlight operation;
  operation.epoch = step.position.epoch;
  operation.in_no_stream = step.stream.is_host;
  operation.device = step.stream.device;
  operation.in_legacy_stream = step.stream.is_legacy;
  operation.in_blocking_stream = step.stream.is_blocking;
  operation.graph_launch = step.position.graph_launch;
  operation.name = step.operation.name();
  operation.is_allocation = step.operation.as<Allocate>() != nullptr;
  operation.is_free = step.operation.as<Free>() != nullptr;
  operation.issued_at = step.call_stack();
  if (const auto* launch = step.operation.as<Launch>()) {
    operation.is_launch = true;
    if (launch->starts_early && !launch->signalling.waits_for_previous) {
      operation.overlaps = step.position.previous;
    }
  }
  operation.added_at = step.operation.added_at;
  return operation;
}

bool uses_host_memory(const Footprint& footprint, Use use) {
  return std::ranges::any_of(footprint.pages(use), [](const auto& entry) {
    const Allocation* allocation =
        device_memory().find(entry.first * kPageBytes + entry.second.first());
    return allocation != nullptr && allocation->host_visible();
  });
}

// The host can wait for a kernel by polling a flag, with no call that the runtime would see.
bool signals_the_host(Signalling can, const Footprint& footprint) {
  if (can.release_to_host && uses_host_memory(footprint, Use::Write)) return true;
  return can.release && can.share_with_host && uses_host_memory(footprint, Use::Atomic);
}

}  // namespace

void add_in_flight(Step& step, VectorClock& clock, bool keep) {
  const auto* allocation = step.operation.as<Allocate>();
  const OrderedMemory* memory = allocation;
  if (memory == nullptr) memory = step.operation.as<Free>();
  if (memory != nullptr) {
    const auto add = [&](u64 from, u64 bytes) { step.footprint.add(Use::Write, from, bytes); };
    add(memory->address, 1);
    for_each_used_page(memory->address, memory->bytes, add);
  }
  if (step.footprint.empty() || (!keep && shadow().operations.empty())) return;

  InFlight operation = describe(step);
  const auto* launch = step.operation.as<Launch>();
  const Signalling can = launch != nullptr ? launch->signalling : Signalling();
  if (exempt::kHandOver && can.acquire) acquire(step.footprint, clock);
  if (step.is_retry) follow_flag_setters(step.footprint, clock);
  report_first_race(operation, step.footprint, clock);
  if (memory != nullptr) forget_uses(memory->address, memory->bytes);
  if (!keep || operation.is_free) return;
  if (exempt::kHostPolls && signals_the_host(can, step.footprint)) return host_waited_for(clock);
  if (can.release) operation.released = clock;
  operation.shares_atomics_with_host = exempt::kHostPolls && can.share_with_host;
  const Epoch epoch = operation.epoch;
  InFlight& kept = shadow().operations[epoch.strand][epoch.number] = std::move(operation);
  if (allocation == nullptr) return keep_uses(kept, step.footprint, clock);
  kept.allocation_end = allocation->address + allocation->bytes;
  shadow().allocations[kept.allocation_end] = {allocation->address, &kept};
}

void retire(const VectorClock& finished) {
  std::vector<u64> pages;
  std::vector<std::map<u64, InFlight>::node_type> retired;  // alive until their uses are gone
  for (const auto& [strand, number] : finished.entries()) {
    const auto found = shadow().operations.find(strand);
    if (found == shadow().operations.end()) continue;
    std::map<u64, InFlight>& operations = found->second;
    while (!operations.empty() && operations.begin()->first <= number) {
      InFlight& operation = retired.emplace_back(operations.extract(operations.begin())).mapped();
      pages.insert(pages.end(), operation.pages.begin(), operation.pages.end());
      operation.uses = 0;
      shadow().allocations.erase(operation.allocation_end);
    }
    if (operations.empty()) shadow().operations.erase(found);
  }
  std::sort(pages.begin(), pages.end());
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());
  for (const u64 page : pages) {
    const auto uses = shadow().pages.find(page);
    if (uses == shadow().pages.end()) continue;
    std::erase_if(uses->second, [](const PageUse& use) { return use.by->uses == 0; });
    if (uses->second.empty()) shadow().pages.erase(uses);
    update_guard(page);
  }
  apply_protection();
}

bool check_host_access(u64 address, u64 bytes, bool writes, void* instruction) {
  const Use mine = writes ? Use::Write : Use::Read;
  Footprint footprint;
  footprint.add(mine, address, bytes);
  const auto races = [&](const PageUse& use) {
    return conflicts(mine, use.use) &&
           (use.use != Use::Atomic || !use.by->shares_atomics_with_host);
  };
  VectorClock too_early;
  const bool found = find_overlap(footprint.pages(mine), races, [&](const Overlap& overlap) {
    report_race_with_host(
        instruction != nullptr ? CallStack::from_fault(instruction) : CallStack::here(), writes,
        *overlap.earlier->by, overlap.earlier->use, overlap.address);
    too_early.add(overlap.earlier->by->epoch);
    return true;
  });
  if (found) retire(too_early);
  return found;
}

void forget_uses(u64 address, u64 bytes) {
  if (auto allocated = shadow().allocations.extract(address + bytes)) {
    forget_operation(*allocated.mapped().by);
  }
  for_each_used_page(address, bytes, [](u64 from, u64 count) {
    const auto uses = shadow().pages.find(from / kPageBytes);
    remove_uses(uses->second, ByteSet(from % kPageBytes, count),
                [](const PageUse&) { return true; });
    if (uses->second.empty()) shadow().pages.erase(uses);
    update_guard(from / kPageBytes);
  });
  apply_protection();
}

}  // namespace cudasim::queue
