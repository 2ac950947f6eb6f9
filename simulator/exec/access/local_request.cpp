#include "exec/access/local_request.h"

#include "exec/access/access.h"
#include "exec/undefined/memory_marks.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

struct LocalPlaces {
  Lanes<u32> offsets;  // in a lane's own stack; an inactive lane has the first active one's
  Lanes<u32> places;   // in the warp's stacks
  bool are_alike;      // as for a variable or a parameter
};

bool find_places(const Warp& warp, const Instruction& instruction, const Lanes<u64>& addresses,
                 LocalPlaces& found) {
  const LaneMask active = warp.active;
  const LocalAddress first{addresses[first_lane(active)]};
  const u32 bytes = instruction.access.bytes,
            in_use = warp.frame->stack_offset + warp.frame->function->stack_bytes;
  if (space_of(first.bits) != Space::Local || first.start() + first.size() > in_use ||
      first.size() < bytes ||
      (instruction.access.space != Space::Local && instruction.access.space != Space::Generic)) {
    return false;
  }
  const u64 array = LocalAddress::of(first.start(), first.size()).bits;
  const u32 start = first.start(), last = first.size() - bytes;
  u64 differences = 0;
  for (const u64 address : addresses) differences |= address ^ first.bits;
  found.are_alike = differences == 0;
  u32 faults = 0;
  if (found.are_alike) {
    found.offsets.fill(start + static_cast<u32>(first.bits - array));
    faults = (first.bits - array > last ? 1 : 0) | (found.offsets[0] & (bytes - 1));
  } else {
    const auto clamped = [=](u64 address) {
      return static_cast<u32>(address - array) | ((address - array) >> 32 != 0 ? ~u32{0} : 0);
    };
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const u32 own = clamped(addresses[lane]);
      const u32 into = (active & kLaneBits[lane]) != 0 ? own : clamped(first.bits);
      found.offsets[lane] = start + into;
      faults |= (into > last ? 1 : 0) | ((start + into) & (bytes - 1));
    }
  }
  const u32 stride = warp.extras->stacks.place(1, 0);
  for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
    store_vector(&found.places[lane],
                 (kPlaces + lane) * stride + load_vector(&found.offsets[lane]));
  return faults == 0;
}

// Returns whether some byte may be undefined.
template <class Element>
bool load_elements(Warp& warp, const Instruction& load, const Lanes<u32>& places) {
  const Stacks& stacks = warp.extras->stacks;
  const std::byte* from = stacks.bytes();
  const u8* marks = stacks.marks.data();
  Element undefined = 0;
  for (const Operand element : load.destinations) {
    const auto deliver = [&](auto values) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed load extends the sign.
        values[lane] = *reinterpret_cast<const Element*>(from + places[lane]);
        undefined |= *reinterpret_cast<const Element*>(marks + places[lane]);
      }
      warp.write(element, values);
    };
    element.wide ? deliver(Lanes<u64>{}) : deliver(Lanes<u32>{});
    from += sizeof(Element);
    marks += sizeof(Element);
  }
  return undefined != 0;
}

template <class Element>
void store_elements(Warp& warp, const Instruction& store, const Lanes<u32>& places) {
  Stacks& stacks = warp.extras->stacks;
  std::byte* to = stacks.bytes();
  u8* marks = stacks.marks.data();
  for (const Operand element : std::span(store.sources).subspan(1)) {
    const auto store_from = [&](const auto& values) {
      for_each_lane(warp.active, [&, to, marks](unsigned lane) {
        const u32 place = places[lane];
        *reinterpret_cast<Element*>(to + place) = static_cast<Element>(values[lane]);
        *reinterpret_cast<Element*>(marks + place) = 0;
      });
    };
    element.wide ? store_from(warp.read<u64>(element)) : store_from(warp.read<u32>(element));
    to += sizeof(Element);
    marks += sizeof(Element);
  }
}

}  // namespace

bool load_local(Warp& warp, const Instruction& load, const Lanes<u64>& addresses, bool is_signed) {
  LocalPlaces found;
  if (warp.worker->watches_locals || !find_places(warp, load, addresses, found)) return false;
  using Loader = bool (*)(Warp&, const Instruction&, const Lanes<u32>&);
  constexpr Loader kLoaders[2][4] = {
      {load_elements<u8>, load_elements<u16>, load_elements<u32>, load_elements<u64>},
      {load_elements<s8>, load_elements<s16>, load_elements<s32>, load_elements<u64>}};
  const bool is_marked = kLoaders[is_signed ? 1 : 0][std::countr_zero(load.access.element_bytes)](
      warp, load, found.places);
  for (const Operand element : load.destinations) warp.frame->taints.define(element, warp.active);
  const MarkedBytes& marks = warp.extras->stacks.marks;
  bool undefined = false;
  for (const unsigned lane : EachLane{is_marked ? warp.active : 0})
    undefined |= marks.any(found.places[lane], load.access.bytes);
  if (!undefined) return true;
  const unsigned leader = first_lane(warp.active);
  MemoryRange range = find_range(warp, leader, Space::Local, addresses[leader], load.access.bytes);
  range.offset = 0;
  range.element_bytes = load.access.element_bytes;
  load_marks(warp, load, marks, found.places, range, found.offsets);
  return true;
}

bool store_local(Warp& warp, const Instruction& store, const Lanes<u64>& addresses) {
  LocalPlaces found;
  if (warp.worker->watches_locals || !find_places(warp, store, addresses, found)) return false;
  constexpr std::array kStorers{store_elements<u8>, store_elements<u16>, store_elements<u32>,
                                store_elements<u64>};
  kStorers[std::countr_zero(store.access.element_bytes)](warp, store, found.places);
  Stacks& stacks = warp.extras->stacks;
  if (found.are_alike) stacks.soil(warp.active, found.offsets[0], 1);
  for (const unsigned lane : EachLane{found.are_alike ? 0 : warp.active})
    stacks.soil(lane_bit(lane), found.offsets[lane], 1);
  if (warp.reads_undefined) store_marks(warp, store, stacks.marks, found.places);
  return true;
}

}  // namespace cudasim
