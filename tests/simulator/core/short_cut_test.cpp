// Each quick way of working something out, against the plain way.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "events/shape.h"
#include "kernels.h"
#include "memory/traffic.h"

namespace cudasim::test {
namespace {

struct RandomRequest {
  Lanes<u64> addresses;
  LaneMask lanes;
};

RandomRequest random_request(std::mt19937& random) {
  const u32 stride = std::array{0U, 1U, 1U, 2U, 33U}[random() % 5], jumps = random() % 3 * 8;
  RandomRequest request{{}, random() % 2 == 0 ? kAllLanes : static_cast<LaneMask>(random() | 4)};
  u64 word = (u64{1} << 38) + random() % 64;
  for (u64& address : request.addresses) {
    word += random() % 32 < jumps ? random() % 200 - u64{100} : stride;
    address = 4 * word;
  }
  return request;
}

TEST(Requests, CostTheirDistinctSectorsAndTheirDeepestBank) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto [addresses, lanes] = random_request(random);
    std::set<u64> sectors;
    std::map<u64, std::set<u64>> words_by_bank;
    for (const unsigned lane : EachLane{lanes}) {
      sectors.insert(addresses[lane] / 32);
      words_by_bank[addresses[lane] / 4 % 32].insert(addresses[lane]);
    }
    size_t deepest = 0;
    for (const auto& [bank, words] : words_by_bank) deepest = std::max(deepest, words.size());
    ASSERT_EQ(global_cost(addresses, lanes).units, sectors.size());
    ASSERT_EQ(shared_cost(addresses, lanes, 4, AccessKind::Read).units, deepest);
  }
}

TEST(Requests, HaveRunsThatGiveEachActiveLaneItsAddress) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    auto [addresses, lanes] = random_request(random);
    Shape shape;
    shape.learn(addresses, lanes, 4, 0);
    const u64 lowest = addresses[shape.lowest_lane];
    LaneMask covered = 0;
    for (const Shape::Run& run : shape.runs()) {
      for (unsigned at = 0; at < run.lanes; ++at) {
        ASSERT_EQ(lowest + run.offset + (run.broadcast ? 0 : 4 * at), addresses[run.lane + at]);
        ASSERT_LE(run.offset + shape.bytes_of(run), shape.span);
        covered ^= lane_bit(run.lane + at);
      }
    }
    ASSERT_EQ(covered, lanes);
    ASSERT_TRUE(shape.matches(addresses, lanes));
    addresses[2] += u64{1} << 32;
    ASSERT_FALSE(shape.matches(addresses, lanes));
    shape.learn(addresses, lanes, 4, 0);
    ASSERT_EQ(shape.span, Shape::kIrregular);
  }
}

// One tiny value sends its whole warp the slow way, so the other lanes can be compared.
TEST(Floats, ComeOutAlikeWithAndWithoutATinyValueInTheWarp) {
  constexpr u32 kThreads = 2048;
  std::mt19937 random(3);
  const Words in(4 * kThreads), quick(kThreads), slow(kThreads);
  for (const std::string_view instruction :
       {"add.ftz.f32 %r5, %r2, %r3", "mul.ftz.f32 %r5, %r2, %r3", "div.approx.f32 %r5, %r2, %r3",
        "fma.rn.ftz.f32 %r5, %r2, %r3, %r4", "ex2.approx.ftz.f32 %r5, %r2",
        "sin.approx.f32 %r5, %r2", "max.ftz.f32 %r5, %r2, %r3", "sub.bf16x2 %r5, %r2, %r3",
        "mul.bf16x2 %r5, %r2, %r3", "fma.rn.bf16x2 %r5, %r2, %r3, %r4"}) {
    // Each half is a bfloat16 between 1/128 and 512 in size.
    for (u32 at = 0; at < 4 * kThreads; ++at) in[at] = (random() & 0x87ff87ff) + 0x3c003c00;
    const std::string ptx = text("mul.wide.u32 %a0, %g, 16;\nadd.s64 %a0, %in, %a0;\n",
                                 "ld.global.v4.u32 {%r2, %r3, %r4, %r6}, [%a0];\n", instruction,
                                 ";\n", element_address("%out", "%g"), "st.global.u32 [%a0], %r5;");
    ASSERT_EQ(run(ptx, kThreads / 256, 256, in, quick).fault, Fault::None) << instruction;
    for (u32 thread = 0; thread < kThreads; thread += kWarpSize) in[4 * thread] = 0x00010001;
    run(ptx, kThreads / 256, 256, in, slow);
    for (u32 thread = 0; thread < kThreads; ++thread) {
      if (thread % kWarpSize == 0) continue;
      ASSERT_EQ(quick[thread], slow[thread]) << instruction << " in thread " << thread;
    }
  }
}

TEST(Floats, ADotProductRoundsAtEveryStepAndKeepsASumThatIsUsedTwice) {
  constexpr u32 kTerms = 6;
  std::mt19937 random(4);
  const Words in(kTerms * kWarpSize), out(2 * kWarpSize);
  for (u32 at = 0; at < kTerms * kWarpSize; ++at) in[at] = (random() & 0x83ffffff) + 0x3c000000;
  std::string ptx = element_address("%in", "%t") + "mov.u32 %r20, 0;\n";
  for (u32 term = 0; term < kTerms; ++term)
    ptx += text("ld.global.u32 %r", 2 + term, ", [%a0+", 128 * term, "];\n");
  for (u32 term = 0; term < kTerms; ++term) {
    ptx += text("fma.rn.f32 %r", 21 + term, ", %r", 2 + term, ", %r", 2 + (term + 1) % kTerms,
                ", %r", 20 + term, ";\n");
  }
  ptx +=
      element_address("%out", "%t") + "st.global.u32 [%a0], %r23;\nst.global.u32 [%a0+128], %r26;";
  run(ptx, 1, kWarpSize, in, out);
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const auto value = [&](u32 term) {
      return std::bit_cast<float>(in[term % kTerms * kWarpSize + lane]);
    };
    std::array<float, kTerms + 1> sums{};
    for (u32 term = 0; term < kTerms; ++term)
      sums[term + 1] = std::fma(value(term), value(term + 1), sums[term]);
    EXPECT_EQ(out[lane], std::bit_cast<u32>(sums[3]));
    EXPECT_EQ(out[kWarpSize + lane], std::bit_cast<u32>(sums[kTerms]));
  }
}

}  // namespace
}  // namespace cudasim::test
