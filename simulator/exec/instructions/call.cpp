#include "exec/instructions/call.h"

#include "base/text.h"
#include "exec/decode/function_builder.h"
#include "exec/explain/explain.h"
#include "exec/frames.h"
#include "exec/instructions/builtins.h"
#include "exec/instructions/opcodes.h"
#include "exec/worker.h"
#include "ir/names.h"

namespace cudasim {
namespace {

struct Call {
  std::vector<Extent> arguments, results;  // in the caller's frame
  Builtin builtin = nullptr;
};

u32 stack_index(const Warp& warp, unsigned lane, const Frame& frame, Extent extent) {
  return warp.extras->stacks.place(lane, frame.stack_offset + extent.offset);
}

void pass_values(Warp& warp, LaneMask lanes, const Frame& from, const std::vector<Extent>& given,
                 const Frame& to, const std::vector<Extent>& taken) {
  Stacks& stacks = warp.extras->stacks;
  for (size_t index = 0; index < std::min(given.size(), taken.size()); ++index) {
    stacks.copy(lanes, to.stack_offset + taken[index].offset,
                from.stack_offset + given[index].offset,
                std::min(given[index].bytes, taken[index].bytes));
  }
}

const Instruction* call_function(Warp& warp, const Instruction* instruction) {
  const Operand pointer = instruction->sources[0];
  require_defined(warp, *instruction, pointer, "a call");
  const Lanes<u64>& targets = warp.read<u64>(pointer);
  const auto& functions = warp.worker->launch.kernel.functions_by_address;
  while (warp.active != 0) {
    const u64 target = targets[first_lane(warp.active)];
    const auto callee = functions.find(target);
    if (callee == functions.end()) report_bad_call(warp, *instruction, target);
    const Function& function = *callee->second;
    LaneMask lanes = warp.active;
    for (const unsigned lane : EachLane{pointer.file == OperandFile::Launch ? 0 : lanes}) {
      if (targets[lane] != target) lanes &= ~lane_bit(lane);
    }
    // Recursion can run for ever without a loop.
    warp.worker->spend(function.code.size(), warp, *instruction);
    Frame* const frame = open_frame(warp, function, lanes, instruction);
    pass_values(warp, lanes, *warp.frame, instruction->detail<Call>().arguments, *frame,
                function.parameters);
    warp.park(lanes, function.code.data(), Path::State::Ready);
    warp.paths.back().frame = frame;
  }
  return instruction + 1;
}

const Instruction* call_builtin(Warp& warp, const Instruction* instruction) {
  const auto& call = instruction->detail<Call>();
  for (const unsigned lane : EachLane{warp.active}) {
    const u64 result = call.builtin({warp, *instruction, lane, call.arguments});
    if (call.results.empty()) continue;
    const size_t at = stack_index(warp, lane, *warp.frame, call.results[0]);
    const size_t bytes = std::min<size_t>(sizeof result, call.results[0].bytes);
    std::memcpy(warp.extras->stacks.bytes() + at, &result, bytes);
    warp.extras->stacks.marks.define(at, bytes);
  }
  return instruction + 1;
}

void decode_call(Decoder& decoder) {
  using Kind = ptx::Operand::Kind;
  decoder.take("uni");
  FunctionBuilder& function = decoder.function();
  Call call;
  const size_t target = decoder.operand(0).kind == Kind::List ? 1 : 0;
  if (decoder.operand_count() > target + 1) {
    for (const ptx::Operand& argument : decoder.operand(target + 1).items) {
      call.arguments.push_back(function.place_in_stack(argument));
    }
  }
  for (const ptx::Operand& result : decoder.operand(0).items) {
    call.results.push_back(function.place_in_stack(result));
  }
  const ptx::Operand& callee = decoder.operand(target);
  if (callee.kind == Kind::Name && function.find(callee.name) == nullptr) {
    call.builtin = find_builtin(callee.name, call.arguments.size());
    if (call.builtin == nullptr) {
      throw Unsupported(
          text("the device function ", function_name(callee.name), " is not simulated"));
    }
    const bool is_repeatable = callee.name == "vprintf" || callee.name == "__assertfail";
    decoder.attach(std::move(call));
    return decoder.emit(call_builtin, Flow::Handled,
                        kNeedsOneCore | (is_repeatable ? 0 : kNotRepeatable));
  }
  decoder.source(callee, ptx::kB64);
  decoder.attach(std::move(call));
  decoder.emit(call_function, Flow::Handled, 0);
}

}  // namespace

std::byte* BuiltinCall::argument_bytes(size_t index) const {
  return warp.extras->stacks.bytes() + stack_index(warp, lane, *warp.frame, arguments[index]);
}

u64 BuiltinCall::argument(size_t index) const {
  const size_t at = stack_index(warp, lane, *warp.frame, arguments[index]);
  const unsigned bytes = std::min(8U, arguments[index].bytes);
  require_defined(warp, instruction, warp.extras->stacks.marks.get(at, bytes), "a call");
  u64 value = 0;
  std::memcpy(&value, warp.extras->stacks.bytes() + at, bytes);
  return value;
}

void return_to_caller(Warp& warp) {
  Frame& frame = *warp.frame;
  const LaneMask lanes = warp.active;
  pass_values(warp, lanes, frame, frame.function->results, *frame.caller,
              frame.call->detail<Call>().results);
  warp.park(lanes, frame.call + 1, Path::State::Ready);
  warp.paths.back().frame = frame.caller;
  leave_frame(warp, frame, lanes);
}

void add_call_opcodes(OpcodeTable& table) { table["call"] = decode_call; }

}  // namespace cudasim
