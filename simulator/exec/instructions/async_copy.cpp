#include "exec/instructions/async_copy.h"

#include <utility>

#include "exec/access/access.h"
#include "exec/access/count_request.h"
#include "exec/access/whole_request.h"
#include "exec/explain/explain.h"
#include "exec/instructions/alike.h"
#include "exec/instructions/load_store.h"
#include "exec/instructions/mbarrier.h"
#include "exec/instructions/modifiers.h"
#include "exec/instructions/opcodes.h"
#include "exec/worker.h"

namespace cudasim {
namespace {

constexpr u64 kBulkAlignment = 16;

struct Copy {
  Space to, from;
  s64 to_offset, from_offset;
  u64 bytes = 0;                // of cp.async
  bool ignores_source = false;  // its third source is a predicate, and not a size
  s64 mbarrier_offset = 0;
};

// The sources of the instructions.
constexpr size_t kTo = 0, kFrom = 1, kSize = 2, kMbarrier = 3, kBlocks = 4;

AsyncGroups& groups_of(const Warp& warp, Engine engine) { return warp.extras->groups_of(engine); }

// Checks the reads of these lanes, and returns their place.
u64 check_source(Warp& warp, const Instruction& instruction, const Lanes<u64>& from,
                 LaneMask lanes) {
  AccessCache& source = warp.sites[instruction.site + 1];
  const LaneMask active = std::exchange(warp.active, lanes);
  const u64 into = find_place(warp, instruction, source, instruction.detail<Copy>().from, from,
                              AccessKind::Read);
  warp.active = active;
  return into != kUnfamiliar && (source.settled || check_read(warp, source, into, true))
             ? into
             : kUnfamiliar;
}

// The usual case: each lane copies all its bytes, or fills them all with zeros.
bool copy_whole_request(Warp& warp, const Instruction& instruction, const Lanes<u64>& to,
                        const Lanes<u64>& from) {
  const auto& copy = instruction.detail<Copy>();
  AccessCache &target = warp.sites[instruction.site], &source = warp.sites[instruction.site + 1];
  if (instruction.sources[kSize].wide) return false;
  const auto lanes_given = [&, &given = warp.read<u32>(instruction.sources[kSize])](u64 size) {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
      lanes |= sign_bits(Vector(load_vector(&given[lane]) == static_cast<u32>(size))) << lane;
    return lanes & warp.active;
  };
  const LaneMask reading = lanes_given(copy.ignores_source ? 0 : copy.bytes);
  const LaneMask filling = warp.active & ~reading;
  if (filling != 0 && !copy.ignores_source && filling != lanes_given(0)) return false;
  const u64 written = find_place(warp, instruction, target, copy.to, to, AccessKind::Write);
  if (written == kUnfamiliar) return false;
  const u64 read = reading != 0 ? check_source(warp, instruction, from, reading) : 0;
  if (read == kUnfamiliar) return false;
  Epoch epoch = issue_in_group(warp, Engine::Copy, first_lane(warp.active));
  if (target.level == CheckLevel::Clocks) {
    for (const u32 group : groups_of(warp, Engine::Copy).open)
      epoch.time = std::max(epoch.time, group);
  }
  check_write(warp, target, written, kPlainWrite, &epoch);
  count_request(warp, instruction, target, written, AccessKind::Write);
  std::byte* const destination = data_of(warp, target, written);
  for (const unsigned lane : EachLane{filling})
    std::memset(destination + target.shape.offsets[lane], 0, copy.bytes);
  if (reading == 0) return true;
  count_request(warp, instruction, source, read, AccessKind::Read);
  if (source.is_noted) note_request(warp, source, read);
  const std::byte* const origin = data_of(warp, source, read);
  const auto copy_lanes_of = [&](auto bytes) {
    const bool are_runs = std::max(target.shape.layout, source.shape.layout) <= Shape::Layout::Runs;
    for (unsigned lane = 0; are_runs && lane < kWarpSize; lane += Shape::kGroup) {
      std::memcpy(destination + target.shape.offsets[lane], origin + source.shape.offsets[lane],
                  bytes * Shape::kGroup);
    }
    for (const unsigned lane : EachLane{are_runs ? 0 : reading}) {
      std::memcpy(destination + target.shape.offsets[lane], origin + source.shape.offsets[lane],
                  bytes);
    }
  };
  using std::integral_constant;
  copy.bytes == 4   ? copy_lanes_of(integral_constant<size_t, 4>())
  : copy.bytes == 8 ? copy_lanes_of(integral_constant<size_t, 8>())
                    : copy_lanes_of(integral_constant<size_t, 16>());
  return true;
}

// Returns the lanes whose destination is sound.
LaneMask copy_by_lane(Warp& warp, const Instruction& instruction, const Lanes<u64>& to,
                      const Lanes<u64>& from) {
  const auto& copy = instruction.detail<Copy>();
  LaneMask reading = 0, writing = 0;
  for (const unsigned lane : EachLane{warp.active}) {
    const Epoch epoch = issue_in_group(warp, Engine::Copy, lane);
    const Accessor engine{warp, instruction, lane, Strength::Plain, &epoch};
    const u64 given = warp.read_lane(instruction.sources[kSize], lane);
    const u64 size =
        copy.ignores_source ? (given != 0 ? 0 : copy.bytes) : std::min(given, copy.bytes);
    const MemoryRange source =
        size != 0 ? locate(engine, copy.from, from[lane], size, copy.bytes, AccessKind::Read)
                  : MemoryRange{};
    const MemoryRange target =
        locate(engine, copy.to, to[lane], copy.bytes, copy.bytes, AccessKind::Write);
    copy_in_background(engine, source, target);
    if (size != 0) reading |= lane_bit(lane);
    if (target.data != nullptr) writing |= lane_bit(lane);
  }
  count_request(warp, instruction, copy.to, to, copy.bytes, AccessKind::Write);
  const LaneMask active = std::exchange(warp.active, reading);
  count_request(warp, instruction, copy.from, from, copy.bytes, AccessKind::Read);
  warp.active = active;
  return writing;
}

const Instruction* copy_async(Warp& warp, const Instruction* instruction) {
  const auto& copy = instruction->detail<Copy>();
  const Lanes<u64> to = lane_addresses(warp, *instruction, kTo, copy.to_offset);
  const Lanes<u64> from = lane_addresses(warp, *instruction, kFrom, copy.from_offset);
  if (warp.reads_undefined)
    require_defined(warp, *instruction, instruction->sources[kSize], "the size of a copy");
  const LaneMask lanes = copy_whole_request(warp, *instruction, to, from)
                             ? warp.active
                             : copy_by_lane(warp, *instruction, to, from);
  if (warp.worker->launch.checked) {
    warp.block->prefilter.start_copy(warp, to, lanes, static_cast<u32>(copy.bytes),
                                     groups_of(warp, Engine::Copy).open);
  }
  return instruction + 1;
}

void bulk_copy(Accessor engine, Epoch epoch, u64 to, u64 from, u64 bytes) {
  const auto& copy = engine.instruction.detail<Copy>();
  engine.background = &epoch;
  copy_in_background(engine,
                     locate(engine, copy.from, from, bytes, kBulkAlignment, AccessKind::Read),
                     locate(engine, copy.to, to, bytes, kBulkAlignment, AccessKind::Write));
}

const Instruction* copy_bulk(Warp& warp, const Instruction* instruction) {
  const auto& copy = instruction->detail<Copy>();
  const std::vector<Operand>& sources = instruction->sources;
  const Lanes<u64> to = lane_addresses(warp, *instruction, kTo, copy.to_offset);
  const Lanes<u64> from = lane_addresses(warp, *instruction, kFrom, copy.from_offset);
  require_defined(warp, *instruction, sources[kSize], "the size of a copy");
  for (const unsigned lane : EachLane{warp.active}) {
    const Accessor issuer{warp, *instruction, lane};
    const u64 bytes = warp.read_lane(sources[kSize], lane);
    if (bytes % kBulkAlignment != 0) report_ragged_bulk_copy(issuer, bytes);
    if (sources.size() <= kMbarrier) {
      bulk_copy(issuer, issue_in_group(warp, Engine::Bulk, lane), to[lane], from[lane], bytes);
      continue;
    }
    const u64 mbarrier = warp.read_lane(sources[kMbarrier], lane) + copy.mbarrier_offset;
    const bool multicast = sources.size() > kBlocks;
    for (const unsigned rank :
         EachLane{multicast ? u16(warp.read_lane(sources[kBlocks], lane)) : 1U}) {
      const auto in_block = [&](u64 address) {
        return multicast ? SharedAddress{static_cast<u32>(address)}.in_block(rank).bits : address;
      };
      const MbarrierAt completion = find_mbarrier(issuer, Space::Shared, in_block(mbarrier));
      bulk_copy(issuer, completion.epoch(), in_block(to[lane]), from[lane], bytes);
      completion.complete_bytes(static_cast<s64>(bytes));
    }
  }
  return instruction + 1;
}

struct AsyncStore {
  unsigned element_bytes;
  s64 to_offset, mbarrier_offset;
};

// st.async. The sources are the address, the mbarrier that is credited, and the elements.
const Instruction* store_async(Warp& warp, const Instruction* instruction) {
  const auto& [size, to_offset, mbarrier_offset] = instruction->detail<AsyncStore>();
  const Lanes<u64> to = lane_addresses(warp, *instruction, 0, to_offset);
  const Lanes<u64> mbarriers = lane_addresses(warp, *instruction, 1, mbarrier_offset);
  const std::span elements = std::span(instruction->sources).subspan(2);
  std::array<std::byte, kWidestAccess> data;
  std::array<Mark, kWidestAccess> marks;
  for (const unsigned lane : EachLane{warp.active}) {
    unsigned bytes = 0;
    for (const Operand element : elements) {
      const u64 value = warp.read_lane(element, lane);
      std::memcpy(&data[bytes], &value, size);
      marks_from(warp.frame->taints.get(element, lane), &marks[bytes], size);
      bytes += size;
    }
    const MbarrierAt completion =
        find_mbarrier({warp, *instruction, lane}, Space::Shared, mbarriers[lane]);
    const Epoch epoch = completion.epoch();
    const Accessor engine{warp, *instruction, lane, Strength::Plain, &epoch};
    write_memory(engine, locate(engine, Space::Shared, to[lane], bytes, bytes, AccessKind::Write),
                 data.data(), marks.data());
    completion.complete_bytes(bytes);
  }
  return instruction + 1;
}

template <Engine kEngine>
const Instruction* commit(Warp& warp, const Instruction* instruction) {
  commit_group(warp, kEngine);
  return instruction + 1;
}

template <Engine kEngine>
const Instruction* wait(Warp& warp, const Instruction* instruction) {
  wait_for_groups(warp, kEngine, instruction->detail<u64>());
  return instruction + 1;
}

struct CopyArrival {
  Space space;
  s64 arrivals;
};

// The mbarrier's phase is to cover every cp.async that the thread has issued.
const Instruction* arrive_when_copied(Warp& warp, const Instruction* instruction) {
  const auto& [space, arrivals] = instruction->detail<CopyArrival>();
  const Lanes<u64> addresses = lane_addresses(warp, *instruction, 0, instruction->offset);
  commit_group(warp, Engine::Copy);
  const Lanes<u32>& groups = groups_of(warp, Engine::Copy).open;
  for (LaneMask rest = warp.active, lanes = 0; rest != 0; rest &= ~lanes) {
    lanes = leading_alike(groups, leading_alike(addresses, rest));
    const unsigned lane = first_lane(lanes);
    const MbarrierAt at = find_mbarrier({warp, *instruction, lane}, space, addresses[lane], lanes);
    // If the phase may end partway through them, they arrive one by one.
    if (arrivals != 0 && at.state.pending < std::popcount(lanes)) lanes = lane_bit(lane);
    Epoch copies = issue_in_group(warp, Engine::Copy, lane);
    copies.lanes = lanes;
    warp.worker->notify({.kind = Sync::Kind::EngineArrive, .object = at.object, .engine = copies});
    at.state.pending -= arrivals * std::popcount(lanes);
    if (arrivals != 0) at.complete_phase_if_due();
  }
  return instruction + 1;
}

Copy decode_ends(Decoder& decoder) {
  const Copy copy{take_space(decoder), take_space(decoder), decoder.address(0), decoder.address(1)};
  take_cache_hints(decoder);
  return copy;
}

void decode_copy(Decoder& decoder) {
  const size_t hints = std::ranges::count(decoder.untaken(), "L2::cache_hint");
  Copy copy = decode_ends(decoder);
  copy.bytes = decoder.integer(2);
  if (copy.bytes != 4 && copy.bytes != 8 && copy.bytes != 16)
    throw Unsupported("a copy of this size");
  decoder.pending().access.bytes = static_cast<u8>(copy.bytes);
  if (decoder.operand_count() > 3 + hints) {
    copy.ignores_source = decoder.is_predicate(3);
    decoder.source(3, ptx::kB32);
  } else {
    decoder.constant(copy.bytes);
  }
  decoder.attach(copy);
  decoder.emit(copy_async, Flow::Handled, 0);
}

void decode_bulk_copy(Decoder& decoder) {
  Copy copy = decode_ends(decoder);
  decoder.source(2, ptx::kB32);
  if (decoder.take("mbarrier::complete_tx::bytes")) copy.mbarrier_offset = decoder.address(3);
  if (decoder.take("multicast::cluster")) decoder.source(4, ptx::kB32);
  decoder.take("bulk_group");
  decoder.attach(copy);
  decoder.emit(copy_bulk, Flow::Handled, 0);
}

void decode_async_store(Decoder& decoder) {
  if (!decoder.take("mbarrier::complete_tx::bytes")) throw Unsupported("the form with no mbarrier");
  take_space(decoder);
  take_semantics(decoder);
  decoder.take_one_of({"v2", "v4"});
  const ptx::Type type = decoder.take_type();
  const std::vector<ptx::Operand> elements = decoder.elements(1);
  if (type.bytes() < 4 || type.bytes() * elements.size() > kWidestAccess)
    throw Unsupported("an access of this size");
  decoder.attach(AsyncStore{type.bytes(), decoder.address(0), decoder.address(2)});
  for (const ptx::Operand& element : elements) decoder.source(element, type);
  decoder.emit(store_async, Flow::Handled, 0);
}

template <Engine kEngine>
void decode_commit(Decoder& decoder) {
  decoder.emit(commit<kEngine>, Flow::Handled, 0);
}

template <Engine kEngine>
void decode_wait(Decoder& decoder) {
  decoder.take("read");
  decoder.attach<u64>(decoder.operand_count() == 0 ? 0 : decoder.integer(0));
  decoder.emit(wait<kEngine>, Flow::Handled, 0);
}

void decode_wait_all(Decoder& decoder) {
  decode_commit<Engine::Copy>(decoder);
  decode_wait<Engine::Copy>(decoder);
}

void decode_copy_arrival(Decoder& decoder) {
  decoder.take("b64");
  decoder.attach(CopyArrival{take_space(decoder), decoder.take("noinc") ? 1 : 0});
  decoder.pending().offset = decoder.address(0);
  decoder.emit(arrive_when_copied, Flow::Handled, 0);
}

}  // namespace

Epoch issue_in_group(const Warp& warp, Engine engine, unsigned lane) {
  constexpr u32 kWarpsInGroup = 4;  // which share one matrix engine
  const u32 agent = engine == Engine::Matrix
                        ? kFirstMatrixAgent + warp.index / kWarpsInGroup
                        : (engine == Engine::Copy ? kFirstCopyAgent : kFirstBulkAgent) + warp.index;
  return {warp.block->number, agent, lane_bit(lane), groups_of(warp, engine).open[lane]};
}

void commit_group(Warp& warp, Engine engine) {
  Lanes<u32>& open = groups_of(warp, engine).open;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    open[lane] += (warp.active & kLaneBits[lane]) != 0 ? 1 : 0;
}

void wait_for_groups(Warp& warp, Engine engine, u64 left_pending) {
  AsyncGroups& groups = groups_of(warp, engine);
  const auto pending = static_cast<u32>(left_pending);
  LaneMask advancing = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool advances =
        (warp.active & kLaneBits[lane]) != 0 && groups.open[lane] - groups.waited[lane] > pending;
    groups.waited[lane] = advances ? groups.open[lane] - pending : groups.waited[lane];
    advancing |= advances ? kLaneBits[lane] : 0;
  }
  if (engine == Engine::Copy) warp.block->prefilter.finish_copies(warp, groups.waited);
  if (warp.worker->observers.of_syncs.empty()) return;
  for (LaneMask lanes = 0; advancing != 0; advancing &= ~lanes) {
    lanes = leading_alike(groups.waited, advancing);
    Epoch finished = issue_in_group(warp, engine, first_lane(lanes));
    finished.lanes = lanes;
    finished.time = groups.waited[first_lane(lanes)];
    warp.worker->notify(
        {.kind = Sync::Kind::AwaitEngine, .warp = id_of(warp), .lanes = lanes, .engine = finished});
  }
}

