#include "analysis/time/limit.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace cudasim::timing {
namespace {

// Below this, nothing is busy enough to blame, and the warps are waiting for results.
constexpr double kBusy = 0.62;

std::string describe_busy(Resource resource, const Card& card, const Prediction& prediction) {
  constexpr std::array<const char*, kResources> kNames = {"issuing instructions",
                                                          "integer arithmetic and comparisons",
                                                          "float arithmetic and multiplication",
                                                          "half arithmetic",
                                                          "double arithmetic",
                                                          "special functions and conversions",
                                                          "constant memory",
                                                          "tensor cores",
                                                          "L1 and shared memory",
                                                          "texture units",
                                                          "L2",
                                                          "atomics",
                                                          "memory",
                                                          "starting blocks"};
  const double load = prediction.load[static_cast<u8>(resource)];
  const Replay& replay = prediction.replay;
  const std::string name = kNames[static_cast<u8>(resource)];
  const Rates& rates = card.rates;
  switch (resource) {
    case Resource::BlockStarts:
      return "starting blocks: each does too little work";
    case Resource::Atomics:
      if (prediction.cycles_per_atomic_pass > 4 * rates.atomic_interval / rates.atomic_slices) {
        return "atomics, taking turns at the same few addresses";
      }
      break;
    case Resource::L1:
      if (const double part = replay.conflict_cycles / replay.busy[static_cast<u8>(Resource::L1)];
          part > 0.3) {
        return text(name, ": ", percent(part),
                    " of their time goes on bank conflicts and scattered addresses");
      }
      break;
    case Resource::Memory:
      if (prediction.memory.bytes > 1.5 * prediction.memory.bytes_asked_for) {
        return text("memory, at ", percent(load), " of its rate, but only ",
                    percent(prediction.memory.bytes_asked_for / prediction.memory.bytes),
                    " of the bytes are wanted");
      }
      break;
    default:
      break;
  }
  return text(
      name, ", at ", percent(load),
      name.back() == 's' || resource == Resource::L1 ? " of the peak rate" : " of its rate");
}

std::string describe_waiting(const Card& card, const LaunchSize& shape,
                             const Prediction& prediction) {
  constexpr std::array<const char*, kWaits> kNames = {
      "waiting for each result before the next step", "waiting for loads from the caches",
      "waiting for memory", "waiting at barriers"};
  const auto& waited = prediction.replay.waited;
  std::string wait = kNames[std::max_element(waited.begin(), waited.end()) - waited.begin()];
  const u64 warps_in_block = round_up(shape.threads, kWarpSize) / kWarpSize;
  const u64 warps = std::min<u64>(shape.resident, prediction.blocks_on_busiest_sm) * warps_in_block;
  if (4 * warps * kWarpSize >= 3 * u64{card.max_threads_per_sm}) return wait;
  const char* const why =
      prediction.blocks_on_busiest_sm < shape.resident ? "the grid has"
      : card.resident_blocks_per_sm(shape.threads, shape.shared_bytes) > shape.resident
          ? "registers allow"
      : card.resident_blocks_per_sm(shape.threads, 0) > shape.resident ? "shared memory allows"
                                                                       : "the block size allows";
  return text(wait, ": ", why, " only ", counted(warps, "warp"), " an SM");
}

}  // namespace

std::string describe_limit(const Card& card, const LaunchSize& shape,
                           const Prediction& prediction) {
  if (prediction.us < 2 * card.rates.launch_us) return "the launch itself: there is little work";
  if (prediction.waits_for_straggler) return "uneven work: everything waits for the longest warp";
  if (prediction.retries_atomics) return "atomicCAS loops, which lose to each other and try again";
  const auto* const busiest = std::max_element(prediction.load.begin(), prediction.load.end());
  const auto resource = static_cast<Resource>(busiest - prediction.load.begin());
  const bool is_busy = *busiest >= kBusy;
  std::string cause = is_busy ? describe_busy(resource, card, prediction)
                              : describe_waiting(card, shape, prediction);
  // More SMs would not help with something that they all share.
  if (is_busy && (resource == Resource::Memory || resource == Resource::Atomics)) return cause;
  if (4 * shape.blocks <= 3 * u64{card.sms}) {
    return text(shape.blocks == 1 ? "one block" : counted(shape.blocks, "block"), ": ",
                card.sms - shape.blocks,
                card.sms - shape.blocks == 1 ? " SM is idle" : " SMs are idle");
  }
  if (prediction.imbalance > 1.25) {
    return text(cause, "; the busiest SM has ", percent(prediction.imbalance - 1),
                " more work than the mean");
  }
  return cause;
}

double card_share(const Card& card, const LaunchSize& shape, const Prediction& prediction) {
  const double blocks = static_cast<double>(shape.blocks);
  double share = blocks / (card.sms * shape.resident);  // of the room for blocks
  for (unsigned resource = 0; resource < kResources; ++resource) {
    const bool is_common = resource == static_cast<u8>(Resource::Atomics) ||
                           resource == static_cast<u8>(Resource::Memory);
    share = std::max(
        share, prediction.load[resource] * (is_common ? 1 : std::min(1.0, blocks / card.sms)));
  }
  return std::min(share, 1.0);
}

}  // namespace cudasim::timing
