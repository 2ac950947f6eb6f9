#include "analysis/time/l2_cache.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>
#include <utility>

#include "cards/memory_geometry.h"

namespace cudasim::timing {
namespace {

// Memory moves 64 bytes at a time, and is quickest when it can do several that lie together.
constexpr unsigned kBurstBytes = 64, kLinesTogether = 2;
// The rounds of each wave are numbered from its own multiple of so many.
constexpr unsigned kBitsForRounds = 20;
constexpr u64 kNoLine = ~u64{0}, kScramble = 0x9e3779b97f4a7c15;

unsigned bursts_of(unsigned sectors) {
  return ((sectors & 3) != 0 ? 1 : 0) | (sectors > 3 ? 2 : 0);
}

struct CachedLine {
  u64 line = kNoLine;
  float arrived = 0;  // when so many bytes had entered the cache
  u32 block = 0;
  std::array<u32, 2> asked_for{};  // the round in which each burst was
  u32 written_words = 0;
  u8 present = 0, dirty = 0;  // a bit for each burst, and for each sector
  bool is_shared = false, was_evicted = false;

  int bursts_held() const { return std::popcount(present | bursts_of(dirty)); }

  // A sector that is only partly written has to be read as well.
  int sectors_to_fill() const {
    if (written_words == 0 || written_words == ~0U) return 0;
    int count = 0;
    for (unsigned sector = 0; sector < kSectorsPerLine; ++sector) {
      const u32 words = written_words >> 8 * sector & 0xff;
      count += words != 0 && words != 0xff && (present >> sector / 2 & 1) == 0 ? 1 : 0;
    }
    return count;
  }
};

// In bursts of a stream.
struct Traffic {
  double first_reads = 0, other_reads = 0, writes = 0, bursts = 0, sectors_written = 0,
         words_asked_for = 0;
};

class L2Cache {
 public:
  // `wave` blocks run at once.
  L2Cache(const Card& card, u64 wave)
      : rates_(card.rates),
        wave_(wave),
        shared_room_(card.l2 * rates_.l2_share_if_shared),
        private_room_(card.l2 * rates_.l2_share_if_private),
        dirty_room_(card.l2 * rates_.l2_share_if_dirty) {}

  // The blocks run side by side: in each round, every warp makes one request. Their wave brings
  // `crowding` times as many lines into the cache.
  void play_together(std::span<BlockTrace> blocks, double crowding) {
    crowding_ = crowding;
    std::vector<Player> players;
    for (BlockTrace& block : blocks) {
      for (WarpTrace& warp : block.warps) {
        players.push_back({warp.events.data(), warp.lines.data(),
                           warp.lines.data() + warp.lines.size(), static_cast<u32>(block.number),
                           static_cast<u32>(block.number / wave_ + 1) << kBitsForRounds});
      }
    }
    const auto is_done = [](const Player& player) { return player.use == player.end; };
    while (std::erase_if(players, is_done), !players.empty()) {
      for (Player& player : players) play_next(player);
    }
  }

  const Traffic& traffic() const { return traffic_; }

 private:
  struct Player {
    const Event* event;
    LineUse *use, *end;
    u32 block, round;
  };

  void play_next(Player& player) {
    while (player.event->line_count == 0) ++player.event;
    const Event& event = *player.event++;
    round_ = player.round++;
    for (LineUse& use : std::span(player.use, event.line_count)) {
      CachedLine& line = find(use.line, player.block);
      traffic_.words_asked_for += std::popcount(use.words);
      const int unfilled = line.sectors_to_fill(), held = line.bursts_held();
      if (event.kind != Event::Kind::Write) read(use, line);
      if (event.kind != Event::Kind::Read) write(use, line);
      entered_ += kBurstBytes * (line.bursts_held() - held);
      const int now_unfilled = line.sectors_to_fill();
      traffic_.other_reads += cost_of_filling(now_unfilled) - cost_of_filling(unfilled);
      traffic_.bursts += (now_unfilled - unfilled) / 2.0;
    }
    player.use += event.line_count;
  }

  // An open hash table, in which neighbouring lines lie together.
  CachedLine& slot_for(u64 number) {
    u64 slot = (number >> 4) * kScramble >> 32 << 4 | (number & 15);
    while (lines_[slot &= lines_.size() - 1].line != number && lines_[slot].line != kNoLine)
      slot += 17;
    return lines_[slot];
  }

