// What the time model keeps of the blocks that it watched.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/lanes.h"

namespace cudasim::timing {

constexpr unsigned kLineBytes = 128, kSectorsPerLine = 4;
constexpr unsigned kConstantLineBytes = 64;
constexpr unsigned kLongestHeadStart = 15;

// One request's use of one line of global or local memory.
struct LineUse {
  u64 line : 48 = 0;    // its address, divided by kLineBytes
  u64 sectors : 4 = 0;  // a bit for each
  // It is on its way from memory, since another warp asked for it `head_start` requests ago. With
  // none, this request is as early as any.
  u64 from_memory : 1 = 0, head_start : 4 = 0;
  u64 is_fetched_twice : 1 = 0;
  u32 words = 0;  // a bit for each
  u8 passes = 0;  // of an atomic: lanes at one address take turns, a sector at a time
  u8 deepest = 0, deepest_sector = 0;  // the most turns in any one sector, and which
};

struct Event {
  enum class Kind : u8 { Other, Shared, Read, Write, Atomic };
  static constexpr u32 kNone = ~u32{0};

  u32 origin = 0;
  Kind kind = Kind::Other;
  bool signals : 1 = false, awaits : 1 = false;  // the meeting
  bool follows_copies : 1 = false;  // it signals once the warp's asynchronous copies are done
  bool bypasses_l1 : 1 = false;
  bool returns_value : 1 = false, changes_value : 1 = false;  // of an atomic
  bool is_float : 1 = false;
  bool is_rare_case : 1 = false;     // of a division, for which ptxas calls a routine
  bool has_other_lanes : 1 = false;  // than at the last landmark, as when a warp has diverged
  u8 wavefronts = 0;  // in L1 or shared memory; for constants, the different addresses
  u8 conflicts = 0;   // wavefronts that a better pattern would save
  u16 tries = 1;      // of an atomic that is repeated until it wins
  u16 line_count = 0;
  u32 first_line = 0;
  // A meeting's number in its block, the nanoseconds of a sleep, the line of a constant, the cycles
  // of a texture fetch, or the lanes of a copy that go to the second half of a sector.
  u32 value = 0;
};

struct WarpTrace {
  std::vector<Event> events;
  std::vector<LineUse> lines;

  std::span<const LineUse> lines_of(const Event& event) const {
    return std::span(lines).subspan(event.first_line, event.line_count);
  }
};

// A meeting is one use of a barrier, or one phase of an mbarrier. Those that await it go on once
// all that signal it have done so.
struct BlockTrace {
  u64 number = 0;
  std::vector<WarpTrace> warps;
  u32 meetings = 0;
  // In warp instructions, more or less. Only the start of a very long warp is recorded.
  double work = 0, recorded_work = 0;
  double longest_warp = 0, recorded_of_longest = 0;
  u32 most_retried_at_one_word = 0;  // of its atomics in shared memory, counted by lane
};

struct Sample {
  std::vector<BlockTrace> blocks;  // in order
  u64 neighbours = 0;              // this many come first, with no gaps; the rest are spread out
  // If the work proved uneven, every block was looked at, for these two.
  double total_work = 0;
  std::optional<BlockTrace> longest;  // that is not among `blocks`
  double array_bytes = 0;             // the size of all the allocations that they read
};

}  // namespace cudasim::timing
