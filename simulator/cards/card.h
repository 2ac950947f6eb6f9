// The GPU that the simulator stands in for. Each card is described by one file in gpus/, and no
// card's number stands anywhere else.
#pragma once

#include <span>
#include <string_view>

#include "base/lanes.h"
#include "cards/rates.h"

namespace cudasim {

struct Card {
  const char* name = "";      // as --card takes it, which is also the name of its file
  const char* title = "";     // "RTX 4090"
  const char* target = "";    // what nvcc compiles for, after "sm_". The scripts read this line
  unsigned architecture = 0;  // the compute capability: 89 for 8.9

  unsigned sms = 0;
  unsigned max_threads_per_sm = 0;
  unsigned max_blocks_per_sm = 0;
  unsigned max_blocks_per_cluster = 0;  // twice that for a kernel that opts in; 0 without clusters
  unsigned shared_per_sm = 0;           // in bytes, like all sizes here
  unsigned max_shared_per_block = 0;    // for a kernel that opts in
  unsigned reserved_shared_per_block = 0;
  unsigned shared_granule = 0;  // a block's shared memory is rounded up to this
  unsigned l1_and_shared = 0;   // one store for each SM, which the two divide
  unsigned l2 = 0;
  unsigned max_persisting_l2 = 0;
  unsigned default_persisting_l2 = 0;
  unsigned max_access_policy_window = 0;

  unsigned clock_khz = 0;
  unsigned memory_clock_khz = 0;
  unsigned memory_bus_bits = 0;
  unsigned double_precision_slowdown = 0;
  unsigned copy_engines = 0;
  bool has_ecc = false;

  Rates rates;

  // The same on every card so far.
  unsigned max_threads_per_block = 1024;
  unsigned default_shared_per_block = 48 * 1024;
  unsigned registers_per_sm = 65536;
  unsigned max_registers_per_thread = 255;
  unsigned register_granule = 256;  // a warp's registers are rounded up to this
  unsigned schedulers_per_sm = 4;   // each has its own share of the warps and the registers
  unsigned constant_memory = 65536;
  unsigned texture_alignment = 512, texture_pitch_alignment = 32;
  // In texels.
  unsigned max_texture_width = 131072, max_texture_height = 65536, max_texture_3d = 16384;
  unsigned max_layered_texture = 32768, max_texture_layers = 2048;

  // For a card that was not measured, once its limits are set. Memory is taken to reach
  // `efficiency` of its peak, to answer in as many nanoseconds as an H100's, and L2 to be as wide
  // for each SM.
  constexpr void derive_rates_from_limits(double efficiency) {
    constexpr double kMeasuredKhz = 1'980'000, kMeasuredSms = 132;
    rates.memory_gb_per_s = efficiency * 2 * memory_clock_khz * (memory_bus_bits / 8.0) / 1e6;
    rates.memory_least_latency *= clock_khz / kMeasuredKhz;
    rates.l2_packets *= sms / kMeasuredSms;
    rates.l2_sectors *= sms / kMeasuredSms;
    rates.l2_exchange_sectors *= sms / kMeasuredSms;
    rates.atomic_slices *= sms / kMeasuredSms;
    rates.double_interval = rates.float_interval * double_precision_slowdown;
    if (double_precision_slowdown > 2) {
      rates.wide_conversion_interval = rates.double_interval;
      rates.double_tensor_flops = 2 * kWarpSize / rates.double_interval;
      rates.far_l2_latency = 0;
      rates.l2_share_if_shared = rates.l2_share_if_private =
          1;  // only the large cards have an L2 of two halves
    }
  }

  // How many such blocks one SM holds at a time. `registers` is for each thread; PTX has no limit
  // on them, so 0 leaves them out.
  unsigned resident_blocks_per_sm(u64 threads, u64 shared_bytes, unsigned registers = 0) const;
};

// The default first.
std::span<const Card> all_cards();
const Card* find_card(std::string_view name);

// The one that CUDASIM_CARD names, with as many SMs as CUDASIM_SMS says. A bad value ends the
// program with one line and exit code 2.
const Card& card();

}  // namespace cudasim
