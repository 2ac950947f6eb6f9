// Random kernels that order shared memory by mbarriers, named barriers, clusters, parts of warps
// and asynchronous copies. Each is judged by the simulator, and by a model with a clock for each
// thread.
#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>

#include "kernels.h"

namespace cudasim::test::order {
namespace {

constexpr u32 kWords = 128, kThreads = 96, kMostSteps = 12;

struct Step {
  enum class Kind : u8 {
    Read,
    Write,
    Atomic,
    Copy,      // cp.async, in a group of its own
    BulkCopy,  // by the first thread, of 32 words; completes on a new mbarrier
    BulkRead,  // by the first thread, of 32 words, which it then waits for
    AwaitCopies,
    Arrive,  // at a new mbarrier
    RelaxedArrive,
    ArriveWhenCopied,
    Signal,  // a release that counts up a new flag
    Wait,    // for the mbarrier or the flag of an earlier step
    Fence,
    ProxyFence,
    SyncThreads,
    SyncWarps,  // a named barrier for two warps
    SyncWarp,
    SyncHalves,  // of each warp
    SyncCluster,
  };
  Kind kind;
  u32 first, end;      // the threads that take it
  u32 stride, offset;  // they use word (thread * stride + offset) % kWords
  bool is_remote;      // in the other block of the cluster
  u32 awaited;
  u32 signals = 0;  // that it waits for, if at a flag
};
using enum Step::Kind;

struct Scenario {
  u32 blocks;  // in one cluster
  bool keeps_mbarriers_with_data;
  std::vector<Step> steps;
};

// Each access is an event with a number, and a thread knows the set of those that it follows.
class Model {
 public:
  explicit Model(u32 blocks) : blocks_(blocks), threads_(blocks * kThreads) {}

  void take(const Step& step) {
    for (u32 block = 0; block < blocks_; ++block) take_in(block, step);
    if (step.kind == SyncCluster) meet(0, blocks_ * kThreads, true);
    ++steps_;
  }
  bool has_race() const { return has_race_; }

 private:
  using Events = std::bitset<2 * kThreads * kMostSteps>;
  struct Thread {
    Events known, fenced, copies;
    Events visible;  // of what other blocks did
  };
  struct Event {
    u32 number, block;
    Step::Kind kind;
  };

  void access(u32 thread, u32 block, u32 word, Step::Kind kind) {
    const Thread& own = threads_[thread];
    const Event event{event_of(thread), thread / kThreads, kind};
    const auto writes = [](Step::Kind one) { return one != Read && one != BulkRead; };
    for (const Event& earlier : events_[{block, word}]) {
      if ((!writes(kind) && !writes(earlier.kind)) || (kind == Atomic && earlier.kind == Atomic))
        continue;
      has_race_ |= !own.known[earlier.number];
      if (earlier.kind == Write || earlier.kind == Atomic)
        has_race_ |= earlier.block != event.block && !own.visible[earlier.number];
      // Only the last plain write must have been fenced.
      if (earlier.kind != Atomic && writes(earlier.kind)) unfenced_ = false;
      unfenced_ |= kind == BulkRead && earlier.kind != BulkCopy && !proxy_fenced_[earlier.number];
    }
    has_race_ |= std::exchange(unfenced_, false);
    events_[{block, word}].push_back(event);
  }

  u32 event_of(u32 thread) const { return steps_ * 2 * kThreads + thread; }

  void meet(u32 first, u32 end, bool makes_visible = false) {
    Thread all;
    for (u32 thread = first; thread < end; ++thread) all.known |= threads_[thread].known;
    for (u32 thread = first; thread < end; ++thread) {
      threads_[thread].known = all.known;
      if (makes_visible) threads_[thread].visible = all.known;
    }
  }

  void take_in(u32 block, const Step& step) {
    const u32 base = block * kThreads;
    const u32 width = step.kind == SyncThreads ? kThreads : step.kind == SyncWarp ? 32 : 16;
    if (step.kind == SyncWarps) return meet(base + step.first, base + step.end);
    if (step.kind >= SyncThreads) {
      for (u32 first = base; step.kind != SyncCluster && first < base + kThreads; first += width)
        meet(first, first + width);
      return;
    }
    for (u32 index = step.first; index < step.end; ++index) take_by(base + index, step);
  }

