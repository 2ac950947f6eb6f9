// What the replay keeps for each warp, block and scheduler of its SM.
#pragma once

#include <limits>

#include "analysis/time/sm.h"

namespace cudasim::timing {

constexpr double kNever = std::numeric_limits<double>::infinity();

// A scheduler can have this many instructions in L1's queue.
constexpr unsigned kQueuedRequests = 8;

// When an instruction's result arrives, and whose fault the wait for it is.
struct Result {
  double at = 0;
  Wait wait = Wait::Arithmetic;
  u32 origin = 0;
};

struct Scoreboard {
  Result latest;
  std::array<double, 8> history{};
  unsigned count = 0;

  void add(const Result& result) {
    if (result.at > latest.at) latest = result;
    history[count++ % history.size()] = latest.at;
  }
  double all_but(unsigned last) const {
    return last < history.size() ? history[(count - 1 - last) % history.size()] : 0;
  }
};

struct BlockSlot;

struct SmWarp {
  double ready = kNever;
  Resource pipe = Resource::Issue;  // that its next instruction needs
  const SassInstruction *next = nullptr, *block_end = nullptr;
  const Route* route = nullptr;
  const WarpTrace* trace = nullptr;
  size_t step = 0, event = 0;  // in the route
  BlockSlot* slot = nullptr;
  unsigned scheduler = 0;
  size_t place = 0;  // among those that the SM has room for
  std::vector<double>* clock_readings = nullptr;

  std::array<Scoreboard, kScoreboards + 1> scoreboards{};
  Result cause;  // of its present wait
  double last_issue = 0, copies_done = 0, stores_done = 0;
  const Event* awaited = nullptr;
  RequestTimes requests;
};

struct Meeting {
  u32 missing = 0;
  double at = 0;
};

// The room for one block.
struct BlockSlot {
  std::vector<SmWarp> warps;
  std::vector<Meeting> meetings;
  size_t running = 0;
  double ends = 0;
};

struct Scheduler {
  double free_at = 0, next_look = kNever;
  std::array<double, kPipes + 1> pipe_free_at{};  // the last is the way into L1
  std::array<double, kQueuedRequests> queued{};
  unsigned requests = 0;
  std::array<double, kRegisterBanks> bank_free_at{};
  SmWarp* last_issued = nullptr;
  Server warpgroup_tensor;
  std::vector<SmWarp*> warps;  // those in the highest places go first
};

inline Resource pipe_of(Op op) {
  switch (op) {
    case Op::Logic:
    case Op::Vote:
      return Resource::Logic;
    case Op::Float:
    case Op::Multiply:
    case Op::WideMultiply:
      return Resource::Multiply;
    case Op::Half:
      return Resource::Half;
    case Op::Double:
      return Resource::Double;
    case Op::Special:
    case Op::WideConversion:
      return Resource::Special;
    case Op::Constant:
    case Op::Reduce:
    case Op::Match:
      return Resource::Constant;
    case Op::Tensor:
    case Op::DoubleTensor:
      return Resource::Tensor;
    case Op::Load:
    case Op::Store:
    case Op::Atomic:
    case Op::AsyncCopy:
    case Op::Shuffle:
    case Op::Texture:
      return Resource::L1;
    default:
      return Resource::Issue;
  }
}

}  // namespace cudasim::timing
