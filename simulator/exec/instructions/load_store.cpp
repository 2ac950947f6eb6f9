#include "exec/instructions/load_store.h"

#include "exec/access/access.h"
#include "exec/access/count_request.h"
#include "exec/access/local_request.h"
#include "exec/access/strong_request.h"
#include "exec/decode/function_builder.h"
#include "exec/instructions/atomic.h"
#include "exec/instructions/move.h"
#include "exec/instructions/opcodes.h"
#include "exec/instructions/whole_load_store.h"
#include "exec/instructions/words.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

u64 extend(u64 value, ptx::Type type) {
  const unsigned spare = type.is_signed() ? 64 - 8 * type.bytes() : 0;
  return static_cast<u64>(static_cast<s64>(value << spare) >> spare);
}

// These two take a volatile or atomic access of one element. False means that it has to go lane by
// lane.
bool load_strong(Warp& warp, const Instruction& load, const Lanes<u64>& addresses) {
  if (load.destinations.size() != 1) return false;
  const u64 into = check_strong_request(warp, load, addresses, AccessKind::Read);
  if (into == kUnfamiliar) return false;
  const AccessCache& site = warp.sites[load.site];
  const std::byte* const lowest = data_of(warp, site, into);
  const ptx::Type type = load.detail<Transfer>().type;
  Lanes<u64> seen{};
  with_word_of(load.access.bytes, [&]<class Word>(Word) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      seen[lane] = *reinterpret_cast<const Word*>(lowest + site.shape.offsets[lane]);
  });
  pass_signals(warp, load, range_of(warp, site, into), &seen, 0);
  if (type.is_signed())
    std::ranges::transform(seen, seen.begin(), [&](u64 value) { return extend(value, type); });
  write_words(warp, load.destinations[0], seen);
  return true;
}

bool store_strong(Warp& warp, const Instruction& store, const Lanes<u64>& addresses) {
  if (store.sources.size() != 2 || warp.reads_undefined) return false;
  const u64 into = check_strong_request(warp, store, addresses, AccessKind::Write);
  if (into == kUnfamiliar) return false;
  const AccessCache& site = warp.sites[store.site];
  std::byte* const lowest = data_of(warp, site, into);
  const Lanes<u64> values = read_words(warp, store.sources[1]);
  with_word_of(store.access.bytes, [&]<class Word>(Word) {
    for (const unsigned lane : EachLane{warp.active})
      *reinterpret_cast<Word*>(lowest + site.shape.offsets[lane]) = static_cast<Word>(values[lane]);
  });
  pass_signals(warp, store, range_of(warp, site, into), nullptr, warp.active);
  return true;
}

}  // namespace

const Instruction* load_by_lane(Warp& warp, const Instruction* instruction) {
  const auto& [space, type, semantics, counted] = instruction->detail<Transfer>();
  const unsigned size = type.bytes(), bytes = instruction->access.bytes;
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  if (semantics.strength != Strength::Plain && space != Space::Local &&
      load_strong(warp, *instruction, addresses))
    return instruction + 1;
  // Local memory is not counted, but observers are told of it.
  const bool is_reported = warp.worker->reports_requests;
  if (is_reported)
    count_request(warp, *instruction, space, addresses, bytes, AccessKind::Read, counted);
  if (load_local(warp, *instruction, addresses, type.is_signed())) return instruction + 1;
  if (!is_reported)
    count_request(warp, *instruction, space, addresses, bytes, AccessKind::Read, counted);
  std::array<std::byte, kWidestAccess> data;
  std::array<Mark, kWidestAccess> marks;
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor accessor{warp, *instruction, lane, semantics.strength};
    const MemoryRange range =
        locate(accessor, space, addresses[lane], bytes, bytes, AccessKind::Read);
    const bool undefined = read_memory(accessor, range, data.data(), marks.data());
    if (semantics.strength != Strength::Plain) acquire_from(accessor, range, data.data());
    unsigned at = 0;
    for (const Operand element : instruction->destinations) {
      u64 value = 0;
      std::memcpy(&value, &data[at], size);
      warp.write_lane(element, lane, extend(value, type));
      Taint taint = undefined ? taint_from(&marks[at], size) : Taint{};
      taint.bits = extend(taint.bits, type);
      warp.frame->taints.set(element, lane, taint);
      at += size;
    }
  }
  return instruction + 1;
}

