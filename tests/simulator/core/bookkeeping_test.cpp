// The simulator's own data structures, against plain models of them.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "analysis/races/vector_clock.h"
#include "base/settings.h"
#include "kernels.h"

namespace cudasim::test {
namespace {

TEST(VectorClock, KnowsTheLatestTimeOfEveryLaneThatWasJoinedIn) {
  using Model = std::map<std::array<u32, 3>, u32>;  // by block, agent and lane
  std::mt19937 random(2);
  const auto any_moment = [&] {
    const std::array<u32, 5> blocks = {0, 1, 4, 16, 0x80000010};
    return Epoch{blocks[random() % 5], static_cast<u32>(random() % 2 * kFirstCopyAgent),
                 static_cast<LaneMask>(random() % 16), static_cast<u32>(random() % 20)};
  };
  std::vector<std::pair<VectorClock, Model>> clocks(6);
  for (int step = 0; step < 3000; ++step) {
    auto& [clock, model] = clocks[random() % clocks.size()];
    Model learnt;
    const Epoch epoch = any_moment();
    if (const unsigned choice = random() % 8; choice == 0) {
      clock = {};
      model.clear();
    } else if (choice < 4) {
      const auto& other = clocks[random() % clocks.size()];
      learnt = other.second;
      clock.join(other.first);
    } else if (choice == 4) {
      clock.join(VectorClock::before({epoch.block}, epoch.time));
      for (u32 lane = 0; lane < 4; ++lane) learnt[{epoch.block, 0, lane}] = epoch.time;
    } else {
      clock.join(VectorClock::before(epoch));
      for (const u32 lane : EachLane{epoch.lanes})
        learnt[{epoch.block, epoch.agent, lane}] = epoch.time;
    }
    for (const auto& [who, time] : learnt) model[who] = std::max(model[who], time);

    const Epoch asked = any_moment();
    LaneMask unknown = 0;
    for (const u32 lane : EachLane{asked.lanes}) {
      if (asked.time >= model[{asked.block, asked.agent, lane}]) unknown |= lane_bit(lane);
    }
    ASSERT_EQ(clock.unknown(asked), unknown) << "step " << step;
  }
}

TEST(WrittenBytes, FollowsMarksAndOverlappingCopies) {
  constexpr u64 kSize = 333;
  std::mt19937 random(3);
  for (int trial = 0; trial < 50; ++trial) {
    WrittenBytes written;
    written.reset(kSize, false);
    std::vector<bool> model(kSize);
    for (int step = 0; step < 60; ++step) {
      const u64 count = random() % 150;
      const u64 to = random() % (kSize - count + 1), from = random() % (kSize - count + 1);
      const bool copies = random() % 4 == 0;
      copies ? written.copy(to, written, from, count) : written.mark(to, count);
      const std::vector<bool> before = model;
      for (u64 i = 0; i < count; ++i) model[to + i] = !copies || before[from + i];
      for (u64 i = 0; i < kSize; ++i) ASSERT_EQ(written.all(i, 1), model[i]);
      ASSERT_EQ(written.complete(), std::ranges::count(model, false) == 0);
    }
  }
}

TEST(DeviceMemory, RefusesMoreThanTheDeviceHoldsAndGivesItBack) {
  DeviceMemory& memory = device_memory();
  const u64 half = settings().memory_bytes / 2 + 1;
  Allocation* first = memory.allocate(half, MemoryKind::Device, 0);
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(memory.allocate(half, MemoryKind::Device, 0), nullptr);
  memory.release(*first);
  Allocation* second = memory.allocate(half, MemoryKind::Device, 0);
  ASSERT_NE(second, nullptr);
  memory.release(*second);
}

TEST(DeviceMemory, NeverHandsOutAnAddressInUseWhenItWrapsRound) {
  const Words kept(1);
  kept[0] = 7;
  for (int trial = 0; trial < 200; ++trial) {
    Allocation* passing = device_memory().allocate(256 << 20, MemoryKind::Managed, 0);
    ASSERT_NE(passing, nullptr);
    ASSERT_FALSE(passing->holds(kept.address(), 1));
    device_memory().release(*passing);
  }
  EXPECT_EQ(device_memory().find(kept.address())->size, sizeof(u32));
}

}  // namespace
}  // namespace cudasim::test
