#include "exec/access/strong_request.h"

namespace cudasim {
namespace {

bool is_all_defined(const Warp& warp, const AccessCache& site, u64 into) {
  const Shape& shape = site.shape;
  const Block& block = *warp.block;
  const bool in_shared = site.space == Space::Shared;
  if (!warp.worker->launch.checked ||
      (in_shared ? block.arrays[site.shared_array].undefined_bytes == 0
                 : site.allocation->written.complete())) {
    return true;
  }
  bool defined = true;
  for (const unsigned lane : EachLane{shape.lanes}) {
    const u64 offset = site.array_offset + into + shape.offsets[lane];
    defined &= in_shared ? !block.shared_marks.any(offset, shape.bytes)
                         : site.allocation->written.all(offset, shape.bytes);
  }
  return defined;
}

// Such a launch runs on one core, so no page needs its lock.
void check_in_global(Warp& warp, const AccessCache& site, u64 into, bool writes, u32 uses) {
  Worker& worker = *warp.worker;
  const Shape& shape = site.shape;
  Allocation& allocation = *site.allocation;
  const auto will_write = [&](u64 offset, u64 bytes) {
    worker.undo_log.will_write(allocation, offset, bytes);
  };
  if (writes && shape.span <= kPageBytes && allocation.written.complete() &&
      !allocation.host_visible()) {
    // All that is needed then is a copy of each page.
    for_each_page(into, shape.span, will_write);
  } else if (writes) {
    for (const unsigned lane : EachLane{shape.lanes})
      will_write(into + shape.offsets[lane], shape.bytes);
  }
  if (site.shadow == nullptr) return;
  for_each_run_in_page(shape, into, [&](u64 offset, Shape::Run run) {
    run.offset = 0;
    worker.prefilter.check(warp, *site.shadow, offset, shape.bytes, {&run, 1}, uses);
  });
}

}  // namespace

u64 check_strong_request(Warp& warp, const Instruction& instruction, const Lanes<u64>& addresses,
                         AccessKind kind) {
  AccessCache& site = warp.sites[instruction.site];
  const u64 into = find_place(warp, instruction, site, instruction.access.space, addresses, kind);
  if (into == kUnfamiliar || (kind != AccessKind::Write && !is_all_defined(warp, site, into)))
    return kUnfamiliar;
  const bool writes = kind != AccessKind::Read;
  const u32 uses =
      uses_of({warp, instruction, 0, instruction.semantics.strength}, site.space, writes);
  const auto own_uses = static_cast<Uses>(uses & kOwnUses);
  if (site.space == Space::Global) {
    check_in_global(warp, site, into, writes, uses);
  } else if (kind == AccessKind::Write) {
    check_write(warp, site, into, own_uses);
  } else if (warp.worker->launch.checked &&
             (writes || !warp.block->reads_need_no_tags(site.shared_array, site.level))) {
    warp.block->prefilter.check_request(warp, site, into, own_uses);
  }
  if (site.is_noted) note_request(warp, site, into);
  if (kind != AccessKind::Atomic || site.space == Space::Shared) {
    count_request(warp, instruction, site, into, kind);
  } else {
    site.global_atomics += std::popcount(warp.active);
    if (site.reported) report_request(warp, instruction, site, into, kind);
  }
  return into;
}

}  // namespace cudasim
