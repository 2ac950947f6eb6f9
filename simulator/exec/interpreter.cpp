#include "exec/interpreter.h"

#include <utility>

#include "exec/instructions/collective.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

// The deepest call goes first, and within a frame the earliest path, so that the others can be
// joined where they wait.
const Path* first_ready_path(const Warp& warp) {
  const Path* first = nullptr;
  for (const Path& path : warp.paths) {
    if (path.state != Path::State::Ready) continue;
    if (first == nullptr || path.frame->depth > first->frame->depth ||
        (path.frame == first->frame && path.next < first->next)) {
      first = &path;
    }
  }
  return first;
}

// Makes the next path the running one, and returns its instruction; null if none is ready.
[[gnu::noinline]] const Instruction* choose_path(Warp& warp) {
  const Path* first = first_ready_path(warp);
  if (first == nullptr && warp.at_collectives != 0 && complete_collectives(warp)) {
    first = first_ready_path(warp);
  }
  if (first == nullptr) return nullptr;
  const Instruction* const next = first->next;
  warp.enter(first->frame);
  warp.stop = warp.frame->end;
  warp.active = 0;
  Path* kept = warp.paths.begin();
  for (const Path& path : warp.paths) {
    if (path.state == Path::State::Ready && path.frame == warp.frame) {
      if (path.next == next) {
        warp.active |= path.lanes;
        continue;
      }
      warp.stop = std::min(warp.stop, path.next);
    }
    *kept++ = path;
  }
  warp.paths.shrink_to(static_cast<size_t>(kept - warp.paths.begin()));
  return next;
}

// As choose_path, with a short cut for a warp whose lanes are all in one place.
inline const Instruction* resume(Warp& warp) {
  if (warp.paths.size() == 0) return nullptr;
  const Path& only = *warp.paths.begin();
  if (warp.paths.size() > 1 || only.state == Path::State::AtCollective) return choose_path(warp);
  if (only.state != Path::State::Ready) return nullptr;
  warp.enter(only.frame);
  warp.stop = only.frame->end;
  warp.active = only.lanes;
  warp.paths.shrink_to(0);
  return only.next;
}

// Returns the run's last instruction.
const Instruction* report_run(const Warp& warp, const Instruction* first) {
  const Instruction* last = first;
  while ((last->traits & kPure) != 0 && last + 1 < warp.stop) ++last;
  for (Observer* observer : warp.worker->observers.of_runs) {
    observer->on_run({id_of(warp), first, last + 1, warp.active});
  }
  return last;
}

template <bool ReportsRuns>
void run_warps(Block& block) {
  Tally& tally = block.worker.tally;
  const Instruction* next = nullptr;
  LaneMask lanes = 0;
  try {
    for (Warp& warp : block.warps) {
      while ((next = resume(warp)) != nullptr) {
        lanes = warp.active;
        tally.start(next->number, lanes);
        [[maybe_unused]] const Instruction* last_of_run = nullptr;
        do {
          if (ReportsRuns && last_of_run == nullptr) last_of_run = report_run(warp, next);
          const Instruction* const own = next;
          next = warp.frame->taints.unused() ? own->run(warp, own) : run_with_undefined(warp, own);
          if (ReportsRuns && (next <= own || next > last_of_run)) last_of_run = nullptr;
        } while (std::less<>()(next, warp.stop));
        tally.stop(next->number, lanes);
        if (warp.active != 0) warp.park(warp.active, next, Path::State::Ready);
      }
    }
  } catch (const Abort&) {
    while (next != nullptr && next->chains) ++next;
    if (next != nullptr) tally.stop(next->number + 1, lanes);
    throw;
  }
}

}  // namespace

void run_block(Block& block) {
  if (std::exchange(block.has_spinning_warps, false)) {
    for (Warp& warp : block.warps) {
      for (Path& path : warp.paths) {
        if (path.state == Path::State::Spinning) path.state = Path::State::Ready;
      }
    }
  }
  do {
    block.has_ready_warps = false;
    block.worker.observers.of_runs.empty() ? run_warps<false>(block) : run_warps<true>(block);
  } while (block.has_ready_warps && !block.has_spinning_warps);
}

}  // namespace cudasim
