#include "analysis/time/model.h"

#include <algorithm>
#include <cmath>

#include "analysis/time/atomics.h"
#include "analysis/time/retries.h"

namespace cudasim::timing {
namespace {

// Beyond this many blocks, dealing out an evenly spaced few gives the same balance.
constexpr u64 kMostBlocksDealt = 50'000;
// The replay covers two waves and the tail, and more waves while they stay within this much work.
constexpr double kReplayWork = 1e6;
// One warp that takes this part of the launch's time is its cause.
constexpr double kStraggling = 0.8;

// A block that was not watched is taken to be like the nearest that was.
size_t nearest_watched(const Sample& sample, u64 number) {
  if (number < sample.neighbours) return number;
  const auto is_before = [&](const BlockTrace& block) { return block.number < number; };
  const auto first = sample.blocks.begin(), last = sample.blocks.end() - 1;
  const auto after = std::partition_point(first, last, is_before);
  const bool takes_before = after != first && after->number > number &&
                            number - after[-1].number < after->number - number;
  return static_cast<size_t>(after - first) - (takes_before ? 1 : 0);
}

struct Deal {
  std::vector<size_t> blocks;  // of the busiest SM, as places in the sample
  u64 count = 0;               // more than those, if not all were dealt
  double work = 0, total_work = 0;
};

// The first wave goes round the SMs. Each later block goes to the SM with the least work so far.
Deal deal_to_sms(const Card& card, const LaunchSize& shape, const Sample& sample) {
  const u64 dealt =
      shape.blocks <= kMostBlocksDealt ? shape.blocks : round_up(kMostBlocksDealt, card.sms);
  std::vector<Deal> sms(card.sms);
  const auto has_less = [](const Deal& a, const Deal& b) { return a.work < b.work; };
  double total = 0;
  for (u64 index = 0; index < dealt; ++index) {
    const auto number =
        static_cast<u64>(static_cast<double>(index) * static_cast<double>(shape.blocks) /
                         static_cast<double>(dealt));
    Deal& sm = index < u64{card.sms} * shape.resident
                   ? sms[index % card.sms]
                   : *std::min_element(sms.begin(), sms.end(), has_less);
    const double work = sample.blocks[sm.blocks.emplace_back(nearest_watched(sample, number))].work;
    sm.work += work;
    total += work;
  }
  Deal busiest = *std::max_element(sms.begin(), sms.end(), has_less);
  const double scale = static_cast<double>(shape.blocks) / static_cast<double>(dealt);
  busiest.count =
      static_cast<u64>(std::llround(static_cast<double>(busiest.blocks.size()) * scale));
  busiest.total_work = sample.total_work > 0 ? sample.total_work : total * scale;
  busiest.work *= busiest.total_work / total;
  return busiest;
}

// A block from far away ran without the neighbours that would have brought its data into L2. So one
// of the first blocks stands in for it, if there are plenty and one has as much work.
size_t stand_in_for(size_t block, const Sample& sample, u64 wanted) {
  constexpr double kAlike = 0.03;
  constexpr u64 kTries = 8, kStep = 2654435761;
  if (block < sample.neighbours || sample.neighbours < 4 * wanted) return block;
  const u64 half = sample.neighbours / 2;
  for (u64 tries = 0; tries < kTries; ++tries) {
    const size_t other = half + (block * kTries + tries) * kStep % half;
    if (std::abs(sample.blocks[other].work / sample.blocks[block].work - 1) < kAlike) return other;
  }
  return block;
}

// Evenly spaced blocks of the busiest SM, as many as leave the same number for the last wave.
std::vector<size_t> blocks_to_replay(const Deal& deal, const LaunchSize& shape,
                                     const Sample& sample) {
  double affordable = kReplayWork / deal.work * static_cast<double>(deal.count);
  if (sample.blocks.size() < shape.blocks) {
    affordable =
        std::min(affordable, static_cast<double>(sample.blocks.size() - sample.neighbours));
  }
  const u64 waves = std::max<u64>(2, static_cast<u64>(affordable) / shape.resident);
  const u64 count =
      std::min<u64>(deal.blocks.size(), waves * shape.resident + deal.count % shape.resident);
  std::vector<size_t> chosen;
  std::vector<u8> is_chosen(sample.blocks.size());
  for (u64 index = 0; index < count; ++index) {
    size_t block = deal.blocks[(2 * index + 1) * deal.blocks.size() / (2 * count)];
    block = stand_in_for(block, sample, count);
    // A block that ran twice would find its own data in L1.
    for (size_t tries = 0; is_chosen[block] != 0 && tries < is_chosen.size(); ++tries) {
      block = (block + 1) % is_chosen.size();
    }
    if (is_chosen[block] != 0) block = chosen[index - is_chosen.size()];
    is_chosen[chosen.emplace_back(block)] = 1;
  }
  return chosen;
}

// Spreads the replayed blocks' part of memory's time over the sectors for which they go to memory.
Prices prices_for(std::span<const RoutedBlock> blocks, const MemoryDemand& demand, double sharers,
                  double part) {
  double read = 0, written = 0;
  for (const RoutedBlock& block : blocks) {
    for (const WarpTrace& warp : block.trace->warps) {
      for (const Event& event : warp.events) {
        for (const LineUse& use : warp.lines_of(event)) {
          const int sectors = std::popcount(static_cast<unsigned>(use.sectors));
          read += use.from_memory && use.head_start == 0 ? sectors : 0;
          written += event.kind != Event::Kind::Read ? sectors : 0;
        }
      }
    }
  }
  Prices prices{.sharers = sharers};
  if (read > 0) prices.read_sector = demand.read_cycles * part / read;
  if (written > 0) prices.written_sector = demand.write_cycles * part / written;
  return prices;
}

// The driver gives shared memory the smallest of a few sizes that holds the resident blocks.
u64 l1_bytes(const Card& card, const LaunchSize& shape) {
  constexpr u64 kStep = 32 << 10;
  const u64 needed = u64{shape.resident} * (shape.shared_bytes + card.reserved_shared_per_block);
  return card.l1_and_shared - std::min<u64>(round_up(needed, kStep), card.shared_per_sm);
}

RoutedBlock routed(Router& router, const BlockTrace& trace) {
  RoutedBlock block{&trace, {}};
  for (const WarpTrace& warp : trace.warps) block.routes.push_back(router.route(warp));
  return block;
}

// The block with the longest warp, if that is far longer than most. Other blocks cannot speed it
// up.
const BlockTrace* straggler_of(const Sample& sample) {
  const BlockTrace* longest = sample.longest ? &*sample.longest : sample.blocks.data();
  double sum = 0;
  for (const BlockTrace& block : sample.blocks) {
    sum += block.longest_warp;
    if (block.longest_warp > longest->longest_warp) longest = &block;
  }
  return longest->longest_warp * static_cast<double>(sample.blocks.size()) > 2 * sum ? longest
                                                                                     : nullptr;
}

// The busier that memory is, the longer its queue; and the longer its queue, the less busy the SMs
// can keep it. This finds the launch's cycles where the two agree.
template <class CyclesGivenQueue>
double settle_memory_queue(const Rates& rates, const MemoryDemand& demand,
                           const CyclesGivenQueue& cycles_given) {
  constexpr double kIdle = 0.1, kCloseEnough = 0.01, kFirstGuess = 0.85;
  const double busy = demand.read_cycles + demand.write_cycles;
  double queue = 0, cycles = cycles_given(queue);
  if (busy < kIdle * cycles || demand.read_cycles == 0) return cycles;
  const double unit =
      std::lerp(rates.memory_queue_latency, rates.mixed_queue_latency, demand.mixing);
  const double load = std::min(busy / cycles, kFirstGuess);
  double next_queue = unit * load / (1 - load);
  for (int step = 0; step < 4; ++step) {
    const double next_cycles = cycles_given(next_queue);
    const double slope =
        std::max((next_cycles - cycles) / (next_queue - queue), busy * kCloseEnough / next_queue);
    // Along that slope, solve queue * (cycles - busy) = unit * busy, which is a quadratic.
    const double spare = next_cycles - slope * next_queue - busy;
    queue = next_queue;
    next_queue = (std::sqrt(spare * spare + 4 * slope * unit * busy) - spare) / (2 * slope);
    cycles = next_cycles;
    const double settled = cycles + slope * (next_queue - queue);
    if (std::abs(settled / cycles - 1) < kCloseEnough) return settled;
  }
  return cycles;
}

}  // namespace

Prediction predict(const Card& card, const MachineCode& code, const LaunchSize& shape,
                   Sample& sample) {
  const u64 wave = u64{card.sms} * shape.resident;
  Prediction prediction;
  prediction.retries_atomics = add_lost_tries(sample, code, card.rates, wave) > 0.5;
  const Deal deal = deal_to_sms(card, shape, sample);
  prediction.blocks_on_busiest_sm = deal.count;
  const MemoryDemand& demand = prediction.memory =
      play_through_l2(sample, card, wave, shape.blocks, deal.total_work);

  Router router(code);
  std::vector<RoutedBlock> blocks;
  double replayed_work = 0;
  for (const size_t index : blocks_to_replay(deal, shape, sample)) {
    blocks.push_back(routed(router, sample.blocks[index]));
    replayed_work += sample.blocks[index].recorded_work;
  }
  const double sharers = deal.total_work / deal.work, repeats = deal.work / replayed_work;
  prediction.imbalance = static_cast<double>(std::min<u64>(shape.blocks, card.sms)) / sharers;
  Prices prices = prices_for(blocks, demand, sharers, 1 / repeats);
  prediction.cycles_per_atomic_pass =
      cycles_per_atomic_pass(sample, card.rates, std::min(wave, shape.blocks));
  prices.atomic_pass = prediction.cycles_per_atomic_pass * sharers;
  const double memory_cycles = demand.read_cycles + demand.write_cycles;
  const Replay& replay = prediction.replay;
  const auto cycles_given = [&](double memory_queue) {
    prices.memory_queue = memory_queue;
    prediction.replay =
        replay_on_sm(card, code, blocks, shape.resident, l1_bytes(card, shape), prices);
    return std::max(replay.cycles + (repeats - 1) * replay.steady_cycles, memory_cycles);
  };
  prediction.cycles = settle_memory_queue(card.rates, demand, cycles_given);
  // The launch ends with the unluckiest SM's last load.
  if (demand.read_cycles > 0)
    prediction.cycles += card.rates.memory_latency_spread * std::log(sharers);
  if (const BlockTrace* const straggler = straggler_of(sample)) {
    const RoutedBlock block = routed(router, *straggler);
    Replay alone = replay_on_sm(card, code, {&block, 1}, 1, l1_bytes(card, shape), {});
    const double waiting =
        std::max(0.0, static_cast<double>(straggler->number) - static_cast<double>(wave));
    const double starts = std::max(memory_cycles, prediction.cycles / prediction.imbalance) *
                          waiting / static_cast<double>(shape.blocks);
    const double ends =
        starts + alone.cycles * straggler->longest_warp / straggler->recorded_of_longest;
    prediction.waits_for_straggler = ends > kStraggling * prediction.cycles;
    if (ends > prediction.cycles)
      prediction.replay.cycles_by_origin = std::move(alone.cycles_by_origin);
    prediction.cycles = std::max(prediction.cycles, ends);
  }
  prediction.us = card.rates.launch_us + prediction.cycles / (card.clock_khz / 1e3);
  for (unsigned resource = 0; resource < kResources; ++resource) {
    prediction.load[resource] = std::min(1.0, replay.busy[resource] * repeats / prediction.cycles);
  }
  prediction.load[static_cast<u8>(Resource::Memory)] = memory_cycles / prediction.cycles;
  return prediction;
}

}  // namespace cudasim::timing
