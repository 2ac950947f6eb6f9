// Random kernels, judged both by the simulator and by comparing every pair of accesses.
#include <gtest/gtest.h>

#include <random>

#include "kernels.h"

namespace cudasim::test {
namespace {

constexpr u32 kWords = 256;
// A large array is checked in other ways than a small one. Its words in use lie in two pages.
constexpr u32 kLargeArray = 20'000, kStartInLargeArray = 900;

// Threads below `threads` access word (thread * stride + offset + block * block_step) % kWords.
struct Step {
  enum class Kind : u8 { Read, Write, Atomic, SyncThreads, SyncWarp };
  Kind kind;
  u32 threads, stride, offset, block_step;
};

struct Scenario {
  bool shared, large;
  u32 blocks, threads;
  std::vector<Step> steps;
};

Scenario random_scenario(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<u32> values) {
    return values.begin()[random() % values.size()];
  };
  Scenario scenario{random() % 3 == 0, random() % 2 == 0, pick({1, 1, 2}), pick({32, 64, 50}), {}};
  for (u32 count = pick({2, 3, 4, 5}); count > 0; --count) {
    scenario.steps.push_back({static_cast<Step::Kind>(pick({0, 0, 0, 1, 1, 1, 2, 3, 3, 4})),
                              pick({64, 64, 32, 1}), pick({1, 1, 1, 1, 2, 0}),
                              pick({0, 0, 0, 1, 32, 64}), pick({128, 128, 128, 0})});
  }
  return scenario;
}

// Every value read is stored in the end, and no two writes store the same value.
std::string ptx_of(const Scenario& scenario) {
  const std::string space = scenario.shared ? "shared" : "global";
  const std::string array = scenario.shared ? "%a1" : "%in";
  std::string ptx = "mov.u64 %a1, tile;\nmov.u32 %r9, 0;\n";
  if (scenario.large) ptx += text("add.s64 %in, %in, ", 4 * kStartInLargeArray, ";\n");
  if (scenario.shared) {
    ptx += text("mov.u32 %r2, %t;\nCLEAR:\n", element_address(array, "%r2"),
                "st.shared.u32 [%a0], 0;\nadd.s32 %r2, %r2, %r1;\nsetp.lt.u32 %p0, %r2, ", kWords,
                ";\n@%p0 bra CLEAR;\nbar.sync 0;\n");
  }
  u32 number = 0;
  for (const Step& step : scenario.steps) {
    ptx += text("mad.lo.s32 %r2, %t, ", step.stride, ", ", step.offset, ";\nmad.lo.s32 %r2, %r0, ",
                step.block_step, ", %r2;\nand.b32 %r2, %r2, ", kWords - 1, ";\n",
                element_address(array, "%r2"), "setp.lt.u32 %p0, %t, ", step.threads,
                ";\nadd.s32 %r3, %g, ", ++number * 1000, ";\n");
    ptx += std::array{text("@%p0 ld.", space, ".u32 %r3, [%a0];\nadd.s32 %r9, %r9, %r3;\n"),
                      text("@%p0 st.", space, ".u32 [%a0], %r3;\n"),
                      text("@%p0 red.", space, ".add.u32 [%a0], 100000;\n"), text("bar.sync 0;\n"),
                      text("bar.warp.sync -1;\n")}[static_cast<size_t>(step.kind)];
  }
  return ptx + element_address("%out", "%g") + "st.global.u32 [%a0], %r9;";
}

bool has_race(const Scenario& scenario) {
  struct Access {
    Step::Kind kind;
    u32 block, thread, barriers, syncs;
  };
  std::vector<std::vector<Access>> by_word(kWords);
  u32 barriers = 0, syncs = 0;
  for (const Step& step : scenario.steps) {
    barriers += step.kind == Step::Kind::SyncThreads ? 1 : 0;
    syncs += step.kind == Step::Kind::SyncWarp ? 1 : 0;
    if (step.kind >= Step::Kind::SyncThreads) continue;
    for (u32 block = 0; block < scenario.blocks; ++block) {
      for (u32 thread = 0; thread < std::min(step.threads, scenario.threads); ++thread) {
        by_word[(thread * step.stride + step.offset + block * step.block_step) % kWords].push_back(
            {step.kind, block, thread, barriers, syncs});
      }
    }
  }
  const auto race = [&](const Access& a, const Access& b) {
    if (a.kind == b.kind && a.kind != Step::Kind::Write) return false;
    if (a.block != b.block) return !scenario.shared;
    const bool synced = a.thread / kWarpSize == b.thread / kWarpSize && a.syncs != b.syncs;
    return a.thread != b.thread && a.barriers == b.barriers && !synced;
  };
  for (const std::vector<Access>& accesses : by_word) {
    for (const Access& a : accesses) {
      if (std::ranges::any_of(accesses, [&](const Access& b) { return race(a, b); })) return true;
    }
  }
  return false;
}

TEST(Races, AreFoundExactlyWhenTwoAccessesAreUnordered) {
  std::mt19937 random(4);
  int racy = 0;
  constexpr int kTrials = 2200;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Scenario scenario = random_scenario(random);
    const std::string ptx = ptx_of(scenario);
    const u32 words = scenario.large ? kLargeArray : kWords;
    const Words in(words), out(128), exact_in(words), exact_out(128);
    const Outcome outcome = run(ptx, scenario.blocks, scenario.threads, in, out);
    ASSERT_EQ(outcome.counts.findings != 0, has_race(scenario))
        << scenario.blocks << " blocks of " << scenario.threads << "\n"
        << ptx;
    racy += has_race(scenario) ? 1 : 0;

    // The quick passes that came first, and were undone, must have left no trace.
    const Outcome exact =
        run(ptx, scenario.blocks, scenario.threads, exact_in, exact_out, CheckLevel::Exact);
    ASSERT_EQ(fields_of(outcome.counts), fields_of(exact.counts)) << ptx;
    ASSERT_EQ(in.all(), exact_in.all()) << ptx;
    ASSERT_EQ(out.all(), exact_out.all()) << ptx;
  }
  EXPECT_GT(racy, kTrials / 4);
  EXPECT_LT(racy, kTrials * 3 / 4);
}

