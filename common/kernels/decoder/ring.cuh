// Which weights a block will need does not depend on the token. So one thread, the loader, runs
// ahead of the rest and keeps a ring of pages in shared memory full, and the GPU's memory stays
// busy while the blocks wait for each other.
#pragma once

#include "../../ptx/bulk_load.cuh"
#include "plan.cuh"

namespace decoder {

// A place in the ring. Each slot has two barriers: `full`, and after it `empty`.
class RingPlace {
 public:
  __device__ RingPlace(char* memory, const Plan& plan)
      : pages_(memory),
        barriers_(reinterpret_cast<ptx::Mbarrier*>(memory + plan.barriers_at)),
        slots_(plan.slots) {}

  __device__ char* page() const { return pages_ + slot_ * kPageBytes; }
  __device__ ptx::Mbarrier* full() const { return barriers_ + 2 * slot_; }
  __device__ ptx::Mbarrier* empty() const { return full() + 1; }
  __device__ void wait_until_full() const { ptx::mbarrier_wait(full(), lap_); }
  __device__ void wait_until_empty() const { ptx::mbarrier_wait(empty(), lap_ - 1); }
  __device__ void advance() {
    if (++slot_ == slots_) slot_ = 0, ++lap_;
  }

 private:
  char* pages_;
  ptx::Mbarrier* barriers_;
  int slots_, slot_ = 0, lap_ = 0;
};

// One thread calls this, and a barrier follows.
__device__ inline void make_ring(char* memory, const Plan& plan) {
  RingPlace place(memory, plan);
  for (int slot = 0; slot < plan.slots; ++slot, place.advance()) {
    ptx::mbarrier_init(place.full(), 1);
    ptx::mbarrier_init(place.empty(), kThreads);
  }
  ptx::mbarrier_publish();
}

class Loader {
 public:
  __device__ Loader(char* memory, const Plan& plan)
      : next_(memory, plan), oldest_(next_), may_start_(plan.pages_in_flight) {}

  // Fills the next page with `bytes` from `first`. Given `second`, its upper half gets as many.
  __device__ void load(const void* first, const void* second, int bytes, uint64_t policy) {
    // More requests would not make memory faster, and the mail would queue behind them.
    if (may_start_ > 0) {
      --may_start_;
    } else {
      oldest_.wait_until_full();
      oldest_.advance();
    }
    next_.wait_until_empty();
    ptx::mbarrier_arrive_expect_bytes(next_.full(), second ? 2 * bytes : bytes);
    if (bytes > 0) ptx::bulk_load(next_.page(), first, bytes, next_.full(), policy);
    if (bytes > 0 && second) {
      ptx::bulk_load(next_.page() + kHalfPage, second, bytes, next_.full(), policy);
    }
    next_.advance();
  }

 private:
  RingPlace next_, oldest_;
  int may_start_;
};

// Every warp goes past every page, whether or not any of it is for that warp. Pages are numbered
// from the start of the stage.
class Reader {
 public:
  __device__ Reader(char* memory, const Plan& plan) : place_(memory, plan) {}

  // Gives up the pages before this one, and waits for it.
  __device__ const char* open(int page) {
    if (page != page_ || !is_open_) {
      go_to(page);
      place_.wait_until_full();
      is_open_ = true;
    }
    return place_.page();
  }

  // The same before a barrier, to save time after it. Later pages are left until then: they may
  // not have room until the first have been read.
  __device__ void open_early(int page) { open(min(page, kLeastSlots - 1)); }

  __device__ void end_stage(int pages) {
    go_to(pages);
    page_ = 0;
  }

  // Gives up the pages before this one.
  __device__ void go_to(int page) {
#pragma unroll 1
    for (; page_ < page; ++page_, is_open_ = false) {
      if (!is_open_) place_.wait_until_full();
      // One lane could arrive for its warp, but racecheck would see the others' reads as races.
      ptx::mbarrier_arrive_locally(place_.empty());
      place_.advance();
    }
  }

 private:
  RingPlace place_;
  int page_ = 0;
  bool is_open_ = false;
};

}  // namespace decoder
