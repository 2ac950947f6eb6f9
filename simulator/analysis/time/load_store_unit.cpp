#include "analysis/time/load_store_unit.h"

#include <algorithm>

namespace cudasim::timing {

LoadStoreUnit::Outcome LoadStoreUnit::access(Scheduler& scheduler, SmWarp& warp,
                                             const SassInstruction& sass, const Event* event,
                                             double now) {
  const unsigned wavefronts = event != nullptr ? event->wavefronts : std::max(sass.bytes / 4, 1);
  const bool is_global = event != nullptr ? event->kind != Event::Kind::Shared : sass.is_local;
  if (is_global) l1.free_at = std::max(l1.free_at, path.has_room_at());
  const double taken = enter(scheduler, now, wavefronts);
  if (event != nullptr) conflict_cycles += event->conflicts;

  MemoryPath::Reply reply{taken + rates_.shared_latency};
  if (is_global)
    reply = event != nullptr ? to_global(warp, *event, taken) : spill(warp, sass, taken);
  if (sass.op == Op::Texture) {
    const double cycles = event != nullptr ? event->value : rates_.texture_interval;
    reply.at = std::max(reply.at, textures.serve(taken, cycles)) + rates_.texture_latency;
  }
  reply.at += (wavefronts - 1) * (rates_.wavefront_latency - 1);
  if (sass.op == Op::AsyncCopy) warp.copies_done = std::max(warp.copies_done, reply.at);
  return {{reply.at, reply.from_memory ? Wait::Memory : Wait::Cache, sass.origin},
          taken + rates_.shared_latency / 2};
}

double LoadStoreUnit::pass_through(Scheduler& scheduler, double now) {
  return enter(scheduler, now, 1) + rates_.shared_latency / 2;
}

MemoryPath::Reply LoadStoreUnit::to_global(SmWarp& warp, const Event& event, double now) {
  const auto lines = warp.trace->lines_of(event);
  warp.requests.add(now);
  if (event.kind == Event::Kind::Read) return path.read(warp.requests, lines, event.bypasses_l1);
  if (event.kind == Event::Kind::Atomic) return path.update(warp.requests, lines);
  return {warp.stores_done = path.write(warp.requests, lines)};
}

// Returns when L1 has taken the request.
double LoadStoreUnit::enter(Scheduler& scheduler, double now, unsigned wavefronts) {
  const double taken = l1.serve(now, wavefronts) - 1;
  scheduler.queued[scheduler.requests++ % kQueuedRequests] = taken;
  scheduler.pipe_free_at[kPipes] =
      std::max(now + 2, scheduler.queued[scheduler.requests % kQueuedRequests]);
  return taken;
}

// The trace has no spills, since the simulator needs none. Each warp's go to lines of its own.
MemoryPath::Reply LoadStoreUnit::spill(SmWarp& warp, const SassInstruction& sass, double now) {
  std::array<LineUse, 4> lines;
  for (u64 word = 0; word < lines.size(); ++word) {
    lines[word] = {.line = u64{1} << 47 | u64{warp.place} << 16 | (sass.stack_offset / 4 + word),
                   .sectors = 15,
                   .words = ~0U};
  }
  const auto used = std::span(lines).first(std::max(sass.bytes / 4, 1));
  warp.requests.add(now);
  if (sass.op == Op::Load) return path.read(warp.requests, used, false);
  return {warp.stores_done = path.write(warp.requests, used)};
}

}  // namespace cudasim::timing
