// The one thing a lesson can ask the simulator: what has it counted so far?
#pragma once

// Sums over every launch since the program began. Subtract two readings to see one launch.
struct SimulatorTotals {
  unsigned long long launches;
  unsigned long long findings;
  unsigned long long warp_instructions;
  unsigned long long lane_instructions;  // divided by warp_instructions: the mean active lanes
  unsigned long long global_load_requests;
  unsigned long long global_load_sectors;
  unsigned long long global_store_requests;
  unsigned long long global_store_sectors;
  unsigned long long global_atomics;  // one for each lane
  unsigned long long shared_requests;
  unsigned long long shared_wavefronts;
  unsigned long long bank_conflicts;  // wavefronts beyond the fewest that the requests could take
};

// Only the simulator defines this. Being weak, it is a null pointer under NVIDIA's runtime.
extern "C" __attribute__((weak)) void cuda_simulator_totals(SimulatorTotals* totals);
