#include "analysis/time/memory_path.h"

#include <algorithm>
#include <cmath>

namespace cudasim::timing {
namespace {

u64 scrambled(u64 value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return (value ^ value >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}

int sectors_of(const LineUse& use) { return std::popcount(static_cast<unsigned>(use.sectors)); }

}  // namespace

MemoryPath::MemoryPath(const Card& card, u64 l1_bytes, const Prices& prices)
    : l2{card.rates.l2_latency / 2},
      memory{card.rates.memory_least_latency},
      rates_(card.rates),
      prices_(prices),
      packet_cycles_(std::max(1.0, prices.sharers / rates_.l2_packets)),
      sector_cycles_(std::max(1 / rates_.sm_sectors, prices.sharers / rates_.l2_sectors)),
      l1_(std::max<u64>(l1_bytes / kLineBytes / kWays, 1)) {}

MemoryPath::L1Line& MemoryPath::in_l1(u64 line, double now) {
  // Hashing in runs spreads strided lines, and keeps an array that fits from colliding with itself.
  std::array<L1Line, kWays>& set = l1_[(line + scrambled(line / l1_.size())) % l1_.size()];
  L1Line* chosen = set.data();
  for (L1Line& way : set) {
    if (way.line == line) {
      chosen = &way;
      break;
    }
    if (way.used < chosen->used) chosen = &way;
  }
  if (chosen->line != line) *chosen = {.line = line};
  chosen->used = now;
  return *chosen;
}

double MemoryPath::through_memory(const RequestTimes& times, const LineUse& use) {
  constexpr unsigned kLinesAlike = 2;  // they lie together in one channel
  const double asked = times.before_latest(use.head_start);
  const double served =
      use.head_start == 0 ? memory.serve(asked, sectors_of(use) * prices_.read_sector) : asked;
  const double chance = (static_cast<double>(scrambled(use.line / kLinesAlike)) + 1) / 0x1p32;
  return std::max(served, asked + prices_.memory_queue) + rates_.memory_least_latency -
         rates_.memory_latency_spread * std::log(chance);
}

MemoryPath::Reply MemoryPath::read(const RequestTimes& times, std::span<const LineUse> lines,
                                   bool bypasses_l1) {
  const double now = times.latest();
  Reply reply{now + rates_.l1_latency};
  for (const LineUse& use : lines) {
    L1Line nowhere;
    L1Line& cached = bypasses_l1 ? nowhere : in_l1(use.line, now);
    const double arrives = use.from_memory ? through_memory(times, use) : 0;
    if (const unsigned absent = use.sectors & ~cached.sectors; absent != 0) {
      const int times_sent = use.is_fetched_twice ? 2 : 1;
      const double asked = port.serve(now, times_sent * packet_cycles_);
      const double sent = l2.serve(asked, times_sent * std::popcount(absent) * sector_cycles_);
      const bool is_far = scrambled(use.line) % 4 == 0;  // in the other half, with no copy in this
      const double from_l2 = sent + rates_.l2_latency + (is_far ? rates_.far_l2_latency : 0);
      cached.ready = std::max({cached.ready, from_l2, arrives});
      cached.sectors |= absent;
    }
    reply.at = std::max(reply.at, cached.ready);
    reply.from_memory |= use.from_memory && cached.ready - now > rates_.l2_latency;
  }
  return reply;
}

// L1 keeps a copy, and sends everything on. A line goes as a packet for each sector, and one more
// to say which bytes unless it is whole. Two stores in a row by one warp go together.
double MemoryPath::write(const RequestTimes& times, std::span<const LineUse> lines) {
  const double now = times.latest();
  for (const LineUse& use : lines) {
    L1Line& cached = in_l1(use.line, now);
    const bool joins = cached.stored_by == &times && cached.stored_at == times.before_latest(1) &&
                       now <= port.free_at && (use.sectors & ~cached.stored_sectors) == 0;
    cached.sectors |= cached.stored_sectors = use.sectors;
    cached.stored_by = joins ? nullptr : &times;
    cached.stored_at = now;
    memory.serve(now, sectors_of(use) * prices_.written_sector);
    if (joins) continue;
    port.serve(now, (sectors_of(use) + (use.words == ~0U ? 0 : 1)) * packet_cycles_);
  }
  return stores_leave_ = std::max(now, port.free_at);
}

// While a slice of L2 works through atomics, the SM's other requests wait behind them.
MemoryPath::Reply MemoryPath::update(const RequestTimes& times, std::span<const LineUse> lines) {
  const double now = times.latest();
  Reply reply{now};
  for (const LineUse& use : lines) {
    const double cycles = use.passes * std::max(packet_cycles_, prices_.atomic_pass);
    atomic_cycles += cycles;
    // The price is for all the SMs' passes. This request waits only for those before it.
    const double sent = port.serve(now, cycles) - cycles + use.passes * packet_cycles_;
    reply.at = std::max(reply.at, sent + rates_.atomic_latency);
    memory.serve(now, sectors_of(use) * prices_.written_sector);
    if (use.from_memory) reply.at = std::max(reply.at, through_memory(times, use));
  }
  return reply;
}

}  // namespace cudasim::timing
