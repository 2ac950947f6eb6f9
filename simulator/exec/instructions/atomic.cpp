// atom and red.
#include "exec/instructions/atomic.h"

#include <cmath>
#include <limits>
#include <utility>

#include "exec/access/count_request.h"
#include "exec/access/remote_request.h"
#include "exec/access/strong_request.h"
#include "exec/decode/function_builder.h"
#include "exec/instructions/arithmetic/small_float.h"
#include "exec/instructions/control.h"
#include "exec/instructions/load_store.h"
#include "exec/instructions/opcodes.h"
#include "exec/instructions/words.h"
#include "exec/sync.h"

namespace cudasim {
namespace {

enum class Operation : u8 { Add, Min, Max, And, Or, Xor, Inc, Dec, Exchange, CompareAndSwap };

struct Atomic {
  Operation operation;
  Space space;
  ptx::Type type;
  unsigned elements;
  bool result_is_used;
};

float flush_denormal(float value) {
  if (std::abs(value) < std::numeric_limits<float>::min()) [[unlikely]]
    return std::copysign(0.0F, value);
  return value;
}

inline u64 add_floats(ptx::Type type, u64 a, u64 b, Space space) {
  if (type == ptx::kF64)
    return std::bit_cast<u64>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  if (type == ptx::kF32) {
    const auto x = std::bit_cast<float>(static_cast<u32>(a));
    const auto y = std::bit_cast<float>(static_cast<u32>(b));
    // The adder in global memory has no denormals; shared memory uses the ordinary one.
    const float sum =
        space == Space::Global ? flush_denormal(flush_denormal(x) + flush_denormal(y)) : x + y;
    return std::isnan(sum) ? 0x7fffffff : std::bit_cast<u32>(sum);
  }
  const auto add = type.kind == ptx::Type::Kind::BFloat ? add_bf16 : add_f16;
  return add(static_cast<u16>(a), static_cast<u16>(b)) |
         u32{add(static_cast<u16>(a >> 16), static_cast<u16>(b >> 16))} << 16;
}

[[gnu::always_inline]] inline u64 combine(const Atomic& atomic, u64 old, u64 operand,
                                          u64 replacement, Space space) {
  const u64 sign = atomic.type.is_signed() ? u64{1} << (atomic.type.bits - 1) : 0;
  const bool operand_is_less = (operand ^ sign) < (old ^ sign);
  switch (atomic.operation) {
    case Operation::Add:
      return atomic.type.is_integer() ? old + operand
                                      : add_floats(atomic.type, old, operand, space);
    case Operation::Min:
      return operand_is_less ? operand : old;
    case Operation::Max:
      return operand_is_less ? old : operand;
    case Operation::And:
      return old & operand;
    case Operation::Or:
      return old | operand;
    case Operation::Xor:
      return old ^ operand;
    case Operation::Inc:
      return old >= operand ? 0 : old + 1;
    case Operation::Dec:
      return old == 0 || old > operand ? operand : old - 1;
    case Operation::Exchange:
      return operand;
    case Operation::CompareAndSwap:
      return old == operand ? replacement : old;
  }
  return old;
}

void update_lane(const Accessor& accessor, const Atomic& atomic, u64 address) {
  auto& [warp, instruction, lane, strength, background] = accessor;
  const unsigned size = atomic.type.bytes();
  const unsigned bytes = size * atomic.elements;
  const MemoryRange range =
      locate(accessor, atomic.space, address, bytes, bytes, AccessKind::Atomic);
  std::array<std::byte, 16> before{}, after{};
  std::array<Mark, 16> marks;
  const bool undefined = read_memory(accessor, range, before.data(), marks.data());
  const bool exchanges = atomic.operation == Operation::Exchange;
  for (unsigned element = 0; element < atomic.elements; ++element) {
    const unsigned at = element * size;
    const Taint taint = undefined ? taint_from(&marks[at], size) : Taint{};
    if (!exchanges) require_defined(warp, instruction, taint, "an atomic");
    const u64 mask = ~u64{0} >> (64 - 8 * size);
    u64 old = 0;
    std::memcpy(&old, &before[at], size);
    const u64 result =
        combine(atomic, old, warp.read_lane(instruction.sources[1 + element], lane) & mask,
                warp.read_lane(instruction.sources.back(), lane), range.space);
    std::memcpy(&after[at], &result, size);
    if (!atomic.result_is_used) continue;
    warp.write_lane(instruction.destinations[element], lane, old);
    warp.frame->taints.set(instruction.destinations[element], lane, exchanges ? taint : Taint{});
  }
  const bool changes = before != after;
  if (atomic.result_is_used || instruction.semantics.acquires) {
    acquire_from(accessor, range, before.data(), changes,
                 changes && atomic.operation < Operation::Exchange);
  }
  write_memory(accessor, range, after.data(), nullptr);
  if (changes) release_to(accessor, range);
}

// Returns the lanes that changed their word.
template <class Word>
[[gnu::always_inline]] inline LaneMask update_each(const Warp& warp, const Instruction& instruction,
                                                   const Atomic atomic, const MemoryRange& lowest,
                                                   Lanes<u64>& seen) {
  const Lanes<u32>& offsets = warp.sites[instruction.site].shape.offsets;
  const Lanes<u64> operands = read_words(warp, instruction.sources[1]),
                   replacements = read_words(warp, instruction.sources.back());
  std::byte* const data = lowest.data;
  const Space space = lowest.space;
  LaneMask changed = 0;
  for (const unsigned lane : EachLane{warp.active}) {
    Word& word = *reinterpret_cast<Word*>(data + offsets[lane]);
    const Word old = word;
    const auto result = static_cast<Word>(
        combine(atomic, old, static_cast<Word>(operands[lane]), replacements[lane], space));
    word = result;
    seen[lane] = old;
    changed |= LaneMask{result != old} << lane;
  }
  return changed;
}

// For a request that has been checked, and whose shape the site has.
void update_words(Warp& warp, const Instruction& instruction, const MemoryRange& lowest) {
  const auto& atomic = instruction.detail<Atomic>();
  Lanes<u64> seen{};
  LaneMask changed = 0;
  // The commonest operations get loops in which they are constants.
  const auto adding = [](ptx::Type type) { return Atomic{Operation::Add, {}, type, 1, false}; };
  const bool adds = atomic.operation == Operation::Add;
  if (adds && atomic.type == ptx::kF32) {
    changed = update_each<u32>(warp, instruction, adding(ptx::kF32), lowest, seen);
  } else if (adds && atomic.type.is_integer() && atomic.type.bits == 32) {
    changed =
        update_each<u32>(warp, instruction, adding({ptx::Type::Kind::Unsigned, 32}), lowest, seen);
  } else {
    with_word_of(atomic.type.bytes(), [&]<class Word>(Word) {
      changed = update_each<Word>(warp, instruction, atomic, lowest, seen);
    });
  }
  if (atomic.result_is_used) write_words(warp, instruction.destinations[0], seen);
  const bool reads = atomic.result_is_used || instruction.semantics.acquires;
  pass_signals(warp, instruction, lowest, reads ? &seen : nullptr, changed,
               atomic.operation < Operation::Exchange);
}

// As for a histogram that is spread over a cluster: takes the lanes for each block together.
// Returns the lanes that are left.
LaneMask update_in_cluster(Warp& warp, const Instruction& instruction,
                           const Lanes<u64>& addresses) {
  const auto block_of = [&](unsigned lane) {
    return SharedAddress{static_cast<u32>(addresses[lane])}.block_rank();
  };
  const LaneMask active = warp.active;
  LaneMask rest = active;
  for (; rest != 0 && warp.block->cluster->clocks; rest &= ~warp.active) {
    const u32 rank = block_of(first_lane(rest));
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= block_of(lane) == rank ? kLaneBits[lane] : 0;
    warp.active = lanes & rest;
    const MemoryRange range =
        check_remote_request(warp, instruction, addresses, AccessKind::Atomic);
    if (range.data == nullptr) break;
    update_words(warp, instruction, range);
  }
  warp.active = active;
  return rest;
}

const Instruction* run_atomic(Warp& warp, const Instruction* instruction) {
  if (defers_signal(warp, *instruction)) return instruction + 1;
  const auto& atomic = instruction->detail<Atomic>();
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  for (const Operand value : std::span(instruction->sources).subspan(1)) {
    for (const unsigned lane : EachLane{warp.frame->taints.lanes(value) & warp.active}) {
      require_sound(warp, *instruction, warp.frame->taints.get(value, lane),
                    warp.read_lane(value, lane), "an atomic");
    }
  }
  const bool is_one_word = atomic.elements == 1 && atomic.type.bytes() <= sizeof(u64);
  const u64 into = is_one_word
                       ? check_strong_request(warp, *instruction, addresses, AccessKind::Atomic)
                       : kUnfamiliar;
  if (into != kUnfamiliar) {
    update_words(warp, *instruction, range_of(warp, warp.sites[instruction->site], into));
    return instruction + 1;
  }
  count_request(warp, *instruction, atomic.space, addresses, atomic.type.bytes() * atomic.elements,
                AccessKind::Atomic);
  const LaneMask rest =
      is_one_word ? update_in_cluster(warp, *instruction, addresses) : warp.active;
  for (const unsigned lane : EachLane{rest}) {
    update_lane({warp, *instruction, lane, Strength::Atomic}, atomic, addresses[lane]);
  }
  return instruction + 1;
}

void decode_atomic(Decoder& decoder) {
  const size_t address = decoder.opcode() == "atom" ? 1 : 0;
  const int operation =
      decoder.take_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  if (operation < 0) throw Unsupported("this atomic operation");
  const std::vector<ptx::Operand> operands = decoder.elements(address + 1);
  const Atomic atomic{static_cast<Operation>(operation), take_space(decoder), decoder.take_type(),
                      static_cast<unsigned>(operands.size()),
                      address == 1 && decoder.function().is_used(decoder.operand(0))};
  take_semantics(decoder, {Strength::Atomic});
  decoder.pending().access.element_bytes = static_cast<u8>(atomic.type.bytes());
  decoder.pending().access.space = atomic.space;
  decoder.take("noftz");
  decoder.take_one_of({"v2", "v4", "v8"});
  take_cache_hints(decoder);
  const unsigned bytes = atomic.type.bytes() * atomic.elements;
  if (bytes > 16 || (!atomic.type.is_integer() && atomic.operation != Operation::Add)) {
    throw Unsupported("this atomic operation");
  }
  decoder.pending().access.bytes = static_cast<u8>(bytes);
  decoder.pending().offset = decoder.address(address);
  for (const ptx::Operand& operand : operands) decoder.source(operand, atomic.type);
  if (atomic.operation == Operation::CompareAndSwap) decoder.source(address + 2, atomic.type);
  if (atomic.result_is_used) {
    for (const ptx::Operand& result : decoder.elements(0)) decoder.destination(result, atomic.type);
  }
  decoder.note_store_bytes(atomic.space, bytes);
  decoder.attach(atomic);
  decoder.emit(run_atomic, Flow::Handled, atomic.space == Space::Shared ? 0 : kNeedsOneCore);
}

SyncObject flag_at(const MemoryRange& range) {
  return {range.slot, static_cast<u64>(range.offset) +
                          (range.allocation != nullptr ? range.allocation->address : 0)};
}

bool follows_flags(const Warp& warp, Space space) {
  return space != Space::Local && (warp.worker->launch.kernel.follows_order ||
                                   (space == Space::Shared && warp.block->cluster->clocks));
}

void notify_of_flag(const Accessor& accessor, const MemoryRange& range, Sync::Kind kind,
                    bool is_ticket, LaneMask other_lanes = 0) {
  const Worker& worker = *accessor.warp.worker;
  const Instruction& instruction = accessor.instruction;
  if (range.data == nullptr || !follows_flags(accessor.warp, range.space)) return;
  worker.notify({.kind = kind,
                 .warp = id_of(accessor.warp),
                 .lanes = lane_bit(accessor.lane) | other_lanes,
                 .object = flag_at(range),
                 .semantics = instruction.semantics,
                 .is_ticket = is_ticket,
                 .is_exact = worker.was_exact && !instruction.destinations.empty()});
}

}  // namespace

void acquire_from(const Accessor& accessor, const MemoryRange& range, const std::byte* value,
                  bool has_changed_it, bool is_ticket) {
  u64 seen = 0;
  std::memcpy(&seen, value, std::min(sizeof seen, range.bytes));
  note_poll(accessor.warp, poll_digest(flag_at(range).id, seen));
  if (range.space == Space::Global && !has_changed_it) accessor.warp.block->has_polled = true;
  notify_of_flag(accessor, range, Sync::Kind::ReadFlag, is_ticket);
}

// Were one block to run from a grid barrier to the next before the others had looked at the first,
// they would see its second arrival too, and that would hide any race between the two.
bool defers_signal(Warp& warp, const Instruction& instruction) {
  Block& block = *warp.block;
  const Worker& worker = *warp.worker;
  if (has_given_way(warp) || !block.has_polled || instruction.access.space == Space::Shared)
    return false;
  block.has_polled = false;
  if (!worker.holds_several_clusters() || !worker.launch.checked) return false;
  give_way(warp, instruction);
  return true;
}

void release_to(const Accessor& accessor, const MemoryRange& range) {
  accessor.warp.worker->progressed = true;
  notify_of_flag(accessor, range, Sync::Kind::WriteFlag, false);
}

void pass_signals(Warp& warp, const Instruction& instruction, const MemoryRange& lowest,
                  const Lanes<u64>* seen, LaneMask writing, bool counts) {
  Worker& worker = *warp.worker;
  const Shape& shape = warp.sites[instruction.site].shape;
  worker.progressed = worker.progressed || writing != 0;
  // Lanes that only read one word all see the same.
  const LaneMask together = writing == 0 && shape.span == shape.bytes ? warp.active : 0;
  const LaneMask lanes = together != 0 ? lane_bit(first_lane(together)) : warp.active;
  if (seen != nullptr) {
    const u64 first = flag_at(lowest).id;
    u64 digest = 0;
    for (const unsigned lane : EachLane{lanes})
      digest += poll_digest(first + shape.offsets[lane], (*seen)[lane]);
    note_poll(warp, digest * std::max(1, std::popcount(together)));
    if (lowest.space == Space::Global && writing != warp.active) warp.block->has_polled = true;
  }
  // Most atomics only count, in a block that has yet to release anything.
  const bool may_release = instruction.semantics.releases || warp.block->has_fenced ||
                           worker.launch.kernel.follows_signals;
  if (!follows_flags(warp, lowest.space) || (seen == nullptr && !may_release)) return;
  worker.was_exact = false;
  for (const unsigned lane : EachLane{lanes}) {
    MemoryRange range = lowest;
    range.offset += shape.offsets[lane];
    const Accessor accessor{warp, instruction, lane};
    const bool writes = has_lane(writing, lane);
    if (seen != nullptr)
      notify_of_flag(accessor, range, Sync::Kind::ReadFlag, writes && counts, together);
    if (writes) notify_of_flag(accessor, range, Sync::Kind::WriteFlag, false);
  }
}

void add_atomic_opcodes(OpcodeTable& table) { table["atom"] = table["red"] = decode_atomic; }

}  // namespace cudasim