  void take_by(u32 thread, const Step& step) {
    const u32 block = thread / kThreads,
              word = (thread % kThreads * step.stride + step.offset) % kWords;
    Thread& own = threads_[thread];
    Events& arrived = mbarriers_[{block, steps_}];
    if (step.kind <= Copy) access(thread, block ^ (step.is_remote ? 1 : 0), word, step.kind);
    for (u32 at = 0; (step.kind == BulkCopy || step.kind == BulkRead) && at < 32; ++at)
      access(thread, block, step.offset / 32 * 32 + at, step.kind);
    if (step.kind <= Atomic || step.kind == BulkRead) own.known.set(event_of(thread));
    if (step.kind == Copy) own.copies.set(event_of(thread));
    if (step.kind == BulkCopy) arrived.set(event_of(thread));
    if (step.kind == AwaitCopies) own.known |= own.copies;
    if (step.kind == Arrive || step.kind == BulkCopy || step.kind == Signal) arrived |= own.known;
    if (step.kind == RelaxedArrive) arrived |= own.fenced;
    if (step.kind == ArriveWhenCopied) arrived |= own.copies;
    if (step.kind == Wait) own.known |= mbarriers_[{block, step.awaited}];
    if (step.kind == Fence) own.fenced = own.known;
    if (step.kind == ProxyFence) proxy_fenced_ |= own.known;
  }

