#include "analysis/time/request_cost.h"

#include <algorithm>

#include "cards/card.h"

namespace cudasim::timing {
namespace {

constexpr unsigned kWordBytes = 4;

void add_words(LineUse& use, u64 address, u64 bytes) {
  const u64 first = address % kLineBytes, last = first + bytes - 1;
  use.words |= static_cast<u32>((u64{2} << last / kWordBytes) - (u64{1} << first / kWordBytes));
  use.sectors |= (2U << last / kSectorBytes) - (1U << first / kSectorBytes);
}

LineUse& use_of(u64 address, Event& event, std::vector<LineUse>& lines) {
  const u64 line = address / kLineBytes & ((u64{1} << 48) - 1);
  for (size_t index = lines.size(); index-- > lines.size() - event.line_count;) {
    if (lines[index].line == line) return lines[index];
  }
  ++event.line_count;
  return lines.emplace_back(LineUse{.line = line});
}

unsigned most_lanes_at_one_address(const Lanes<u64>& addresses, LaneMask lanes) {
  unsigned most = 0;
  while (lanes != 0) {
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{lanes}) {
      if (addresses[lane] == addresses[first_lane(lanes)]) alike |= lane_bit(lane);
    }
    most = std::max<unsigned>(most, std::popcount(alike));
    lanes &= ~alike;
  }
  return most;
}

bool are_consecutive(const Lanes<u64>& addresses, u64 bytes) {
  u64 differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    differences |= addresses[lane] - addresses[0] - lane * bytes;
  return differences == 0;
}

// Each half of the warp goes by itself.
void count_atomic_passes(const Lanes<u64>& addresses, LaneMask lanes, Event& event,
                         std::vector<LineUse>& lines) {
  constexpr LaneMask kFirstHalf = 0xffff;
  while (lanes != 0) {
    const u64 sector = addresses[first_lane(lanes)] / kSectorBytes;
    LaneMask there = 0;
    for (const unsigned lane : EachLane{lanes}) {
      if (addresses[lane] / kSectorBytes == sector) there |= lane_bit(lane);
    }
    lanes &= ~there;
    LineUse& use = use_of(sector * kSectorBytes, event, lines);
    const auto passes = static_cast<u8>(most_lanes_at_one_address(addresses, there & kFirstHalf) +
                                        most_lanes_at_one_address(addresses, there & ~kFirstHalf));
    use.passes += passes;
    if (passes > use.deepest) use.deepest_sector = sector % kSectorsPerLine;
    use.deepest = std::max(use.deepest, passes);
  }
}

// L1 looks up four lines in a cycle, if they belong to different banks of tags.
unsigned tag_cycles(const Event& event, const std::vector<LineUse>& lines) {
  std::array<unsigned, 4> lookups{};
  for (size_t index = event.first_line; index < lines.size(); ++index) {
    const u64 line = lines[index].line;
    ++lookups[std::popcount(line & 0x5555'5555'5555) % 2 +
              std::popcount(line & 0xaaaa'aaaa'aaaa) % 2 * 2];
  }
  return *std::max_element(lookups.begin(), lookups.end());
}

// Lanes whose words are all within 128 bytes cannot conflict, and most requests are like that.
Cost bank_cost(const Lanes<u64>& addresses, LaneMask lanes, unsigned bytes, AccessKind kind) {
  u64 lowest = ~u64{0}, highest = 0;
  for (const unsigned lane : EachLane{lanes}) {
    lowest = std::min(lowest, addresses[lane]);
    highest = std::max(highest, addresses[lane]);
  }
  const bool is_simple =
      bytes <= kWordBytes && highest / kWordBytes - lowest / kWordBytes < kWarpSize;
  return is_simple ? Cost{1, 0} : shared_cost(addresses, lanes, bytes, kind);
}

LaneMask in_second_half_of_sector(const Lanes<u64>& addresses) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes |= addresses[lane] % kSectorBytes >= kSectorBytes / 2 ? lane_bit(lane) : 0;
  return lanes;
}

// Textures are stored in tiles, so a fetch has no conflicts. A volume is taken to be filtered,
// which takes two passes.
void describe_fetch(std::string_view mnemonic, unsigned texel_bytes, Event& event) {
  const bool is_volume = mnemonic.find(".3d.") != std::string_view::npos;
  const double passes = mnemonic.ends_with(".s32") ? 0.5 : is_volume ? 2 : 1;
  event.value =
      static_cast<u32>(passes * std::max<double>(card().rates.texture_interval, texel_bytes));
  event.wavefronts = 1;
  event.conflicts = 0;
}

}  // namespace

