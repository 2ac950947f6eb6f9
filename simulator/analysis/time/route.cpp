#include "analysis/time/route.h"

#include <algorithm>
#include <utility>

namespace cudasim::timing {
namespace {

constexpr u32 kUnreached = ~u32{0};

// ptxas calls a routine for the rare cases of a division or a root. This keeps paths out of them.
constexpr u32 kCallLength = 200;

}  // namespace

Router::Router(const MachineCode& code)
    : code_(code), start_(static_cast<u32>(code.blocks.size())), reaches_(start_ + 1) {}

u32 Router::length_of(u32 block) const {
  const SassBlock& found = code_.blocks[block];
  const SassInstruction& last = code_.instructions[found.end - 1];
  return found.end - found.first + (last.op == Op::Call && !last.predicated ? kCallLength : 0);
}

bool Router::stops_at(u32 block) const {
  for (const Landmark& landmark : code_.blocks[block].landmarks) {
    if (landmark.certain != 0) return true;
  }
  return false;
}

Router::Path Router::Reach::path_to(u32 block) const {
  Path path;
  for (; block != kUnreached; block = previous[block]) path.insert(path.begin(), block);
  return path;
}

const Router::Reach& Router::reach_from(u32 block) {
  Reach& reach = reaches_[block];
  if (!reach.length.empty()) return reach;
  reach.length.assign(start_, kUnreached);
  reach.previous.assign(start_, kUnreached);
  Path pending;
  const auto offer = [&](u32 next, u32 previous, u32 so_far) {
    if (so_far + length_of(next) >= reach.length[next]) return;
    reach.length[next] = so_far + length_of(next);
    reach.previous[next] = previous;
    if (!stops_at(next)) pending.push_back(next);
  };
  for (const u32 next : block == start_ ? Path{0} : code_.blocks[block].successors) {
    offer(next, kUnreached, 0);
  }
  for (size_t index = 0; index < pending.size(); ++index) {  // NOLINT(modernize-loop-convert)
    const u32 passed = pending[index];
    for (const u32 next : code_.blocks[passed].successors)
      offer(next, passed, reach.length[passed]);
  }
  return reach;
}

template <class Wanted>
Router::Path Router::path_to_nearest(u32 from, const Wanted& wanted) {
  const Reach& reach = reach_from(from);
  u32 nearest = kUnreached, least = kUnreached;
  for (u32 block = 0; block < start_; ++block) {
    if (reach.length[block] == kUnreached || !wanted(block)) continue;
    if (const u32 before = reach.length[block] - length_of(block); before < least) {
      nearest = block;
      least = before;
    }
  }
  return reach.path_to(nearest);
}

// Where the lanes of a warp have parted, it goes from the end of one side to the start of the
// other, which no branch does.
const std::vector<Router::Way>& Router::ways_to(u32 landmark, u32 from) {
  const auto [known, is_new] = ways_.try_emplace(u64{landmark} << 32 | from);
  for (u32 target = 0; is_new && target < start_; ++target) {
    const std::vector<Landmark>& there = code_.blocks[target].landmarks;
    const auto is_it = [&](const Landmark& each) { return each.origin == landmark; };
    if (std::none_of(there.begin(), there.end(), is_it)) continue;
    if (const Reach& reach = reach_from(from); reach.length[target] != kUnreached) {
      known->second.push_back({reach.path_to(target), reach.length[target], false});
      continue;
    }
    Way way{path_to_nearest(from, [&](u32 block) { return stops_at(block); }), kUnreached, true};
    if (!way.blocks.empty()) way.blocks.pop_back();
    Path approach{target};
    for (u32 fork = 0; fork <= start_; ++fork) {
      if (fork != start_ && !stops_at(fork)) continue;
      if (const Reach& reach = reach_from(fork); reach.length[target] < way.length) {
        way.length = reach.length[target];
        approach = reach.path_to(target);
      }
    }
    approach[0] |= Route::kDiverged;
    for (const u32 block : approach) way.blocks.push_back(block);
    known->second.push_back(way);
  }
  return known->second;
}

// Empty for a function of the program's own, through which its landmarks lead.
const Router::Path& Router::routine_called_by(u32 block) {
  const auto [known, is_new] = routines_.try_emplace(block);
  if (!is_new) return known->second;
  const u32 entry = code_.blocks[block].successors.back();
  const auto returns = [&](u32 each) { return last_op(each) == Op::Return && !stops_at(each); };
  if (stops_at(entry)) return known->second;
  Path path = returns(entry) ? Path() : path_to_nearest(entry, returns);
  if (returns(entry) || !path.empty()) path.insert(path.begin(), entry);
  return known->second = path;
}

class Router::Walk {
 public:
  Walk(Router& router, const WarpTrace& trace)
      : router_(router),
        code_(router.code_),
        events_(trace.events),
        count_(static_cast<u32>(events_.size())),
        next_alike_(count_),
        untaken_(code_.origins.size(), count_),
        passed_(count_) {
    for (u32 index = count_; index-- > 0;) {
      next_alike_[index] = std::exchange(untaken_[queue_of(events_[index].origin)], index);
      const Event& event = events_[index];
      passed_[index] = code_.origins[event.origin].is_landmark && !event.is_rare_case ? 0 : 1;
    }
  }

