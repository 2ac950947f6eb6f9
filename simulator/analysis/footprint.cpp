// Gathers the global memory that a launch uses, for the checks between streams.
#include <cstring>

#include "analysis/analyses.h"
#include "memory/device_memory.h"

namespace cudasim {
namespace {

constexpr u64 kMaskBytes = 64, kWordBytes = 4;
constexpr u64 kFirstOfEachWord = 0x1111'1111'1111'1111;

// A bit for each of eight bytes.
u64 differing_bytes(const std::byte* one, const std::byte* other) {
  constexpr u64 kLowSeven = 0x7f7f'7f7f'7f7f'7f7f, kGatherHighBits = 0x0002'0408'1020'4081;
  u64 a = 0, b = 0;
  std::memcpy(&a, one, sizeof a);
  std::memcpy(&b, other, sizeof b);
  const u64 high_bits = ((((a ^ b) & kLowSeven) + kLowSeven) | (a ^ b)) & ~kLowSeven;
  return high_bits * kGatherHighBits >> 56;
}

// A bit for each of these bytes that the pass changed, or was the first to write. They lie within
// one page of the allocation, and one word of its written bits.
u64 changed_bytes(const Allocation& allocation, u64 offset, u64 bytes) {
  const Page& page = allocation.pages[offset / kPageBytes];
  const std::byte *const before = page.backup + offset % kPageBytes, *const now =
                                                                         allocation.data + offset;
  u64 changed = page.written_backup != nullptr
                    ? ~page.written_backup[offset % kPageBytes / kMaskBytes] >> offset % kMaskBytes
                    : 0;
  u64 at = 0;
  for (; at + sizeof(u64) <= bytes; at += sizeof(u64))
    changed |= differing_bytes(before + at, now + at) << at;
  for (; at < bytes; ++at) changed |= u64{before[at] != now[at]} << at;
  return changed & ~u64{0} >> (kMaskBytes - bytes);
}

// Of the stored bytes, those that are side by side in one word with a changed one. An int that goes
// from 1 to 2 is written as a whole.
u64 spread_within_words(u64 changed, u64 stored) {
  constexpr u64 kLastOfEachWord = kFirstOfEachWord << (kWordBytes - 1);
  changed &= stored;
  for (u64 step = 1; step < kWordBytes; ++step)
    changed |= stored & ((changed << 1 & ~kFirstOfEachWord) | (changed >> 1 & ~kLastOfEachWord));
  return changed;
}

class FootprintTaker : public Observer {
 public:
  explicit FootprintTaker(std::vector<UsedBytes>& used)
      : Observer({.accesses = true}), used_(used) {}

  UsedMemory* used_memory() override { return &accessed_; }

  void on_access(Access& access) override {
    const MemoryRange& range = access.range;
    if (range.space != Space::Global) return;
    const AccessKind kind = access.strength != Strength::Plain ? AccessKind::Atomic
                            : access.writes                    ? AccessKind::Write
                                                               : AccessKind::Read;
    by(kind).mark(range.allocation->address + range.offset, range.bytes);
  }

  void on_commit(const WorkDone& /*work*/) override {
    by(AccessKind::Read).for_each_mask([&](u64 address, u64 mask) {
      add(Use::Read, address, mask);
    });
    by(AccessKind::Atomic).for_each_mask([&](u64 address, u64 mask) {
      add(Use::Atomic, address, mask);
    });
    by(AccessKind::Write).for_each_mask([&](u64 address, u64 stored) {
      const u64 changed = spread_within_words(changed_among(address, stored), stored);
      add(Use::Write, address, changed);
      add(Use::Rewrite, address, stored & ~changed);
    });
  }

 private:
  AccessedBytes& by(AccessKind kind) { return accessed_[static_cast<unsigned>(kind)]; }

  // Memory that the host registered need not be aligned, so the bytes may lie in several pieces.
  u64 changed_among(u64 address, u64 stored) {
    u64 changed = 0;
    while (stored != 0) {
      const u64 first = std::countr_zero(stored);
      if (array_ == nullptr || !array_->holds(address + first, 1))
        array_ = device_memory().find(address + first);
      const u64 offset = address + first - array_->address;
      const u64 bytes =
          std::min({kMaskBytes - first, kMaskBytes - offset % kMaskBytes, array_->size - offset});
      changed |= changed_bytes(*array_, offset, bytes) << first;
      stored &= ~(~u64{0} >> (kMaskBytes - bytes) << first);
    }
    return changed;
  }

  void add(Use use, u64 address, u64 mask) {
    if (mask == 0) return;
    size_t& latest = latest_[static_cast<unsigned>(use)];
    if (latest != 0 && used_[latest - 1].mask == mask &&
        used_[latest - 1].address + used_[latest - 1].bytes == address) {
      used_[latest - 1].bytes += kMaskBytes;
    } else {
      used_.push_back({use, address, kMaskBytes, mask});
      latest = used_.size();
    }
  }

  std::vector<UsedBytes>& used_;
  std::array<size_t, 4> latest_{};  // by Use: 1 + the index of its last entry
  UsedMemory accessed_;
  const Allocation* array_ = nullptr;
};

class LaunchFootprint : public Analysis {
 public:
  bool needs_every_launch() const override { return false; }
  std::unique_ptr<Observer> observe(FindingLog& /*findings*/) override {
    return std::make_unique<FootprintTaker>(used_);
  }
  void commit(LaunchReport& report) override { report.footprint = std::move(used_); }

 private:
  std::vector<UsedBytes> used_;
};

}  // namespace

std::unique_ptr<Analysis> gather_footprint(const Grid& grid) {
  return grid.request.footprint == nullptr ? nullptr : std::make_unique<LaunchFootprint>();
}

}  // namespace cudasim