void describe_request(const Request& request, const PtxOrigin& origin, Whereabouts where,
                      Event& event, std::vector<LineUse>& lines) {
  // Where ptxas has merged neighbouring loads or stores, this one does the work of them all.
  const bool is_merged = request.kind != AccessKind::Atomic && origin.bytes > request.bytes &&
                         (origin.event_op == Op::Load || origin.event_op == Op::Store);
  const unsigned bytes = is_merged ? origin.bytes : request.bytes;
  const LaneMask lanes = origin.is_aggregated ? lane_bit(first_lane(request.lanes)) : request.lanes;
  Lanes<u64> addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = (request.address(lane) + where.shift) & ~u64{bytes - 1};

  if (origin.event_op == Op::Constant) {
    for (const unsigned lane : EachLane{lanes}) {
      const auto* const end = addresses.begin() + lane;
      if (lane == first_lane(lanes) || std::find(addresses.cbegin(), end, *end) == end)
        ++event.wavefronts;
    }
    event.value = addresses[first_lane(lanes)] / kConstantLineBytes %
                  (card().constant_memory / kConstantLineBytes);
    return;
  }
  if (request.space == Space::Shared) {
    const bool takes_turns =
        request.kind == AccessKind::Atomic && !origin.is_increment && !origin.is_retried;
    const bool is_as_counted =
        !is_merged && !origin.is_aggregated && (takes_turns || request.kind != AccessKind::Atomic);
    const Cost cost =
        is_as_counted
            ? request.cost
            : bank_cost(addresses, lanes, bytes,
                        request.kind == AccessKind::Read ? AccessKind::Read : AccessKind::Write);
    event.kind = Event::Kind::Shared;
    event.wavefronts = std::max<u8>(cost.units, 1);
    event.conflicts = cost.conflicts;
    if (origin.event_op == Op::AsyncCopy) event.value = in_second_half_of_sector(addresses);
    // Where the loop is the program's own, the trace has each try.
    if (origin.is_retried && origin.statement->mnemonic.find(".cas") == std::string_view::npos)
      event.tries = most_lanes_at_one_address(addresses, lanes);
    return;
  }

  event.kind = request.kind == AccessKind::Read    ? Event::Kind::Read
               : request.kind == AccessKind::Write ? Event::Kind::Write
                                                   : Event::Kind::Atomic;
  event.first_line = static_cast<u32>(lines.size());
  Cost cost{static_cast<u8>(std::max(bytes / kWordBytes, 1U)), 0};
  if (request.space == Space::Local) {
    // The threads' stacks are interleaved, so that a line holds the same word of each.
    constexpr u64 kStacks = u64{1} << 53, kStackLines = 1 << 13;
    for (const unsigned lane : EachLane{lanes}) {
      const u64 word = static_cast<u32>(LocalAddress{addresses[lane]}.offset()) / kWordBytes;
      for (unsigned part = 0; part < cost.units; ++part) {
        const u64 address = kStacks + (where.stack * kStackLines + word + part) * kLineBytes +
                            u64{lane} * kWordBytes;
        add_words(use_of(address, event, lines), address, kWordBytes);
      }
    }
  } else if (bytes <= kWordBytes && request.kind != AccessKind::Atomic && lanes == kAllLanes &&
             are_consecutive(addresses, bytes)) {
    add_bytes(addresses[0], u64{kWarpSize} * bytes, event, lines);  // the usual case, made quick
  } else {
    LineUse* use = nullptr;
    for (const unsigned lane : EachLane{lanes}) {
      const u64 address = addresses[lane];
      if (use == nullptr || use->line != address / kLineBytes) use = &use_of(address, event, lines);
      add_words(*use, address, bytes);
    }
    cost = bank_cost(addresses, lanes, bytes, AccessKind::Write);
    if (request.kind == AccessKind::Atomic) count_atomic_passes(addresses, lanes, event, lines);
    // A copy past L1 cannot swap the halves of a sector, so it fetches the sector for each half.
    if (origin.event_op == Op::AsyncCopy && origin.bypasses_l1) {
      for (const unsigned lane :
           EachLane{lanes & (event.value ^ in_second_half_of_sector(addresses))})
        use_of(addresses[lane], event, lines).is_fetched_twice = true;
    }
  }
  event.wavefronts = static_cast<u8>(std::max<unsigned>(cost.units, tag_cycles(event, lines)));
  event.conflicts = event.wavefronts - (cost.units - cost.conflicts);
  if (origin.event_op == Op::Texture) describe_fetch(origin.statement->mnemonic, bytes, event);
}

void add_bytes(u64 address, u64 bytes, Event& event, std::vector<LineUse>& lines) {
  if (event.line_count == 0) event.first_line = static_cast<u32>(lines.size());
  for (const u64 end = address + bytes; address < end;) {
    const u64 part = std::min(end - address, kLineBytes - address % kLineBytes);
    if (event.line_count == 0 || lines.back().line != address / kLineBytes) {
      lines.push_back({.line = address / kLineBytes});
      ++event.line_count;
    }
    add_words(lines.back(), address, part);
    address += part;
  }
}

}  // namespace cudasim::timing
