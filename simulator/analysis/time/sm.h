// Replays blocks on one SM: its schedulers issue their warps' machine instructions as soon as the
// instructions' inputs and a pipe are ready.
#pragma once

#include "analysis/time/memory_path.h"
#include "analysis/time/route.h"

namespace cudasim::timing {

// Something that can be kept busy. Those up to Tensor are pipes, which each scheduler has its own
// of.
enum class Resource : u8 {
  Issue,
  Logic,
  Multiply,  // of floats and of integers, and the addition of floats
  Half,
  Double,
  Special,
  Constant,
  Tensor,
  L1,
  Textures,
  L2,
  Atomics,
  Memory,
  BlockStarts,
};
constexpr unsigned kPipes = 8, kResources = 14;

// What a warp that cannot go on is waiting for.
enum class Wait : u8 { Arithmetic, Cache, Memory, Barrier };
constexpr unsigned kWaits = 4;

struct RoutedBlock {
  const BlockTrace* trace;
  std::vector<Route> routes;
};

// By block and warp.
using ClockReadings = std::vector<std::vector<std::vector<double>>>;

// What a clock shows before there is an estimate. It speeds up, so a loop that waits on it ends
// soon.
double provisional_clock(u64 readings);

struct Replay {
  double cycles = 0;
  double steady_cycles = 0;  // what as many blocks again would add
  std::array<double, kResources> busy{};
  std::array<double, kWaits> waited{};  // in warp cycles, like the next
  std::vector<double> cycles_by_origin;
  double conflict_cycles = 0;  // of L1's
  ClockReadings clock_readings;
};

// `resident` is how many blocks the SM holds at a time.
Replay replay_on_sm(const Card& card, const MachineCode& code, std::span<const RoutedBlock> blocks,
                    unsigned resident, u64 l1_bytes, const Prices& prices);

}  // namespace cudasim::timing
