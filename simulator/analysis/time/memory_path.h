// One SM's way to memory: its L1, and its share of the port, L2 and the memory behind that.
#pragma once

#include <array>
#include <span>

#include "analysis/time/trace.h"
#include "cards/card.h"

namespace cudasim::timing {

// Does one job at a time, in order.
struct Server {
  // What stands for a share of something larger can serve a burst faster than its share, by making
  // up for this much time that it spent idle.
  double credit = 0;
  double free_at = 0, busy = 0;

  // Returns when the job ends.
  double serve(double now, double cycles) {
    busy += cycles;
    free_at = (free_at > now - credit ? free_at : now - credit) + cycles;
    return free_at > now ? free_at : now;
  }
};

// What this SM is charged for its use of things that all SMs share.
struct Prices {
  double sharers = 1;                          // the launch's work, divided by this SM's
  double read_sector = 0, written_sector = 0;  // cycles of memory
  double atomic_pass = 0;
  double memory_queue = 0;  // what the other SMs' requests add to each wait for memory
};

// When a warp made its latest requests. Other warps are taken to keep the same pace.
class RequestTimes {
 public:
  void add(double now) { times_[++count_ % times_.size()] = now; }
  double before_latest(unsigned requests) const {
    return times_[(count_ - requests) % times_.size()];
  }
  double latest() const { return before_latest(0); }

 private:
  std::array<double, kLongestHeadStart + 1> times_{};
  unsigned count_ = 0;
};

class MemoryPath {
 public:
  MemoryPath(const Card& card, u64 l1_bytes, const Prices& prices);

  struct Reply {
    double at;
    bool from_memory = false;
  };
  // These take a request as it leaves L1's queue.
  Reply read(const RequestTimes& times, std::span<const LineUse> lines, bool bypasses_l1);
  double write(const RequestTimes& times,
               std::span<const LineUse> lines);  // returns when it has left the SM
  Reply update(const RequestTimes& times, std::span<const LineUse> lines);
  // L1 has room for only a few stores that wait to leave, and then it stops.
  double has_room_at() const {
    return stores_leave_ - rates_.waiting_store_packets * packet_cycles_;
  }

  Server port, l2, memory;
  double atomic_cycles = 0;  // of the port's

 private:
  static constexpr unsigned kWays = 8;
  struct L1Line {
    u64 line = ~u64{0};
    double used = -1, ready = 0;
    const RequestTimes* stored_by = nullptr;
    double stored_at = 0;
    u8 sectors = 0, stored_sectors = 0;
  };
  L1Line& in_l1(u64 line, double now);
  double through_memory(const RequestTimes& times, const LineUse& use);

  const Rates& rates_;
  const Prices prices_;
  const double packet_cycles_, sector_cycles_;
  double stores_leave_ = 0;
  std::vector<std::array<L1Line, kWays>> l1_;
};

}  // namespace cudasim::timing
