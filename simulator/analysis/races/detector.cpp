#include "analysis/races/detector.h"

#include <cstring>

#include "base/exemptions.h"

namespace cudasim {
namespace {

constexpr size_t kMostLaterWrites = 100'000;
constexpr size_t kMostRacingReads = 1 << 15;
constexpr size_t kFewestNodesToMerge = 1 << 16;

Race race_of(const Access& access, const Conflict& conflict) {
  const AccessKind plain = access.writes ? AccessKind::Write : AccessKind::Read;
  return {conflict,
          access.range,
          access.line,
          access.warp.block.number,
          access.warp.thread(access.lane),
          access.instruction.kind == InstructionClass::Atomic ? AccessKind::Atomic : plain};
}

}  // namespace

RaceDetector::RaceDetector(const Grid& grid, FindingLog& findings, LaterWrites& later)
    : Observer({.accesses = true, .syncs = true}),
      grid_(grid),
      findings_(findings),
      reporter_(grid, findings),
      ordering_(grid),
      global_(histories_),
      later_(later),
      nodes_before_merging_(kFewestNodesToMerge),
      accepted_lines_(grid.kernel.lines.size()) {}

void RaceDetector::on_block_start(BlockId block) {
  ordering_.start_block(block);
  shared_.resize(std::max<size_t>(shared_.size(), block.slot + 1));
  SharedShadow& shadow = shared_[block.slot];
  shadow.number = block.number;
  for (Id& cell : shadow.cells) {
    if (cell != 0) histories_.drop(std::exchange(cell, 0));
  }
}

void RaceDetector::on_block_end(BlockId block) {
  ordering_.end_block(block);
  if (histories_.size() < nodes_before_merging_) return;
  merge_reads_of_ended_blocks();
  nodes_before_merging_ =
      std::max({kFewestNodesToMerge, 2 * histories_.size(), global_.size() / 32});
}

// Scattered reads give each word a history of its own. But once nothing can be ordered after a
// read, any write races with it, and it no longer matters who made it.
void RaceDetector::merge_reads_of_ended_blocks() {
  std::pair<Id, Id> last_change;
  global_.for_each([&](Id& cell) {
    if (cell == last_change.first) return histories_.assign(cell, last_change.second);
    History history = histories_.get(cell, 0);
    Record read = histories_.head(history.reads, 0);
    if (history.reads == 0 || read.from_library || !ordering_.is_beyond_ordering(read.epoch()) ||
        is_accepted(read.line, read.line)) {
      return;
    }
    Id& merged = ended_reads_[read.line];
    read.lane_shift = Record::kFixedLanes;
    if (merged == 0) merged = histories_.push(read, 0, 0);
    histories_.assign(last_change.first, cell);
    if (history.reads != merged)
      histories_.set(cell,
                     {history.write, histories_.keep(merged), histories_.keep(history.strong)}, 0);
    last_change.second = cell;
  });
  histories_.drop(last_change.first);
}

void RaceDetector::on_sync(const Sync& sync) {
  last_later_.reset();
  last_change_.by.lanes = 0;
  sync.kind == Sync::Kind::Use ? check_mbarrier_use(sync) : ordering_.follow(sync);
}

// An mbarrier's initialisation is a write like any other, and must be ordered before each use.
void RaceDetector::check_mbarrier_use(const Sync& use) {
  if (grid_.kernel.shared_levels[use.range->array] != CheckLevel::Exact) return;
  const unsigned shift = std::countr_zero(grid_.kernel.narrowest_shared_store);
  const u64 word = use.object.id >> shift;
  const Record initialised = histories_.get(cell_at(*use.range, word, shift), word).write;
  const Epoch epoch = initialised.epoch();
  for (const unsigned lane : EachLane{use.lanes}) {
    if (ordering_.unordered_lanes(use.warp, lane, epoch) == 0) continue;
    const bool is_signalled = ordering_.unsignalled_lanes(use.warp, lane, epoch) == 0;
    if (is_signalled && ordering_.init_fenced(use.warp.block).unknown(epoch) == 0) continue;
    reporter_.report({{initialised, is_signalled ? RaceCause::NoRelease : RaceCause::Unordered},
                      *use.range,
                      use.line,
                      use.warp.block.number,
                      use.warp.thread(lane),
                      AccessKind::Write});
  }
}

// A long launch need not run to its end before the first race in it is known.
void RaceDetector::on_milestone() {
  if (later_.found.empty() || later_.was_cut_short || !findings_.empty()) return;
  throw Retry{.adjust = [&later = later_, last = access_number_] {
    later.prepare_replay(last);
    later.was_cut_short = true;
  }};
}

Record RaceDetector::record_of(const Access& access) const {
  const Epoch epoch =
      access.engine != nullptr ? *access.engine : ordering_.now(access.warp, access.lane);
  Record record{epoch.block,
                epoch.time,
                epoch.lanes,
                access.line,
                static_cast<u16>(epoch.agent),
                access.strength,
                access.instruction.semantics.scope,
                access.writes,
                !access.writes && access.strength == Strength::Atomic};
  record.from_library = (access.instruction.traits & kFromLibrary) != 0;
  if (access.range.space == Space::Global) {
    record.is_rewrite = record.from_library && access.writes &&
                        access.strength == Strength::Plain &&
                        std::memcmp(access.range.data, access.value, access.range.bytes) == 0;
    record.waits = record.waits && access.instruction.kind != InstructionClass::Atomic;
    if (access.strength == Strength::Atomic && access.engine != nullptr)
      record.scope = Scope::Device;
    if (access.engine == nullptr) {
      record.lane_shift = static_cast<u8>(
          std::bit_width(std::max<u64>(access.range.bytes / access.exact_word_bytes, 1)) - 1);
    }
  }
  return record;
}

RaceDetector::Id& RaceDetector::cell_at(const MemoryRange& range, u64 word, unsigned word_shift) {
  if (range.space == Space::Shared) {
    std::vector<Id>& cells = shared_[range.slot].cells;
    if (cells.empty()) cells.resize((grid_.shared_bytes >> word_shift) + 1);
    return cells[word];
  }
  const u64 offset = word << word_shift;
  return global_.page_at(*range.allocation, offset, word_shift)[offset % kPageBytes >> word_shift];
}

// Whether any of the next few writes could need to be noted, or could race with an engine's read.
bool RaceDetector::minds_earlier_reads() const {
  const bool has_noted_enough = access_number_ + kWarpSize <= later_.known_up_to ||
                                later_.known.size() + later_.found.size() == kMostLaterWrites;
  return !has_noted_enough || has_seen_engine_read_;
}

void RaceDetector::note_later_write(const Step& step) {
  need_signals();
  if (!findings_.is_on_one_core()) throw Retry{.one_core = true};
  const Access& access = step.access;
  std::vector<LaterWrites::Write>& found = later_.found;
  if (access_number_ <= later_.known_up_to ||
      later_.known.size() + found.size() == kMostLaterWrites)
    return;
  // Room that is never touched costs no memory, which growing by steps would.
  found.reserve(kMostLaterWrites);
  LaterWrites::Write write{step.key, access_number_, step.now, {}, {}};
  const LaterWrites::Write* const last = last_later_ ? &found[*last_later_] : nullptr;
  if (last != nullptr && access.engine == nullptr && same_agent(last->record, step.now) &&
      ordering_.know_the_same(access.warp, last->record.lanes | step.now.lanes)) {
    write.ordered = last->ordered;
    write.signalled = last->signalled;
  } else {
    // An engine's record does not name the thread that started it.
    const LaneMask lane = lane_bit(access.lane), own = access.engine != nullptr ? lane : 0;
    write.ordered = ordering_.knowledge(access.warp, lane, own);
    write.signalled = ordering_.with_signals(write.ordered, access.warp, lane);
  }
  last_later_ = access.engine == nullptr ? std::optional(found.size()) : std::nullopt;
  found.push_back(std::move(write));
}

// Keeps only the latest access of each kind by each lane.
RaceDetector::Id RaceDetector::compacted(Id list, u64 word) {
  std::unordered_map<u64, LaneMask> seen(2 * histories_.length(list));
  std::vector<Record> kept;
  for (Id rest = list; rest != 0; rest = histories_.tail(rest)) {
    Record record = histories_.head(rest, word);
    const auto how = static_cast<u64>(record.strength) << 3 | static_cast<u64>(record.scope) << 1 |
                     u64{record.writes};
    LaneMask& lanes = seen[u64{record.block} << 32 | u64{record.agent} << 8 | how];
    record.lanes &= ~std::exchange(lanes, lanes | record.lanes);
    if (record.lanes != 0) kept.push_back(record);
  }
  // A list that hardly shrinks is left to double.
  if (2 * kept.size() > histories_.length(list)) return list;
  histories_.drop(list);
  list = 0;
  for (auto record = kept.rbegin(); record != kept.rend(); ++record)
    list = histories_.push(*record, list, word);
  return list;
}

// Returns a new reference.
RaceDetector::Id RaceDetector::with_access(const Step& step, Id list) {
  Record now = step.now;
  for (; list != 0; list = histories_.tail(list)) {
    const Record latest = histories_.head(list, step.word);
    // Whatever would race with this access already races with that one.
    if (latest.strength == Strength::Plain && ordering_.is_beyond_ordering(latest.epoch()) &&
        !is_accepted(latest.line, latest.line)) {
      return histories_.keep(list);
    }
    if (latest.is_same_access(now)) {
      if ((now.lanes & ~latest.lanes) == 0) return histories_.keep(list);
      now.lanes |= latest.lanes;
    } else if (latest.writes != now.writes || latest.strength != now.strength ||
               latest.scope != now.scope || latest.waits != now.waits ||
               (latest.writes && latest.block != now.block) || !is_warp(now.agent) ||
               ordering_.unordered_lanes(step.access.warp, step.access.lane, latest.epoch()) != 0) {
      break;
    }
  }
  const Id longer = histories_.push(now, histories_.keep(list), step.word);
  return is_compacted_at(histories_.length(longer)) && now.lanes == step.now.lanes
             ? compacted(longer, step.word)
             : longer;
}

void RaceDetector::remember(const Step& step, Id& cell, History history) {
  const bool is_plain = step.now.strength == Strength::Plain;
  history.reads = is_plain ? with_access(step, history.reads) : histories_.keep(history.reads);
  history.strong = is_plain ? histories_.keep(history.strong) : with_access(step, history.strong);
  histories_.set(cell, history, step.word);
}

Conflict RaceDetector::read(const Step& step, Id& cell) {
  const History history = histories_.get(cell, step.word);
  const Record& now = step.now;
  // A lane that was among several to write the same value may read it back.
  const bool wrote = exempt::kSameValue && is_warp(now.agent) && same_agent(history.write, now) &&
                     (history.write.lanes & now.lanes) != 0;
  Conflict conflict = wrote ? Conflict{} : conflict_with(step, history.write);
  // An atomic's write will meet all that its read could.
  if (step.access.instruction.kind == InstructionClass::Atomic) return conflict;
  if (!conflict && history.strong != 0) conflict = first_conflict(step, history.strong, true);
  if (!conflict && history.strong != 0) conflict = unfenced_volatile(step, history.strong);
  if (!conflict && !later_.known.empty()) conflict = later_conflict(step);
  if (!conflict && step.access.range.space == Space::Shared && is_async_proxy(now.agent))
    conflict = unfenced_for_proxy(step, history);
  remember(step, cell, history);
  return conflict;
}

Conflict RaceDetector::write(const Step& step, Id& cell) {
  History history = histories_.get(cell, step.word);
  const Access& access = step.access;
  const Record& now = step.now;
  const bool is_same_value =
      exempt::kSameValue && now.strength != Strength::Atomic &&
      std::memcmp(access.range.data + step.first, access.value + step.first, step.bytes) == 0;
  Conflict conflict = conflict_with(step, history.write);
  const bool is_plain = now.strength == Strength::Plain;
  // Threads that store the same value get the same result in any order.
  bool is_redundant = conflict && is_same_value;
  if (is_redundant) conflict = {};
  if (!conflict && history.strong != 0) {
    conflict = first_conflict(step, history.strong, true);
    if (conflict && is_same_value && conflict.other.strength == Strength::Volatile) {
      conflict = {};
      is_redundant = true;
    }
    if (!conflict && access.range.space == Space::Global)
      conflict = lost_update(step, history.strong);
  }
  for (const Id list : {history.reads, history.strong}) {
    const Conflict read = is_redundant || list == 0 || !minds_earlier_reads()
                              ? Conflict{}
                              : first_conflict(step, list, false);
    if (!read || read.other.writes) continue;
    // What an engine reads cannot be followed.
    if (is_warp(read.other.agent)) {
      note_later_write(step);
    } else {
      conflict = read;
    }
  }
  if (!is_plain) {
    remember(step, cell, history);
    return conflict;
  }
  Record write = now;
  if (is_redundant && same_agent(history.write, now) && history.write.time == now.time)
    write.lanes |= history.write.lanes;
  histories_.set(
      cell,
      is_redundant ? History{write, histories_.keep(history.reads), histories_.keep(history.strong)}
                   : History{write},
      step.word);
  return conflict;
}

void RaceDetector::suspect(Access& access, const Step& step, const Conflict& conflict) {
  if (access.suspicion.observer == nullptr) {
    // A full table lets the latest read at the same line stand for the rest.
    const auto [latest, is_new] = latest_at_line_.try_emplace(access.line);
    if (is_new || racing_reads_.size() < kMostRacingReads) {
      latest->second = static_cast<u32>(racing_reads_.size());
      racing_reads_.push_back(race_of(access, conflict));
    }
    access.suspicion = {this, latest->second, step.first};
  }
  access.suspicion.end = step.first + step.bytes;
}

void RaceDetector::on_access(Access& access) {
  if (access.exact_word_bytes == 0) return;
  ++access_number_;
  const MemoryRange& range = access.range;
  const Record now = record_of(access);
  if (now.strength != Strength::Plain && now.scope < Scope::Device && range.space == Space::Global)
    has_seen_narrow_scope_ = true;
  has_seen_engine_read_ = has_seen_engine_read_ || (access.engine != nullptr && !access.writes);
  const unsigned shift = std::countr_zero(access.exact_word_bytes);
  const auto start = static_cast<u64>(range.offset), end = start + range.bytes;
  const bool is_shared = range.space == Space::Shared;
  const bool can_repeat = is_shared && now.strength == Strength::Plain && later_.known.empty();
  if (!can_repeat || last_change_.by.lanes != now.lanes || !last_change_.by.is_same_access(now))
    last_change_.by.lanes = 0;
  Conflict racing_write;
  for (u64 from = start; from < end;) {
    const u64 word = from >> shift, next = std::min(end, (word + 1) << shift);
    Id& cell = cell_at(range, word, shift);
    if (last_change_.by.lanes != 0 && cell == last_change_.from) {
      histories_.assign(cell, last_change_.to);
      from = next;
      continue;
    }
    const LaterWrites::Word key(is_shared ? shared_[range.slot].number : kInGlobalMemory,
                                (word << shift) + (is_shared ? 0 : range.allocation->address));
    const Step step{access, now, word, key, from - start, next - from};
    const size_t doubts = later_.found.size();
    if (can_repeat) histories_.assign(last_change_.from, cell);
    const bool is_ordered =
        !access.writes || !can_repeat || !conflict_with(step, histories_.get(cell, word).write);
    const Conflict conflict = access.writes ? write(step, cell) : read(step, cell);
    last_change_.by = now;
    if (!can_repeat || conflict || !is_ordered || doubts != later_.found.size())
      last_change_.by.lanes = 0;
    if (can_repeat) histories_.assign(last_change_.to, cell);
    if (conflict) need_signals();
    if (conflict && access.writes) racing_write = conflict;
    if (conflict && !access.writes) suspect(access, step, conflict);
    from = next;
  }
  if (racing_write) reporter_.report(race_of(access, racing_write));
}

}  // namespace cudasim