// By then the first block's tags have been packed. Each thread reads its word, and the even ones
// write it; only the last thread of the grid goes back.
TEST(Races, AreFoundBetweenTheFirstBlockAndAMuchLaterOne) {
  constexpr u32 kBlocks = 256, kThreads = 256;
  const auto findings = [](const std::string& last_access, u32 word) {
    const Words in(2 * kBlocks * kThreads), out(kBlocks * kThreads);
    const std::string ptx =
        text("mul.wide.u32 %a0, %g, 8;\nadd.s64 %a0, %in, %a0;\nld.global.u32 %r2, [%a0];\n",
             "and.b32 %r3, %g, 1;\nsetp.eq.u32 %p0, %r3, 0;\n@%p0 st.global.u32 [%a0], 7;\n",
             "ld.global.u32 %r4, [%a0];\nadd.s32 %r2, %r2, %r4;\nsetp.eq.u32 %p1, %g, ",
             kBlocks * kThreads - 1, ";\nadd.s64 %a1, %in, ", 4 * word, ";\n@%p1 ", last_access,
             ";\n", element_address("%out", "%g"), "st.global.u32 [%a0], %r2;");
    const Outcome outcome = run(ptx, kBlocks, kThreads, in, out);
    EXPECT_EQ(outcome.needed_exact_check, outcome.counts.findings != 0) << ptx;
    return outcome.counts.findings;
  };
  constexpr u32 kWritten = 0, kUnused = 1, kRead = 2;
  const std::string read = "ld.global.u32 %r2, [%a1]", write = "st.global.u32 [%a1], 9";
  EXPECT_EQ(findings(read, kUnused) + findings(write, kUnused) + findings(read, kRead), 0U);
  EXPECT_NE(findings(read, kWritten), 0U);
  EXPECT_NE(findings(write, kWritten), 0U);
  EXPECT_NE(findings(write, kRead), 0U);
}

TEST(Races, ALoadWhoseValueIsDiscardedDoesNotRace) {
  const auto findings_if_kept_by = [](int thread) {
    const Words in(65), out(64);
    const std::string ptx = text(element_address("%in", "%t"),
                                 "ld.global.u32 %r2, [%a0+4];\nst.global.u32 [%a0], %t;\n",
                                 "setp.eq.u32 %p0, %t, ", thread, ";\nselp.b32 %r2, %r2, 0, %p0;\n",
                                 element_address("%out", "%t"), "st.global.u32 [%a0], %r2;");
    return run(ptx, 1, 64, in, out).counts.findings;
  };
  EXPECT_EQ(findings_if_kept_by(63), 0U);  // nobody writes what the last thread reads
  EXPECT_EQ(findings_if_kept_by(31), 1U);
  EXPECT_EQ(findings_if_kept_by(5), 1U);
}

}  // namespace
}  // namespace cudasim::test
