// Random kernels, run as usual and again with every access made lane by lane under the exact check.
// Findings, counters, memory and the bytes used must all be the same.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analysis/analyses.h"
#include "analysis/passes.h"
#include "kernels.h"

namespace cudasim::test::whole {
namespace {

constexpr u32 kBytesInUse = 1024, kLargeArray = 20'000, kStartInLargeArray = 3584;

using BytesByKind = std::array<std::set<u64>, kAccessKinds>;

// Asks for every access, and lists the bytes of global memory that each kind uses.
class LaneByLane : public Analysis {
 public:
  std::unique_ptr<Observer> observe(FindingLog& /*findings*/) override {
    used = {};
    return std::make_unique<Lister>(used);
  }
  BytesByKind used;

 private:
  struct Lister : Observer {
    explicit Lister(BytesByKind& bytes) : Observer({.accesses = true}), used(bytes) {}
    bool wants_each_access(const MemoryRange& /*array*/) const override { return true; }
    void on_access(Access& access) override {
      if (access.range.space != Space::Global) return;
      const AccessKind kind = access.strength != Strength::Plain ? AccessKind::Atomic
                              : access.writes                    ? AccessKind::Write
                                                                 : AccessKind::Read;
      for (u64 at = 0; at < access.range.bytes; ++at)
        used[static_cast<size_t>(kind)].insert(access.range.allocation->address +
                                               access.range.offset + at);
    }
    BytesByKind& used;
  };
};

Counts run_lane_by_lane(const LaunchRequest& request, LaneByLane& lister) {
  check_all_exactly(*request.kernel);
  Launch launch(request);
  launch.one_core = true;
  const Analyses owned = analyses_for(launch);
  std::vector<Analysis*> analyses = {&lister};
  for (const auto& analysis : owned) analyses.push_back(analysis.get());
  LaunchReport report;
  report.total.launches = 1;
  run_passes(launch, analyses, [&](WorkerPool& pool, Pass& pass) {
    pool.commit();
    for (Analysis* analysis : analyses) analysis->commit(report);
    report.total.findings = pass.findings.publish_all();
  });
  return report.total;
}

// Every value read goes into %r9.
std::string random_access(std::mt19937& random, const std::string& space, u32 number,
                          bool has_bytes) {
  const auto pick = [&](std::initializer_list<u32> values) {
    return values.begin()[random() % values.size()];
  };
  const u32 operation = pick({0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6});
  const u32 bytes = operation > 2 ? 4 : pick({4, 4, 4, 8, has_bytes ? 1U : 4U});
  const std::string type = bytes == 8 ? ".v2.u32 " : bytes == 4 ? ".u32 " : ".u8 ";
  const std::string value = bytes == 8 ? "{%r3, %r4}" : "%r3";
  const std::string store = text("@%p0 st.", space, type, "[%a0], ", value);
  return text(
      "mad.lo.s32 %r2, %t, ", pick({1, 1, 1, 1, 2, 0}), ", ", pick({0, 0, 0, 1, 32, 64}),
      ";\nmad.lo.s32 %r2, %r0, ", pick({64, 64, 64, 0}), ", %r2;\nmul.lo.s32 %r2, %r2, ", bytes,
      ";\nand.b32 %r2, %r2, ", kBytesInUse - 1,
      ";\ncvt.u64.u32 %a0, %r2;\nadd.s64 %a0, %a1, %a0;\nsetp.lt.u32 %p0, %t, ",
      pick({64, 64, 32, 20, 1}), ";\nadd.s32 %r3, %g, ", number * 1000, ";\nmov.u32 %r4, 0;\n",
      std::array{text("@%p0 ld.", space, type, value, ", [%a0]"), store,
                 text("mov.u32 %r3, ", pick({0, 7, 7}), ";\n", store),
                 text("@%p0 atom.", space, ".add.u32 %r3, [%a0], %t"),
                 text("@%p0 red.", random() % 4 == 0 ? "cta." : "", space, ".max.u32 [%a0], %r3"),
                 text("@%p0 ld.volatile.", space, ".u32 %r3, [%a0]"),
                 text("@%p0 st.volatile.", space, ".u32 [%a0], %r3")}[operation],
      ";\nadd.s32 %r9, %r9, %r3;\nadd.s32 %r9, %r9, %r4;\n");
}

// The blocks that do not take the last ticket leave.
constexpr const char* kLastBlockGoesOn = R"(membar.gl;
bar.sync 0;
setp.eq.u32 %p0, %t, 0;
mov.u32 %r5, 0;
@%p0 atom.global.add.u32 %r5, [%out+1020], 1;
setp.eq.u32 %p1, %r5, 2;
bar.red.or.pred %p1, 0, %p1;
@!%p1 bra DONE;
membar.gl;
)";

std::string random_kernel(std::mt19937& random, bool is_large) {
  const bool shared = random() % 3 == 0, has_bytes = random() % 3 == 0;
  std::string ptx = "mov.u32 %r9, 0;\n";
  ptx += shared ? text("mov.u64 %a1, tile;\nmul.wide.u32 %a0, %t, 16;\nadd.s64 %a0, %a1, %a0;\n",
                       "st.shared.u64 [%a0], 0;\nst.shared.u64 [%a0+8], 0;\nbar.sync 0;\n")
                : text("add.s64 %a1, %in, ", is_large ? kStartInLargeArray : 0, ";\n");
  const u32 steps = 1 + random() % 5, ticket_step = random() % 10;
  for (u32 step = 0; step < steps; ++step) {
    ptx += random_access(random, shared ? "shared" : "global", step + 1, has_bytes);
    ptx += step == ticket_step
               ? kLastBlockGoesOn
               : std::array{"", "bar.sync 0;\n", "bar.warp.sync -1;\n"}[random() % 3];
  }
  return ptx + "DONE:\n" + element_address("%out", "%g") + "st.global.u32 [%a0], %r9;";
}

std::set<u64> bytes_in(const Footprint::Pages& pages, u64 first, u64 shift) {
  std::set<u64> bytes;
  for (u64 address = first; address < first + kBytesInUse; ++address) {
    const auto page = pages.find(address / kPageBytes);
    if (page != pages.end() && page->second.first_shared_with(ByteSet(address % kPageBytes, 1)))
      bytes.insert(address + shift);
  }
  return bytes;
}

// Whether it changed, or one of the stored bytes that run on from it within its word.
bool counts_as_changed(u64 address, const std::set<u64>& stored, const Words& words) {
  const auto changed = [&](u64 at) {
    return (words[(at - words.address()) / 4] >> at % 4 * 8 & 0xff) != 0;
  };
  while (address % 4 != 0 && stored.contains(address - 1)) --address;
  for (; !changed(address); ++address) {
    if (address % 4 == 3 || !stored.contains(address + 1)) return false;
  }
  return true;
}

TEST(WholeRequests, GiveWhatTheirLanesWouldOneByOne) {
  std::mt19937 random(6);
  constexpr int kTrials = 1000;
  int racy = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const bool is_large = random() % 2 == 0;
    const std::string ptx = random_kernel(random, is_large);
    const size_t size = is_large ? kLargeArray : kBytesInUse / 4;
    const Words in(size), out(256), plain_in(size), plain_out(256);
    TestLaunch quick(ptx, 3, 64, in, out), plain(ptx, 3, 64, plain_in, plain_out);
    Footprint footprint;
    if (trial % 4 == 0) quick.request.footprint = &footprint;
    const Counts counts = run_kernel(quick.request).reports.at(0).total;
    LaneByLane lister;
    ASSERT_EQ(fields_of(counts), fields_of(run_lane_by_lane(plain.request, lister))) << ptx;
    ASSERT_EQ(in.all(), plain_in.all()) << ptx;
    ASSERT_EQ(out.all(), plain_out.all()) << ptx;
    racy += counts.findings != 0 ? 1 : 0;
    if (quick.request.footprint == nullptr) continue;

    std::array<std::set<u64>, 4> expected;  // by Use
    for (const Use use : {Use::Write, Use::Read, Use::Atomic}) {
      const std::set<u64>& used = lister.used[static_cast<size_t>(use)];
      for (const u64 address : used) {
        if (address - plain_in.address() >= 4 * size) continue;
        const bool rewrites = use == Use::Write && !counts_as_changed(address, used, plain_in);
        expected[static_cast<size_t>(rewrites ? Use::Rewrite : use)].insert(address);
      }
    }
    for (const Use use : {Use::Write, Use::Read, Use::Atomic, Use::Rewrite}) {
      ASSERT_EQ(bytes_in(footprint.pages(use), in.address() + (is_large ? kStartInLargeArray : 0),
                         plain_in.address() - in.address()),
                expected[static_cast<size_t>(use)])
          << ptx;
    }
  }
  EXPECT_GT(racy, kTrials / 4);
  EXPECT_LT(racy, kTrials * 3 / 4);
}

// The exact check packs the pages that it has not used for a while.
TEST(WholeRequests, MeetWritesFromLongBefore) {
  constexpr u32 kThreads = 64, kWords = 1 << 19;
  const auto findings_if_shifted_by = [&](u32 threads) {
    const Words in(kWords + kThreads), out(kThreads);
    const std::string ptx = text(
        "mov.u32 %r2, %t;\nFILL:\n", element_address("%in", "%r2"), "st.global.u32 [%a0], %r2;\n",
        "add.s32 %r2, %r2, ", kThreads, ";\nsetp.lt.u32 %p0, %r2, ", kWords, ";\n@%p0 bra FILL;\n",
        "bar.warp.sync -1;\nsetp.lt.u32 %p0, %t, 32;\n@%p0 ret;\nsub.s32 %r2, %t, ", threads, ";\n",
        element_address("%in", "%r2"), "st.global.u32 [%a0], -1;");
    return run(ptx, 1, kThreads, in, out, CheckLevel::Exact).counts.findings;
  };
  EXPECT_EQ(findings_if_shifted_by(0), 0U);
  EXPECT_EQ(findings_if_shifted_by(5), 5U);  // the words that the first warp wrote
}

}  // namespace
}  // namespace cudasim::test::whole
