#include "exec/instructions/collective.h"

#include <span>

#include "exec/explain/explain.h"
#include "exec/instructions/lanewise.h"
#include "exec/instructions/opcodes.h"
#include "exec/sync.h"

namespace cudasim {
namespace {

// The values that the lanes bring, and those that they take away.
struct Exchange {
  Warp& warp;
  const Instruction& instruction;
  LaneMask lanes = 0;
  LaneMask undefined = 0;
  std::array<Lanes<u64>, 3> in;
  std::array<Lanes<u64>, 2> out;
  Lanes<Taint> in_taints, out_taints;  // of the first of each
  Taint control_taint;                 // of any other input

  Exchange(Warp& owner, const Instruction& first) : warp(owner), instruction(first) {}

  void give_all(u64 first, u64 second = 0) {
    out[0].fill(first);
    out[1].fill(second);
    out_taints.fill(undefined != 0 ? in_taints[first_lane(undefined)].spread() : Taint{});
  }

  LaneMask lanes_bringing(u64 value) const {
    LaneMask same = 0;
    for (const unsigned lane : EachLane{lanes}) same |= in[0][lane] == value ? lane_bit(lane) : 0;
    return same;
  }
};

// The first source of each is the mask of its lanes.
struct Collective {
  void (*operation)(Exchange&);
  int mode = 0;
  ptx::Type type{};

