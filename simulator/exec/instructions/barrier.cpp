#include "exec/instructions/barrier.h"

#include <utility>

#include "base/exemptions.h"
#include "exec/explain/explain.h"
#include "exec/instructions/modifiers.h"
#include "exec/instructions/opcodes.h"
#include "exec/sync.h"

namespace cudasim {
namespace {

enum class Mode : u8 { Count, All, Any, Wait, Arrive };  // the first three are reductions

struct Arrival {
  Mode mode;
  bool aligned;  // every thread must arrive at this same instruction
};

constexpr Semantics kWithinBlock{Strength::Atomic, Scope::Block, true, true};

// The sources of a barrier instruction.
constexpr size_t kId = 0, kExpected = 1, kVote = 2;

bool is_complete(const Block& block, const Barrier& barrier) {
  if (exempt::kExitedThread && barrier.waiting_threads == block.alive_threads) return true;
  if (barrier.expected == 0 && barrier.threads < block.alive_threads) return false;
  u32 whole_warps = 0;
  bool everyone = true;
  for (const Warp& warp : block.warps) {
    const LaneMask arrived = barrier.arrived[warp.index];
    const bool whole = (warp.alive & ~arrived) == 0;
    whole_warps += whole && arrived != 0 ? 1 : 0;
    everyone = everyone && whole;
  }
  return everyone || (barrier.expected != 0 && whole_warps * kWarpSize >= barrier.expected);
}

[[gnu::noinline]] void deliver_vote(const Path& path, const Barrier& barrier) {
  if (path.next->destinations.empty()) return;
  const Mode mode = path.next->detail<Arrival>().mode;
  const bool holds = mode == Mode::All ? barrier.votes == barrier.threads : barrier.votes != 0;
  const u32 result = mode == Mode::Count ? barrier.votes : holds ? ~u32{0} : 0;
  const Operand destination = path.next->destinations[0];
  for (const unsigned lane : EachLane{path.lanes}) {
    path.frame->registers[destination.offset / sizeof(Slot)].lanes[lane] = result;
    path.frame->taints.set(destination, lane, barrier.vote_taint);
  }
}

SyncObject named_barrier(const Block& block, unsigned id) {
  return {block.slot, SyncObject::kFirstNamedBarrier + id};
}

SyncObject cluster_barrier(const Cluster& cluster) {
  return {cluster.blocks.front().slot, SyncObject::kClusterBarrier};
}

void order_threads(Block& block, unsigned id) {
  const Barrier& barrier = block.barriers[id];
  const SyncObject object = named_barrier(block, id);
  const auto notify_for_waiters = [&](Sync::Kind kind) {
    for (const Warp& warp : block.warps) {
      if (barrier.waiting[warp.index] != 0)
        notify(warp, kind, barrier.waiting[warp.index], object, kWithinBlock);
    }
  };
  if (barrier.waiting_threads == block.alive_threads) {
    synchronise_block(block);
  } else {
    notify_for_waiters(Sync::Kind::Arrive);
    block.worker.notify({.kind = Sync::Kind::Complete, .object = object});
    notify_for_waiters(Sync::Kind::Wait);
  }
  if (barrier.threads != barrier.waiting_threads || barrier.threads != block.alive_threads) {
    block.worker.notify({.kind = Sync::Kind::Reset, .object = object});
  }
}

void open(Block& block, unsigned id) {
  Barrier& barrier = block.barriers[id];
  if (block.split_barrier && block.alive_threads < block.split_barrier->alive) {
    const SplitBarrier split = *block.split_barrier;
    block.split_barrier.reset();
    report_split_barrier(block, split);
  }
  order_threads(block, id);
  const auto release = [](Path& path) {
    ++path.next;
    path.state = Path::State::Ready;
  };
  const bool is_plain = barrier.waiting_threads == block.alive_threads && !barrier.has_votes;
  for (Warp& warp : block.warps) {
    if (is_plain && warp.paths.size() == 1) {
      release(*warp.paths.begin());
      continue;
    }
    for (Path& path : warp.paths) {
      if ((path.lanes & barrier.waiting[warp.index]) == 0) continue;
      if (barrier.has_votes) deliver_vote(path, barrier);
      release(path);
    }
  }
  for (unsigned warp = 0; warp < block.warps.size(); warp += kVectorLanes) {
    store_vector(&barrier.arrived[warp], Vector{});
    store_vector(&barrier.waiting[warp], Vector{});
  }
  barrier.threads = barrier.waiting_threads = barrier.votes = 0;
  barrier.has_votes = false;
  barrier.vote_taint = {};
  block.barriers_in_use &= ~(1U << id);
  block.has_ready_warps = block.worker.progressed = true;
}

// The instruction, together with the calls that led to it.
u64 place_in_program(const Warp& warp, const Instruction& instruction) {
  u64 place = instruction.number;
  for (const Frame* frame = warp.frame; frame->call != nullptr; frame = frame->caller) {
    place = std::rotl(place, 21) ^ (u64{frame->call->number} + 1) << 32;
  }
  return place;
}

// __syncthreads() must be reached by all threads at the same place. cooperative_groups' sync() need
// not be, so there the mistake shows only when some threads later run out of barriers first.
void check_same_place(Warp& warp, const Instruction& instruction, Barrier& barrier) {
  const u64 place = place_in_program(warp, instruction);
  const u32 line = user_line(warp, instruction);
  const u32 thread = warp.thread(first_lane(warp.active));
  if (barrier.threads == 0) {
    barrier.first_place = place;
    barrier.first_line = line;
    barrier.first_thread = thread;
  }
  if (place == barrier.first_place || barrier.expected != 0) return;
  Block& block = *warp.block;
  const SplitBarrier split{
      {barrier.first_line, line}, {barrier.first_thread, thread}, block.alive_threads};
  if (instruction.detail<Arrival>().aligned) return report_split_barrier(block, split);
  if (!block.split_barrier) block.split_barrier = split;
}

[[gnu::noinline]] const Instruction* arrive(Warp& warp, const Instruction* instruction) {
  const unsigned leader = first_lane(warp.active);
  const u32 id = warp.read<u32>(instruction->sources[kId])[leader] % Block::kBarriers;
  Block& block = *warp.block;
  Barrier& barrier = block.barriers[id];
  barrier.expected = warp.read<u32>(instruction->sources[kExpected])[leader];
  check_same_place(warp, *instruction, barrier);
  block.barriers_in_use |= 1U << id;
  barrier.arrived[warp.index] |= warp.active;
  barrier.threads += std::popcount(warp.active);
  const Mode mode = instruction->detail<Arrival>().mode;
  if (mode < Mode::Wait) {
    barrier.has_votes = true;
    const Operand vote = instruction->sources[kVote];
    barrier.votes += std::popcount(warp.lanes_where(vote) & warp.active);
    if (const LaneMask undefined = warp.frame->taints.lanes(vote) & warp.active) {
      barrier.vote_taint = warp.frame->taints.get(vote, first_lane(undefined));
    }
  }
  if (mode == Mode::Arrive) {
    notify(warp, Sync::Kind::Arrive, warp.active, named_barrier(block, id), kWithinBlock);
  } else {
    barrier.waiting[warp.index] |= warp.active;
    barrier.waiting_threads += std::popcount(warp.active);
    warp.park(warp.active, instruction, Path::State::AtBarrier);
  }
  if (is_complete(block, barrier)) open(block, id);
  return instruction + 1;
}

// A short cut for a plain __syncthreads() in the kernel itself, at the same place as the others.
const Instruction* sync_threads(Warp& warp, const Instruction* instruction) {
  Block& block = *warp.block;
  Barrier& barrier = block.barriers[0];
  if (warp.frame->call != nullptr) return arrive(warp, instruction);
  const LaneMask lanes = warp.active;
  if (barrier.threads == 0) {
    barrier.expected = 0;
    check_same_place(warp, *instruction, barrier);
    block.barriers_in_use |= 1;
  } else if (barrier.first_place != instruction->number || barrier.expected != 0) {
    return arrive(warp, instruction);
  }
  const u32 count = std::popcount(lanes);
  barrier.arrived[warp.index] |= lanes;
  barrier.waiting[warp.index] |= lanes;
  barrier.waiting_threads += count;
  warp.park(lanes, instruction, Path::State::AtBarrier);
  barrier.threads += count;
  if (barrier.threads >= block.alive_threads && is_complete(block, barrier)) open(block, 0);
  return instruction + 1;
}

void decode_barrier(Decoder& decoder) {
  decoder.take("cta");
  const bool aligned = decoder.take("aligned") || decoder.opcode() == "bar";
  const bool reduces = decoder.take("red");
  const int mode = decoder.take_one_of({"popc", "and", "or", "sync", "arrive"});
  if (mode < 0 || reduces != (static_cast<Mode>(mode) < Mode::Wait))
    throw Unsupported("this barrier");
  const size_t first = reduces ? 1 : 0;
  if (reduces) decoder.destination(0, decoder.take_type());
  decoder.source(first, ptx::kB32);
  const bool counted = decoder.operand_count() == (reduces ? 4 : 2);
  counted ? decoder.source(first + 1, ptx::kB32) : decoder.constant(0);
  if (reduces) decoder.source(decoder.operand_count() - 1, ptx::kPredicate);
  decoder.attach(Arrival{static_cast<Mode>(mode), aligned});
  const ptx::Operand& id = decoder.operand(first);
  const bool is_plain = static_cast<Mode>(mode) == Mode::Wait && !counted &&
                        id.kind == ptx::Operand::Kind::Integer && id.value == 0;
  decoder.emit(is_plain ? sync_threads : arrive, Flow::Handled, 0);
}

void open_cluster_barrier_if_complete(Cluster& cluster) {
  // The last warps are most often the last to arrive.
  for (auto block = cluster.blocks.rbegin(); block != cluster.blocks.rend(); ++block) {
    for (auto warp = block->warps.rbegin(); warp != block->warps.rend(); ++warp) {
      if ((warp->alive & ~warp->extras->awaiting_cluster) != 0) return;
    }
  }
  for (Block& block : cluster.blocks) {
    for (WarpExtras& extras : block.extras) extras.awaiting_cluster = 0;
  }
  cluster.blocks.front().worker.notify(
      {.kind = Sync::Kind::Complete, .object = cluster_barrier(cluster)});
}

const Instruction* arrive_in_cluster(Warp& warp, const Instruction* instruction) {
  Cluster& cluster = *warp.block->cluster;
  warp.extras->awaiting_cluster |= warp.active;
  notify(warp, Sync::Kind::Arrive, warp.active, cluster_barrier(cluster), instruction->semantics);
  warp.worker->progressed = true;
  open_cluster_barrier_if_complete(cluster);
  return instruction + 1;
}

const Instruction* wait_for_cluster(Warp& warp, const Instruction* instruction) {
  Cluster& cluster = *warp.block->cluster;
  // Threads that it waited for may have exited meanwhile.
  if ((warp.extras->awaiting_cluster & warp.active) != 0) open_cluster_barrier_if_complete(cluster);
  if ((warp.extras->awaiting_cluster & warp.active) == 0) {
    notify(warp, Sync::Kind::Wait, warp.active, cluster_barrier(cluster), instruction->semantics);
    warp.worker->progressed = true;
  } else {
    warp.park(warp.active, instruction, Path::State::Spinning);
    warp.block->has_spinning_warps = true;
  }
  return instruction + 1;
}

template <Handler Step>
void decode_cluster_barrier(Decoder& decoder) {
  decoder.take("aligned");
  take_semantics(decoder, {Strength::Atomic, Scope::Cluster, true, true});
  decoder.emit(Step, Flow::Handled, 0);
}

}  // namespace

void open_complete_barriers(Block& block) {
  for (const unsigned id : EachLane{block.barriers_in_use}) {
    if (is_complete(block, block.barriers[id])) open(block, id);
  }
}

void add_barrier_opcodes(OpcodeTable& table) {
  table["bar"] = table["barrier"] = decode_barrier;
  table["barrier.cluster.arrive"] = decode_cluster_barrier<arrive_in_cluster>;
  table["barrier.cluster.wait"] = decode_cluster_barrier<wait_for_cluster>;
}

}  // namespace cudasim
