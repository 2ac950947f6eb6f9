// wgmma (sm_90a) is Hopper's matrix instruction. A warpgroup, four consecutive warps, starts it
// together. It reads A and B straight from shared memory and runs while the threads go on.
// The order is always: wgmma_begin, some wgmmas, wgmma_commit, wgmma_wait, wgmma_results.
#pragma once

#include <cuda_fp16.h>

#include "shared_address.cuh"
#include "wgmma_operands.cuh"

namespace ptx {

// A descriptor tells wgmma where an operand lies. Ours are boxes as TMA delivers them: rows of
// 64 halves (128 bytes), swizzled. Addresses and distances are counted in units of 16 bytes.
// `first` is the operand's first element as if there were no swizzle. A B operand wider than
// 64 columns continues in further boxes, which are 64 rows each and follow one another.
__device__ inline uint64_t wgmma_descriptor(const half* first) {
  constexpr uint64_t kToNextBox = 64 * 128 / 16;
  constexpr uint64_t kToNextEightRows = 8 * 128 / 16;
  constexpr uint64_t kSwizzle128Bytes = 1;
  const uint64_t start = (shared_address(first) & 0x3FFFF) / 16;
  return start | kToNextBox << 16 | kToNextEightRows << 32 | kSwizzle128Bytes << 62;
}

// The descriptor of the operand that starts `halves` further on, in one addition.
__device__ inline uint64_t wgmma_advance(uint64_t descriptor, int halves) {
  return (descriptor & 0xFFFFFFFF00000000) | (uint32_t(descriptor) + halves / 8);
}

// sums = A * B + (add ? sums : 0), where A is 64 x 16 and B is 16 x N, for N = 32, 64, ... 256.
// The 128 threads hold N / 2 sums each. Warp w has rows 16w to 16w + 15, laid out as N / 8 results
// of mma() side by side: sums[4j] to sums[4j + 3] belong to columns 8j to 8j + 7 (see mma.cuh).
template <int N>
__device__ void wgmma(float* sums, uint64_t a, uint64_t b, bool add);

// A, B and ADD are the numbers of the operands that follow the sums. The closing "1, 1, 0, 1" says:
// negate neither operand; A's rows run along k, and B's along n.
#define PTX_DEFINE_WGMMA(N, A, B, ADD)                                                    \
  template <>                                                                             \
  __device__ inline void wgmma<N>(float* sums, uint64_t a, uint64_t b, bool add) {        \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #ADD                              \
                 ", 0;\n"                                                                 \
                 "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 {" PTX_NAMES_##N \
                 "},"                                                                     \
                 " %" #A ", %" #B ", add, 1, 1, 0, 1; }"                                  \
                 : PTX_SUMS_##N                                                           \
                 : "l"(a), "l"(b), "r"(int(add)));                                        \
  }
PTX_DEFINE_WGMMA(32, 16, 17, 18)
PTX_DEFINE_WGMMA(64, 32, 33, 34)
PTX_DEFINE_WGMMA(96, 48, 49, 50)
PTX_DEFINE_WGMMA(128, 64, 65, 66)
PTX_DEFINE_WGMMA(160, 80, 81, 82)
PTX_DEFINE_WGMMA(192, 96, 97, 98)
PTX_DEFINE_WGMMA(224, 112, 113, 114)
PTX_DEFINE_WGMMA(256, 128, 129, 130)
#undef PTX_DEFINE_WGMMA

// Orders this thread's earlier use of the sums' registers before the wgmmas that follow.
__device__ inline void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// Makes one group of all wgmmas started since the last commit.
__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until all but the newest kPending groups have finished.
template <int kPending>
__device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Emits no instruction. The compiler does not know that the sums change until the wait; this
// stops it from moving their uses above that point.
template <int kCount>
__device__ inline void wgmma_results(float (&sums)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

// A block starts with the same number of registers in every thread. With these two, a warpgroup
// that needs few hands them back, and one that needs many takes them.
template <int kRegisters>
__device__ inline void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ inline void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

}  // namespace ptx
