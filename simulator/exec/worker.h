// One CPU thread's share of a pass: it takes blocks in order and runs each to its end.
#pragma once

#include <deque>
#include <functional>
#include <tuple>

#include "exec/access/access_cache.h"
#include "exec/block.h"
#include "exec/launch.h"
#include "exec/undefined/undefined.h"

namespace cudasim {

// Counts how often each instruction runs, at the cost of two additions for each straight stretch:
// an entry holds how much more often its instruction ran than the one before.
struct Tally {
  struct Step {
    s64 executions = 0;
    s64 idle_lanes = 0;
  };
  std::vector<Step> steps;

  void start(u32 instruction, LaneMask lanes) { add(instruction, 1, lanes); }
  void stop(u32 before_instruction, LaneMask lanes) { add(before_instruction, -1, lanes); }

  void add(u32 instruction, s64 times, LaneMask lanes) {
    Step& step = steps[instruction];
    step.executions += times;
    if (lanes != kAllLanes) step.idle_lanes += times * std::popcount(~lanes);
  }
};

// A worker's observers, by the events that they want.
struct Observers {
  explicit Observers(Worker& worker);
  void add(std::unique_ptr<Observer> observer);

  std::vector<std::unique_ptr<Observer>> all;
  std::vector<Observer*> of_runs, of_requests, of_accesses, of_syncs;
  UsedMemory* used_memory = nullptr;
};

struct Worker {
  Worker(Launch& whole, Pass& current, UndoLog& own, Arena& tags, unsigned index, unsigned workers);

  // Throws Retry or Abort.
  void run();

  // Tells the observers that the pass commits.
  void commit();

  void notify(const Sync& sync) const {
    for (Observer* observer : observers.of_syncs) observer->on_sync(sync);
  }

  bool holds_several_clusters() const { return resident_.size() > 1; }
  bool wants_each_access(const MemoryRange& array) const {
    return std::ranges::any_of(observers.of_accesses,
                               [&](const Observer* one) { return one->wants_each_access(array); });
  }

  // For a jump back over this many instructions: the only way in which a block can run for ever.
  void spend(u64 instructions, Warp& warp, const Instruction& jump) {
    fuel -= static_cast<s64>(instructions);
    if (fuel < 0) [[unlikely]]
      refuel(warp, jump);
  }

  Launch& launch;
  Pass& pass;
  UndoLog& undo_log;
  Observers observers;
  const bool reports_requests;
  const bool watches_locals;
  GlobalPrefilter prefilter;
  std::function<void()> on_long_run;  // called every millisecond or so

  std::vector<Block*> blocks;  // by slot
  Tally tally;
  std::vector<AccessCache> sites;
  std::deque<Frame> frames;
  Frame* spare_frame = nullptr;

  s64 fuel;
  u64 clusters_finished = 0;
  u64 spent = 0;            // since a block last finished
  bool progressed = false;  // something happened that may release a waiting thread

  bool saw_invalid_operation = false;  // the CPU flagged one, such as 0 / 0
  bool was_exact = false;              // the last access was to an array under the exact race check
  Allocation* last_allocation = nullptr;
  std::vector<std::byte> bytes_in_transit;
  std::vector<Mark> marks_in_transit;
  Origins origins;

 private:
  std::optional<u64> take_cluster();
  bool admit();
  void run_rounds();
  void run_round();
  void break_stall();
  void take_stock();
  void refuel(Warp& warp, const Instruction& jump);

  std::vector<std::unique_ptr<Cluster>> resident_, spare_;
  u64 next_cluster_ = 0, clusters_end_ = 0;
  u64 stalled_for_ = 0;
  u64 refuellings_ = 0;
  bool yielded_ = false;
};

}  // namespace cudasim