const Instruction* store_by_lane(Warp& warp, const Instruction* instruction) {
  const auto& [space, type, semantics, counted] = instruction->detail<Transfer>();
  const unsigned size = type.bytes(), bytes = instruction->access.bytes;
  if (semantics.strength != Strength::Plain && defers_signal(warp, *instruction))
    return instruction + 1;
  const std::span elements = std::span(instruction->sources).subspan(1);
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  if (semantics.strength != Strength::Plain && space != Space::Local &&
      store_strong(warp, *instruction, addresses))
    return instruction + 1;
  const bool is_reported = warp.worker->reports_requests;
  if (is_reported)
    count_request(warp, *instruction, space, addresses, bytes, AccessKind::Write, counted);
  if (store_local(warp, *instruction, addresses)) return instruction + 1;
  if (!is_reported)
    count_request(warp, *instruction, space, addresses, bytes, AccessKind::Write, counted);
  const RegisterTaints& taints = warp.frame->taints;
  LaneMask undefined = 0;
  for (const Operand element : elements) undefined |= taints.lanes(element);
  std::array<std::byte, kWidestAccess> data;
  std::array<Mark, kWidestAccess> marks;
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor accessor{warp, *instruction, lane, semantics.strength};
    unsigned at = 0;
    for (const Operand element : elements) {
      const u64 value = warp.read_lane(element, lane);
      std::memcpy(&data[at], &value, size);
      if (has_lane(undefined, lane)) marks_from(taints.get(element, lane), &marks[at], size);
      at += size;
    }
    const MemoryRange range =
        locate(accessor, space, addresses[lane], bytes, bytes, AccessKind::Write);
    write_memory(accessor, range, data.data(), has_lane(undefined, lane) ? marks.data() : nullptr);
    if (semantics.strength != Strength::Plain) release_to(accessor, range);
  }
  return instruction + 1;
}

namespace {

void emit_transfer(Decoder& decoder, const Transfer& transfer, bool loads) {
  Instruction& instruction = decoder.pending();
  const std::span elements =
      loads ? std::span(instruction.destinations) : std::span(instruction.sources).subspan(1);
  const unsigned size = transfer.type.bytes();
  const auto bytes = static_cast<unsigned>(size * elements.size());
  if (!std::has_single_bit(bytes) || bytes > kWidestAccess)
    throw Unsupported("an access of this size");
  if (!loads) decoder.note_store_bytes(transfer.space, bytes);
  instruction.access.space = transfer.space;
  instruction.access.bytes = static_cast<u8>(bytes);
  instruction.access.element_bytes = static_cast<u8>(size);
  instruction.access.counted = transfer.counted;
  instruction.semantics = transfer.semantics;

  const Strength strength = transfer.semantics.strength;
  const bool extends = loads && size < 4 && transfer.type.is_signed();
  const bool is_quick =
      transfer.space != Space::Local && strength == Strength::Plain &&
      std::ranges::all_of(elements, [&](Operand element) { return element.wide == (size == 8); });
  Handler handler = loads ? load_by_lane : store_by_lane;
  if (is_quick) {
    const WholeHandlers quick = whole_handlers(instruction.sources[0].wide, size, extends);
    handler = loads ? quick.load : quick.store;
    instruction.access.can_batch = loads;
    instruction.access.by_index = loads ? quick.load_by_index : quick.store_by_index;
  }
  decoder.attach(transfer);
  const bool between_blocks = strength != Strength::Plain && transfer.space != Space::Shared;
  decoder.emit(handler, Flow::Handled, between_blocks ? kNeedsOneCore : 0);
}

}  // namespace

void emit_load(Decoder& decoder, const Transfer& transfer) {
  emit_transfer(decoder, transfer, true);
}

void emit_store(Decoder& decoder, const Transfer& transfer) {
  emit_transfer(decoder, transfer, false);
}

}  // namespace cudasim
