// The accesses to each word that a later one could still race with.
//
// Neighbouring words mostly have the same history but for the lane. So histories are immutable,
// hold their lanes relative to the word, and are shared: a word then costs four bytes.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/access.h"
#include "events/epoch.h"

namespace cudasim {

// One access, or the same access by several lanes of a warp. Empty if it has no lanes.
struct Record {
  u32 block = 0;
  u32 time = 0;
  LaneMask lanes = 0;
  u32 line = 0;  // indexes Kernel::lines
  u16 agent = 0;
  Strength strength : 2 = Strength::Plain;
  Scope scope : 2 = Scope::Device;
  bool writes : 1 = false;
  bool waits : 1 = false;  // a read that is atomic, or that a loop polls
  bool from_library : 1 = false;
  bool is_rewrite : 1 = false;  // by the toolkit, of the value that was there
  // The lane moves on by one every 2^this words. kFixedLanes if it does not.
  u8 lane_shift = kFixedLanes;

  static constexpr u8 kFixedLanes = 63;

  Epoch epoch() const { return {block, agent, lanes, time}; }
  bool is_same_access(const Record& other) const {
    return block == other.block && time == other.time && line == other.line &&
           agent == other.agent && strength == other.strength && scope == other.scope &&
           writes == other.writes && waits == other.waits && from_library == other.from_library &&
           is_rewrite == other.is_rewrite && lane_shift == other.lane_shift;
  }
};

inline bool same_agent(const Record& a, const Record& b) {
  return a.block == b.block && a.agent == b.agent;
}

class Histories {
 public:
  // Counted references. 0 is the empty list, and the history of a word that nothing has touched.
  using Id = u32;

  struct History {
    Record write;  // the last that was plain
    // Lists of the accesses since then, latest first.
    Id reads = 0, strong = 0;
  };

  Histories();

  History get(Id id, u64 word) const {
    return {absolute(nodes_[id].record, word), nodes_[id].first, nodes_[id].second};
  }
  // Takes over the history's references to its lists, and replaces the one in `cell`.
  void set(Id& cell, const History& history, u64 word);
  void assign(Id& cell, Id id) {
    keep(id);
    drop(std::exchange(cell, id));
  }

  // For cells that are all equal.
  void assign_all(std::span<Id> cells, Id id) {
    if (cells.empty()) return;
    const auto count = static_cast<u32>(cells.size());
    nodes_[id].references += count;
    nodes_[cells[0]].references -= count - 1;
    drop(cells[0]);
    std::ranges::fill(cells, id);
  }

  Record head(Id list, u64 word) const { return absolute(nodes_[list].record, word); }
  Id tail(Id list) const { return nodes_[list].first; }
  u32 length(Id list) const { return nodes_[list].is_list ? nodes_[list].second : 0; }
  // Takes over the reference to `list`, and returns a new one.
  Id push(const Record& record, Id list, u64 word);

  Id keep(Id id) {
    ++nodes_[id].references;
    return id;
  }
  void drop(Id id);
  size_t size() const { return nodes_.count - unused_.size(); }

 private:
  struct Node {
    Record record;
    Id first = 0, second = 0;  // a history's lists; or a list's tail, and its length
    u32 references : 31 = 0;
    u32 is_list : 1 = 0;
  };

  // Unlike a vector's, its room does not double.
  struct Nodes {
    static constexpr u32 kChunk = 1024;

    Node& operator[](Id id) const { return chunks[id / kChunk][id % kChunk]; }
    Id add() {
      if (count % kChunk == 0) chunks.push_back(std::make_unique<Node[]>(kChunk));
      return count++;
    }

    std::vector<std::unique_ptr<Node[]>> chunks;
    u32 count = 0;
  };

  static int turn(const Record& record, u64 word) {
    return static_cast<int>(word >> record.lane_shift & (kWarpSize - 1));
  }
  static Record absolute(Record record, u64 word) {
    record.lanes = std::rotl(record.lanes, turn(record, word));
    return record;
  }
  Id intern(Record record, u64 word, Id first, Id second, bool is_list);

  Nodes nodes_;
  std::vector<Id> recent_;  // by hash
  std::vector<Id> unused_;
};

}  // namespace cudasim
