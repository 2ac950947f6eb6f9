// Lesson 24: C = A * B in FP32, as accurate as cuBLAS and faster, on FP16 tensor cores.
//
//   nvcc -arch=native lessons/24-fast-fp32/fast_fp32.cu && ./a.out
//   On an H100 or H200, in place of -arch=native: -gencode arch=compute_90a,code=sm_90a
//
//   fp16       first_steps.cuh     round A and B to halves: lossy                       sm_75
//   split      first_steps.cuh     two halves for each float, three products: lossy     sm_75
//   split-sum  first_steps.cuh     keep the running total out of the tensor cores       sm_75
//   mma-sync   fused_mma_sync.cuh  scale, multiply, check and repair: any input         sm_80
//   wgmma      fused_wgmma.cuh     the same in lesson 23's persistent kernel            sm_90a
//   fastest    fastest.cuh         one of those two, or lesson 06's for a small shape   sm_75
#include "../../common/expect_product.cuh"
#include "../../common/lesson.cuh"
#include "fastest.cuh"
#include "first_steps.cuh"
#include "inputs.h"

constexpr int kM = 4096, kN = 4096, kK = 4096;
constexpr int kSimulatorM = 70, kSimulatorN = 90, kSimulatorK = 515;
constexpr const char* kData = "normal";

VENDOR void multiply_with_cublas(FloatMatrix a, FloatMatrix b, FloatMatrix c);

// How far one product may be off, as a share of its size.
constexpr double kHalfProductError = 0x1p-10 + 0x1p-22;  // Each factor is rounded to 11 bits.
// Each factor is off by 2^-23, low * low is left out (2^-22), and one short sum is cut off.
constexpr double kSplitProductError = 0x1p-20;

int main(int argc, char** argv) {
  int m = simulated() ? kSimulatorM : kM;
  int n = simulated() ? kSimulatorN : kN;
  int k = simulated() ? kSimulatorK : kK;
  std::string data = kData;
  Lesson lesson("fast-fp32",
                {"fp16", "split", "split-sum", "mma-sync", "wgmma", "fastest", "cublas"});
  lesson.option("--m", &m, "Rows of A and C", 1, kLongestSide);
  lesson.option("--n", &n, "Columns of B and C", 1, kLongestSide);
  lesson.option("--k", &k, "Columns of A and rows of B", 1, kLongestSide);
  lesson.option("--data", &data, "What A and B hold", data_kinds());
  lesson.start(argc, argv);
  const double inputs = 1.0 * m * k + 1.0 * k * n, outputs = 1.0 * m * n;
  lesson.require_memory(9 * inputs + 4 * outputs, 4 * inputs + 4 * outputs);
  lesson.does_flops(2.0 * m * n * k);

  const Inputs host = make_inputs(data, m, n, k, Random(lesson.seed()));
  const DeviceBuffer<float> d_a(host.a), d_b(host.b), d_c(size_t(m) * n);
  const FloatMatrix a = dense(d_a.data(), m, k), b = dense(d_b.data(), k, n);
  const FloatMatrix c = dense(d_c.data(), m, n);
  const ProductReference reference(host.a, host.b, m, n, k);
  lesson.remark(reference.method());

  // Each element must be within `bound` times that element of |A| * |B|.
  const auto run = [&](const char* name, const std::string& obstacle, double bound,
                       const std::string& note, const auto& multiply) {
    if (!obstacle.empty()) return lesson.skip(name, obstacle);
    lesson.run(name, expect_product(d_c, reference, bound), [&] { multiply(a, b, c); }).note = note;
  };
  const double fp32 = kSplitProductError + float_sum_bound(k);
  const double truncated = truncated_sum_bound(k);
  const std::string unscaled = suits_halves(host.a, k) && suits_halves(host.b, k)
                                   ? ""
                                   : "it does not scale, and this data is outside a half's range";
  run("fp16", unscaled, kHalfProductError + truncated, "lossy", first_steps::multiply_rounded);
  run("split", unscaled, kSplitProductError + truncated, "lossy",
      first_steps::multiply_split<false>);
  run("split-sum", unscaled, fp32, "", first_steps::multiply_split<true>);
  run("mma-sync", why_not(Target::kMmaSync), fp32, "", fused_mma_sync::multiply);
  run("wgmma", why_not(Target::kWgmma), fp32, "", fused_wgmma::multiply);
  const fastest::Plan plan = fastest::choose_plan(m, n, k);
  run("fastest", "", fp32, plan.description, plan.multiply);
  if (multiply_with_cublas) {
    lesson.run_vendor("cublas", expect_product(d_c, reference, fp32),
                      [&] { multiply_with_cublas(a, b, c); });
  }
  return lesson.finish();
}
