#include "exec/instructions/mbarrier.h"

#include "exec/access/access.h"
#include "exec/explain/explain.h"
#include "exec/instructions/alike.h"
#include "exec/instructions/control.h"
#include "exec/instructions/lanewise.h"
#include "exec/instructions/modifiers.h"
#include "exec/instructions/opcodes.h"
#include "exec/sync.h"

namespace cudasim {
namespace {

constexpr u64 kMbarrierBytes = 8;

// Active lanes that come one after another, and name the same barrier with the same value. They
// take their step together, which is quick and keeps vector clocks short.
struct Party {
  Accessor leader;
  LaneMask lanes;
  u64 address;
  u32 value;

  s64 size() const { return std::popcount(lanes); }
};

// Those with a result write it for the warp's active lanes.
using Step = void (*)(const Party& party);

struct Form {
  Step step;
  Space space;
  bool drops = false;          // the thread takes no part in later phases
  bool expects_bytes = false;  // the value is bytes to expect, and not a count of arrivals
};

const Form& form_of(const Party& party) { return party.leader.instruction.detail<Form>(); }

MbarrierAt barrier_of(const Party& party) {
  return find_mbarrier(party.leader, form_of(party).space, party.address, party.lanes);
}

MemoryRange locate_mbarrier(const Accessor& accessor, Space space, u64 address) {
  const MemoryRange range =
      locate(accessor, space, address, kMbarrierBytes, kMbarrierBytes, AccessKind::Write);
  if (range.data == nullptr) throw Abort{Fault::IllegalAddress};
  if (range.space != Space::Shared) report_unset_mbarrier(accessor, range);
  const Launch& launch = accessor.warp.worker->launch;
  if (launch.checked && launch.kernel.shared_levels[range.array] < CheckLevel::Clocks)
    raise_shared_level(launch.kernel, range.array, CheckLevel::Clocks);
  return range;
}

SyncObject mbarrier_in(const MemoryRange& range) {
  return {range.slot, static_cast<u64>(range.offset)};
}

// With no lanes, the bytes stop being an mbarrier.
void notify_of_reset(const Warp& warp, const MemoryRange& range, LaneMask initialiser) {
  warp.worker->notify({.kind = Sync::Kind::Reset,
                       .warp = id_of(warp),
                       .lanes = initialiser,
                       .object = mbarrier_in(range),
                       .range = &range});
}

void initialise(const Party& party) {
  Warp& warp = party.leader.warp;
  const MemoryRange range = locate_mbarrier(party.leader, form_of(party).space, party.address);
  for (const unsigned lane : EachLane{party.lanes}) {
    const std::array<std::byte, kMbarrierBytes> opaque{};
    notify_of_reset(warp, range, 0);
    write_memory({warp, party.leader.instruction, lane}, range, opaque.data(), nullptr);
    notify_of_reset(warp, range, lane_bit(lane));
  }
  auto& mbarriers = warp.worker->blocks[range.slot]->mbarriers;
  const auto [entry, is_new] = mbarriers.try_emplace(range.offset);
  Mbarrier& barrier = entry->second;
  if (is_new) {
    barrier.agent = kFirstMbarrierAgent + mbarriers.size() % (kAgentCount - kFirstMbarrierAgent);
  }
  barrier = {true, party.value, party.value, 0, 0, barrier.agent, barrier.time};
}

void invalidate(const Party& party) {
  const auto& [warp, instruction, leader, strength, background] = party.leader;
  for (const unsigned lane : EachLane{party.lanes}) {
    const Accessor accessor{warp, instruction, lane};
    find_mbarrier(accessor, form_of(party).space, party.address).state.valid = false;
    notify_of_reset(warp, locate_mbarrier(accessor, form_of(party).space, party.address), 0);
  }
}

template <s64 kSign>
void complete_bytes(const Party& party) {
  const MbarrierAt at = barrier_of(party);
  for (s64 lane = 0; lane < party.size(); ++lane) at.complete_bytes(kSign * party.value);
}

LaneMask lowest_lanes(LaneMask lanes, s64 count) {
  if (count >= std::popcount(lanes)) return lanes;
  LaneMask rest = lanes;
  for (; count > 0; --count) rest &= rest - 1;
  return lanes & ~rest;
}

// A token holds the phase, and above it the count that was pending.
void give_tokens(Warp& warp, Operand destination, const Mbarrier& barrier, u32 count) {
  Lanes<u64> tokens;
  const auto token_after = [phase = barrier.phase, pending = static_cast<u32>(barrier.pending),
                            count](u32 arrivals) {
    return phase | u64{pending - arrivals * count} << 32;
  };
  for (u32 lane = 0; lane < kWarpSize; ++lane) tokens[lane] = token_after(lane);
  u32 arrivals = 0;
  for (const unsigned lane : EachLane{warp.active == kAllLanes ? 0 : warp.active})
    tokens[lane] = token_after(arrivals++);
  warp.write(destination, tokens);
}

void arrive(const Party& party) {
  const Form& form = form_of(party);
  Warp& warp = party.leader.warp;
  const Instruction& instruction = party.leader.instruction;
  const MbarrierAt at = barrier_of(party);
  Mbarrier& barrier = at.state;
  const u32 count = form.expects_bytes ? 1 : party.value;
  for (LaneMask rest = party.lanes; rest != 0; rest &= ~warp.active) {
    // Those after the one that may end the phase arrive for the next.
    const bool all_fit = barrier.pending >= s64{count} * std::popcount(rest);
    const s64 room = barrier.pending <= 0 ? 1
                     : all_fit            ? kWarpSize
                                          : (barrier.pending - 1) / count + 1;
    warp.active = lowest_lanes(rest, room);
    for (const Operand token : instruction.destinations) give_tokens(warp, token, barrier, count);
    const s64 arrivals = std::popcount(warp.active);
    if (form.expects_bytes) barrier.pending_bytes += arrivals * party.value;
    if (form.drops) barrier.expected -= arrivals * count;
    barrier.pending -= arrivals * count;
    notify(warp, Sync::Kind::Arrive, warp.active, at.object, instruction.semantics);
    at.complete_phase_if_due();
  }
}

void test(const Party& party) {
  Warp& warp = party.leader.warp;
  const Instruction& instruction = party.leader.instruction;
  const MbarrierAt at = barrier_of(party);
  const bool complete = ((at.state.phase ^ party.value) & 1) != 0;
  if (complete) {
    notify(warp, Sync::Kind::Wait, party.lanes, at.object, instruction.semantics);
  } else {
    note_poll(warp, poll_digest(party.address, at.state.phase));
  }
  Lanes<u32> results;
  results.fill(to_stored(complete));
  for (const Operand result : instruction.destinations) warp.write(result, results);
}

const Instruction* run_steps(Warp& warp, const Instruction* instruction) {
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  const Operand value = instruction->sources[1];
  if (warp.reads_undefined) require_defined(warp, *instruction, value, "an mbarrier");
  const LaneMask active = warp.active;
  for (LaneMask rest = active; rest != 0;) {
    LaneMask lanes = leading_alike(addresses, rest);
    // A wait takes only the phase from its token.
    lanes = value.wide ? leading_alike<u64>(warp.read<u64>(value), lanes, ~u32{0})
                       : leading_alike(warp.read<u32>(value), lanes);
    const unsigned lane = first_lane(lanes);
    warp.active = lanes;
    instruction->detail<Form>().step({{warp, *instruction, lane},
                                      lanes,
                                      addresses[lane],
                                      static_cast<u32>(warp.read_lane(value, lane))});
    rest &= ~lanes;
  }
  warp.active = active;
  for (const Operand result : instruction->destinations) warp.frame->taints.define(result, active);
  return instruction + 1;
}

// try_wait may suspend the thread for a while, which spares it some turns of its polling loop.
const Instruction* wait_a_while(Warp& warp, const Instruction* instruction) {
  if (has_given_way(warp) || warp.reads_undefined) return run_steps(warp, instruction);
  const unsigned lane = first_lane(warp.active);
  const SharedAddress address{
      static_cast<u32>(warp.read_lane(instruction->sources[0], lane) + instruction->offset)};
  const auto found = warp.block->mbarriers.find(address.offset());
  if (found == warp.block->mbarriers.end() ||
      ((found->second.phase ^ warp.read_lane(instruction->sources[1], lane)) & 1) != 0) {
    return run_steps(warp, instruction);
  }
  give_way(warp, *instruction);
  return instruction + 1;
}

template <Step Run>
void decode_step(Decoder& decoder) {
  Form form{Run, take_space(decoder)};
  form.drops = decoder.take("arrive_drop");
  form.expects_bytes = decoder.take("expect_tx");
  const bool may_suspend = decoder.take("try_wait");
  decoder.take_one_of({"arrive", "test_wait"});
  decoder.take("parity");
  decoder.take("noComplete");
  decoder.take("b64");
  take_semantics(decoder, {Strength::Atomic, Scope::Block, true, true});
  const bool has_result = decoder.operand(0).kind != ptx::Operand::Kind::Address;
  if (has_result) decoder.destination(0, Run == test ? ptx::kPredicate : ptx::kB64);
  const size_t value = has_result ? 2 : 1;
  decoder.pending().offset = decoder.address(value - 1);
  decoder.operand_count() > value ? decoder.source(value, ptx::kB32) : decoder.constant(1);
  decoder.attach(form);
  decoder.emit(may_suspend ? wait_a_while : run_steps, Flow::Handled, 0);
}

void decode_arrive_or_wait(Decoder& decoder) {
  const std::string_view action = decoder.untaken().empty() ? "" : decoder.untaken().front();
  if (action == "arrive" || action == "arrive_drop") return decode_step<arrive>(decoder);
  if (action == "test_wait" || action == "try_wait") return decode_step<test>(decoder);
  throw Unsupported("this instruction is not simulated");
}

u32 pending_in(u64 token) { return static_cast<u32>(token >> 32); }

void decode_pending_count(Decoder& decoder) {
  decoder.destination(0, ptx::kB32);
  decoder.source(1, decoder.take_type());
  decoder.emit(lanewise<pending_in>);
}

}  // namespace

void MbarrierAt::complete_bytes(s64 bytes) const {
  state.pending_bytes -= bytes;
  complete_phase_if_due();
}

void MbarrierAt::complete_phase_if_due() const {
  block.worker.progressed = true;
  if (state.pending != 0 || state.pending_bytes != 0) return;
  ++state.phase;
  ++state.time;
  state.pending = state.expected;
  block.worker.notify({.kind = Sync::Kind::EngineArrive, .object = object, .engine = epoch()});
  block.worker.notify({.kind = Sync::Kind::Complete, .object = object});
}

MbarrierAt find_mbarrier(const Accessor& accessor, Space space, u64 address, LaneMask others) {
  const MemoryRange range = locate_mbarrier(accessor, space, address);
  Block& block = *accessor.warp.worker->blocks[range.slot];
  const auto found = block.mbarriers.find(range.offset);
  if (found == block.mbarriers.end() || !found->second.valid)
    report_unset_mbarrier(accessor, range);
  const SyncObject object = mbarrier_in(range);
  block.worker.notify({.kind = Sync::Kind::Use,
                       .warp = id_of(accessor.warp),
                       .lanes = lane_bit(accessor.lane) | others,
                       .object = object,
                       .range = &range,
                       .line = user_line(accessor.warp, accessor.instruction)});
  return {found->second, block, object};
}

void add_mbarrier_opcodes(OpcodeTable& table) {
  table["mbarrier"] = decode_arrive_or_wait;
  table["mbarrier.init"] = decode_step<initialise>;
  table["mbarrier.inval"] = decode_step<invalidate>;
  table["mbarrier.expect_tx"] = decode_step<complete_bytes<-1>>;
  table["mbarrier.complete_tx"] = decode_step<complete_bytes<1>>;
  table["mbarrier.pending_count"] = decode_pending_count;
}

}  // namespace cudasim
