// The exact race check: two accesses race if one writes and neither is ordered after the other.
//
// A load races only if its value is used. One that follows a racing write is simply marked as
// undefined. One that comes first is only found out at the write, too late to follow its value; so
// the write is noted, and the pass is replayed with such later writes known.
#pragma once

#include "analysis/races/explain_race.h"
#include "analysis/races/global_cells.h"
#include "analysis/races/later_writes.h"
#include "analysis/races/ordering.h"

namespace cudasim {

class RaceDetector final : public Observer {
 public:
  RaceDetector(const Grid& grid, FindingLog& findings, LaterWrites& later);

  void on_block_start(BlockId block) override;
  void on_block_end(BlockId block) override;
  void on_sync(const Sync& sync) override;
  void on_access(Access& access) override;
  bool takes_whole(const Request& request, unsigned word_bytes) override;
  void on_use(u32 suspicion) override { reporter_.report(racing_reads_[suspicion]); }
  void on_milestone() override;
  BlockOrdering* block_ordering() override { return &ordering_; }

 private:
  using Id = Histories::Id;
  using History = Histories::History;

  static constexpr u32 kInGlobalMemory = ~u32{0};

  // One word of an access.
  struct Step {
    const Access& access;
    const Record& now;
    u64 word;
    LaterWrites::Word key;
    u64 first, bytes;  // the part of the access that is in the word
  };
  struct SharedShadow {
    u32 number = 0;
    std::vector<Id> cells;
  };

  Record record_of(const Access& access) const;
  Id& cell_at(const MemoryRange& range, u64 word, unsigned word_shift);
  bool can_race(const Record& a, const Record& b) const;
  bool is_accepted(u32 line, u32 other_line);
  void check_mbarrier_use(const Sync& use);
  void need_signals() const;
  bool has_atomics() const;

  Conflict conflict_with(const Step& step, Record earlier);
  Conflict unseen_write(const Step& step, const Record& write);
  Conflict first_conflict(const Step& step, Id list, bool writes_only);
  Conflict unfenced_volatile(const Step& step, Id strong);
  Conflict lost_update(const Step& step, Id strong);
  Conflict unfenced_for_proxy(const Step& step, const History& history) const;
  Conflict later_conflict(const Step& step);
  bool minds_earlier_reads() const;
  void note_later_write(const Step& step);

  Conflict read(const Step& step, Id& cell);
  Conflict write(const Step& step, Id& cell);
  void remember(const Step& step, Id& cell, History history);
  Id with_access(const Step& step, Id list);
  static bool is_compacted_at(u32 length) { return length >= 64 && std::has_single_bit(length); }
  Id compacted(Id list, u64 word);
  void merge_reads_of_ended_blocks();
  void suspect(Access& access, const Step& step, const Conflict& conflict);

  std::optional<bool> is_before(const Record& earlier, const Step& step, LaneMask lanes) const;
  bool is_quiet(const Step& step, LaneMask lanes, const History& history) const;
  bool take_run(Access& access, u64 offset, const Shape::Run& run, LaneMask lanes);

  const Grid& grid_;
  FindingLog& findings_;
  RaceReporter reporter_;
  Ordering ordering_;
  Histories histories_;
  std::vector<SharedShadow> shared_;  // by slot
  GlobalCells global_;
  // The last change that met no conflict. It holds for any word with fixed lanes and that history.
  struct {
    Record by;
    Id from = 0, to = 0;
  } last_change_;
  LaterWrites& later_;
  // The last later write since any synchronisation, whose clocks the next may share.
  std::optional<size_t> last_later_;
  size_t nodes_before_merging_;
  std::map<u32, Id> ended_reads_;       // by line: a list that stands for any of them
  u64 access_number_ = 0;               // a replay makes the same accesses in the same order
  bool has_seen_narrow_scope_ = false;  // in a strong access to global memory
  bool has_seen_engine_read_ = false;
  std::deque<Race> racing_reads_;
  std::map<u32, u32> latest_at_line_;
  std::vector<std::optional<bool>> accepted_lines_;
};

}  // namespace cudasim