  u32 blocks_, steps_ = 0;
  std::vector<Thread> threads_;
  std::map<std::pair<u32, u32>, std::vector<Event>> events_;  // by block and word
  std::map<std::pair<u32, u32>, Events> mbarriers_;           // by block and step
  Events proxy_fenced_;
  bool has_race_ = false, unfenced_ = false;
};

bool has_mbarrier(const Step& step) {
  return step.kind == BulkCopy || (step.kind >= Arrive && step.kind <= ArriveWhenCopied);
}

Step random_step(std::mt19937& random, const Scenario& scenario) {
  const auto pick = [&]<class T>(std::initializer_list<T> values) {
    return values.begin()[random() % values.size()];
  };
  const auto [first, end] = pick(std::initializer_list<std::pair<u32, u32>>{
      {0, 96}, {0, 96}, {0, 96}, {0, 96}, {0, 32}, {32, 64}, {32, 96}, {0, 1}, {1, 96}, {16, 48}});
  // Any kind, but most often an access, an arrival or a wait.
  const auto any_kind = static_cast<Step::Kind>(random() % (static_cast<u32>(SyncCluster) + 1));
  const Step::Kind kind =
      random() % 2 == 0 ? any_kind : pick({Read, Read, Write, Write, Arrive, Wait, Wait});
  Step step{
      kind,  first, end, pick({1U, 1U, 1U, 1U, 1U, 3U, 0U}), pick({0U, 0U, 0U, 1U, 16U, 32U, 96U}),
      false, 0};
  step.is_remote = step.kind <= Atomic && scenario.blocks == 2 && random() % 3 == 0;
  if (step.kind == BulkCopy || step.kind == BulkRead) step.end = step.first + 1;
  if (step.kind == SyncWarps) step.end = (step.first = pick({0U, 32U})) + 64;
  if (step.kind != Wait) return step;
  for (step.awaited = static_cast<u32>(scenario.steps.size()); step.awaited-- > 0;) {
    const Step& earlier = scenario.steps[step.awaited];
    if (earlier.kind == Signal) step.signals = earlier.end - earlier.first;
    if ((has_mbarrier(earlier) || earlier.kind == Signal) && random() % 4 != 0) return step;
    step.signals = 0;
  }
  return random_step(random, scenario);
}

// Most steps that would race are drawn again, so that many kernels only just avoid one.
std::pair<Scenario, bool> random_scenario(std::mt19937& random) {
  Scenario scenario{random() % 4 == 0 ? 2U : 1U, random() % 2 == 0, {}};
  Model model(scenario.blocks);
  while (scenario.steps.size() < kMostSteps && !model.has_race()) {
    const Step step = random_step(random, scenario);
    Model next = model;
    next.take(step);
    if (next.has_race() && random() % 5 != 0) continue;
    scenario.steps.push_back(step);
    model = std::move(next);
  }
  return {scenario, model.has_race()};
}

// %r10 has the address of the data, and %r11 that of the mbarriers.
std::string ptx_of(const Step& step, u32 number) {
  const std::string own = text("[%r11+", 8 * number, "]"),
                    space = step.is_remote ? "shared::cluster" : "shared";
  const std::string bulk = text("[%r10+", step.offset / 32 * 128, "]");
  switch (step.kind) {
    case Read:
      return text("ld.", space, ".u32 %r3, [%r2];\nadd.s32 %r9, %r9, %r3;\n");
    case Write:
      return text("st.", space, ".u32 [%r2], %r3;\n");
    case Atomic:
      return text("red.", space, ".add.u32 [%r2], 1000000;\n");
    case Copy:
      return text(element_address("%in", "%t"), "cp.async.ca.shared.global [%r2], [%a0+",
                  number * 512, "], 4;\ncp.async.commit_group;\n");
    case BulkCopy:
      return text("mbarrier.arrive.expect_tx.shared.b64 _, ", own,
                  ", 128;\ncp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes ",
                  bulk, ", [%in+", number * 512, "], 128, ", own, ";\n");
    case BulkRead:
      return text("mad.lo.s32 %r4, %r0, 32, ", 256 + number * 64, ";\n",
                  element_address("%out", "%r4"),
                  "cp.async.bulk.global.shared::cta.bulk_group [%a0], ", bulk,
                  ", 128;\ncp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n");
    case AwaitCopies:
      return "cp.async.wait_group 0;\n";
    case Arrive:
      return text("mbarrier.arrive.shared.b64 _, ", own, ";\n");
    case RelaxedArrive:
      return text("mbarrier.arrive.relaxed.cta.shared.b64 _, ", own, ";\n");
    case ArriveWhenCopied:
      return text("cp.async.mbarrier.arrive.noinc.shared.b64 ", own, ";\n");
    case Signal:
      return text("red.release.cta.shared.add.u32 ", own, ", 1;\n");
    case Wait:
      if (step.signals != 0) {
        return text("WAIT", number, ":\nld.acquire.cta.shared.u32 %r4, [%r11+", 8 * step.awaited,
                    "];\nsetp.lt.u32 %p1, %r4, ", step.signals, ";\n@%p1 bra WAIT", number, ";\n");
      }
      return text("WAIT", number, ":\nmbarrier.try_wait.parity.shared.b64 %p1, [%r11+",
                  8 * step.awaited, "], 0;\n@!%p1 bra WAIT", number, ";\n");
    case Fence:
      return "fence.acq_rel.cta;\n";
    case ProxyFence:
      return "fence.proxy.async;\n";
    case SyncThreads:
      return "barrier.sync 0;\n";
    case SyncWarps:
      return text("barrier.sync ", 1 + number, ", 64;\n");
    case SyncWarp:
      return "bar.warp.sync -1;\n";
    case SyncHalves:
      return "and.b32 %r4, %t, 16;\nshl.b32 %r4, 65535, %r4;\nbar.warp.sync %r4;\n";
    case SyncCluster:
      return "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";
  }
  return "";
}

// Every value read is stored in the end, and no two writes store the same value.
std::string ptx_of(const Scenario& scenario) {
  const Step meeting{scenario.blocks == 1 ? SyncThreads : SyncCluster, 0, 0, 0, 0, false, 0};
  std::string ptx = text(
      ".shared .align 16 .b8 data[640];\n.shared .align 8 .b8 apart[128];\n",
      "mov.u32 %r10, data;\nmov.u32 %r9, 0;\nxor.b32 %r12, %r0, 1;\n",
      scenario.keeps_mbarriers_with_data ? "add.s32 %r11, %r10, 512;\n" : "mov.u32 %r11, apart;\n",
      "mad.lo.s32 %r2, %t, 8, %r10;\nsetp.lt.u32 %p0, %t, 64;\n",
      "@%p0 st.shared.u64 [%r2], 0;\nsetp.eq.u32 %p0, %t, 0;\n");
  for (u32 number = 0; const Step& step : scenario.steps) {
    if (step.kind == Signal) ptx += text("@%p0 st.shared.u32 [%r11+", 8 * number, "], 0;\n");
    if (has_mbarrier(step))
      ptx += text("@%p0 mbarrier.init.shared.b64 [%r11+", 8 * number, "], ", step.end - step.first,
                  ";\n");
    ++number;
  }
  ptx += "fence.proxy.async;\n" + ptx_of(meeting, 0);
  for (u32 number = 0; const Step& step : scenario.steps) {
    ptx += text("mad.lo.s32 %r2, %t, ", step.stride, ", ", step.offset, ";\nand.b32 %r2, %r2, ",
                kWords - 1, ";\nmad.lo.s32 %r2, %r2, 4, %r10;\nadd.s32 %r3, %g, ",
                (number + 10) * 1000, ";\n");
    if (step.is_remote) ptx += "mapa.shared::cluster.u32 %r2, %r2, %r12;\n";
    if (step.kind < SyncThreads || step.kind == SyncWarps) {
      ptx += text("sub.s32 %r4, %t, ", step.first, ";\nsetp.ge.u32 %p0, %r4, ",
                  step.end - step.first, ";\n@%p0 bra END", number, ";\n");
    }
    ptx += text(ptx_of(step, number), "END", number, ":\n");
    ++number;
  }
  return ptx + ptx_of(meeting, 0) + element_address("%out", "%g") + "st.global.u32 [%a0], %r9;";
}

// A fence counts for more than the model knows: for its whole warp, and for whatever thread starts
// a bulk copy later.
bool is_judged_loosely(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) {
    return step.kind == Fence || step.kind == ProxyFence;
  });
}

