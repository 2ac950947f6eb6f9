// How an analysis takes part in a launch. A launch may take several passes, of which all but the
// last are undone, so an analysis keeps what it learns to itself until a pass commits.
#pragma once

#include <memory>
#include <span>

#include "events/events.h"
#include "events/finding_log.h"
#include "events/report.h"
#include "memory/accessed_bytes.h"
#include "memory/undo_log.h"

namespace cudasim {

// Events cost time, so an observer gets only those that it asks for. All are told of blocks.
struct Needs {
  bool runs = false;
  bool requests = false;
  bool accesses = false;  // those that are made lane by lane anyway
  bool syncs = false;
};

// What the race analysis can tell the prefilter of the order between blocks.
class BlockOrdering {
 public:
  // Lists what the block will do until its next barrier.
  virtual void add_interval(BlockId block) = 0;
  // Whether all of that interval, counted from 0, is visible to every thread of this block.
  virtual bool has_seen(BlockId block, size_t interval) const = 0;

 protected:
  ~BlockOrdering() = default;
};

// What one worker has done in a pass that commits.
struct WorkDone {
  std::span<const InstructionTotals> totals;  // by Instruction::number
  const UndoLog& undo_log;                    // what the pages that it wrote held before
};

// An analysis's view of one worker in one pass. Only that worker's thread calls it. A pass that
// aborts just destroys its observers.
class Observer {
 public:
  explicit Observer(Needs wanted = {}) : needs(wanted) {}
  virtual ~Observer() = default;

  virtual void on_block_start(BlockId /*block*/) {}
  virtual void on_block_end(BlockId /*block*/) {}
  virtual void on_run(const Run& /*run*/) {}
  // For those that need runs: in the present one, some lane divides a zero exactly.
  virtual void on_division_of_zero(WarpId /*warp*/, const Instruction& /*division*/) {}
  virtual void on_request(const Request& /*request*/) {}
  virtual void on_access(Access& /*access*/) {}
  // Asked before a plain request in a global array that is under the exact check, with the size of
  // the array's narrowest write. False means that it must be made lane by lane, for on_access.
  virtual bool takes_whole(const Request& /*request*/, unsigned /*word_bytes*/) { return true; }
  virtual void on_sync(const Sync& /*sync*/) {}
  // A value that this observer doubted has come to matter.
  virtual void on_use(u32 /*suspicion*/) {}
  // Whether every access to this array must be made lane by lane, for on_access to see.
  virtual bool wants_each_access(const MemoryRange& /*array*/) const { return false; }
  virtual BlockOrdering* block_ordering() { return nullptr; }
  // Where whole requests are to mark the bytes of global memory that they use, if anywhere.
  virtual UsedMemory* used_memory() { return nullptr; }
  // The launch is about to end in a fault. It may throw Retry.
  virtual void on_abort() {}
  // At fixed points of a long pass on one core. It may throw Retry.
  virtual void on_milestone() {}
  // For each worker in turn, once all have stopped.
  virtual void on_commit(const WorkDone& /*work*/) {}

  const Needs needs;
};

// One is made for each launch; analysis/analyses.cpp lists them.
class Analysis {
 public:
  virtual ~Analysis() = default;

  // Blocks then run in order, on one worker.
  virtual bool needs_one_core() const { return false; }

  // Whether a launch that repeats an earlier one must run all the same.
  virtual bool needs_every_launch() const { return true; }

  // For each worker of a pass that begins. Null if there is nothing to see in it.
  virtual std::unique_ptr<Observer> observe(FindingLog& findings) = 0;
  // After a pass that ran to its end: whether to undo it, and run another just like it.
  virtual bool wants_replay() { return false; }
  // The pass is undone, and the next will differ from it.
  virtual void abort() {}
  // After the observers' on_commit.
  virtual void commit(LaunchReport& /*report*/) {}
};

}  // namespace cudasim