  Route to_the_end() {
    u32 at = router_.start_;
    for (skip_passed(); cursor_ < count_; skip_passed()) {
      const Way* const way = best_of(router_.ways_to(events_[cursor_].origin, at));
      // Only other lanes can run a block again that is in no loop. So ptxas has merged this
      // statement's runs into fewer instructions.
      const bool is_merged = way != nullptr && way->blocks.back() == (at | Route::kDiverged) &&
                             !events_[cursor_].has_other_lanes;
      if (way == nullptr || is_merged) {
        passed_[cursor_] = 1;
        continue;
      }
      const u32 landmark = cursor_;
      for (size_t step = 0; step + 1 < way->blocks.size(); ++step) enter(way->blocks[step]);
      at = way->blocks.back() & ~Route::kDiverged;
      match(code_.blocks[at], true);
      skip_passed();
      enter(way->blocks.back());
      last_cursor_ = landmark;
      for (; rare_cases_done_ < cursor_; ++rare_cases_done_) {
        const Event& event = events_[rare_cases_done_];
        if (event.is_rare_case) enter(code_.origins[event.origin].call_block | Route::kDiverged);
      }
    }
    if (at != router_.start_ && router_.last_op(at) == Op::Exit) return std::move(route_);
    const auto exits = [&](u32 block) {
      return router_.last_op(block) == Op::Exit && !router_.stops_at(block);
    };
    for (const u32 block : router_.path_to_nearest(at, exits)) enter(block);
    return std::move(route_);
  }

 private:
  u32 queue_of(u32 origin) const {
    return code_.origins[origin].event_op == Op::Texture ? 0 : origin;
  }

  void skip_passed() {
    while (cursor_ < count_ && passed_[cursor_] != 0) ++cursor_;
  }

  // Of a loop's unrolled copies, this takes the largest that the trips to come would fill.
  const Way* best_of(const std::vector<Way>& ways) {
    const Way* best = nullptr;
    int best_score = 0;
    for (const Way& way : ways) {
      const auto [found, missing] =
          match(code_.blocks[way.blocks.back() & ~Route::kDiverged], false);
      if (missing > (way.diverges ? found : 3 * found)) continue;
      const int score = 2 * (found - 2 * missing) - (way.diverges ? 1 : 0);
      if (best == nullptr || score > best_score ||
          (score == best_score && way.length < best->length)) {
        best = &way;
        best_score = score;
      }
    }
    return best;
  }

  // How many of the coming landmarks the block has, and how many more it is certain to pass.
  std::pair<int, int> match(const SassBlock& block, bool passes) {
    left_ = block.landmarks;
    const auto take = [&](u32 index, bool even_predicated) {
      for (Landmark& landmark : left_) {
        if (landmark.origin != events_[index].origin) continue;
        if (landmark.certain == 0 && (!even_predicated || landmark.predicated == 0)) break;
        --(landmark.certain != 0 ? landmark.certain : landmark.predicated);
        if (passes) passed_[index] = 1;
        return true;
      }
      return false;
    };
    int found = 0, missing = 0;
    u32 index = cursor_;
    for (; index < count_ && (passed_[index] != 0 || (take(index, true) && ++found != 0));) ++index;
    for (const Landmark& landmark : left_) missing += static_cast<int>(landmark.certain);
    // ptxas may have moved a landmark up past a few others.
    constexpr u32 kFarthestMove = 32;
    const u32 end = passes && missing != 0 ? std::min(count_, index + kFarthestMove) : 0;
    for (; index < end; ++index) {
      if (passed_[index] == 0) take(index, false);
    }
    return {found, missing};
  }

  u32 event_for(const SassInstruction& sass) {
    if (!sass.has_events) return Route::kNoEvent;
    u32& next = untaken_[queue_of(sass.origin)];
    // ptxas moves no barrier. A warp that met the others at an earlier or a later one than is due
    // would be out of step with them from then on.
    const bool stays_put = sass.op == Op::Barrier || sass.op == Op::Mbarrier;
    while (stays_put && next < last_cursor_) next = next_alike_[next];
    if (next >= (sass.predicated || stays_put ? cursor_ : count_)) return Route::kPredicatedOff;
    return std::exchange(next, next_alike_[next]);
  }

  void enter(u32 marked_block) {
    const u32 index = marked_block & ~Route::kDiverged;
    const SassBlock& block = code_.blocks[index];
    const size_t first_event = route_.events.size();
    unsigned tries = 1;
    for (const u32 taker : block.event_takers) {
      const SassInstruction& sass = code_.instructions[taker];
      const u32 event = route_.events.emplace_back(event_for(sass));
      if (event < count_) tries = std::max<unsigned>(tries, events_[event].tries);
    }
    route_.blocks.push_back(marked_block);
    route_.instructions += u64{tries} * (block.end - block.first);
    for (; tries > 1; --tries) {
      route_.blocks.push_back(index);
      for (size_t taker = 0; taker < block.event_takers.size(); ++taker) {
        route_.events.push_back(route_.events[first_event + taker]);
      }
    }
    const SassInstruction& last = code_.instructions[block.end - 1];
    if (last.op != Op::Call || last.predicated || in_routine_) return;
    in_routine_ = true;
    for (const u32 step : router_.routine_called_by(index)) enter(step);
    in_routine_ = false;
  }

  Router& router_;
  const MachineCode& code_;
  const std::vector<Event>& events_;
  const u32 count_;
  std::vector<u32> next_alike_;  // the next event in the same queue
  std::vector<u32> untaken_;     // for each queue, its first event that no instruction has taken
  std::vector<u8> passed_;
  std::vector<Landmark> left_;
  u32 cursor_ = 0;           // the first landmark that has not been passed
  u32 last_cursor_ = 0;      // where it was before the last step
  u32 rare_cases_done_ = 0;  // up to this event
  bool in_routine_ = false;
  Route route_;
};

Route Router::route(const WarpTrace& trace) { return Walk(*this, trace).to_the_end(); }

}  // namespace cudasim::timing
