// How fast a card is, for the time model. Times are in cycles of its SMs unless they say otherwise.
//
// The defaults are an H100's, from the programs in microbenchmarks/, which each group names. Other
// cards replace what their data sheets give, and keep the rest.
#pragma once

namespace cudasim {

struct Rates {
  bool calibrated = false;  // measured on this card

  // instructions.cu: how often a scheduler can issue a warp's instruction of each kind.
  double float_interval = 1;
  double logic_interval = 2;
  double multiply_interval = 2;  // twice that for the high half of a product
  double half_interval = 1;
  double double_interval = 2;
  double special_interval = 8;
  double wide_conversion_interval = 8;
  double constant_interval = 8;  // for each different address
  double reduce_interval = 8;
  double match_interval = 256;
  double tensor_flops = 610;  // a cycle, for each scheduler, on 16-bit floats
  double warpgroup_tensor_flops = 865;
  double double_tensor_flops = 64;

  // instructions.cu: how long results take, where ptxas cannot count the cycles itself.
  double special_latency = 17;
  double special_register_latency = 24;
  double constant_latency = 28;
  double shared_latency = 23;
  double wavefront_latency = 2;  // more, for each after the first
  double reduce_latency = 42;
  double tensor_latency = 26;
  double warpgroup_tensor_latency = 64;  // after the last multiplication
  double barrier_latency = 12;
  double barrier_interval = 2;  // between one warp's arrival and the next's
  double jump_latency = 6;
  double jump_interval = 1.35;  // for which a jump keeps its scheduler, beyond its own cycle
  double divergence_latency = 24;

  // fetching.cu: the caches of code and of constants, each of two levels. Sizes are in bytes.
  unsigned near_code_cache = 32 << 10, far_code_cache = 128 << 10, near_constant_cache = 2 << 10;
  double far_code_interval = 2.8, evicted_code_interval = 5.9;   // for each instruction
  double far_constant_latency = 70, new_constant_latency = 250;  // beyond constant_latency

  // textures.cu
  double texture_latency = 80;  // beyond a load's
  double texture_interval = 8;  // or a cycle for each byte of a texel; half that by index

  // contention.cu
  double shared_retry_interval = 80;  // between wins at one word, where atomics are a loop of swaps
  double tries_while_locked = 3;      // that fail, while a lock guards one addition

  // memory.cu: L1.
  double l1_latency = 33;
  double sm_sectors = 4;             // that one SM can receive in a cycle
  double waiting_store_packets = 8;  // not measured directly: the development kernels agree best

  // memory.cu: L2.
  double l2_latency = 280;
  double far_l2_latency =
      180;                  // more, from the other half: twice what an atomic takes beyond a load
  double l2_packets = 66;   // that it takes in a cycle: one for a load of a line, more for a store
  double l2_sectors = 128;  // a cycle, for all SMs together
  double l2_exchange_sectors = 61;  // likewise, of those that are written or come from memory
  // Each half of L2 keeps its own copy of what its SMs read, which leaves less room.
  double l2_share_if_shared = 0.5, l2_share_if_private = 0.67, l2_share_if_dirty = 0.4;
  double atomic_latency = 390;
  double atomic_interval = 1.19;                                    // for one sector, in one slice
  double same_integer_interval = 1.45, same_float_interval = 3.47;  // atomics at one address
  double atomic_slices = 55, atomic_unevenness = 5;
  double bulk_copy_latency = 20;  // beyond that of a load
  double fence_latency = 640;

  // memory.cu: memory. A wait is the least latency, plus an exponential part, plus a queue's.
  double memory_gb_per_s = 3186;
  double memory_least_latency = 565;
  double memory_latency_spread = 117;
  double memory_queue_latency = 70;    // times load / (1 - load)
  double mixed_queue_latency = 155;    // likewise, when half of the traffic is writes
  double turnaround_cost = 0.05;       // the slowdown when half of the traffic is writes
  double scattered_cost = 1.53;        // of 64 bytes far from any others, against 64 in a stream
  double scattered_write_cost = 2.25;  // likewise, of writing one sector

  // launches.cu
  double launch_us = 2.05;        // an empty kernel, as Nsight Compute times it
  double block_interval = 1.19;   // between blocks' starts, over the whole card
  double block_turnaround = 250;  // from a block's end to the start of the next in its place
  double warp_start_interval = 2;
  double first_instruction_latency = 150;  // while the caches of code and constants are cold
  double launch_in_stream_us = 1.84, launch_in_graph_us = 0.8, launch_on_host_us = 4.3;
  double event_us = 1.25;
  double copy_us = 2.5;
  double pinned_gb_per_s = 47, pageable_gb_per_s = 8;

  // children.cu: until the first kernel that a kernel launches starts; what the second adds, and
  // each one after; and from the end of one to the start of the next in its stream.
  double first_child_us = 12, second_child_us = 12, child_launch_us = 0.23,
         child_in_stream_us = 6.3;
};

}  // namespace cudasim
