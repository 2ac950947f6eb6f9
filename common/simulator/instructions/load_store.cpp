#include "instructions/load_store.h"

#include "instructions/atomic.h"
#include "instructions/move.h"
#include "instructions/opcodes.h"
#include "machine/worker.h"
#include "memory/access.h"
#include "memory/whole_request.h"
#include "program/function_builder.h"

namespace cudasim {
namespace {

u64 extend(u64 value, ptx::Type type) {
  const unsigned spare = type.is_signed() ? 64 - 8 * type.bytes() : 0;
  return static_cast<u64>(static_cast<s64>(value << spare) >> spare);
}

// The general way, for any address, space and rigor.
const Instruction* load_by_lane(Warp& warp, const Instruction* instruction) {
  const auto& [space, type, semantics, counted] = instruction->detail<Transfer>();
  const unsigned size = type.bytes();
  const auto bytes = static_cast<unsigned>(size * instruction->destinations.size());
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  if (counted) count_request(warp, *instruction, space, addresses, bytes, Touch::Read);
  std::array<std::byte, kWidestAccess> data;
  std::array<Taint, kWidestAccess> marks;
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor accessor{warp, *instruction, lane, semantics.strength};
    const Spot spot = locate(accessor, space, addresses[lane], bytes, bytes, Touch::Read);
    const bool undefined = read_memory(accessor, spot, data.data(), marks.data());
    if (semantics.strength != Strength::Plain) observe(accessor, spot, data.data());
    unsigned at = 0;
    for (const Operand element : instruction->destinations) {
      u64 value = 0;
      std::memcpy(&value, &data[at], size);
      warp.write_lane(element, lane, extend(value, type));
      warp.frame->taints.set(element, lane, undefined ? taint_from(&marks[at], size) : Taint{});
      at += size;
    }
  }
  return instruction + 1;
}

const Instruction* store_by_lane(Warp& warp, const Instruction* instruction) {
  const auto& [space, type, semantics, counted] = instruction->detail<Transfer>();
  const unsigned size = type.bytes();
  const std::span elements = std::span(instruction->sources).subspan(1);
  const auto bytes = static_cast<unsigned>(size * elements.size());
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  if (counted) count_request(warp, *instruction, space, addresses, bytes, Touch::Write);
  const RegisterTaints& taints = warp.frame->taints;
  LaneMask undefined = 0;
  for (const Operand element : elements) undefined |= taints.lanes(element);
  std::array<std::byte, kWidestAccess> data;
  std::array<Taint, kWidestAccess> marks;
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor accessor{warp, *instruction, lane, semantics.strength};
    unsigned at = 0;
    for (const Operand element : elements) {
      const u64 value = warp.read_lane(element, lane);
      std::memcpy(&data[at], &value, size);
      if (has_lane(undefined, lane)) marks_from(taints.get(element, lane), &marks[at], size);
      at += size;
    }
    const Spot spot = locate(accessor, space, addresses[lane], bytes, bytes, Touch::Write);
    write_memory(accessor, spot, data.data(), has_lane(undefined, lane) ? marks.data() : nullptr);
    if (semantics.strength != Strength::Plain) announce(accessor, spot, semantics.releases);
  }
  return instruction + 1;
}

template <class Element>
void gather(const std::byte* __restrict lowest, const Shape& shape,
            Lanes<Stored<Element>>& values) {
  const auto at = [&](unsigned lane) {
    return reinterpret_cast<const Element*>(lowest + shape.offsets[lane]);
  };
  if (shape.layout == Shape::Layout::Broadcasts) {
    for (unsigned group = 0; group < kWarpSize; group += Shape::kGroup) {
      const Element value = *at(group);
      for (unsigned i = 0; i < Shape::kGroup; ++i) values[group + i] = value;
    }
  } else if (shape.layout <= Shape::Layout::Runs && shape.bytes == sizeof(Element)) {
    for (unsigned group = 0; group < kWarpSize; group += Shape::kGroup) {
      const Element* const run = at(group);
      for (unsigned i = 0; i < Shape::kGroup; ++i) values[group + i] = run[i];
    }
  } else {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) values[lane] = *at(lane);
  }
}

template <class Element>
void scatter(std::byte* __restrict lowest, const Shape& shape,
             const Lanes<Stored<Element>>& values) {
  const auto at = [&](unsigned lane) {
    return reinterpret_cast<Element*>(lowest + shape.offsets[lane]);
  };
  if (shape.layout <= Shape::Layout::Runs && shape.bytes == sizeof(Element)) {
    for (unsigned group = 0; group < kWarpSize; group += Shape::kGroup) {
      Element* const run = at(group);
      for (unsigned i = 0; i < Shape::kGroup; ++i) run[i] = static_cast<Element>(values[group + i]);
    }
  } else {
    for (const unsigned lane : EachLane{shape.lanes})
      *at(lane) = static_cast<Element>(values[lane]);
  }
}

template <class Address, class Element>
const Instruction* load(Warp& warp, const Instruction* instruction) {
  const std::byte* lowest = whole_request<Address, Touch::Read>(warp, *instruction);
  if (lowest == nullptr) [[unlikely]]
    return load_by_lane(warp, instruction);
  const Shape& shape = warp.sites[instruction->site].shape;
  for (const Operand element : instruction->destinations) {
    if (warp.active == kAllLanes) [[likely]] {
      gather<Element>(lowest, shape,
                      *reinterpret_cast<Lanes<Stored<Element>>*>(warp.bytes(element)));
    } else {
      Lanes<Stored<Element>> values;
      gather<Element>(lowest, shape, values);
      warp.write(element, values);
    }
    lowest += sizeof(Element);
  }
  return instruction + 1;
}

