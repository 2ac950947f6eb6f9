#include "analysis/time/retries.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace cudasim::timing {
namespace {

constexpr double kMostTries = 50'000, kWorkOfTry = 5;

using Wins = std::unordered_map<u64, u32>;  // at each word, in this wave

// Counts a win at each of the event's words. Returns the mean number of wins there before it.
double earlier_wins(std::span<const LineUse> lines, Wins& wins) {
  double sum = 0, words = 0;
  for (const LineUse& use : lines) {
    for (const unsigned word : EachLane{use.words}) {
      sum += wins[use.line * kWarpSize + word]++;
      ++words;
    }
  }
  return sum / words;
}

// Returns the tries that the warp loses.
double add_to(WarpTrace& warp, Wins& wins, const MachineCode& code, const Rates& rates) {
  double all_lost = 0;
  u32 last_request = 0;
  for (Event& event : warp.events) {
    if (event.line_count == 0) continue;
    const PtxOrigin& origin = code.origins[event.origin];
    // The trace does have the tries that a warp's lanes lose to each other.
    const bool is_first_try = std::exchange(last_request, event.origin) != event.origin;
    if (!origin.is_retried || !event.changes_value) continue;
    const double lost = earlier_wins(warp.lines_of(event), wins) *
                        (origin.takes_lock ? rates.tries_while_locked : 1);
    if (!is_first_try) continue;
    event.tries += static_cast<u16>(std::round(std::min(lost, kMostTries)));
    all_lost += event.tries - 1;
  }
  return all_lost;
}

}  // namespace

double add_lost_tries(Sample& sample, const MachineCode& code, const Rates& rates, u64 wave) {
  if (std::ranges::none_of(code.origins, &PtxOrigin::is_retried)) return 0;
  Wins wins;
  double lost_work = 0, all_work = 0;
  for (u64 index = 0; index < sample.blocks.size(); ++index) {
    if (index % wave == 0) wins.clear();
    BlockTrace& block = sample.blocks[index];
    double lost = 0;
    for (WarpTrace& warp : block.warps) lost += kWorkOfTry * add_to(warp, wins, code, rates);
    block.work += lost * block.work / block.recorded_work;
    block.recorded_work += lost;
    lost_work += lost;
    all_work += block.recorded_work;
  }
  return lost_work / all_work;
}

}  // namespace cudasim::timing
