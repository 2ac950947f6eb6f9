// A block while it is resident: its warps, its shared memory and its barriers.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "base/geometry.h"
#include "events/events.h"
#include "exec/prefilter/clock_prefilter.h"
#include "exec/prefilter/global_prefilter.h"
#include "exec/prefilter/shared_prefilter.h"
#include "exec/stacks.h"
#include "exec/warp.h"

namespace cudasim {

// Work that a thread has handed to an engine in numbered groups, to wait for later.
struct AsyncGroups {
  Lanes<u32> open{};    // the group that work issued now belongs to
  Lanes<u32> waited{};  // the groups before this one have been waited for
};
enum class Engine : u8 { Copy, Bulk, Matrix };

// What a warp needs only now and then.
struct WarpExtras {
  void reset() {
    polling_trips = awaiting_cluster = giving_way = 0;
    polled = polled_before = 0;
    has_fenced_wgmma = false;
    clock_readings = 0;
    last_error = {};
    engines_used = 0;
  }

  AsyncGroups& groups_of(Engine engine) {
    const auto index = static_cast<unsigned>(engine);
    if ((engines_used >> index & 1) == 0) groups[index] = {};
    engines_used |= 1U << index;
    return groups[index];
  }

  // A digest of what the warp has polled in this trip round a loop, and in the last.
  u64 polled = 0, polled_before = 0;
  u32 polling_trips = 0;

  LaneMask awaiting_cluster = 0;
  LaneMask giving_way = 0;
  bool has_fenced_wgmma = false;
  u64 clock_readings = 0;
  Lanes<u8> last_error{};  // of launches from the device
  u32 engines_used = 0;    // a bit for each; the groups of the others are stale

  Lanes<LaneMask> collective_masks{};  // by the first lane of a path that waits at one
  std::array<AsyncGroups, 3> groups;
  Stacks stacks;
};

struct Barrier {
  Lanes<LaneMask> arrived{}, waiting{};  // for each warp
  u32 threads = 0;                       // that have arrived
  u32 waiting_threads = 0;
  u32 expected = 0;  // 0 for the whole block
  u32 votes = 0;
  bool has_votes = false;
  Taint vote_taint;
  u64 first_place = 0;
  u32 first_line = 0, first_thread = 0;
};

struct Mbarrier {
  bool valid = false;
  s64 expected = 0, pending = 0, pending_bytes = 0;
  u32 phase = 0;
  u32 agent = 0;
  u32 time = 0;  // of its agent; unlike the phase, it survives initialisation
};

// Threads that passed one barrier from two places; a mistake if they later fall out of step.
struct SplitBarrier {
  std::array<u32, 2> lines, threads;
  u32 alive;
};

struct Cluster;

struct Block {
  static constexpr unsigned kBarriers = 16;

  Block(Worker& owner, u32 own_slot);
  void start(Cluster& within, Dim3 at);
  BlockId id() const { return {number, slot}; }

  Worker& worker;
  Cluster* cluster = nullptr;
  Dim3 position;
  u32 number = 0;
  u32 slot;
  u32 alive_threads = 0;
  bool has_ready_warps = false;
  bool has_spinning_warps = false;
  bool has_fenced = false;
  bool has_polled = false;  // in global memory, since it last wrote a flag there
  u64 ticks = 0;            // what its clock shows

  std::vector<Warp> warps;
  std::vector<WarpExtras> extras;
  std::vector<Slot> file;
  std::vector<Slot> shared_storage;
  std::byte* shared = nullptr;

  std::array<Barrier, kBarriers> barriers;
  u32 barriers_in_use = 0;  // a bit for each
  std::optional<SplitBarrier> split_barrier;
  std::map<s64, Mbarrier> mbarriers;  // by offset

  MarkedBytes shared_marks;
  std::vector<SharedArrayState> arrays;
  SharedPrefilter prefilter;
  BlockNumbers numbers;

  // Notes a read of the shared array, and says whether no write can race with it.
  bool reads_need_no_tags(u32 array, CheckLevel level) {
    SharedArrayState& state = arrays[array];
    if (level != CheckLevel::Writes || state.written_in == prefilter.interval() ||
        state.copies_in_flight != 0)
      return false;
    state.read_in = prefilter.interval();
    return true;
  }
};

// Blocks that are resident together and can reach each other's shared memory; most often just one.
struct Cluster {
  std::deque<Block> blocks;
  std::unique_ptr<ClockPrefilter> clocks;  // if any array needs it
};

inline WarpId id_of(const Warp& warp) { return {warp.block->id(), warp.index}; }

}  // namespace cudasim