template <class Address, class Element>
const Instruction* store(Warp& warp, const Instruction* instruction) {
  std::byte* lowest = whole_request<Address, Touch::Write>(warp, *instruction);
  if (lowest == nullptr) [[unlikely]]
    return store_by_lane(warp, instruction);
  const Shape& shape = warp.sites[instruction->site].shape;
  for (const Operand element : std::span(instruction->sources).subspan(1)) {
    scatter<Element>(lowest, shape, warp.read<Element>(element));
    lowest += sizeof(Element);
  }
  return instruction + 1;
}

template <class Address>
Handler quick_handler(unsigned element_bytes, bool loads) {
  switch (element_bytes) {
    case 1:
      return loads ? load<Address, u8> : store<Address, u8>;
    case 2:
      return loads ? load<Address, u16> : store<Address, u16>;
    case 4:
      return loads ? load<Address, u32> : store<Address, u32>;
    default:
      return loads ? load<Address, u64> : store<Address, u64>;
  }
}

void emit_transfer(Decoder& decoder, const Transfer& transfer, bool loads) {
  Instruction& instruction = decoder.pending();
  const std::span elements =
      loads ? std::span(instruction.destinations) : std::span(instruction.sources).subspan(1);
  const unsigned size = transfer.type.bytes();
  const auto bytes = static_cast<unsigned>(size * elements.size());
  if (!std::has_single_bit(bytes) || bytes > kWidestAccess)
    throw Unsupported("an access of this size");
  if (!loads && transfer.space != Space::Local) decoder.note_store_bytes(bytes);
  instruction.access = {transfer.space, static_cast<u8>(bytes)};

  const Strength strength = transfer.semantics.strength;
  const bool extends = loads && size < 4 && transfer.type.is_signed();
  const bool is_quick =
      transfer.counted && transfer.space != Space::Local && strength == Strength::Plain &&
      !extends &&
      std::ranges::all_of(elements, [&](Operand element) { return element.wide == (size == 8); });
  const Handler handler = !is_quick                     ? (loads ? load_by_lane : store_by_lane)
                          : instruction.sources[0].wide ? quick_handler<u64>(size, loads)
                                                        : quick_handler<u32>(size, loads);
  decoder.attach(transfer);
  const bool between_blocks = strength != Strength::Plain && transfer.space != Space::Shared;
  decoder.emit(handler, Flow::Handled, between_blocks ? kNeedsOneCore : 0);
}

void load_kernel_parameter(Decoder& decoder, ptx::Type type, s64 offset) {
  Kernel& kernel = decoder.function().kernel();
  for (const ptx::Operand& element : decoder.elements(0)) {
    if (offset < 0 || offset + type.bytes() > kernel.parameter_bytes) {
      throw Unsupported("a read beyond the kernel's parameters");
    }
    decoder.destination(element, type);
    Instruction& copy = decoder.pending();
    copy.sources.push_back(kernel.invariants.parameter(
        static_cast<u32>(offset), type.bytes(), type.is_signed(), copy.destinations[0].wide));
    emit_copy(decoder);
    offset += type.bytes();
  }
}

// Parameters that are named lie in the stack; one reached through a register may be anywhere.
Transfer take_transfer(Decoder& decoder, const ptx::Operand& address) {
  if (address.kind != ptx::Operand::Kind::Address) throw Unsupported("an address of this form");
  Transfer transfer;
  if (decoder.take_one_of({"param", "param::entry", "param::func"}) >= 0) {
    const bool named = address.items[0].kind == ptx::Operand::Kind::Variable;
    transfer.space = named ? Space::Local : Space::Generic;
    transfer.counted = false;
  } else {
    // Constant memory has a cache of its own, which these counters do not describe.
    transfer.counted = std::ranges::count(decoder.untaken(), "const") == 0;
    transfer.space = take_space(decoder);
  }
  transfer.semantics = take_semantics(decoder);
  take_cache_hints(decoder);
  decoder.take_one_of({"v2", "v4", "v8"});
  transfer.type = decoder.take_type();
  return transfer;
}

void decode_load(Decoder& decoder) {
  const ptx::Operand& address = decoder.operand(1);
  Transfer transfer = take_transfer(decoder, address);
  FunctionBuilder& function = decoder.function();
  if (const auto parameter = function.kernel_parameter(address.items[0])) {
    return load_kernel_parameter(decoder, transfer.type, parameter->offset + address.offset);
  }
  if (transfer.semantics.strength == Strength::Plain && function.precedes_atomic_on(address)) {
    transfer.semantics.strength = Strength::Volatile;
  }
  decoder.pending().offset = decoder.address(1);
  for (const ptx::Operand& element : decoder.elements(0))
    decoder.destination(element, transfer.type);
  emit_load(decoder, transfer);
}

void decode_store(Decoder& decoder) {
  const Transfer transfer = take_transfer(decoder, decoder.operand(0));
  decoder.pending().offset = decoder.address(0);
  for (const ptx::Operand& element : decoder.elements(1)) decoder.source(element, transfer.type);
  emit_store(decoder, transfer);
}

}  // namespace

void emit_load(Decoder& decoder, const Transfer& transfer) {
  emit_transfer(decoder, transfer, true);
}

void emit_store(Decoder& decoder, const Transfer& transfer) {
  emit_transfer(decoder, transfer, false);
}

void add_load_store_opcodes(OpcodeTable& table) {
  table["ld"] = table["ldu"] = decode_load;
  table["st"] = decode_store;
}

}  // namespace cudasim
