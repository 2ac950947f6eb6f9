// The quick way for a plain load or store: all its lanes at once, if they lie in one array and the
// screen can vouch for them. Most of the simulator's time is spent here.
#pragma once

#include "machine/worker.h"

namespace cudasim {

// The rarely needed steps of whole_request.
void learn_shape(Warp& warp, const Instruction& instruction);
bool bind_array(Warp& warp, const Instruction& instruction, u64 lowest, Touch touch);
Cost learn_cost(Site& site, u64 lowest, Touch touch);
void screen_shared_request(Warp& warp, const Site& site, s64 offset, Touch touch);
bool vouch_for_global(Warp& warp, const Site& site, s64 offset, Touch touch);

// Checks and counts the request, and returns where its lowest address lies. Null means that nothing
// was done, and that the request has to go lane by lane.
template <class Address, Touch kTouch>
inline std::byte* whole_request(Warp& warp, const Instruction& instruction) {
  if (!warp.frame->taints.unused()) return nullptr;
  Site& site = warp.sites[instruction.site];
  const Shape& shape = site.shape;
  const Lanes<Address>& addresses = warp.read<Address>(instruction.sources[0]);
  if (!shape.matches(addresses, warp.active)) [[unlikely]] {
    if (site.hopeless) return nullptr;
    learn_shape(warp, instruction);
  }
  const Address lowest = addresses[shape.lowest_lane] + static_cast<Address>(instruction.offset);
  const u64 into = lowest - site.array_address;
  if (into > site.array_bytes || into + shape.span > site.array_bytes ||
      (lowest & (shape.bytes - 1)) != 0) [[unlikely]] {
    if (!bind_array(warp, instruction, lowest, kTouch)) return nullptr;
  }
  const s64 offset = site.array_offset + static_cast<s64>(lowest - site.array_address);
  Cost cost = site.costs[lowest % kSectorBytes];
  if (cost.units == 0) [[unlikely]]
    cost = learn_cost(site, lowest, kTouch);

  if (site.space == Space::Shared) {
    BlockScreen& screen = warp.block->screen;
    BlockScreen::Array& array = screen.arrays[site.shared_array];
    if (kTouch == Touch::Read && !site.tracked && array.unwritten_words == 0 &&
        array.written_in != screen.shared.epoch) {
      array.read_in = screen.shared.epoch;
    } else {
      screen_shared_request(warp, site, offset, kTouch);
    }
    site.shared.add(cost);
    return warp.block->shared + offset;
  }
  if (!site.settled && !vouch_for_global(warp, site, offset, kTouch)) return nullptr;
  (kTouch == Touch::Read ? site.global_loads : site.global_stores).add(cost);
  return site.allocation->data + offset;
}

}  // namespace cudasim
