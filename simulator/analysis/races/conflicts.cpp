// Whether an access conflicts with those in a word's history, and why.
#include <cstring>

#include "analysis/races/detector.h"
#include "base/exemptions.h"
#include "base/suppressions.h"

namespace cudasim {
namespace {

// A strong access can race with another only by its scope, or in lockstep, and then soon does.
constexpr unsigned kMostStrongLooks = 64;

// Volatile accesses to shared memory are how lockstep code is written, so they race with each
// other.
bool is_strong(const Record& record, Space space) {
  return record.strength == Strength::Atomic ||
         (record.strength == Strength::Volatile && space == Space::Global);
}

// Algorithms that work in place overwrite what a block has said, with no fence, that it has read.
bool is_toolkits_own(const Record& first, const Record& second, bool is_signalled) {
  return exempt::kToolkitProtocol && first.from_library && second.from_library &&
         first.writes != second.writes &&
         (first.is_rewrite || second.is_rewrite || (is_signalled && second.writes));
}

}  // namespace

bool RaceDetector::is_accepted(u32 line, u32 other_line) {
  return std::ranges::any_of(std::array{line, other_line}, [&](u32 one) {
    std::optional<bool>& accepted = accepted_lines_[one];
    if (!accepted) accepted = is_suppressed("race", grid_.kernel.lines[one]);
    return *accepted;
  });
}

// Following every signal is slow, and is needed only to say why a race is one.
void RaceDetector::need_signals() const {
  if (grid_.kernel.follows_signals) return;
  throw Retry{true, [&kernel = grid_.kernel] { kernel.follows_signals = true; }};
}

bool RaceDetector::has_atomics() const {
  return std::ranges::count(grid_.kernel.instructions, InstructionClass::Atomic,
                            &Instruction::kind) != 0;
}

bool RaceDetector::can_race(const Record& a, const Record& b) const {
  if (a.lanes == 0 || (!a.writes && !b.writes)) return false;
  if (a.strength == Strength::Plain || b.strength == Strength::Plain) return true;
  return !exempt::kStrongAccesses ||
         std::min(a.scope, b.scope) < ordering_.scope_between(a.block, b.block);
}

// For a write by another block that the thread is ordered after.
Conflict RaceDetector::unseen_write(const Step& step, const Record& write) {
  const Access& access = step.access;
  const Visibility visibility = ordering_.visibility(access.warp.block, write.epoch());
  if (visibility == Visibility::Visible) return {};
  if (visibility == Visibility::NarrowlyReleased) return {write, RaceCause::NarrowRelease};
  const bool may_be_stale = !access.writes && access.strength == Strength::Plain &&
                            access.engine == nullptr &&
                            (access.instruction.traits & kBypassesL1) == 0;
  if ((exempt::kAcquireNotNeeded && !may_be_stale) ||
      (exempt::kToolkitProtocol && step.now.from_library))
    return {};
  return {write, visibility == Visibility::NotAcquired ? RaceCause::NoAcquire
                                                       : RaceCause::NoAcquireAfterTicket};
}

Conflict RaceDetector::conflict_with(const Step& step, Record earlier) {
  const Access& access = step.access;
  const Record& now = step.now;
  const bool in_lockstep =
      access.range.space == Space::Shared && earlier.strength == Strength::Volatile &&
      now.strength == Strength::Volatile && (earlier.writes || now.writes) && earlier.lanes != 0;
  if (!in_lockstep && !can_race(earlier, now)) return {};
  LaneMask unordered = ordering_.unordered_lanes(access.warp, access.lane, earlier.epoch());
  // The toolkit passes on by a shuffle what one lane has acquired, and relies on lanes in step in
  // the scratch space of cooperative groups.
  if (exempt::kToolkitProtocol && unordered != 0 && earlier.from_library && now.from_library) {
    unordered &= ordering_.unknown_to_warp(access.warp, earlier.epoch());
    const bool in_scratch = access.range.space == Space::Shared &&
                            grid_.shared_arrays[access.range.array].starts_zeroed;
    if (in_scratch && same_agent(earlier, now)) unordered = 0;
  }
  Conflict conflict;
  if (unordered != 0) {
    earlier.lanes = unordered;
    const bool is_signalled =
        ordering_.unsignalled_lanes(access.warp, access.lane, earlier.epoch()) == 0;
    if (exempt::kStoreAfterSeeing && is_signalled && now.writes &&
        now.strength != Strength::Atomic && earlier.strength != Strength::Plain)
      return {};
    if (is_toolkits_own(earlier, now, is_signalled)) return {};
    const bool both_strong =
        !in_lockstep && earlier.strength != Strength::Plain && now.strength != Strength::Plain;
    const bool lacks_fence = is_signalled && earlier.strength != Strength::Atomic;
    conflict = {earlier, both_strong   ? RaceCause::NarrowAtomic
                         : lacks_fence ? RaceCause::NoRelease
                                       : RaceCause::Unordered};
  } else if (earlier.writes && earlier.block != access.warp.block.number &&
             is_warp(earlier.agent)) {
    conflict = unseen_write(step, earlier);
  }
  return conflict && !is_accepted(now.line, earlier.line) ? conflict : Conflict{};
}

Conflict RaceDetector::first_conflict(const Step& step, Id list, bool writes_only) {
  const bool is_strong_list =
      list != 0 && histories_.head(list, step.word).strength != Strength::Plain;
  // Then every scope takes in both threads.
  const bool is_wide = step.access.range.space == Space::Global ? !has_seen_narrow_scope_
                                                                : grid_.cluster.volume() == 1;
  if (is_strong_list && is_strong(step.now, step.access.range.space) && is_wide) return {};
  unsigned looks =
      is_strong_list && is_strong(step.now, step.access.range.space) ? kMostStrongLooks : ~0U;
  Conflict first;
  for (; list != 0 && looks > 0; list = histories_.tail(list), --looks) {
    const Record earlier = histories_.head(list, step.word);
    if (writes_only && !earlier.writes) continue;
    const Conflict conflict = conflict_with(step, earlier);
    if (!conflict) continue;
    // One in another block says more about the cure.
    if (earlier.block != step.now.block || step.access.range.space == Space::Shared)
      return conflict;
    if (!first) looks = std::min(looks, kMostStrongLooks);
    if (!first) first = conflict;
  }
  return first;
}

// Data that is itself volatile still needs a fence between it and its flag.
Conflict RaceDetector::unfenced_volatile(const Step& step, Id strong) {
  const Access& access = step.access;
  if (step.now.strength != Strength::Volatile ||
      (exempt::kToolkitProtocol && step.now.from_library))
    return {};
  while (strong != 0 && !histories_.head(strong, step.word).writes)
    strong = histories_.tail(strong);
  Record write = histories_.head(strong, step.word);
  if (strong == 0 || write.strength != Strength::Volatile || is_accepted(step.now.line, write.line))
    return {};
  const LaneMask unordered = ordering_.unordered_lanes(access.warp, access.lane, write.epoch());
  if (unordered == 0) return write.block != step.now.block ? unseen_write(step, write) : Conflict{};
  need_signals();
  write.lanes = unordered;
  return ordering_.unsignalled_lanes(access.warp, access.lane, write.epoch()) == 0
             ? Conflict{write, RaceCause::NoRelease}
             : Conflict{};
}

Conflict RaceDetector::lost_update(const Step& step, Id strong) {
  const Access& access = step.access;
  if (step.now.strength != Strength::Volatile ||
      (exempt::kToolkitProtocol && step.now.from_library))
    return {};
  if ((access.instruction.traits & kStoresUpdate) == 0 &&
      std::memcmp(access.range.data + step.first, access.value + step.first, step.bytes) == 0) {
    return {};
  }
  bool has_read = false;
  Conflict conflict;
  for (unsigned looks = kMostStrongLooks; strong != 0 && looks > 0 && !(has_read && conflict);
       strong = histories_.tail(strong), --looks) {
    Record earlier = histories_.head(strong, step.word);
    if (!earlier.writes) {
      has_read = has_read || (!earlier.waits && same_agent(earlier, step.now) &&
                              (earlier.lanes & step.now.lanes) != 0);
    } else if (!conflict) {
      earlier.lanes = ordering_.unordered_lanes(access.warp, access.lane, earlier.epoch());
      conflict = {earlier, RaceCause::LostUpdate};
    }
  }
  if (!has_read || !conflict || is_accepted(step.now.line, conflict.other.line)) return {};
  // Under a lock that lacks its fences, it is they that are missing.
  need_signals();
  if (ordering_.unsignalled_lanes(access.warp, access.lane, conflict.other.epoch()) == 0 &&
      has_atomics()) {
    conflict.cause = RaceCause::NoRelease;
  }
  return conflict;
}

// The PTX ISA wants a fence.proxy.async between a thread's write and a read through the async
// proxy.
Conflict RaceDetector::unfenced_for_proxy(const Step& step, const History& history) const {
  const auto is_unfenced = [&](const Record& record) {
    return record.writes && record.lanes != 0 && !is_async_proxy(record.agent) &&
           (!exempt::kProxyFenceByAnyThread ||
            ordering_.proxy_fenced(step.access.warp.block).unknown(record.epoch()) == record.lanes);
  };
  if (is_unfenced(history.write)) return {history.write, RaceCause::NoProxyFence};
  for (Id list = history.strong; list != 0; list = histories_.tail(list)) {
    if (is_unfenced(histories_.head(list, step.word)))
      return {histories_.head(list, step.word), RaceCause::NoProxyFence};
  }
  return {};
}

Conflict RaceDetector::later_conflict(const Step& step) {
  const Epoch read = step.now.epoch();
  // After a plain write only that write matters, but atomics do not hide one another.
  unsigned looks = 2 * kWarpSize;
  for (const LaterWrites::Write& write : later_.from(step.key, access_number_)) {
    if (write.word != step.key || looks-- == 0) break;
    const Record& later = write.record;
    const bool in_lockstep = step.access.range.space == Space::Shared &&
                             later.strength == Strength::Volatile &&
                             step.now.strength == Strength::Volatile;
    const bool is_own =
        is_warp(later.agent) && same_agent(later, step.now) && later.lanes == read.lanes;
    if ((in_lockstep || can_race(later, step.now)) && !is_own && write.ordered.unknown(read) != 0 &&
        !is_accepted(step.now.line, later.line)) {
      const bool lacks_fence = write.signalled.unknown(read) == 0;
      if ((lacks_fence && step.now.strength != Strength::Plain) ||
          is_toolkits_own(step.now, later, lacks_fence))
        return {};
      return {later, lacks_fence ? RaceCause::NoRelease : RaceCause::Unordered};
    }
    if (later.strength == Strength::Plain) break;
  }
  return {};
}

}  // namespace cudasim
