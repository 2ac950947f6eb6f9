#include "analysis/run_kernel.h"

#include <cfenv>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/passes.h"
#include "analysis/repeats.h"
#include "analysis/time/estimator.h"
#include "base/settings.h"

namespace cudasim {
namespace {

// Each array that needs a closer check costs a pass. After so many, all get it.
constexpr unsigned kPassesBeforeTrackingAll = 6, kPassesBeforeAllExact = 14;

void raise_every_level(Launch& launch, CheckLevel level) {
  Kernel& kernel = launch.kernel;
  kernel.least_global_level = std::max(kernel.least_global_level, level);
  for (CheckLevel& shared : kernel.shared_levels) shared = std::max(shared, level);
  kernel.follows_order = kernel.follows_order || level == CheckLevel::Exact;
}

bool wants_replay(std::span<Analysis* const> analyses) {
  return std::ranges::count_if(analyses, &Analysis::wants_replay) != 0;
}

void commit(WorkerPool& pool, Pass& pass, LaunchResult& result) {
  pool.commit();
  LaunchReport& report = result.reports.back();
  for (Analysis* analysis : pass.analyses) analysis->commit(report);
  // A launch that is given wrong data goes wrong through no fault of its own.
  if (!results_are_missing()) {
    report.total.findings = pass.findings.publish_all();
    result.fault = pool.fault;
  }
  result.output += pass.output;
  result.error_output += pass.error_output;
}

// Returns the launches that it made, in the order in which they are to run.
std::vector<LaunchRequest> run_grid(const LaunchRequest& request, LaunchResult& result) {
  Launch launch(request);
  LaunchReport& report = result.reports.emplace_back();
  report.kernel = launch.kernel.name;
  report.grid = request.grid;
  report.block = request.block;
  report.total.launches = 1;
  if (settings().estimate) report.estimate = estimate_launch(launch);
  if (report.estimate && !report.estimate->ran_in_full) return {};

  launch.checked = !results_are_missing();
  const Analyses owned = analyses_for(launch);
  std::vector<Analysis*> analyses;
  for (const auto& analysis : owned) {
    analyses.push_back(analysis.get());
    launch.one_core = launch.one_core || analysis->needs_one_core();
  }
  std::optional<RepeatedLaunch> repeated;
  if ((launch.kernel.traits & kNotRepeatable) == 0 &&
      std::ranges::none_of(analyses, &Analysis::needs_every_launch)) {
    if (repeated.emplace(launch).replay(report, result.output)) return {};
  }
  std::vector<LaunchRequest> children;
  run_passes(launch, analyses, [&](WorkerPool& pool, Pass& pass) {
    if (pool.fault == Fault::Waiting) {
      result.fault = pool.fault;
      return pool.undo();
    }
    commit(pool, pass, result);
    if (repeated && pool.fault == Fault::None && report.total.findings == 0 &&
        pass.error_output.empty()) {
      repeated->remember(pool, report, pass.output);
    }
    children = std::move(pass.children);
    std::ranges::move(pass.tail_children, std::back_inserter(children));
  });
  return children;
}

}  // namespace

void run_passes(Launch& launch, std::span<Analysis* const> analyses,
                const std::function<void(WorkerPool&, Pass&)>& conclude) {
  for (unsigned passes = 1;; ++passes) {
    Pass pass(launch, analyses);
    WorkerPool pool(launch, pass);
    pool.run();
    if (pool.retries.empty() && !wants_replay(analyses)) return conclude(pool, pass);
    pool.undo();
    if (pool.retries.empty()) continue;
    for (const Retry& retry : pool.retries) {
      launch.one_core = launch.one_core || retry.one_core;
      if (retry.adjust) retry.adjust();
    }
    for (Analysis* analysis : analyses) analysis->abort();
    if (passes == kPassesBeforeTrackingAll) raise_every_level(launch, CheckLevel::Prefilter);
    if (passes == kPassesBeforeAllExact) raise_every_level(launch, CheckLevel::Exact);
  }
}

LaunchResult run_kernel(const LaunchRequest& request) {
  // The program may have changed the rounding mode, or been built to flush denormals.
  std::fenv_t programs_own;
  std::fegetenv(&programs_own);
  std::fesetenv(FE_DFL_ENV);
  LaunchResult result;
  std::vector<LaunchRequest> pending = run_grid(request, result);
  std::ranges::reverse(pending);
  while (!pending.empty() && result.fault == Fault::None) {
    const LaunchRequest child = std::move(pending.back());
    pending.pop_back();
    std::vector<LaunchRequest> grandchildren = run_grid(child, result);
    std::move(grandchildren.rbegin(), grandchildren.rend(), std::back_inserter(pending));
  }
  for (LaunchReport& report : result.reports) {
    for (const UsedBytes& used : std::exchange(report.footprint, {})) request.footprint->add(used);
  }
  std::fesetenv(&programs_own);
  return result;
}

}  // namespace cudasim