  // Lines leave in the order in which they came. The blocks of the wave that are not in the sample
  // bring in lines too, but not those that all blocks share.
  CachedLine& find(u64 number, u32 block) {
    if (3 * lines_in_use_ > 2 * lines_.size()) {
      for (const CachedLine& line :
           std::exchange(lines_, std::vector<CachedLine>(4 * lines_.size()))) {
        if (line.line != kNoLine) slot_for(line.line) = line;
      }
    }
    CachedLine& line = slot_for(number);
    const bool is_known = line.line == number;
    line.is_shared |= line.block != block;
    // The cache is not fully associative, so some lines go early and some late.
    const double luck = 0.8 + 0.5 * static_cast<double>(number * kScramble >> 56) / 256;
    const double room = line.dirty != 0  ? dirty_room_
                        : line.is_shared ? shared_room_
                                         : private_room_;
    if (!is_known || entered_ - line.arrived > room * luck / (line.is_shared ? 1 : crowding_)) {
      line = {.line = number,
              .arrived = static_cast<float>(entered_),
              .block = block,
              .was_evicted = is_known};
      lines_in_use_ += is_known ? 0 : 1;
    }
    return line;
  }

  // In bursts of a stream, like the next. Each sector is half a burst.
  double cost_of_filling(int sectors) const {
    return sectors == 0 ? 0 : std::max(rates_.scattered_cost - 0.5, sectors / 2.0);
  }

  // The first part of the lines that lie together costs more than its size, and the others less.
  double cost_of(unsigned parts, unsigned part_bytes, u64 line, bool writes) {
    constexpr double kTogether = kLinesTogether * kLineBytes;
    const u64 group = line / kLinesTogether * 2 + (writes ? 1 : 0);
    const bool opens =
        std::exchange(recent_[(group * kScramble >> 40) % recent_.size()], group) != group;
    const double first = writes ? rates_.scattered_write_cost : rates_.scattered_cost;
    const double each = (kTogether / kBurstBytes - first) / (kTogether / part_bytes - 1);
    traffic_.bursts += static_cast<double>(parts * part_bytes) / kBurstBytes;
    return parts * each + (opens ? first - each : 0);
  }

  void read(LineUse& use, CachedLine& line) {
    unsigned unwritten = 0;
    for (unsigned sector = 0; sector < kSectorsPerLine; ++sector) {
      if ((line.written_words >> 8 * sector & 0xff) != 0xff) unwritten |= 1U << sector;
    }
    const unsigned wanted = bursts_of(use.sectors & unwritten), absent = wanted & ~line.present;
    if (absent != 0) {
      (line.was_evicted ? traffic_.other_reads : traffic_.first_reads) +=
          cost_of(std::popcount(absent), kBurstBytes, use.line, false);
      line.present |= absent;
    }
    u32 head_start = ~u32{0};
    for (const unsigned burst : EachLane{wanted}) {
      // A wave may be played in parts, so one played later may have asked in an earlier round.
      const bool is_earlier = round_ < line.asked_for[burst];
      if ((absent >> burst & 1) != 0 || is_earlier) line.asked_for[burst] = round_;
      head_start = std::min(head_start, round_ - line.asked_for[burst]);
    }
    use.from_memory = head_start <= kLongestHeadStart;
    use.head_start = head_start & kLongestHeadStart;
  }

  void write(const LineUse& use, CachedLine& line) {
    if (const unsigned clean = use.sectors & ~line.dirty; clean != 0) {
      traffic_.writes += cost_of(std::popcount(clean), kSectorBytes, use.line, true);
      traffic_.sectors_written += std::popcount(clean);
    }
    line.dirty |= use.sectors;
    line.written_words |= use.words;
  }

