// wgmma: every type, and every way that a descriptor can lay a matrix out in shared memory.
#include "matrix_data.cuh"

constexpr int kThreads = 128;
constexpr int kTileWords = 5 * 1024;
constexpr int kSums = 40;  // registers for each thread; enough for 80 columns

struct Layout {
  const char* name;
  u64 swizzle, leading_bytes, stride_bytes, start = 0, base_offset = 0;
};

const Layout kLayouts[] = {
    {" 128B", 1, 4096, 1024},
    {" 128B advanced", 1, 2048, 1024, 96},
    {" 128B from row 3", 1, 2048, 1024, 384},
    {" 128B base offset", 1, 2048, 1024, 384, 3},
    {" 64B", 2, 2048, 512, 32},
    {" 32B", 3, 1024, 256},
    {" 32B gaps", 3, 256, 1536, 128},
    {" plain", 0, 128, 256},
    {" plain gaps", 0, 2064, 144, 16},
};

template <class Function>
__global__ void multiply(Function function, const u32* a, const u32* b, u32* c, u64 descriptor,
                         int keep) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) u32 tiles[2][kTileWords];
  for (int i = threadIdx.x; i < kTileWords; i += kThreads) tiles[0][i] = a[i], tiles[1][i] = b[i];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  u32 held[4], sums[kSums];
  for (int i = 0; i < 4; ++i) held[i] = a[4 * threadIdx.x + i];
#pragma unroll
  for (int i = 0; i < kSums; ++i) sums[i] = c[kSums * threadIdx.x + i];
  function(sums, held, descriptor + __cvta_generic_to_shared(tiles[0]) / 16,
           descriptor + __cvta_generic_to_shared(tiles[1]) / 16, keep);
#pragma unroll
  for (int i = 0; i < kSums; ++i) c[kSums * threadIdx.x + i] = sums[i];
#endif
}

template <class Function>
void run(const Record& record, const std::string& name, Element in, Element sum,
         Function function) {
  const auto once = [&](const Layout& layout, Data data, bool keep) {
    Random random{13};
    const DeviceArray<u32> a(make_words(kTileWords, in, data, random));
    const DeviceArray<u32> b(make_words(kTileWords, in, data, random));
    const DeviceArray<u32> c(make_words(kThreads * kSums, sum, data, random));
    const u64 descriptor = layout.start / 16 | layout.leading_bytes / 16 << 16 |
                           layout.stride_bytes / 16 << 32 | layout.base_offset << 49 |
                           layout.swizzle << 62;
    multiply<<<1, kThreads>>>(function, a.data(), b.data(), c.data(), descriptor, keep);
    finish_kernel();
    record.add(name + layout.name + kDataNames[data] + (keep ? "" : " fresh"), c.read());
  };
  for (const Layout& layout : kLayouts) once(layout, kWhole, true);
  for (const Data data : {kSimilar, kSpread, kTiny, kExtreme}) once(kLayouts[0], data, true);
  once(kLayouts[0], kExtreme, false);
}

#define D4 "{%0, %1, %2, %3}"
#define D12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define D40                                                                                     \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "  \
  "%38, %39}"
#define HELD "{%40, %41, %42, %43}"
#define SHARED "%44"
#define FOUR(R, v, i) R(v[i]), R(v[i + 1]), R(v[i + 2]), R(v[i + 3])
#define TWENTY(i)                                                                      \
  FOUR("+r", d, i), FOUR("+r", d, i + 4), FOUR("+r", d, i + 8), FOUR("+r", d, i + 12), \
      FOUR("+r", d, i + 16)

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define ASSEMBLE(text)                                                                      \
  asm volatile("{.reg .pred keep; setp.ne.s32 keep, %46, 0; wgmma.fence.sync.aligned;" text \
               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;}"         \
               : TWENTY(0), TWENTY(20)                                                      \
               : FOUR("r", held, 0), "l"(a), "l"(b), "r"(keep)                              \
               : "memory")
#else
#define ASSEMBLE(text) *d = *held + a + b + keep
#endif

#define WGMMA(form, D, A, options, in, sum)                                                    \
  run(record, form " " #A options, in, sum,                                                    \
      [] __device__(u32* d, const u32* held, u64 a, u64 b, int keep) {                         \
        ASSEMBLE("wgmma.mma_async.sync.aligned." form " " D ", " A ", %45, keep" options ";"); \
      })

int main(int argc, char** argv) {
  const Record record(argc, argv);
  WGMMA("m64n24k16.f32.f16.f16", D12, SHARED, ", 1, 1, 0, 0", kHalf, kFloat);
  WGMMA("m64n80k16.f32.f16.f16", D40, SHARED, ", 1, 1, 0, 1", kHalf, kFloat);
  WGMMA("m64n8k16.f32.bf16.bf16", D4, SHARED, ", -1, 1, 1, 0", kBfloat, kFloat);
  WGMMA("m64n48k16.f16.f16.f16", D12, HELD, ", 1, -1, 1", kHalf, kHalf);
  WGMMA("m64n24k8.f32.tf32.tf32", D12, SHARED, ", 1, 1", kFloat, kFloat);
  WGMMA("m64n8k8.f32.tf32.tf32", D4, HELD, ", -1, -1", kFloat, kFloat);
  WGMMA("m64n24k32.f32.e4m3.e4m3", D12, SHARED, ", 1, 1", kE4m3, kFloat);
  WGMMA("m64n16k32.f16.e5m2.e5m2", D4, HELD, ", 1, 1", kE5m2, kHalf);
  WGMMA("m64n24k32.s32.s8.s8", D12, SHARED, "", kInteger, kInteger);
  WGMMA("m64n8k32.satfinite.s32.u8.u8", D4, HELD, "", kInteger, kInteger);
}
