#include "machine/interpreter.h"

#include <utility>

#include "instructions/collective.h"
#include "machine/worker.h"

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
const Instruction* resume(Warp& warp) {
  const Path* first = first_ready_path(warp);
  if (first == nullptr) return nullptr;
  const Instruction* const next = first->next;
  warp.enter(first->frame);
  const std::vector<Instruction>& code = warp.frame->function->code;
  warp.stop = code.data() + code.size();
  warp.active = 0;
  auto kept = warp.paths.begin();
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
  warp.paths.erase(kept, warp.paths.end());
  return next;
}

template <bool FollowsUndefined>
void run_warp(Warp& warp) {
  Tally* const tallies = warp.worker->tallies.data();
  for (Path& path : warp.paths) {
    if (path.state == Path::State::Spinning) path.state = Path::State::Ready;
  }
  for (;;) {
    const Instruction* next = resume(warp);
    if (next == nullptr) {
      if (warp.paths.size() > 1 ||
          (warp.paths.size() == 1 && warp.paths[0].state == Path::State::AtCollective)) {
        if (complete_collectives(warp)) continue;
      }
      return;
    }
    do {
      Tally& tally = tallies[next->number];
      tally.executions += 1;
      tally.lanes += std::popcount(warp.active);
      if (FollowsUndefined && !warp.frame->taints.unused()) follow_undefined(warp, *next);
      next = next->run(warp, next);
    } while (std::less<>()(next, warp.stop));
    if (warp.active != 0) warp.park(warp.active, next, Path::State::Ready);
  }
}

}  // namespace

void run_block(Block& block) {
  Worker& worker = block.worker;
  const bool yielded_earlier = std::exchange(worker.yielded, false);
  do {
    block.has_ready_warps = false;
    for (Warp& warp : block.warps) {
      if (warp.alive == 0) continue;
      worker.rigor == Rigor::Screen ? run_warp<false>(warp) : run_warp<true>(warp);
    }
  } while (block.has_ready_warps && !worker.yielded);
  worker.yielded = worker.yielded || yielded_earlier;
}

}  // namespace cudasim
