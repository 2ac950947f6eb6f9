// Takes a warp's plain load or store in global memory at once, if none of its words can race.
// Neighbouring words mostly have one history, and what becomes of that is worked out once.
#include "analysis/races/detector.h"

namespace cudasim {
namespace {

constexpr unsigned kMostLooks = 16;

}  // namespace

// How it stands to `now`, if that is the same for any word with this history and for all the lanes.
std::optional<bool> RaceDetector::is_before(const Record& earlier, const Step& step,
                                            LaneMask lanes) const {
  const Record& now = step.now;
  if (earlier.lanes == 0) return true;
  if (same_agent(earlier, now) && earlier.lanes == now.lanes && std::has_single_bit(now.lanes) &&
      earlier.lane_shift == now.lane_shift) {
    return true;
  }
  // Other lanes of its warp may have used the other words.
  Epoch epoch = earlier.epoch();
  epoch.lanes = kAllLanes;
  const WarpId warp = step.access.warp;
  const std::optional<bool> follow = ordering_.all_follow(warp, lanes, epoch);
  if (follow == true && earlier.writes && earlier.block != now.block &&
      ordering_.visibility(warp.block, epoch) != Visibility::Visible) {
    return std::nullopt;
  }
  return follow;
}

bool RaceDetector::is_quiet(const Step& step, LaneMask lanes, const History& history) const {
  if (history.strong != 0 || is_before(history.write, step, lanes) != true) return false;
  if (step.now.writes && !minds_earlier_reads()) return true;
  // A write must follow every read. A read only takes the place of those that it follows.
  unsigned looks = kMostLooks;
  for (Id list = history.reads; list != 0; list = histories_.tail(list)) {
    if (--looks == 0 || (!step.now.writes && is_compacted_at(histories_.length(list) + 1)))
      return false;
    const Record read = histories_.head(list, step.word);
    if (read.is_same_access(step.now)) continue;
    const std::optional<bool> follows = is_before(read, step, lanes);
    if (follows != true) return follows.has_value() && !step.now.writes;
  }
  return true;
}

bool RaceDetector::take_run(Access& access, u64 offset, const Shape::Run& run, LaneMask lanes) {
  const MemoryRange& range = access.range;
  const unsigned shift = std::countr_zero(access.exact_word_bytes);
  const u64 words_each = range.bytes >> shift, first = offset >> shift,
            end = first + words_each * (run.broadcast ? 1 : run.lanes);
  Record now = record_of(access);
  for (u64 word = first; word < end;) {
    const std::span<Id> page = global_.page_at(*range.allocation, word << shift, shift);
    const std::span<Id> rest = page.subspan((word << shift) % kPageBytes >> shift);
    const u64 most = std::min<u64>(rest.size(), end - word);
    u64 alike = 1;
    while (alike < most && rest[alike] == rest[0]) ++alike;

    access.lane = run.lane + static_cast<unsigned>((word - first) >> now.lane_shift);
    now.lanes = (run.broadcast ? kAllLanes >> (kWarpSize - run.lanes) : 1) << access.lane;
    const Step step{access, now, word, {}, 0, 0};
    const History history = histories_.get(rest[0], word);
    if (!is_quiet(step, lanes, history)) return false;
    now.writes ? histories_.set(rest[0], {now}, word) : remember(step, rest[0], history);
    histories_.assign_all(rest.subspan(1, alike - 1), rest[0]);
    word += alike;
  }
  return true;
}

// If it gives up partway, to check the same lanes again one by one changes nothing.
bool RaceDetector::takes_whole(const Request& request, unsigned word_bytes) {
  const bool writes = request.kind == AccessKind::Write;
  const Shape& shape = *request.shape;
  // Whether the toolkit rewrites a word depends on the value.
  if (request.bytes < word_bytes || (writes && (request.instruction.traits & kFromLibrary) != 0))
    return false;
  const auto later = later_.from({kInGlobalMemory, request.base}, 0);
  if (!writes && !later.empty() &&
      later[0].word < std::pair(kInGlobalMemory, request.base + shape.span))
    return false;
  Access access{request.warp,    0,       request.instruction, request.line, writes,
                Strength::Plain, nullptr, request.range,       nullptr,      word_bytes};
  for (const Shape::Run& run : shape.runs()) {
    if ((writes && run.broadcast) ||
        !take_run(access, request.range.offset + run.offset, run, request.lanes)) {
      return false;
    }
  }
  access_number_ += std::popcount(request.lanes);
  return true;
}

}  // namespace cudasim
