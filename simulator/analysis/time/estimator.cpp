#include "analysis/time/estimator.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <utility>

#include "analysis/passes.h"
#include "analysis/time/limit.h"
#include "analysis/time/recorder.h"
#include "analysis/time/work_queue.h"
#include "base/settings.h"
#include "memory/device_memory.h"
#include "ptx/ptxas.h"

namespace cudasim {
namespace {

using namespace timing;

struct Compiled {
  const ptx::Assembly* assembly = nullptr;
  std::optional<MachineCode> code;
};

struct Repeated {
  std::optional<Estimate> estimate;
  u64 times = 0;
  unsigned agreeing = 0;  // estimates in a row
};

struct History {
  std::map<std::pair<const ptx::Function*, const ptx::Assembly*>, Compiled> kernels;
  std::map<std::string, Repeated> launches;
  double cycles = 0;  // of all launches so far, so that clocks go forward
  bool results_missing = false;
};

History& history() {
  static auto* const all = new History;
  return *all;
}

const Compiled& compiled(const Launch& launch) {
  const Function& entry = launch.kernel.functions.front();
  const ptx::Assembly* const assembly =
      launch.request.assembly
          ? launch.request.assembly()
          : ptx::assemble(entry.module->text, entry.source->name, card().target);
  const auto [known, is_new] = history().kernels.try_emplace({entry.source, assembly}, assembly);
  if (!is_new) return known->second;
  std::vector<const ptx::Function*> functions;
  functions.reserve(launch.kernel.functions.size());
  for (const Function& function : launch.kernel.functions) functions.push_back(function.source);
  const auto code = kernel_in_cubin(assembly != nullptr ? assembly->cubin : "", entry.source->name);
  if (!code.empty()) {
    known->second.code.emplace(code, card().architecture, entry.module->text, functions);
  } else {
    std::fputs(text("simulator: warning: no estimate for ", launch.kernel.name,
                    ": ptxas did not compile it for sm_", card().target, "\n")
                   .c_str(),
               stderr);
  }
  return known->second;
}

// A warp reads the times at which its like read the clock in the replay.
void set_clock(Launch& launch, ClockReadings readings) {
  launch.clock = [readings = std::move(readings), start = history().cycles, sms = card().sms](
                     u32 block, u32 warp, u64 reading) {
    double cycles = 0;
    u64 known = 0;
    if (!readings.empty()) {
      const std::vector<double>& times = readings[block / sms % readings.size()][warp];
      known = std::min<u64>(times.size(), reading + 1);
      if (known != 0) cycles = times[known - 1];
    }
    return start + cycles + provisional_clock(reading + 1) - provisional_clock(known);
  };
}

// False if it faults. `launches_more` says whether it made launches of its own.
bool run_sample(Launch& launch, Recorder& recorder, bool& launches_more) {
  const bool had_one_core = std::exchange(launch.one_core, true);
  const bool was_checked = std::exchange(launch.checked, false);
  launch.choose_cluster = [&](bool is_needed) { return recorder.next_cluster(is_needed); };
  Fault fault = Fault::None;
  Analysis* const analysis = &recorder;
  run_passes(launch, {&analysis, 1}, [&](WorkerPool& pool, Pass& pass) {
    fault = pool.fault;
    launches_more = !pass.children.empty() || !pass.tail_children.empty();
    pool.undo();
  });
  launch.choose_cluster = nullptr;
  launch.one_core = had_one_core;
  launch.checked = was_checked;
  return fault == Fault::None;
}

std::vector<LineShare> costliest_lines(const Kernel& kernel, const std::vector<u32>& source_lines,
                                       const std::vector<double>& cycles) {
  std::map<SourceLine, double> by_line;
  double total = 0;
  for (size_t origin = 0; origin < cycles.size(); ++origin) {
    total += cycles[origin];
    if (source_lines[origin] == Event::kNone || cycles[origin] == 0) continue;
    const SourceLine& line = kernel.lines[source_lines[origin]].line;
    if (line.number != 0) by_line[line] += cycles[origin];
  }
  std::vector<LineShare> lines;
  for (const auto& [line, spent] : by_line) {
    auto place = lines.begin();
    while (place != lines.end() && place->share >= spent / total) ++place;
    lines.insert(place, {line, spent / total});
  }
  return lines;
}

// `times` is how often this very launch has been made. A loop of long ones soon runs only samples.
std::optional<Estimate> estimate_afresh(Launch& launch, u64 times, bool& reads_clock) {
  constexpr double kMostThrift = 16;
  const auto& [assembly, code] = compiled(launch);
  if (!code) return std::nullopt;
  LaunchSize shape{launch.request.grid.volume(), launch.threads, launch.shared_bytes,
                   assembly->registers};
  shape.resident = std::max(
      card().resident_blocks_per_sm(shape.threads, shape.shared_bytes, shape.registers), 1U);
  Recorder recorder(launch, *code, shape);
  bool launches_more = false;
  set_clock(launch, {});
  if (!run_sample(launch, recorder, launches_more)) return std::nullopt;
  Sample sample = recorder.take_sample();
  const u64 sampled_blocks = sample.blocks.size();
  const bool saw_all = sampled_blocks == shape.blocks;
  const u64 at_once = std::min(shape.blocks, u64{card().sms} * shape.resident);
  const bool has_queue = share_out_queued_work(sample, at_once);
  if (has_queue) shape.blocks = at_once;
  Prediction prediction = predict(card(), *code, shape, sample);

  Estimate estimate;
  estimate.us = prediction.us;
  const u64 blocks_at_once = std::min<u64>(shape.resident, prediction.blocks_on_busiest_sm);
  estimate.occupancy =
      static_cast<double>(blocks_at_once * launch.warps * kWarpSize) / card().max_threads_per_sm;
  estimate.card_share = card_share(card(), shape, prediction);
  estimate.registers = shape.registers;
  estimate.spilled_bytes = assembly->spill_store_bytes;
  estimate.limit = describe_limit(card(), shape, prediction);
  estimate.lines =
      costliest_lines(launch.kernel, recorder.source_lines(), prediction.replay.cycles_by_origin);
  estimate.sampled_blocks = sampled_blocks;
  const double affordable = static_cast<double>(settings().sample_above) /
                            std::min(static_cast<double>(times), kMostThrift);
  estimate.ran_in_full =
      launches_more || saw_all || has_queue || recorder.whole_effort() <= affordable;
  for (const PtxOrigin& origin : code->origins) reads_clock |= origin.event_op == Op::Clock;
  if (reads_clock) set_clock(launch, std::move(prediction.replay.clock_readings));
  return estimate;
}

// What the launch would have written is unknown, so no later read of it can be called a mistake.
void leave_results_missing(const Launch& launch, const Estimate& estimate) {
  for (Allocation* allocation : device_memory().live(launch.kernel.device)) {
    allocation->written.mark(0, allocation->size);
  }
  if (std::exchange(history().results_missing, true)) return;
  std::fputs(
      text("simulator: note: ", launch.kernel.name, " is long, so its time is estimated from ",
           estimate.sampled_blocks, " of its ", launch.request.grid.volume(),
           " blocks. From here on, results are not computed or checked.\n")
          .c_str(),
      stderr);
}

std::string identity_of(const LaunchRequest& request) {
  const std::string_view arguments(reinterpret_cast<const char*>(request.parameters.data()),
                                   request.parameters.size());
  return text(request.kernel, request.grid.text(), request.block.text(),
              request.dynamic_shared_bytes, " ", arguments);
}

}  // namespace

std::optional<Estimate> estimate_launch(Launch& launch) {
  constexpr size_t kMostRemembered = 1000;
  constexpr double kAgreement = 0.02;
  if (history().launches.size() > kMostRemembered) forget_repeated_launches();
  Repeated& repeated = history().launches[identity_of(launch.request)];
  if (std::has_single_bit(++repeated.times) || repeated.agreeing == 0) {
    bool reads_clock = false;
    const std::optional<Estimate> fresh = estimate_afresh(launch, repeated.times, reads_clock);
    const bool agrees = fresh && repeated.estimate && !reads_clock &&
                        std::abs(fresh->us / repeated.estimate->us - 1) < kAgreement;
    repeated.agreeing = agrees ? repeated.agreeing + 1 : 0;
    repeated.estimate = fresh;
  }
  if (!repeated.estimate) return std::nullopt;
  repeated.estimate->depth = launch.request.depth;
  repeated.estimate->device_stream = launch.request.device_stream;
  history().cycles += repeated.estimate->us * (card().clock_khz / 1e3);
  if (!repeated.estimate->ran_in_full) leave_results_missing(launch, *repeated.estimate);
  return repeated.estimate;
}

bool results_are_missing() { return history().results_missing; }

void forget_repeated_launches() { history().launches.clear(); }

}  // namespace cudasim
