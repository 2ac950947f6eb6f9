// wgmma (sm_90a) is Hopper's matrix instruction. A warpgroup, four consecutive warps, starts it
// together. It reads A and B straight from shared memory and runs while the threads go on.
// The order is always: wgmma_begin, some wgmmas, wgmma_commit, wgmma_wait, wgmma_results.
#pragma once

#include <cuda_fp16.h>

#include "shared_address.cuh"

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

#define PTX_4_SUMS(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define PTX_16_SUMS(i) PTX_4_SUMS(i), PTX_4_SUMS((i) + 4), PTX_4_SUMS((i) + 8), PTX_4_SUMS((i) + 12)
#define PTX_32_SUMS(i) PTX_16_SUMS(i), PTX_16_SUMS((i) + 16)

// sums = A * B + (add ? sums : 0), where A is 64 x 16 and B is 16 x N, for N = 64, 128, 192, 256.
// The 128 threads hold N / 2 sums each. Warp w has rows 16w to 16w + 15, laid out as N / 8 results
// of mma() side by side: sums[4j] to sums[4j + 3] belong to columns 8j to 8j + 7 (see mma.cuh).
// The closing "1, 1, 0, 1" says: negate neither operand; A's rows run along K, and B's along N.
__device__ inline void wgmma(float (&sums)[32], uint64_t a, uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %34, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13,"
      " %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27,"
      " %28, %29, %30, %31},"
      " %32, %33, add, 1, 1, 0, 1; }"
      : PTX_32_SUMS(0)
      : "l"(a), "l"(b), "r"(int(add)));
}

__device__ inline void wgmma(float (&sums)[64], uint64_t a, uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %66, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13,"
      " %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27,"
      " %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41,"
      " %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55,"
      " %56, %57, %58, %59, %60, %61, %62, %63},"
      " %64, %65, add, 1, 1, 0, 1; }"
      : PTX_32_SUMS(0), PTX_32_SUMS(32)
      : "l"(a), "l"(b), "r"(int(add)));
}

__device__ inline void wgmma(float (&sums)[96], uint64_t a, uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %98, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13,"
      " %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27,"
      " %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41,"
      " %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55,"
      " %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69,"
      " %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83,"
      " %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95},"
      " %96, %97, add, 1, 1, 0, 1; }"
      : PTX_32_SUMS(0), PTX_32_SUMS(32), PTX_32_SUMS(64)
      : "l"(a), "l"(b), "r"(int(add)));
}

__device__ inline void wgmma(float (&sums)[128], uint64_t a, uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %130, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13,"
      " %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27,"
      " %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41,"
      " %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55,"
      " %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69,"
      " %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83,"
      " %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97,"
      " %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111,"
      " %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125,"
      " %126, %127},"
      " %128, %129, add, 1, 1, 0, 1; }"
      : PTX_32_SUMS(0), PTX_32_SUMS(32), PTX_32_SUMS(64), PTX_32_SUMS(96)
      : "l"(a), "l"(b), "r"(int(add)));
}

#undef PTX_32_SUMS
#undef PTX_16_SUMS
#undef PTX_4_SUMS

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
