// A request is matched against the last one of its instruction, and handed to the function that
// was chosen for that. The commonest shapes have functions of their own, which turn to the general
// one whenever there is more to do.
#include "exec/instructions/whole_load_store.h"

#include "exec/access/count_request.h"
#include "exec/access/move_lanes.h"
#include "exec/access/remote_request.h"
#include "exec/access/spread_request.h"
#include "exec/access/whole_request.h"
#include "exec/instructions/load_store.h"
#include "exec/undefined/memory_marks.h"

namespace cudasim {
namespace {

using Layout = Shape::Layout;

Lanes<u32> places_in_shared(const AccessCache& site, u64 into) {
  Lanes<u32> places = site.shape.offsets;
  for (u32& place : places) place += static_cast<u32>(site.array_offset + into);
  return places;
}

// False means that the load has to go lane by lane after all.
[[gnu::noinline]] bool load_undefined(Warp& warp, const Instruction& load, const AccessCache& site,
                                      u64 into) {
  if (load.detail<Transfer>().type.is_signed() && load.access.element_bytes < 4) return false;
  if (site.space != Space::Shared) return load_global_marks(warp, load, site, into);
  load_marks(warp, load, warp.block->shared_marks, places_in_shared(site, into),
             range_of(warp, site, into), site.shape.offsets);
  return true;
}

// As check_write, for a store of undefined values. False means that it has to go lane by lane.
[[gnu::noinline]] bool store_undefined(Warp& warp, const Instruction& store,
                                       const AccessCache& site, u64 into) {
  const Shape& shape = site.shape;
  if (site.space == Space::Shared) {
    check_write(warp, site, into);
    Block& block = *warp.block;
    const Lanes<u32> places = places_in_shared(site, into);
    store_marks(warp, store, block.shared_marks, places);
    // Lanes that share an address have raised a doubt by now, so no byte is counted twice.
    for (const Shape::Run& run : shape.runs()) {
      block.arrays[site.shared_array].undefined_bytes +=
          block.shared_marks.count(places[run.lane], shape.bytes_of(run));
    }
    return true;
  }
  const std::optional<UndefinedByte> mark = common_mark(warp, store, site);
  if (!mark) return false;
  check_write(warp, site, into);
  for_each_run_in_page(shape, into, [&](u64 offset, const Shape::Run& run) {
    warp.worker->undo_log.mark_undefined(*site.allocation, offset, shape.bytes_of(run), *mark);
  });
  return true;
}

// The last load that a leader may serve along with its own.
inline const Instruction* end_of_batch(const Instruction* leader, const AccessCache& site,
                                       u64 into) {
  const auto& access = leader->access;
  return into + access.nearest_follower < site.places &&
                 into + access.farthest_follower < site.places
             ? leader + access.followers
             : leader;
}

inline void count_batch(const Instruction* leader, const Instruction* last, AccessCache& site,
                        u64 into) {
  ++site.requests[site.phase(into)];
  if (last != leader) ++site.batches[site.phase(into)];
}

// One warp's request is mostly as far from the last as that was from the one before.
inline void prefetch_ahead(AccessCache& site, u64 into) {
  constexpr u64 kRequestsAhead = 4;
  const u64 step = into - std::exchange(site.last_place, into);
  const u64 ahead = std::bit_cast<u64>(site.allocation->data) + into + kRequestsAhead * step;
  __builtin_prefetch(std::bit_cast<const void*>(ahead));
  __builtin_prefetch(std::bit_cast<const void*>(ahead + site.shape.offsets[kWarpSize / 2]));
}

template <class Element>
[[gnu::noinline]] const Instruction* load_any(Warp& warp, const Instruction* instruction,
                                              AccessCache& site, u64 into) {
  const Instruction* last = instruction;
  if (!site.reported && is_settled(warp, site)) {
    last = end_of_batch(instruction, site, into);
    count_batch(instruction, last, site, into);
    // Loads that follow a leader are not seen by run_with_undefined.
    for (const Instruction* load = last; load != instruction && !warp.frame->taints.unused();
         --load) {
      for (const Operand element : load->destinations)
        warp.frame->taints.define(element, warp.active);
    }
  } else if (check_read(warp, site, into) || load_undefined(warp, *instruction, site, into)) {
    count_request(warp, *instruction, site, into, AccessKind::Read);
  } else {
    return load_by_lane(warp, instruction);
  }
  if (site.space == Space::Global) prefetch_ahead(site, into);
  const std::byte* const lowest = data_of(warp, site, into);
  for (const Instruction* load = instruction; load <= last; ++load)
    gather<Element>(warp, *load, lowest + (load->offset - instruction->offset), site.shape);
  return last + 1;
}

// Serves the loads from `first` to `last`, and returns the instruction after them.
template <class Element, Layout kLayout>
[[gnu::always_inline]] inline const Instruction* deliver(Warp& warp, const Instruction* first,
                                                         const Instruction* last, AccessCache& site,
                                                         u64 into, const std::byte* lowest) {
  count_batch(first, last, site, into);
  const Groups<Element, kLayout> groups(site.shape);
  std::byte* const registers = warp.files[0];
  groups.load(registers + first->result.offset, lowest);
  const Instruction* load = first + 1;
  for (; load <= last; ++load)
    groups.load(registers + load->result.offset, lowest + load->access.from_leader);
  return load;
}

// For a site that is settled. `kLeads` says that the load has followers.
template <class Element, Layout kLayout, bool kLeads>
const Instruction* load_global(Warp& warp, const Instruction* instruction, AccessCache& site,
                               u64 into) {
  if (kLeads && !warp.frame->taints.unused())
    return load_any<Element>(warp, instruction, site, into);
  if (kLayout != Layout::Broadcasts) prefetch_ahead(site, into);
  return deliver<Element, kLayout>(warp, instruction,
                                   kLeads ? end_of_batch(instruction, site, into) : instruction,
                                   site, into, site.allocation->data + into);
}

template <Layout kLayout>
inline bool reads_undefined_words(const Block& block, const Instruction* first,
                                  const Instruction* last, const Shape& shape, u64 place) {
  constexpr Vector kWanted = kLayout == Layout::Broadcasts ? Vector{~0U} : ~Vector{};
  Vector undefined{};
  for (const Instruction* load = first; load <= last; ++load) {
    const u64 lowest = place + static_cast<u64>(load->offset - first->offset);
    Groups<u32, kLayout>(shape).for_each([&](unsigned /*lane*/, size_t offset) {
      undefined |= block.shared_marks.vector_at(lowest + offset);
    });
  }
  return any(undefined & kWanted);
}

// Each lane reads a word. `kTagged` says that the array is at CheckLevel::Prefilter.
template <Layout kLayout, bool kLeads, bool kTagged = false>
const Instruction* load_shared(Warp& warp, const Instruction* instruction, AccessCache& site,
                               u64 into) {
  Block& block = *warp.block;
  const u64 place = site.array_offset + into;
  const Instruction* const last = kLeads ? end_of_batch(instruction, site, into) : instruction;
  if ((kLeads && !warp.frame->taints.unused()) ||
      (block.arrays[site.shared_array].undefined_bytes != 0 &&
       reads_undefined_words<kLayout>(block, instruction, last, site.shape, place)) ||
      !(kTagged ? block.prefilter.tag_own_words(warp.index, Groups<u32, kLayout>(site.shape), place,
                                                kPlainRead)
                : block.reads_need_no_tags(site.shared_array, CheckLevel::Writes))) [[unlikely]] {
    return load_any<u32>(warp, instruction, site, into);
  }
  return deliver<u32, kLayout>(warp, instruction, last, site, into, block.shared + place);
}

template <class Element>
[[gnu::noinline]] const Instruction* store_any(Warp& warp, const Instruction* instruction,
                                               AccessCache& site, u64 into) {
  if (!warp.reads_undefined) [[likely]] {
    check_write(warp, site, into);
  } else if (!store_undefined(warp, *instruction, site, into)) {
    return store_by_lane(warp, instruction);
  }
  count_request(warp, *instruction, site, into, AccessKind::Write);
  std::byte* const lowest = data_of(warp, site, into);
  if constexpr (sizeof(Element) >= 4) {
    if (site.shape.bytes == sizeof(Element) && site.shape.layout <= Layout::Runs) {
      Groups<Element, Layout::Runs>(site.shape)
          .store(lowest, warp.read<Element>(instruction->inputs[1]));
      return instruction + 1;
    }
  }
  scatter<Element>(warp, *instruction, lowest, site.shape);
  return instruction + 1;
}

// Each lane writes a word, just after the lane before it.
const Instruction* store_global(Warp& warp, const Instruction* instruction, AccessCache& site,
                                u64 into) {
  if (warp.reads_undefined || into % kPageBytes > kPageBytes - sizeof(Lanes<u32>)) [[unlikely]]
    return store_any<u32>(warp, instruction, site, into);
  check_write_of_words(warp, site, into);
  ++site.requests[site.phase(into)];
  Groups<u32, Layout::Contiguous>(site.shape)
      .store(site.allocation->data + into, warp.read<u32>(instruction->inputs[1]));
  return instruction + 1;
}

// Each lane writes a word.
template <Layout kLayout>
const Instruction* store_shared(Warp& warp, const Instruction* instruction, AccessCache& site,
                                u64 into) {
  Block& block = *warp.block;
  SharedArrayState& state = block.arrays[site.shared_array];
  const u64 place = site.array_offset + into;
  const Groups<u32, kLayout> groups(site.shape);
  if (warp.reads_undefined || state.read_in == block.prefilter.interval() ||
      !block.prefilter.tag_own_words(warp.index, groups, place, kPlainWrite)) [[unlikely]] {
    return store_any<u32>(warp, instruction, site, into);
  }
  state.written_in = block.prefilter.interval();
  if (state.undefined_bytes != 0) {
    groups.for_each([&](unsigned /*lane*/, size_t offset) {
      state.undefined_bytes -= block.shared_marks.define_vector(place + offset);
    });
  }
  ++site.requests[site.phase(into)];
  groups.store(block.shared + place, warp.read<u32>(instruction->inputs[1]));
  return instruction + 1;
}

// Each lane's value is compared with what an earlier one may have stored there.
template <class Element>
const Instruction* store_comparing(Warp& warp, const Instruction* instruction, AccessCache& site,
                                   u64 into) {
  if (warp.reads_undefined) return store_by_lane(warp, instruction);
  Worker& worker = *warp.worker;
  Allocation& allocation = *site.allocation;
  const Lanes<Stored<Element>>& values = warp.read<Element>(instruction->sources[1]);
  const Shape& shape = site.shape;
  // A lane that repeats the one before it changes nothing.
  LaneMask fresh = shape.lanes;
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    const bool repeats =
        (shape.offsets[lane] == shape.offsets[lane - 1]) & (values[lane] == values[lane - 1]);
    fresh &= repeats ? ~(kLaneBits[lane] & shape.lanes << 1) : kAllLanes;
  }
  for (const unsigned lane : EachLane{fresh}) {
    const u64 offset = into + shape.offsets[lane];
    auto& stored = *reinterpret_cast<Element*>(allocation.data + offset);
    const auto value = static_cast<Element>(values[lane]);
    const PageLock lock(worker.undo_log, allocation, offset);
    constexpr Shape::Run kOneLane{0, 0, 1, false};
    worker.prefilter.check_first_writes(*site.shadow, offset, sizeof value, {&kOneLane, 1},
                                        stored != value);
    worker.undo_log.will_write(allocation, offset, sizeof value);
    stored = value;
  }
  count_request(warp, *instruction, site, into, AccessKind::Write);
  return instruction + 1;
}

template <class Element>
const Instruction* load_exactly(Warp& warp, const Instruction* instruction, AccessCache& site,
                                u64 into) {
  return check_read(warp, site, into) && passes_exact_check(warp, *instruction, site, into)
             ? load_any<Element>(warp, instruction, site, into)
             : load_by_lane(warp, instruction);
}

template <class Element>
const Instruction* store_exactly(Warp& warp, const Instruction* instruction, AccessCache& site,
                                 u64 into) {
  return !warp.reads_undefined && passes_exact_check(warp, *instruction, site, into)
             ? store_any<Element>(warp, instruction, site, into)
             : store_by_lane(warp, instruction);
}

// For a request that the site cannot learn.
template <AccessKind kKind, class Element>
const Instruction* serve_unfamiliar(Warp& warp, const Instruction* instruction, AccessCache& site) {
  constexpr bool kLoads = kKind == AccessKind::Read;
  const auto by_lane = kLoads ? load_by_lane : store_by_lane;
  Lanes<const std::byte*> places;
  if (kLoads && !site.goes_by_lane && check_spread_load(warp, *instruction, places)) {
    gather_spread<Element>(warp, *instruction, places);
    return instruction + 1;
  }
  if (!site.goes_by_lane || !warp.block->cluster->clocks || warp.reads_undefined)
    return by_lane(warp, instruction);
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  std::byte* const lowest = check_remote_request(warp, *instruction, addresses, kKind).data;
  if (lowest == nullptr) return by_lane(warp, instruction);
  count_request(warp, *instruction, instruction->access.space, addresses, site.shape.bytes, kKind);
  if constexpr (kLoads) {
    gather<Element>(warp, *instruction, lowest, site.shape);
  } else {
    scatter<Element>(warp, *instruction, lowest, site.shape);
  }
  return instruction + 1;
}

const Instruction* serve_and_note(Warp& warp, const Instruction* instruction, AccessCache& site,
                                  u64 into) {
  const Instruction* const next = site.serve_unnoted(warp, instruction, site, into);
  const auto& access = instruction->access;
  if (site.space == Space::Shared && next != instruction + 1) {
    warp.block->cluster->clocks->check_reads(
        warp, warp.block->slot, site.array_offset + into + access.nearest_follower,
        site.shape.span + access.farthest_follower - access.nearest_follower);
    return next;
  }
  for (const Instruction* served = instruction; served != next; ++served)
    note_request(warp, site, into + (served->offset - instruction->offset));
  return next;
}

// For lanes that each read one word.
template <Layout kLayout>
AccessCache::Serve choose_word_load(const Block& block, const AccessCache& site, bool leads) {
  if (site.space == Space::Global && site.settled)
    return leads ? load_global<u32, kLayout, true> : load_global<u32, kLayout, false>;
  if (site.space == Space::Shared && site.level == CheckLevel::Writes)
    return leads ? load_shared<kLayout, true> : load_shared<kLayout, false>;
  if constexpr (kLayout != Layout::Broadcasts) {
    if (site.space == Space::Shared && site.level == CheckLevel::Prefilter &&
        block.prefilter.tags_words())
      return load_shared<kLayout, false, true>;
  }
  return load_any<u32>;
}

template <class Element>
AccessCache::Serve choose_load(const Block& block, const Instruction& load,
                               const AccessCache& site) {
  const Layout layout = site.shape.layout;
  if (site.exact_word_bytes != 0) return load_exactly<Element>;
  if (site.reported || site.shape.bytes != sizeof(Element) || layout == Layout::Scattered)
    return load_any<Element>;
  if constexpr (sizeof(Element) == 4) {
    constexpr std::array kByLayout{choose_word_load<Layout::Contiguous>,
                                   choose_word_load<Layout::Runs>,
                                   choose_word_load<Layout::Broadcasts>};
    return kByLayout[static_cast<size_t>(layout)](block, site, load.access.followers != 0);
  }
  const bool is_simple =
      sizeof(Element) == 8 && site.space == Space::Global && site.settled && layout <= Layout::Runs;
  return is_simple ? load_global<u64, Layout::Runs, true> : load_any<Element>;
}

template <class Element>
AccessCache::Serve choose_store(const Block& block, const Instruction& /*store*/,
                                const AccessCache& site) {
  const Layout layout = site.shape.layout;
  if (site.exact_word_bytes != 0) return store_exactly<Element>;
  if (site.space == Space::Global && site.shadow != nullptr && site.shadow->is_only_written &&
      site.shadow->compares_values && site.shape.bytes == sizeof(Element)) {
    return store_comparing<Element>;
  }
  if (sizeof(Element) != 4 || site.shape.bytes != 4 || site.reported || layout > Layout::Runs)
    return store_any<Element>;
  if (site.space == Space::Global)
    return layout == Layout::Contiguous ? store_global : store_any<Element>;
  if (site.level > CheckLevel::Prefilter || !block.worker.launch.checked ||
      !block.prefilter.tags_words())
    return store_any<Element>;
  return layout == Layout::Contiguous ? store_shared<Layout::Contiguous>
                                      : store_shared<Layout::Runs>;
}

// Where the lowest lane's operand points, but for AccessCache::bias.
template <class Address, bool kIndexed>
inline auto scaled_operand(const Warp& warp, const Instruction& instruction,
                           const AccessCache& site) {
  const Address given = warp.read<Address>(instruction.inputs[0])[site.shape.lowest_lane];
  if constexpr (kIndexed) {
    return u64{given ^ site.sign_flip} * instruction.access.scale;
  } else {
    return given;
  }
}

// False means that the request has to go lane by lane.
bool learn(Warp& warp, const Instruction& instruction, AccessCache& site, AccessKind kind,
           u64& into) {
  if (site.goes_by_lane || (warp.frame->taints.lanes(instruction.inputs[0]) & warp.active) != 0)
    return false;
  // With -G, a thread's own variables are reached by generic addresses.
  const Operand address = instruction.inputs[0];
  if (address.wide && space_of(warp.read<u64>(address)[first_lane(warp.active)]) == Space::Local)
    return false;
  into = learn_request(warp, instruction, site, instruction.access.space,
                       lane_addresses(warp, instruction, 0, instruction.offset), kind);
  site.sign_flip = instruction.access.index_is_signed ? u32{1} << 31 : 0;
  return into != kUnfamiliar;
}

template <AccessKind kKind, class Address, class Element, bool kIndexed>
[[gnu::noinline]] const Instruction* learn_then_serve(Warp& warp, const Instruction* instruction,
                                                      AccessCache& site) {
  constexpr bool kLoads = kKind == AccessKind::Read;
  u64 into = 0;
  if (!learn(warp, *instruction, site, kKind, into))
    return serve_unfamiliar<kKind, Element>(warp, instruction, site);
  site.bias = into - scaled_operand<Address, kIndexed>(warp, *instruction, site);
  site.serve =
      (kLoads ? choose_load<Element> : choose_store<Element>)(*warp.block, *instruction, site);
  if (site.is_noted) site.serve_unnoted = std::exchange(site.serve, serve_and_note);
  return site.serve(warp, instruction, site, into);
}

template <AccessKind kKind, class Address, class Element, bool kIndexed>
const Instruction* transfer(Warp& warp, const Instruction* instruction) {
  AccessCache& site = warp.sites[instruction->site];
  const Operand address = instruction->inputs[0];
  const auto scaled = scaled_operand<Address, kIndexed>(warp, *instruction, site);
  const u64 into = scaled + static_cast<decltype(scaled)>(site.bias);
  if (!site.shape.matches(warp.read<Address>(address), warp.active) || !site.knows(into) ||
      (warp.reads_undefined && (warp.frame->taints.lanes(address) & warp.active) != 0))
      [[unlikely]] {
    return learn_then_serve<kKind, Address, Element, kIndexed>(warp, instruction, site);
  }
  return site.serve(warp, instruction, site, into);
}

template <class Address, class Element>
constexpr WholeHandlers kHandlers{
    transfer<AccessKind::Read, Address, Element, false>,
    transfer<AccessKind::Write, Address, std::make_unsigned_t<Element>, false>,
    transfer<AccessKind::Read, u32, Element, true>,
    transfer<AccessKind::Write, u32, std::make_unsigned_t<Element>, true>};

template <class Address>
WholeHandlers handlers_for(unsigned element_bytes, bool extends) {
  if (extends) return element_bytes == 1 ? kHandlers<Address, s8> : kHandlers<Address, s16>;
  return std::array{kHandlers<Address, u8>, kHandlers<Address, u16>, kHandlers<Address, u32>,
                    kHandlers<Address, u64>}[std::countr_zero(element_bytes)];
}

}  // namespace

WholeHandlers whole_handlers(bool wide_address, unsigned element_bytes, bool extends) {
  return (wide_address ? handlers_for<u64> : handlers_for<u32>)(element_bytes, extends);
}

}  // namespace cudasim
