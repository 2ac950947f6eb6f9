// Runs kernels written in PTX, with no nvcc and no CUDA runtime in between.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "analysis/run_kernel.h"
#include "base/text.h"
#include "exec/decode/program.h"
#include "memory/device_memory.h"

namespace cudasim::test {

// The kernel `k` has the addresses of two arrays in %in and %out, its thread's number within the
// block in %t and within the grid in %g, a shared array `tile`, and spare registers.
inline std::string kernel_with(const std::string& body) {
  return text(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 in, .param .u64 out) {
.reg .pred %p<8>;
.reg .b32 %t, %g, %r<32>;
.reg .b64 %in, %out, %a<8>;
.shared .align 8 .b8 tile[1024];
ld.param.u64 %in, [in];
ld.param.u64 %out, [out];
mov.u32 %t, %tid.x;
mov.u32 %r0, %ctaid.x;
mov.u32 %r1, %ntid.x;
mad.lo.s32 %g, %r0, %r1, %t;
)",
              body, "\nret;\n}\n");
}

// PTX that sets %a0 to the address of a 4-byte element.
inline std::string element_address(const std::string& array, const std::string& index) {
  return text("mul.wide.u32 %a0, ", index, ", 4;\nadd.s64 %a0, ", array, ", %a0;\n");
}

class Words {
 public:
  explicit Words(size_t count, bool written = true)
      : allocation_(*device_memory().allocate(count * sizeof(u32), MemoryKind::Device, 0)) {
    if (written) allocation_.written.mark(0, allocation_.size);
  }
  ~Words() { device_memory().release(allocation_); }
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;

  u64 address() const { return allocation_.address; }
  u32& operator[](size_t index) const { return reinterpret_cast<u32*>(allocation_.data)[index]; }
  std::vector<u32> all() const {
    std::vector<u32> words(allocation_.size / sizeof(u32));
    std::memcpy(words.data(), allocation_.data, allocation_.size);
    return words;
  }

 private:
  Allocation& allocation_;
};

struct Outcome {
  Fault fault;
  Counts counts;
  bool needed_exact_check;
};

struct TestLaunch {
  TestLaunch(const std::string& body, u32 blocks, u32 threads, const Words& in, const Words& out)
      : ptx(kernel_with(body)), program({ptx}) {
    request.kernel = program.kernel("k", 0);
    request.grid = {blocks};
    request.block = {threads};
    const std::array<u64, 2> arguments{in.address(), out.address()};
    request.parameters.resize(sizeof arguments);
    std::memcpy(request.parameters.data(), arguments.data(), sizeof arguments);
  }

  std::string ptx;
  Program program;
  LaunchRequest request;
};

inline void check_all_exactly(Kernel& kernel) {
  kernel.least_global_level = CheckLevel::Exact;
  std::ranges::fill(kernel.shared_levels, CheckLevel::Exact);
  kernel.follows_order = true;
}

inline Outcome run(const std::string& body, u32 blocks, u32 threads, const Words& in,
                   const Words& out, CheckLevel level = CheckLevel::Writes, u32 cluster = 1) {
  TestLaunch launch(body, blocks, threads, in, out);
  launch.request.cluster = {cluster};
  if (level == CheckLevel::Exact) check_all_exactly(*launch.request.kernel);
  const LaunchResult result = run_kernel(launch.request);
  return {result.fault, result.reports.at(0).total, launch.request.kernel->follows_order};
}

inline auto fields_of(const Counts& counts) {
  return std::bit_cast<std::array<u64, sizeof(Counts) / sizeof(u64)>>(counts);
}

}  // namespace cudasim::test