  bool operator==(const Collective&) const = default;
};

int mode_of(const Exchange& exchange) { return exchange.instruction.detail<Collective>().mode; }

enum ShuffleMode : u8 { kUp, kDown, kButterfly, kIndex };

// The lane to take from; kWarpSize where that is out of range, and the lane keeps its own value.
inline u32 shuffle_source(int mode, u32 lane, u32 distance, u32 bounds) {
  const auto own = static_cast<int>(lane);
  const auto step = static_cast<int>(distance & 31);
  const auto segment = static_cast<int>(bounds >> 8 & 31);
  const int edge = (own & segment) | (static_cast<int>(bounds & 31) & ~segment);
  const int wanted = mode == kUp          ? own - step
                     : mode == kDown      ? own + step
                     : mode == kButterfly ? own ^ step
                                          : (own & segment) | (step & ~segment);
  return (mode == kUp ? wanted >= edge : wanted <= edge) ? static_cast<u32>(wanted) : kWarpSize;
}

void shuffle(Exchange& x) {
  const int mode = mode_of(x);
  for (const unsigned lane : EachLane{x.lanes}) {
    const u32 wanted = shuffle_source(mode, lane, x.in[1][lane], x.in[2][lane]);
    const bool in_range = wanted != kWarpSize;
    const unsigned source = in_range ? wanted : lane;
    x.out[1][lane] = to_stored(in_range);
    if (has_lane(x.lanes, source)) {
      x.out[0][lane] = x.in[0][source];
      x.out_taints[lane] = x.control_taint ? x.control_taint : x.in_taints[source];
      continue;
    }
    Origin origin;
    origin.cause =
        has_lane(x.warp.alive, source) ? Origin::Cause::UnmaskedLane : Origin::Cause::ExitedLane;
    origin.detail = source;
    x.out[0][lane] = 0;
    x.out_taints[lane] = new_origin({x.warp, x.instruction, lane}, origin).spread();
  }
}

enum VoteMode : u8 { kAll, kAny, kUniform, kBallot };

u32 outcome_of_vote(int mode, LaneMask voters, LaneMask ayes) {
  const bool holds = mode == kAny ? ayes != 0 : ayes == voters || (mode == kUniform && ayes == 0);
  return mode == kBallot ? ayes : to_stored(holds);
}

void vote(Exchange& x) {
  x.give_all(outcome_of_vote(mode_of(x), x.lanes, x.lanes & ~x.lanes_bringing(0)));
}

void match(Exchange& x) {
  const bool all_same = x.lanes_bringing(x.in[0][first_lane(x.lanes)]) == x.lanes;
  x.give_all(all_same ? x.lanes : 0, to_stored(all_same));
  if (mode_of(x) == kAll) return;
  for (const unsigned lane : EachLane{x.lanes}) x.out[0][lane] = x.lanes_bringing(x.in[0][lane]);
}

void reduce(Exchange& x) {
  const u64 sign = x.instruction.detail<Collective>().type.is_signed() ? 0x80000000 : 0;
  u64 total = x.in[0][first_lane(x.lanes)];
  for (const unsigned lane : EachLane{x.lanes & (x.lanes - 1)}) {
    const u64 value = x.in[0][lane];
    const bool less = (value ^ sign) < (total ^ sign);
    total = std::array{total + value, less ? value : total, less ? total : value,
                       total & value, total | value,        total ^ value}[mode_of(x)];
  }
  x.give_all(total);
}

void elect(Exchange& x) {
  x.give_all(first_lane(x.lanes));
  x.out[1][first_lane(x.lanes)] = to_stored(true);
}

void synchronise(Exchange& x) { synchronise_lanes(x.warp, x.lanes); }

void converge(Exchange& /*exchange*/) {}

// Lanes may have come by different instructions, even in different functions.
void perform(Warp& warp, std::span<const Path> parties) {
  Frame* const current = warp.frame;
  Exchange x(warp, *parties[0].next);
  for (const auto& [instruction, frame, lanes, state] : parties) {
    warp.enter(frame);
    x.lanes |= lanes;
    for (size_t index = 1; index < instruction->sources.size(); ++index) {
      const Operand source = instruction->sources[index];
      for (const unsigned lane : EachLane{lanes})
        x.in[index - 1][lane] = warp.read_lane(source, lane);
      for (const unsigned lane : EachLane{lanes & frame->taints.lanes(source)}) {
        (index == 1 ? x.in_taints[lane] : x.control_taint) = frame->taints.get(source, lane);
        if (index == 1) x.undefined |= lane_bit(lane);
      }
    }
  }
  warp.enter(parties[0].frame);
  x.instruction.detail<Collective>().operation(x);
  for (const auto& [instruction, frame, lanes, state] : parties) {
    warp.enter(frame);
    for (size_t index = 0; index < instruction->destinations.size(); ++index) {
      const Operand result = instruction->destinations[index];
      for (const unsigned lane : EachLane{lanes}) {
        warp.write_lane(result, lane, x.out[index][lane]);
        frame->taints.set(result, lane, index == 0 ? x.out_taints[lane] : Taint{});
      }
    }
  }
  warp.enter(current);
}

const Instruction* run_collective(Warp& warp, const Instruction* instruction) {
  require_defined(warp, *instruction, instruction->sources[0], "a warp primitive's mask");
  const Lanes<u32> masks = warp.read<u32>(instruction->sources[0]);
  for (LaneMask remaining = warp.active; remaining != 0;) {
    const LaneMask mask = masks[first_lane(remaining)];
    LaneMask group = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      group |= masks[lane] == mask ? kLaneBits[lane] & remaining : 0;
    }
    remaining &= ~group;
    if ((group & ~mask) != 0) report_outside_mask(warp, *instruction, group & ~mask, mask);
    if ((mask & warp.alive & ~group) == 0) {
      const Path party{instruction, warp.frame, group, Path::State::Ready};
      perform(warp, {&party, 1});
    } else {
      warp.extras->collective_masks[first_lane(group)] = mask;
      warp.at_collectives |= group;
      warp.park(group, instruction, Path::State::AtCollective);
    }
  }
  return instruction + 1;
}

// Nearly always, the active lanes all name just themselves. Then nothing waits or goes wrong.
bool names_active_lanes(const Warp& warp, const Instruction& instruction) {
  const Lanes<u32>& masks = warp.read<u32>(instruction.sources[0]);
  const LaneMask active = warp.active;
  LaneMask differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    differences |= (active & kLaneBits[lane]) != 0 ? masks[lane] ^ active : 0;
  return differences == 0 && !warp.reads_undefined;
}

const Instruction* run_vote(Warp& warp, const Instruction* instruction) {
  if (!names_active_lanes(warp, *instruction)) return run_collective(warp, instruction);
  Lanes<u32> outcome;
  outcome.fill(outcome_of_vote(instruction->detail<Collective>().mode, warp.active,
                               warp.active & warp.lanes_where(instruction->sources[1])));
  warp.write(instruction->destinations[0], outcome);
  return instruction + 1;
}

template <int Mode>
const Instruction* run_shuffle(Warp& warp, const Instruction* instruction) {
  const auto source = [&](size_t index) -> const Lanes<u32>& {
    return warp.read<u32>(instruction->sources[index]);
  };
  if (!names_active_lanes(warp, *instruction)) return run_collective(warp, instruction);
  const Lanes<u32>&values = source(1), &distances = source(2), &bounds = source(3);
  Lanes<u32> from, in_range, results;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u32 wanted = shuffle_source(Mode, lane, distances[lane], bounds[lane]);
    in_range[lane] = to_stored(wanted != kWarpSize);
    from[lane] = wanted != kWarpSize ? wanted : lane;
  }
  if (const LaneMask active = warp.active; active != kAllLanes) {
    for (const unsigned lane : EachLane{active}) {
      if (!has_lane(active, from[lane])) return run_collective(warp, instruction);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
    store_vector(&results[lane], pick_lanes(values, load_vector(&from[lane])));
  warp.write(instruction->destinations[0], results);
  if (instruction->destinations.size() > 1) warp.write(instruction->destinations[1], in_range);
  return instruction + 1;
}

template <bool kOrders>
const Instruction* run_convergence(Warp& warp, const Instruction* instruction) {
  if (!names_active_lanes(warp, *instruction)) return run_collective(warp, instruction);
  if (kOrders) synchronise_lanes(warp, warp.active);
  return instruction + 1;
}

const Instruction* read_active_mask(Warp& warp, const Instruction* instruction) {
  Lanes<u32> masks;
  masks.fill(warp.active);
  warp.write(instruction->destinations[0], masks);
  return instruction + 1;
}

// All have the form: results, values, mask.
void emit_collective(Decoder& decoder, Collective collective, ptx::Type value_type, size_t values) {
  if (collective.mode < 0) throw Unsupported("this mode");
  decoder.take("sync");
  const size_t mask = decoder.operand_count() - 1;
  if (decoder.operand_count() != values + 2) throw Unsupported("the form without a mask");
  for (const ptx::Operand& result : decoder.elements(0)) decoder.destination(result, ptx::kB32);
  decoder.source(mask, ptx::kB32);
  for (size_t index = 1; index < mask; ++index) decoder.source(index, value_type);
  decoder.attach(collective);
  constexpr std::array kShuffles{run_shuffle<kUp>, run_shuffle<kDown>, run_shuffle<kButterfly>,
                                 run_shuffle<kIndex>};
  decoder.emit(collective.operation == shuffle ? kShuffles.at(collective.mode)
               : collective.operation == vote  ? run_vote
                                               : run_collective,
               Flow::Handled, 0);
}

void decode_shfl(Decoder& decoder) {
  const int mode = decoder.take_one_of({"up", "down", "bfly", "idx"});
  emit_collective(decoder, {shuffle, mode}, decoder.take_type(), 3);
}

void decode_vote(Decoder& decoder) {
  decoder.take_type();
  emit_collective(decoder, {vote, decoder.take_one_of({"all", "any", "uni", "ballot"})},
                  ptx::kPredicate, 1);
}

void decode_match(Decoder& decoder) {
  emit_collective(decoder, {match, decoder.take_one_of({"all", "any"})}, decoder.take_type(), 1);
}

void decode_redux(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  if (!type.is_integer()) throw Unsupported("floating-point reductions");
  const int mode = decoder.take_one_of({"add", "min", "max", "and", "or", "xor"});
  emit_collective(decoder, {reduce, mode, type}, type, 1);
}

void decode_syncwarp(Decoder& decoder) {
  decoder.source(0, ptx::kB32);
  decoder.attach(Collective{synchronise});
  decoder.emit(run_convergence<true>, Flow::Handled, 0);
}

void decode_activemask(Decoder& decoder) {
  decoder.destination(0, decoder.take_type());
  decoder.emit(read_active_mask);
}

}  // namespace

bool complete_collectives(Warp& warp) {
  const auto mask_of = [&](const Path& path) {
    return warp.extras->collective_masks[first_lane(path.lanes)];
  };
  for (const Path first : warp.paths) {
    if (first.state != Path::State::AtCollective) continue;
    const auto joins = [&](const Path& path) {
      return path.state == Path::State::AtCollective && mask_of(path) == mask_of(first) &&
             path.next->detail<Collective>() == first.next->detail<Collective>();
    };
    std::vector<Path> parties;
    LaneMask arrived = 0;
    for (const Path& path : warp.paths) {
      if (!joins(path)) continue;
      parties.push_back(path);
      arrived |= path.lanes;
    }
    if ((mask_of(first) & warp.alive & ~arrived) != 0) continue;
    perform(warp, parties);
    warp.at_collectives &= ~arrived;
    for (Path& path : warp.paths) {
      if (joins(path)) path = {path.next + 1, path.frame, path.lanes, Path::State::Ready};
    }
    return true;
  }
  return false;
}

void emit_convergence(Decoder& decoder) {
  decoder.constant(kAllLanes);
  decoder.attach(Collective{converge});
  decoder.emit(run_convergence<false>, Flow::Handled, 0);
}

void add_collective_opcodes(OpcodeTable& table) {
  table["shfl"] = decode_shfl;
  table["vote"] = decode_vote;
  table["match"] = decode_match;
  table["redux"] = decode_redux;
  table["elect"] = [](Decoder& decoder) { emit_collective(decoder, {elect}, ptx::kB32, 0); };
  table["bar.warp.sync"] = decode_syncwarp;
  table["activemask"] = decode_activemask;
}

}  // namespace cudasim
