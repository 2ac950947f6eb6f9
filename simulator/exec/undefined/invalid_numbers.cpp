#include "exec/undefined/invalid_numbers.h"

#include <utility>

#include "exec/worker.h"

namespace cudasim {
namespace {

using Cause = Origin::Cause;

struct Contents {
  bool nan = false, infinity = false, zero = false;
};

u64 exponent_mask(ptx::Type type) {
  if (type.bits == 16) return type.kind == ptx::Type::Kind::BFloat ? 0x7f80 : 0x7c00;
  return type.bits == 32 ? 0x7f800000 : u64{0x7ff} << 52;
}

bool is_float(ptx::Type type) {
  return type.kind == ptx::Type::Kind::Float || type.kind == ptx::Type::Kind::BFloat;
}

void add_contents(Contents& contents, ptx::Type type, u64 value) {
  for (unsigned part = 0; part < type.count && is_float(type); ++part) {
    const u64 magnitude = value >> part * type.bits & lowest_bits(type.bits - 1);
    contents.nan = contents.nan || magnitude > exponent_mask(type);
    contents.infinity = contents.infinity || magnitude == exponent_mask(type);
    contents.zero = contents.zero || magnitude == 0;
  }
}

template <class Value>
LaneMask lanes_not_finite(const Lanes<Value>& values, ptx::Type type) {
  const auto low = static_cast<Value>(exponent_mask(type)),
             high = type.count == 2 ? low << 16 : low;
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool is_odd = ((values[lane] & low) == low) | ((values[lane] & high) == high);
    lanes |= kLaneBits[lane] & (is_odd ? kAllLanes : 0);
  }
  return lanes;
}

// A value ceases to matter once it is a number again, as after fmaxf. What follows from an overflow
// stays wrong, unless it is clamped or is an exponential that was going to be 0 anyway.
bool is_cured(const Instruction& instruction, Cause cause, Contents result) {
  if (cause == Cause::MadeNan) return !result.nan;
  const std::string_view opcode = instruction.opcode();
  return cause == Cause::Overflow && !result.infinity && !result.nan &&
         (opcode.starts_with("min") || opcode.starts_with("max") || opcode.starts_with("ex2") ||
          opcode.starts_with("tanh") || opcode.find(".sat") != std::string_view::npos);
}

const Instruction* run_and_watch(Warp& warp, const Instruction* instruction) {
  const Operand result = instruction->destinations[0];
  const ptx::Type type = instruction->result_type;
  Lanes<u64> wide_before;
  Lanes<u32> narrow_before;
  result.wide ? copy_lanes<kWarpSize>(wide_before.data(), warp.read<u64>(result).data())
              : copy_lanes<kWarpSize>(narrow_before.data(), warp.read<u32>(result).data());
  const Instruction* const next = instruction->unwatched(warp, instruction);

  RegisterTaints& taints = warp.frame->taints;
  const LaneMask odd = result.wide ? lanes_not_finite(warp.read<u64>(result), type)
                                   : lanes_not_finite(warp.read<u32>(result), type);
  for (const unsigned lane : EachLane{warp.active & (odd | taints.lanes(result))}) {
    const Taint old = taints.get(result, lane);
    if ((old.origin & origin_id::kUndefined) != 0) continue;
    Contents made, given;
    add_contents(made, type, warp.read_lane(result, lane));
    if (old) {
      if (is_cured(*instruction, warp.worker->origins[old.origin].cause, made))
        taints.define(result, lane_bit(lane));
      continue;
    }
    for (const Operand source : instruction->sources) {
      const bool was_overwritten =
          source.file == OperandFile::Registers && source.offset == result.offset;
      const u64 value = !was_overwritten ? warp.read_lane(source, lane)
                        : result.wide    ? wide_before[lane]
                                         : narrow_before[lane];
      const bool had_nan = given.nan;
      add_contents(given, instruction->source_type, value);
      // What is worked out once for the launch is not watched, so its first use stands for it.
      if (source.file == OperandFile::Thread) given.nan = had_nan;
    }
    const bool overflows = type.bits == 16 && made.infinity && !given.infinity && !given.nan;
    if ((made.nan && !given.nan) || overflows) {
      taints.set(
          result, lane,
          new_origin({warp, *instruction, lane}, {overflows ? Cause::Overflow : Cause::MadeNan}));
    }
  }
  return next;
}

// Arithmetic has one type. A conversion names its result's, and then its source's.
bool find_float_types(Instruction& instruction) {
  if ((instruction.kind != InstructionClass::Float &&
       instruction.kind != InstructionClass::Convert) ||
      instruction.flow == Flow::Handled || instruction.destinations.size() != 1) {
    return false;
  }
  std::vector<ptx::Type> types;
  for (std::string_view rest = instruction.opcode(); !rest.empty();) {
    const size_t length = std::min(rest.find('.'), rest.size());
    if (const auto type = ptx::type_named(rest.substr(0, length))) types.push_back(*type);
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  if (types.empty() || !is_float(types.front())) return false;
  instruction.result_type = types.front();
  instruction.source_type = types.back();
  return is_float(types.back()) || types.back().is_integer();
}

void watch(Instruction& instruction) {
  instruction.unwatched =
      std::exchange(instruction.guarded ? instruction.unguarded : instruction.run, run_and_watch);
  instruction.chains = instruction.feeds_next = false;
}

}  // namespace

bool may_hold_nan(u64 bytes) {
  for (; bytes != 0; bytes >>= 16) {
    const u64 magnitude = bytes & 0x7fff;
    if (magnitude == 0x7fff || magnitude == 0x7ff8) return true;
  }
  return false;
}

void watch_small_floats(Instruction& instruction) {
  if (find_float_types(instruction) && instruction.result_type.bits == 16) watch(instruction);
}

bool has_stored_a_new_nan(const Worker& worker) {
  if (worker.launch.kernel.follows_nans || !worker.launch.checked) return false;
  bool found = false;
  worker.undo_log.for_each_saved([&](const UndoLog::SavedPage& page) {
    const auto* const now = reinterpret_cast<const u16*>(page.allocation.data + page.offset);
    const auto* const before = reinterpret_cast<const u16*>(page.before);
    u16 fresh = 0;
    for (u64 at = 0; at < page.bytes / 2; ++at) {
      fresh |= static_cast<u16>((now[at] != before[at]) &
                                ((now[at] == 0x7fff) | ((now[at] & 0x7fff) == 0x7ff8)));
    }
    // Those are also the lower halves of ordinary floats.
    for (u64 at = 0; fresh != 0 && !found && at < page.bytes / 2; ++at) {
      const u16 other = now[std::min(at ^ 1, page.bytes / 2 - 1)];
      found = now[at] != before[at] &&
              (now[at] == 0x7fff
                   ? other == 0xffff || other == 0x7fff || worker.launch.kernel.has_small_floats
                   : (now[at] & 0x7fff) == 0x7ff8 && other == 0);
    }
  });
  return found;
}

void watch_all_floats(Kernel& kernel) {
  if (std::exchange(kernel.follows_nans, true)) return;
  for (Function& function : kernel.functions) {
    for (Instruction& instruction : function.code) {
      instruction.chains = instruction.feeds_next = false;
      if (instruction.unwatched == nullptr && find_float_types(instruction)) watch(instruction);
    }
  }
}

}  // namespace cudasim
