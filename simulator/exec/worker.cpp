#include "exec/worker.h"

#include <cfenv>

#include "base/settings.h"
#include "cards/card.h"
#include "exec/explain/explain.h"
#include "exec/interpreter.h"

namespace cudasim {
namespace {

constexpr s64 kFuel = 100'000;  // instructions between looks at the wider world

constexpr u64 kRefuellingsBetweenMilestones = 100;

// A block may wait for a later one while busying itself, so later ones get their turn regardless.
constexpr u64 kRoundsBetweenAdmissions = 4096;

// Enough that workers rarely meet in one page, and few enough that they finish together.
u64 clusters_in_a_share(const Launch& launch) {
  return std::clamp<u64>(launch.clusters.volume() / (64 * u64{settings().cores}), 1, 64);
}

bool is_finished(const Cluster& cluster) {
  return std::ranges::all_of(cluster.blocks,
                             [](const Block& block) { return block.alive_threads == 0; });
}

}  // namespace

Observers::Observers(Worker& worker) {
  for (Analysis* analysis : worker.pass.analyses) add(analysis->observe(worker.pass.findings));
  add(ClockPrefilter::observe(worker));
}

void Observers::add(std::unique_ptr<Observer> observer) {
  if (observer == nullptr) return;
  if (observer->needs.runs) of_runs.push_back(observer.get());
  if (observer->needs.requests) of_requests.push_back(observer.get());
  if (observer->needs.accesses) of_accesses.push_back(observer.get());
  if (observer->needs.syncs) of_syncs.push_back(observer.get());
  if (used_memory == nullptr) used_memory = observer->used_memory();
  all.push_back(std::move(observer));
}

Worker::Worker(Launch& whole, Pass& current, UndoLog& own, Arena& tags, unsigned index,
               unsigned workers)
    : launch(whole),
      pass(current),
      undo_log(own),
      observers(*this),
      reports_requests(!observers.of_requests.empty()),
      watches_locals(wants_each_access({Space::Local})),
      prefilter(*this, tags, index, workers),
      tally{std::vector<Tally::Step>(whole.kernel.instructions.size() + 1)},
      sites(whole.kernel.site_count),
      fuel(kFuel) {}

std::optional<u64> Worker::take_cluster() {
  if (launch.choose_cluster) return launch.choose_cluster(!resident_.empty());
  const u64 total = launch.clusters.volume();
  if (next_cluster_ == clusters_end_) {
    const u64 share = clusters_in_a_share(launch);
    next_cluster_ = std::min(total, pass.next_cluster.fetch_add(share));
    clusters_end_ = std::min(total, next_cluster_ + share);
  }
  if (next_cluster_ == total || pass.cancelled.load(std::memory_order_relaxed)) return std::nullopt;
  return next_cluster_++;
}

bool Worker::admit() {
  const std::optional<u64> next = take_cluster();
  if (!next) return false;
  if (spare_.empty()) {
    spare_.push_back(std::make_unique<Cluster>());
    for (u64 rank = 0; rank < launch.cluster.volume(); ++rank) {
      blocks.push_back(&spare_.back()->blocks.emplace_back(*this, static_cast<u32>(blocks.size())));
    }
  }
  resident_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  Cluster& cluster = *resident_.back();
  const Dim3 corner = launch.clusters.position(*next);
  const Dim3 size = launch.cluster;
  u64 rank = 0;
  for (Block& block : cluster.blocks) {
    const Dim3 at = size.position(rank++);
    block.start(cluster,
                {corner.x * size.x + at.x, corner.y * size.y + at.y, corner.z * size.z + at.z});
  }
  return true;
}

void Worker::run_round() {
  for (std::unique_ptr<Cluster>& cluster : resident_) {
    for (Block& block : cluster->blocks) {
      run_block(block);
      yielded_ = yielded_ || block.has_spinning_warps;
    }
    if (!is_finished(*cluster)) continue;
    for (const auto& observer : observers.all) {
      for (const Block& block : cluster->blocks) observer->on_block_end(block.id());
    }
    for (Block& block : cluster->blocks) prefilter.end_block(block);
    ++clusters_finished;
    spare_.push_back(std::move(cluster));
    spent = 0;
    fuel -= static_cast<s64>(launch.warps * launch.kernel.instructions.size());
  }
  std::erase(resident_, nullptr);
}

// Nothing happened in a whole round. As on a GPU, only so many blocks fit at once.
void Worker::break_stall() {
  const u64 room =
      u64{card().sms} * card().resident_blocks_per_sm(launch.threads, launch.shared_bytes);
  const bool can_wait = yielded_ && stalled_for_ <= settings().instruction_limit / 128;
  // Doubling the residents keeps a grid that waits for its last block from taking quadratic time.
  const u64 before = resident_.size();
  const u64 wanted = yielded_ ? std::min(2 * before, room / launch.cluster.volume()) : 0;
  while (resident_.size() < wanted && admit()) {
  }
  if (resident_.size() > before) return;
  stalled_for_ += resident_.size() * launch.warps;
  if (can_wait) return;
  if (pass.cancelled.load()) throw Retry{};
  report_deadlock(resident_.front()->blocks, next_cluster_ < launch.clusters.volume());
}

void Worker::take_stock() {
  fuel = kFuel;
  // Counted in work and not in time, so that every run prints the same.
  if (++refuellings_ % kRefuellingsBetweenMilestones == 0 && launch.one_core && launch.checked) {
    for (const auto& observer : observers.all) observer->on_milestone();
    pass.findings.publish_first();
  }
  if (on_long_run) on_long_run();
}

void Worker::run() {
  try {
    run_rounds();
  } catch (const Abort&) {
    for (const auto& observer : observers.all) observer->on_abort();
    throw;
  }
}

void Worker::run_rounds() {
  std::feclearexcept(FE_INVALID);
  while (launch.request.cooperative && admit()) {
  }
  for (u64 rounds = 1; !resident_.empty() || admit(); ++rounds) {
    progressed = yielded_ = false;
    run_round();
    if (progressed) stalled_for_ = 0;
    if (resident_.empty()) {
      rounds = 0;
      origins.clear();
    } else if (!progressed || (yielded_ && rounds % kRoundsBetweenAdmissions == 0)) {
      break_stall();
    }
    if (fuel < 0) take_stock();
  }
  saw_invalid_operation = std::fetestexcept(FE_INVALID) != 0;
}

void Worker::commit() {
  for (AccessCache& site : sites) site.forget_costs();
  const std::vector<const Instruction*>& instructions = launch.kernel.instructions;
  std::vector<InstructionTotals> totals(instructions.size());
  Tally::Step step;
  for (const Instruction* instruction : instructions) {
    step.executions += tally.steps[instruction->number].executions;
    step.idle_lanes += tally.steps[instruction->number].idle_lanes;
    InstructionTotals* const own = &totals[instruction->number];
    own->executions = static_cast<u64>(step.executions);
    own->lanes = static_cast<u64>(step.executions * kWarpSize - step.idle_lanes);
    if (!instruction->has_site() || !instruction->access.counted) continue;
    const AccessCache& site = sites[instruction->site];
    if (instruction->kind == InstructionClass::AsyncCopy)
      own->global_loads.add(sites[instruction->site + 1].global_loads);
    own->shared.add(site.shared);
    own->global_loads.add(site.global_loads);
    own->global_stores = site.global_stores;
    own->global_atomics = site.global_atomics;
    for (unsigned follower = 1; follower <= instruction->access.followers; ++follower) {
      own[follower].shared.add(site.led_shared);
      own[follower].global_loads.add(site.led_global);
    }
  }
  for (const auto& observer : observers.all) observer->on_commit({totals, undo_log});
}

void Worker::refuel(Warp& warp, const Instruction& jump) {
  spent += static_cast<u64>(kFuel - fuel);
  if (pass.cancelled.load(std::memory_order_relaxed)) throw Retry{};
  if (spent > settings().instruction_limit) report_endless_loop(warp, jump);
  take_stock();
}

}  // namespace cudasim
