#include "analysis/time/atomics.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>

namespace cudasim::timing {
namespace {

// Neighbouring lines belong to one slice of L2, which does their atomics in turn.
constexpr unsigned kLinesPerStretch = 4;

struct Crowds {
  std::unordered_map<u64, double> passes_by_stretch, cycles_by_sector;
  double passes = 0;

  Crowds(std::span<const BlockTrace> blocks, const Rates& rates) {
    for (const BlockTrace& block : blocks) {
      for (const WarpTrace& warp : block.warps) {
        for (const Event& event : warp.events) {
          if (event.kind != Event::Kind::Atomic) continue;
          for (const LineUse& use : warp.lines_of(event)) add(use, event, rates);
        }
      }
    }
  }

  void add(const LineUse& use, const Event& event, const Rates& rates) {
    const double tries = event.tries;
    passes += tries * use.passes;
    passes_by_stretch[use.line / kLinesPerStretch] += tries * use.passes;
    const double interval =
        event.is_float ? rates.same_float_interval : rates.same_integer_interval;
    cycles_by_sector[use.line * kSectorsPerLine + use.deepest_sector] +=
        tries * use.deepest * interval;
  }
};

}  // namespace

double cycles_per_atomic_pass(const Sample& sample, const Rates& rates, u64 wave) {
  const std::span all(sample.blocks);
  const Crowds far_away(all.subspan(sample.neighbours), rates);
  double cycles = 0, passes = 0;
  for (u64 first = 0; first == 0 || first + wave <= sample.neighbours; first += wave) {
    const u64 count = std::min(wave, sample.neighbours - first);
    const Crowds crowds(all.subspan(first, count), rates);
    if (crowds.passes == 0) continue;
    // If these are only part of a wave, the rest of it goes to other addresses, except for those
    // that blocks from far away also use.
    const double part =
        all.size() > sample.neighbours ? static_cast<double>(count) / static_cast<double>(wave) : 1;
    const auto weight = [&](u64 stretch) {
      return far_away.passes_by_stretch.contains(stretch) ? 1 : part;
    };
    // The busiest address, slice or set of slices sets the pace.
    double slowest = 0, squares = 0;
    for (const auto& [stretch, there] : crowds.passes_by_stretch) {
      squares += there * there * weight(stretch);
      slowest = std::max(slowest, there * weight(stretch) * rates.atomic_interval);
    }
    for (const auto& [sector, there] : crowds.cycles_by_sector) {
      slowest = std::max(slowest, there * weight(sector / kSectorsPerLine / kLinesPerStretch));
    }
    const double stretches = crowds.passes * crowds.passes / squares;
    // Stretches are hashed to slices: a few leave some slices unused, and more still fall unevenly.
    const double slices =
        rates.atomic_slices * std::min(-std::expm1(-stretches / rates.atomic_slices),
                                       1 / (1 + rates.atomic_unevenness / std::sqrt(stretches)));
    cycles += std::max(slowest, crowds.passes * rates.atomic_interval / std::max(slices, 1.0));
    passes += crowds.passes;
  }
  return passes > 0 ? cycles / passes : rates.atomic_interval / rates.atomic_slices;
}

}  // namespace cudasim::timing