void copy_in_background(const Accessor& engine, const MemoryRange& source,
                        const MemoryRange& destination) {
  Worker& worker = *engine.warp.worker;
  if (source.data == nullptr && destination.data == nullptr) return;
  std::vector<std::byte>& bytes = worker.bytes_in_transit;
  std::vector<Mark>& marks = worker.marks_in_transit;
  bytes.assign(destination.bytes, std::byte{});
  marks.resize(destination.bytes);
  const bool undefined =
      source.bytes != 0 && read_memory(engine, source, bytes.data(), marks.data());
  std::fill(marks.begin() + static_cast<std::ptrdiff_t>(source.bytes), marks.end(), Mark{});
  write_memory(engine, destination, bytes.data(), undefined ? marks.data() : nullptr);
}

void add_async_copy_opcodes(OpcodeTable& table) {
  table["cp.async"] = decode_copy;
  table["cp.async.commit_group"] = decode_commit<Engine::Copy>;
  table["cp.async.wait_group"] = decode_wait<Engine::Copy>;
  table["cp.async.wait_all"] = decode_wait_all;
  table["cp.async.mbarrier.arrive"] = decode_copy_arrival;
  table["st.async"] = decode_async_store;
  table["cp.async.bulk"] = decode_bulk_copy;
  table["cp.async.bulk.commit_group"] = decode_commit<Engine::Bulk>;
  table["cp.async.bulk.wait_group"] = decode_wait<Engine::Bulk>;
}

}  // namespace cudasim
