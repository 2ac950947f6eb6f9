// All that an analysis can observe while a kernel runs.
#pragma once

#include "events/epoch.h"
#include "events/memory_range.h"
#include "events/shape.h"
#include "ir/instruction.h"
#include "memory/traffic.h"

namespace cudasim {

struct BlockId {
  u32 number = 0;  // in the grid
  // Among the blocks that the worker holds at once, so it can index an observer's own table. Slots
  // are reused, and a cluster's blocks have consecutive ones, from a multiple of its size.
  u32 slot = 0;
};

struct WarpId {
  BlockId block;
  u32 index = 0;

  u32 thread(unsigned lane) const { return index * kWarpSize + lane; }
};

// Consecutive instructions that some lanes are about to run. Only the last can do more than
// compute, so any Request or Sync that follows is its doing. Guards have yet to be applied.
struct Run {
  WarpId warp;
  const Instruction* first;
  const Instruction* end;
  LaneMask lanes;
};

// A warp's load, store or atomic in one space. An instruction may make several.
struct Request {
  WarpId warp;
  const Instruction& instruction;
  u32 line;  // the user's; indexes Kernel::lines
  AccessKind kind;
  Space space;  // never Generic; constant memory and a kernel's arguments are Global
  LaneMask lanes;
  unsigned bytes;  // for each lane
  Cost cost;       // nothing for local and constant memory, which the counters leave out
  // The bytes of one of the lanes, which tells the array. Its data is null if the address is bad.
  MemoryRange range;
  bool is_whole;  // it was served at once, so no Access follows
  u64 base;
  const Lanes<u64>& offsets;
  const Shape* shape = nullptr;  // if it is whole

  // As the program has it. In shared and local memory, see base/address_space.h.
  u64 address(unsigned lane) const { return base + offsets[lane]; }
};

class Observer;

// An observer's doubt about a value that is read. It hears of it again only if the value is used.
struct Suspicion {
  Observer* observer = nullptr;
  u32 id = 0;
  u64 first = 0, end = 0;  // the bytes of the access that it is about
};

// One lane's read or write, just before it happens. An atomic is a read and then a write.
struct Access {
  WarpId warp;
  unsigned lane;
  const Instruction& instruction;
  u32 line;
  bool writes;
  Strength strength;
  const Epoch* engine;  // if one does it in the background
  const MemoryRange& range;
  const std::byte* value;
  // If the prefilter has left this array to the exact race check: the size of its narrowest write.
  unsigned exact_word_bytes;
  bool is_undefined = false;  // some of the value is
  Suspicion suspicion{};
};

// A barrier of any kind, or a word that threads signal through.
struct SyncObject {
  static constexpr u64 kClusterBarrier = u64{1} << 40, kFirstNamedBarrier = kClusterBarrier + 1;

  u32 slot = kNoSlot;  // of its block; none in global memory
  u64 id = 0;          // its address or offset, or one of the above

  bool operator==(const SyncObject&) const = default;
};

// Something that may put accesses in order.
struct Sync {
  enum class Kind : u8 {
    WarpBarrier,   // among `lanes`
    BlockBarrier,  // every living thread has arrived
    Fence,
    ProxyFence,
    InitFence,    // for the initialisation of mbarriers only
    ReadFlag,     // after an atomic or volatile read of `object`
    WriteFlag,    // after such a write
    AwaitEngine,  // the lanes wait for what `engine` did before its time
    // The rest are steps of the barrier `object`.
    Reset,
    Use,  // of an mbarrier, at `range`
    Arrive,
    EngineArrive,  // `engine` arrives, with what it did before its time
    Complete,
    Wait,  // it has completed, and the lanes go on
  };

  bool is_flag() const { return kind == Kind::ReadFlag || kind == Kind::WriteFlag; }

  Kind kind;
  WarpId warp{};
  LaneMask lanes = 0;
  SyncObject object{};
  Semantics semantics{};
  Epoch engine{};
  const MemoryRange* range = nullptr;
  u32 line = 0;            // with `range`
  bool is_ticket = false;  // the flag is read by an atomic that counts, and does not wait
  bool is_exact = false;   // the flag is in an array under the exact check, and its value is used
};

// All that one instruction did on one worker. Counting is too frequent to be an event of its own.
struct InstructionTotals {
  u64 executions = 0;
  u64 lanes = 0;  // summed over those, before its guard
  Traffic shared, global_loads, global_stores;
  u64 global_atomics = 0;  // one for each lane
};

}  // namespace cudasim