  const Rates& rates_;
  const u64 wave_;
  const double shared_room_, private_room_, dirty_room_;
  std::vector<CachedLine> lines_ = std::vector<CachedLine>(1 << 10);
  u64 lines_in_use_ = 0;
  std::vector<u64> recent_ = std::vector<u64>(1 << 15);
  Traffic traffic_;
  double entered_ = 0, crowding_ = 1;
  u32 round_ = 0;
};

// Counts one line in 64, by its hash.
double bytes_touched(std::span<const BlockTrace> blocks) {
  std::unordered_map<u64, double> seen;
  for (const BlockTrace& block : blocks) {
    for (const WarpTrace& warp : block.warps) {
      for (const LineUse& use : warp.lines) {
        if (use.line * kScramble >> 58 == 0) seen[use.line] = 1;
      }
    }
  }
  return static_cast<double>(seen.size() + 1) * 64 * kLineBytes;
}

double recorded_work(std::span<const BlockTrace> blocks) {
  double work = 0;
  for (const BlockTrace& block : blocks) work += block.recorded_work;
  return work;
}

}  // namespace

MemoryDemand play_through_l2(Sample& sample, const Card& card, u64 wave, u64 blocks, double work) {
  const std::span all(sample.blocks);
  const u64 neighbours = sample.neighbours, half = neighbours < blocks ? neighbours / 2 : 0;
  const u64 at_once = std::min(wave, blocks);
  L2Cache cache(card, wave);
  const auto play = [&](u64 first, u64 end) {
    for (u64 next = 0; first < end; first = next) {
      next = std::min(end, (first / wave + 1) * wave);
      const auto part = all.subspan(first, next - first);
      double crowding = static_cast<double>(at_once) / static_cast<double>(part.size());
      if (crowding > 1)
        crowding = std::clamp(sample.array_bytes / bytes_touched(part), 1.0, crowding);
      cache.play_together(part, crowding);
    }
    return cache.traffic();
  };
  // What was not watched is taken to go on as the second half of what was, with the cache warm.
  const Traffic middle = play(0, half), end = play(half, neighbours);
  const double repeats = std::max(0.0, work - recorded_work(all.first(neighbours))) /
                         recorded_work(all.subspan(half, neighbours - half));
  const auto in_all = [&](double Traffic::*part) {
    return end.*part + repeats * std::max(0.0, end.*part - middle.*part);
  };
  cache.play_together(all.subspan(neighbours), 1);
  if (sample.longest) cache.play_together({&*sample.longest, 1}, 1);

  const Rates& rates = card.rates;
  double first_reads = in_all(&Traffic::first_reads), writes = in_all(&Traffic::writes);
  const double before = first_reads + in_all(&Traffic::other_reads) + writes;
  // A few blocks cannot show how much a whole wave shares. But it reads no array more than once.
  if (neighbours < at_once) {
    const bool all_fit = sample.array_bytes <= card.l2 * rates.l2_share_if_shared;
    const auto waves = static_cast<double>(all_fit ? 1 : (blocks + wave - 1) / wave);
    first_reads = std::min(first_reads, sample.array_bytes * waves / kBurstBytes);
  }
  const double reads = first_reads + in_all(&Traffic::other_reads);
  MemoryDemand demand;
  if (reads + writes <= 0) return demand;
  // The last writes are still in the cache when the launch ends. So for the first part of it,
  // memory only reads, and L2 sets the pace if it is slower to take the writes as well.
  const double dirty_share =
      std::min(rates.l2_share_if_private * writes / (reads + writes), rates.l2_share_if_dirty);
  const double kept = std::min(writes, card.l2 * dirty_share / kBurstBytes);
  const double first_part = writes > 0 ? kept / writes : 0;
  const double written_sectors = in_all(&Traffic::sectors_written);
  const double read_sectors =
      (2 * in_all(&Traffic::bursts) - written_sectors) * reads / (before - writes + 1);
  writes -= kept;
  demand.mixing = writes > 0 ? 2 * std::min(reads, writes) / (reads + writes) : 0;
  const double burst_cycles = kBurstBytes * (card.clock_khz / 1e6) / rates.memory_gb_per_s *
                              (1 + rates.turnaround_cost * demand.mixing);
  demand.read_cycles = reads * burst_cycles;
  const double exchange_cycles = (read_sectors + written_sectors) / rates.l2_exchange_sectors;
  demand.write_cycles =
      writes * burst_cycles + first_part * std::max(0.0, exchange_cycles - demand.read_cycles);
  demand.bytes = in_all(&Traffic::bursts) * kBurstBytes * (reads + writes) / before;
  demand.bytes_asked_for = in_all(&Traffic::words_asked_for) * 4;
  return demand;
}

}  // namespace cudasim::timing