TEST(Order, ClocksForWarpsMissNoRaceAndSpareMostKernelsTheExactCheck) {
  std::mt19937 random(5);
  constexpr int kTrials = 1000;
  const Words in(kMostSteps * 128);
  for (u32 index = 0; index < kMostSteps * 128; ++index) in[index] = index + 1;
  int racy = 0, cleared = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [scenario, has_race] = random_scenario(random);
    const std::string ptx = ptx_of(scenario);
    const Words out(1024), exact_out(1024);
    const u32 blocks = scenario.blocks;
    const Outcome outcome = run(ptx, blocks, kThreads, in, out, CheckLevel::Writes, blocks);
    const Outcome exact = run(ptx, blocks, kThreads, in, exact_out, CheckLevel::Exact, blocks);
    ASSERT_EQ(outcome.fault, Fault::None) << ptx;
    ASSERT_EQ(fields_of(outcome.counts), fields_of(exact.counts)) << ptx;
    ASSERT_EQ(out.all(), exact_out.all()) << ptx;
    if (!is_judged_loosely(scenario)) {
      ASSERT_EQ(outcome.counts.findings != 0, has_race) << ptx;
    }
    racy += has_race ? 1 : 0;
    cleared += outcome.needed_exact_check ? 0 : 1;
  }
  EXPECT_GT(racy, kTrials / 4);
  EXPECT_LT(racy, kTrials * 3 / 4);
  EXPECT_GT(cleared, (kTrials - racy) * 3 / 4);
}

// The clocks compare a warp's accesses only at its next synchronisation, which here never comes.
TEST(Order, ARaceJustBeforeAFaultIsStillFound) {
  const Words in(1), out(64);
  const std::string ptx =
      text(".shared .align 8 .b8 pool[264];\nmov.u32 %r10, pool;\nsetp.eq.u32 %p0, %t, 0;\n",
           "@%p0 mbarrier.init.shared.b64 [%r10+256], 1;\nbar.sync 0;\n",
           "and.b32 %r2, %t, 31;\nmad.lo.s32 %r2, %r2, 4, %r10;\nst.shared.u32 [%r2], %t;\n",
           "setp.lt.u32 %p0, %t, 32;\n@%p0 trap;\n");
  const Outcome outcome = run(ptx, 1, 64, in, out);
  EXPECT_EQ(outcome.fault, Fault::Trap);
  EXPECT_GE(outcome.counts.findings, kWarpSize);
}

}  // namespace
}  // namespace cudasim::test::order
