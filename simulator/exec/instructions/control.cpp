#include "exec/instructions/control.h"

#include <utility>

#include "exec/decode/function_builder.h"
#include "exec/explain/explain.h"
#include "exec/frames.h"
#include "exec/instructions/barrier.h"
#include "exec/instructions/call.h"
#include "exec/instructions/opcodes.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

// A loop whose polls keep changing may still be waiting, so it too gives way now and then.
constexpr u32 kTripsBetweenYields = 64;

bool should_give_way(WarpExtras& extras) {
  const u64 polled = std::exchange(extras.polled, 0);
  const bool unchanged = std::exchange(extras.polled_before, polled) == polled;
  return unchanged || ++extras.polling_trips % kTripsBetweenYields == 0;
}

inline const Instruction* jump(Warp& warp, const Instruction* from, s32 distance, LaneMask lanes) {
  if (lanes != warp.active) {
    warp.park(lanes, from + distance, Path::State::Ready);
    return from + 1;
  }
  warp.worker->tally.stop(from->number + 1, lanes);
  warp.worker->tally.start(from->number + distance, lanes);
  return from + distance;
}

[[gnu::noinline]] const Instruction* jump_back(Warp& warp, const Instruction* from, s32 distance,
                                               LaneMask lanes) {
  if (warp.extras->polled != 0 && should_give_way(*warp.extras)) [[unlikely]] {
    warp.block->has_spinning_warps = true;
    warp.park(lanes, from + distance, Path::State::Spinning);
    return from + 1;
  }
  warp.worker->spend(static_cast<u64>(1 - distance), warp, *from);
  return jump(warp, from, distance, lanes);
}

const Instruction* branch(Warp& warp, const Instruction* instruction) {
  const LaneMask lanes =
      warp.active & (instruction->guarded ? warp.guard_passes(*instruction) : kAllLanes);
  if (lanes == 0) return instruction + 1;
  const s32 distance = instruction->targets[0];
  return distance > 0 ? jump(warp, instruction, distance, lanes)
                      : jump_back(warp, instruction, distance, lanes);
}

const Instruction* branch_by_table(Warp& warp, const Instruction* instruction) {
  require_defined(warp, *instruction, instruction->sources[0], "a branch");
  const Lanes<u32>& indices = warp.read<u32>(instruction->sources[0]);
  for (const unsigned lane : EachLane{warp.active}) {
    if (indices[lane] >= instruction->targets.size()) throw Abort{Fault::Trap};
    const s32 distance = instruction->targets[indices[lane]];
    if (distance <= 0) warp.worker->spend(static_cast<u64>(1 - distance), warp, *instruction);
    warp.park(lane_bit(lane), instruction + distance, Path::State::Ready);
  }
  return instruction + 1;
}

const Instruction* run_exit(Warp& warp, const Instruction* instruction) {
  exit_threads(warp);
  return instruction + 1;
}

const Instruction* run_return(Warp& warp, const Instruction* instruction) {
  warp.frame->caller == nullptr ? exit_threads(warp) : return_to_caller(warp);
  return instruction + 1;
}

const Instruction* trap(Warp& warp, const Instruction* instruction) {
  explain_trap(warp, *instruction);
  throw Abort{Fault::Trap};
}

const Instruction* unsupported(Warp& warp, const Instruction* instruction) {
  report_unsupported(warp, *instruction, instruction->detail<std::string>());
}

const Instruction* run_guarded(Warp& warp, const Instruction* instruction) {
  const LaneMask passing = warp.active & warp.guard_passes(*instruction);
  if (passing == 0) return instruction + 1;
  const LaneMask skipping = warp.active & ~passing;
  warp.active = passing;
  // A handler that sends lanes elsewhere parks them, so those that remain all go on to the next.
  instruction->unguarded(warp, instruction);
  warp.active |= skipping;
  return instruction + 1;
}

const ptx::Label& label_of(Decoder& decoder, const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::Kind::Label) throw Unsupported("a jump to an unknown label");
  return decoder.function().source().labels[operand.value];
}

void decode_bra(Decoder& decoder) {
  decoder.take("uni");
  decoder.pending().targets = {static_cast<s32>(label_of(decoder, decoder.operand(0)).statement)};
  decoder.emit(branch, Flow::Handled, kBranch | kReadsGuard);
}

void decode_brx(Decoder& decoder) {
  decoder.take("uni");
  decoder.source(0, ptx::kB32);
  for (const ptx::Operand& target : label_of(decoder, decoder.operand(1)).targets) {
    decoder.pending().targets.push_back(static_cast<s32>(label_of(decoder, target).statement));
  }
  decoder.emit(branch_by_table, Flow::Handled, kBranch);
}

template <Handler Leave>
void decode_leaving(Decoder& decoder) {
  decoder.take("uni");
  decoder.emit(Leave, Flow::Handled, kLeaves);
}

}  // namespace

Instruction make_return() {
  Instruction instruction;
  instruction.run = run_return;
  instruction.kind = InstructionClass::Control;
  instruction.flow = Flow::Handled;
  instruction.traits = kLeaves;
  return instruction;
}

void finish_binding(Instruction& instruction) {
  instruction.copy_first_operands();
  if (instruction.run == nullptr) instruction.run = branch;
  if (instruction.guarded && (instruction.traits & kReadsGuard) == 0) {
    instruction.unguarded = std::exchange(instruction.run, run_guarded);
  }
}

void emit_unsupported(Decoder& decoder, std::string problem) {
  decoder.attach(std::move(problem));
  decoder.emit(unsupported, Flow::Handled, kLeaves);
}

void exit_threads(Warp& warp) {
  const LaneMask lanes = std::exchange(warp.active, 0);
  warp.stop = nullptr;
  warp.alive &= ~lanes;
  for (Frame* frame = warp.frame; frame != nullptr; frame = frame->caller) {
    leave_frame(warp, *frame, lanes);
  }
  Block& block = *warp.block;
  block.alive_threads -= std::popcount(lanes);
  warp.worker->progressed = true;
  if (block.barriers_in_use != 0) open_complete_barriers(block);
}

void give_way(Warp& warp, const Instruction& instruction) {
  warp.extras->giving_way |= warp.active;
  warp.worker->tally.stop(instruction.number, warp.active);
  warp.worker->tally.start(instruction.number + 1, warp.active);
  warp.park(warp.active, &instruction, Path::State::Spinning);
  warp.block->has_spinning_warps = true;
}

bool has_given_way(Warp& warp) {
  LaneMask& lanes = warp.extras->giving_way;
  return (std::exchange(lanes, lanes & ~warp.active) & warp.active) != 0;
}

void note_poll(Warp& warp, u64 digest) {
  warp.extras->polled = (warp.extras->polled + 2 * digest) | 1;
}

void add_control_opcodes(OpcodeTable& table) {
  table["bra"] = decode_bra;
  table["brx.idx"] = decode_brx;
  table["ret"] = decode_leaving<run_return>;
  table["exit"] = decode_leaving<run_exit>;
  table["trap"] = table["brkpt"] = decode_leaving<trap>;
}

}  // namespace cudasim
