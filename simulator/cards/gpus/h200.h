// H200 SXM 141 GB: an H100's SMs, with more cache and faster memory.
#pragma once

#include "cards/gpus/h100.h"

namespace cudasim::gpus {

constexpr Card h200() {
  Card card = h100();
  card.name = "h200";
  card.title = "H200";
  card.target = "90a";

  card.l2 = 60 << 20;
  card.max_persisting_l2 = 39'321'600;
  card.default_persisting_l2 = 11'796'480;
  card.memory_clock_khz = 3'201'000;
  card.memory_bus_bits = 6016;

  card.rates.l2_packets = 77;
  card.rates.l2_sectors = 149;
  card.rates.l2_exchange_sectors = 71;
  card.rates.atomic_slices = 62;
  card.rates.fence_latency = 360;
  card.rates.memory_gb_per_s = 4705;
  card.rates.mixed_queue_latency = 180;
  card.rates.turnaround_cost = 0.16;
  card.rates.scattered_cost = 1.67;
  card.rates.launch_us = 1.45;
  card.rates.launch_in_stream_us = 1.31;
  card.rates.launch_in_graph_us = 0.52;
  card.rates.event_us = 1.44;
  card.rates.pinned_gb_per_s = 55;
  return card;
}

}  // namespace cudasim::gpus
