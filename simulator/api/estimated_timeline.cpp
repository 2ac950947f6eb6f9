#include "api/estimated_timeline.h"

#include <algorithm>
#include <map>

#include "../../common/simulator_totals.h"
#include "analysis/time/estimator.h"
#include "api/api.h"
#include "base/settings.h"
#include "cards/card.h"
#include "memory/device_memory.h"
#include "queue/timeline.h"

namespace cudasim::runtime {
namespace {

// A stand-in for a library's kernel is taken to reach this much of the card's float rate.
constexpr double kLibraryEfficiency = 0.75;

double us_to_move(u64 bytes, double gb_per_s) {
  return static_cast<double>(bytes) / gb_per_s / 1e3;
}

class EstimatedTimeline final : public queue::Timeline {
 public:
  double end_of(const queue::Operation& operation, const queue::Placement& placement,
                std::span<const LaunchReport> reports) override {
    const double start = std::max(placement.ready_us, placement.in_graph ? 0 : host_us_);
    if (operation.as<queue::Record>() != nullptr) return start + rates_.event_us;
    const double end = run(operation, placement, reports, start);
    // The host takes a while to issue each piece of work, so short ones cannot follow any faster.
    if (!placement.in_graph && (end > start || operation.as<queue::Graph>() != nullptr)) {
      host_us_ += rates_.launch_on_host_us;
    }
    return end;
  }

  void host_waited_until(double time_us) override { host_us_ = std::max(host_us_, time_us); }

 private:
  // When each part of a device is next free.
  struct Engines {
    double sms = 0, upload = 0, download = 0;
  };

  // Work that needs only a share of something leaves the rest to other streams.
  static double occupy(double& free_at, double start, double us, double share = 1) {
    free_at = std::max(free_at, start) + us * share;
    return std::max(start + us, free_at);
  }

  double run(const queue::Operation& operation, const queue::Placement& placement,
             std::span<const LaunchReport> reports, double start) {
    Engines& engines = devices_[placement.device];
    const double gap = placement.in_graph ? rates_.launch_in_graph_us : rates_.launch_in_stream_us;
    if (const auto* copy = operation.as<queue::Copy>()) return run_copy(*copy, engines, start);
    if (const auto* fill = operation.as<queue::Fill>()) {
      return occupy(engines.sms, start + gap,
                    us_to_move(fill->box.bytes(), rates_.memory_gb_per_s));
    }
    if (const auto* prefetch = operation.as<queue::Prefetch>()) {
      return occupy(prefetch->device < 0 ? engines.download : engines.upload,
                    start + rates_.copy_us, us_to_move(prefetch->bytes, rates_.pinned_gb_per_s));
    }
    if (const auto* call = operation.as<queue::LibraryCall>()) {
      const double flops_per_us = 2.0 * kWarpSize * card().schedulers_per_sm * card().sms /
                                  rates_.float_interval * (card().clock_khz / 1e3);
      return occupy(engines.sms, start + gap, call->flops / flops_per_us / kLibraryEfficiency);
    }
    // A programmatic dependent launch gets under way while the kernel before it still runs.
    const auto* const launch = operation.as<queue::Launch>();
    const bool hides_gap = launch != nullptr && launch->starts_early && placement.ready_us >= start;
    return run_kernels(reports, engines, start + (hides_gap ? 0 : gap));
  }

  // The reports are of a kernel and all that it launched, each before its own children.
  double run_kernels(std::span<const LaunchReport> reports, Engines& engines, double start) {
    struct Parent {
      double next_start;
      u64 children = 0;
      std::map<u64, double> stream_free_at{};
    };
    std::vector<Parent> parents{{start}};
    double last_end = start;
    for (const LaunchReport& report : reports) {
      if (!report.estimate) continue;
      const Estimate& estimate = *report.estimate;
      parents.resize(std::min<size_t>(parents.size(), estimate.depth + 1));
      Parent& parent = parents.back();
      double& stream_free_at = parent.stream_free_at[estimate.device_stream];
      const double us = estimate.us - rates_.launch_us;
      const double from = std::max(parent.next_start, stream_free_at);
      const double end =
          estimate.depth == 0 ? occupy(engines.sms, from, us, estimate.card_share) : from + us;
      if (estimate.device_stream != 0) stream_free_at = end + rates_.child_in_stream_us;
      // Starting children takes the SMs too, so it makes no progress while one of them fills the
      // card.
      const bool is_first = parent.children++ == 0 && estimate.device_stream == 0;
      parent.next_start +=
          us * estimate.card_share + (is_first ? rates_.second_child_us : rates_.child_launch_us);
      last_end = std::max(last_end, end);
      parents.push_back({end + rates_.first_child_us});
    }
    return last_end;
  }

  double run_copy(const queue::Copy& copy, Engines& engines, double start) {
    const Allocation* const to = device_memory().find(reinterpret_cast<u64>(copy.to.start));
    const Allocation* const from = device_memory().find(reinterpret_cast<u64>(copy.from.start));
    const auto is_on_host = [](const Allocation* end) {
      return end == nullptr || end->page_locked();
    };
    const u64 bytes = copy.box.bytes();
    start += rates_.copy_us;
    if (!is_on_host(to) && !is_on_host(from) && to->device == from->device) {
      return occupy(engines.sms, start, us_to_move(2 * bytes, rates_.memory_gb_per_s));
    }
    if (is_on_host(from)) forget_repeated_launches();
    const bool is_pageable = to == nullptr || from == nullptr;
    const double us =
        us_to_move(bytes, is_pageable ? rates_.pageable_gb_per_s : rates_.pinned_gb_per_s);
    const double end = occupy(is_on_host(to) ? engines.download : engines.upload, start, us);
    // The host itself moves pageable memory, through a pinned buffer.
    if (is_pageable) host_us_ = std::max(host_us_, end - rates_.launch_on_host_us);
    return end;
  }

  const Rates& rates_ = card().rates;
  std::map<int, Engines> devices_;
  double host_us_ = 0;
};

}  // namespace

void start_estimated_timeline() { queue::use_timeline(new EstimatedTimeline); }

CUDA_API void cuda_simulator_estimates(SimulatorEstimates* estimates) {
  const std::lock_guard held(runtime_lock());
  *estimates = {settings().estimate, card().rates.calibrated, results_are_missing()};
}

}  // namespace cudasim::runtime
