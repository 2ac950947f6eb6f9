// The .approx instructions, and the math library that is built on them. A GPU and the simulator
// differ in the last bits here, so each is held to the documented error bound. Only the results
// for zeros, infinities and NaNs are recorded.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cfloat>
#include <cmath>

#include "samples.cuh"

struct Bound {
  long double low, high;  // the range of the first operand over which it holds
  double relative, absolute = 0;
};

template <class T, class Function>
__global__ void apply(Function function, const T* a, const T* b, T* results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = function(a[i], b[i]);
}

struct Suite {
  Record record;
  std::vector<u64> samples = make_samples();
  int failures = 0;

  template <class Real, class Bits, class Function, class Reference>
  void run(const char* name, Kind kind, Bound bound, Function function, Reference reference) {
    const auto operand = [&](int n) {
      const auto first = samples.begin() + sample_index(kind, n, 0);
      return std::vector<Bits>(first, first + kSamples);
    };
    const auto value = [](Bits bits) { return static_cast<double>(bits_as<Real>(bits)); };
    const std::vector<Bits> a = operand(0), b = operand(1);
    const DeviceArray<Bits> d_a(a), d_b(b), d_results(kSamples);
    apply<<<kSamples / 128, 128>>>(function, d_a.data(), d_b.data(), d_results.data());
    finish_kernel();
    const std::vector<Bits> results = d_results.read();

    std::vector<Bits> special(kSamples);
    int checked = 0, wrong = 0;
    for (int i = 0; i < kSamples; ++i) {
      const double x = value(a[i]), y = value(b[i]), found = value(results[i]);
      const long double wanted = reference(x, y);
      const bool is_special = x == 0 || !std::isfinite(x);
      if (std::isnan(wanted)) {
        special[i] = std::isnan(found);
      } else if (is_special && (wanted == 0 || std::abs(wanted) == 1 || std::isinf(wanted))) {
        special[i] = std::isnan(found) ? 1 : results[i];
      }
      // Bounds say nothing of subnormal values, or of divisors whose reciprocal is one.
      const double least = kind == f16 ? 0x1p-14 : kind == f64 ? 0x1p-1022 : 0x1p-126;
      const auto normal = [&](long double v) {
        return std::abs(v) > least && std::abs(v) < 1 / least;
      };
      if (x < bound.low || x > bound.high || !normal(x) || !normal(y) || !normal(wanted)) continue;
      ++checked;
      if (std::abs(found - wanted) <= bound.relative * std::abs(wanted) + bound.absolute) continue;
      if (wrong++ == 0)
        std::fprintf(stderr, "%s(%a, %a) is %a, not %La\n", name, x, y, found, wanted);
    }
    if (checked < 100) std::fprintf(stderr, "%s: too few samples are in range\n", name);
    if (wrong > 0 || checked < 100) ++failures;
    record.add(name, special, [&](int i) { std::printf(" %a %a", value(a[i]), value(b[i])); });
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and pieces of asm.
#if __CUDA_ARCH__ >= 900
#define ASSEMBLE(text, R) asm(text : "=" R(a) : R(a), R(b))
#else
#define ASSEMBLE(text, R) a = b
#endif

#define REFERENCE(expression) \
  [](long double x, [[maybe_unused]] long double y) -> long double { return expression; }
#define INSTRUCTION(name, operands, Real, Bits, R, kind, reference, ...) \
  suite.run<Real, Bits>(                                                 \
      name, kind, {__VA_ARGS__},                                         \
      [] __device__(Bits a, Bits b) {                                    \
        ASSEMBLE(name operands, R);                                      \
        return a;                                                        \
      },                                                                 \
      REFERENCE(reference))
#define F32(name, ...) INSTRUCTION(name, " %0, %1;", float, u32, "r", f32, __VA_ARGS__)
#define F64(name, ...) INSTRUCTION(name, " %0, %1;", double, u64, "l", f64, __VA_ARGS__)
#define F16(name, ...) INSTRUCTION(name, " %0, %1;", __half, u16, "h", f16, __VA_ARGS__)
#define BF16(name, ...) INSTRUCTION(name, " %0, %1;", __nv_bfloat16, u16, "h", bf16, __VA_ARGS__)
#define DIVIDE(name, ...) INSTRUCTION(name, " %0, %1, %2;", float, u32, "r", f32, __VA_ARGS__)

// The bounds are the CUDA C++ Programming Guide's, in units in the last place of the correctly
// rounded result, which is itself half a unit from the truth.
#define LIBRARY(call, Real, Bits, kind, epsilon, units)                         \
  suite.run<Real, Bits>(                                                        \
      #call " " #Real, kind, {-kAny, kAny, (units + 0.5) * epsilon},            \
      [] __device__(Bits a, Bits b) {                                           \
        [[maybe_unused]] const Real x = bits_as<Real>(a), y = bits_as<Real>(b); \
        return bits_as<Bits>(call);                                             \
      },                                                                        \
      REFERENCE(std::call))
#define MATH(call, float_units, double_units)               \
  LIBRARY(call, float, u32, f32, FLT_EPSILON, float_units); \
  LIBRARY(call, double, u64, f64, DBL_EPSILON, double_units)
// NOLINTEND(bugprone-macro-parentheses)

constexpr long double kAny = DBL_MAX;

// The .ftz forms treat a subnormal float as zero.
long double flushed(long double x) { return std::abs(x) < FLT_MIN ? x * 0 : x; }

int main(int argc, char** argv) {
  Suite suite{Record(argc, argv)};
  F32("rcp.approx.f32", 1 / x, -kAny, kAny, 0x1p-23);
  F32("rcp.approx.ftz.f32", 1 / x, -kAny, kAny, 0x1p-23);
  F32("sqrt.approx.f32", std::sqrt(x), 0, kAny, 0x1p-23);
  F32("sqrt.approx.ftz.f32", std::sqrt(flushed(x)), 0, kAny, 0x1p-23);
  F32("rsqrt.approx.f32", 1 / std::sqrt(x), 0, kAny, std::exp2(-22.9));
  F32("rsqrt.approx.ftz.f32", 1 / std::sqrt(flushed(x)), 0, kAny, std::exp2(-22.9));
  F32("sin.approx.f32", std::sin(x), -2 * M_PI, 2 * M_PI, 0, std::exp2(-20.5));
  F32("cos.approx.ftz.f32", std::cos(x), -2 * M_PI, 2 * M_PI, 0, std::exp2(-20.5));
  F32("lg2.approx.f32", std::log2(x), 0, kAny, 0x1p-22, 0x1p-22);
  F32("lg2.approx.ftz.f32", std::log2(flushed(x)), 0, kAny, 0x1p-22, 0x1p-22);
  F32("ex2.approx.f32", std::exp2(x), -kAny, kAny, 0x1p-22);
  F32("ex2.approx.ftz.f32", std::exp2(x), -kAny, kAny, 0x1p-22);
  F32("tanh.approx.f32", std::tanh(x), -kAny, kAny, 0x1p-11);
  DIVIDE("div.approx.f32", x / y, -kAny, kAny, 0x1p-22);
  DIVIDE("div.approx.ftz.f32", x / y, -kAny, kAny, 0x1p-22);
  DIVIDE("div.full.f32", x / y, -kAny, kAny, 0x1p-22);
  F64("rcp.approx.ftz.f64", 1 / x, -kAny, kAny, 0x1p-19);
  F64("rsqrt.approx.ftz.f64", 1 / std::sqrt(x), 0, kAny, 0x1p-19);
  F64("rsqrt.approx.f64", 1 / std::sqrt(x), 0, kAny, 0x1p-51);
  F16("ex2.approx.f16", std::exp2(x), -kAny, kAny, std::exp2(-9.9));
  F16("tanh.approx.f16", std::tanh(x), -kAny, kAny, 0, std::exp2(-10.987));
  BF16("ex2.approx.ftz.bf16", std::exp2(x), -kAny, kAny, 0x1p-7);
  BF16("tanh.approx.bf16", std::tanh(x), -kAny, kAny, 0, 0x1p-8);

  MATH(exp(x), 2, 1);
  MATH(expm1(x), 1, 1);
  MATH(log(x), 1, 1);
  MATH(log1p(x), 1, 1);
  MATH(pow(x, y), 4, 2);
  MATH(sin(x), 2, 2);
  MATH(tan(x), 4, 2);
  MATH(asin(x), 2, 2);
  MATH(atan2(x, y), 3, 2);
  MATH(tanh(x), 2, 1);
  MATH(erf(x), 2, 2);
  MATH(cbrt(x), 1, 1);
  MATH(hypot(x, y), 3, 2);
  MATH(fmod(x, y), 0, 0);
  MATH(round(x), 0, 0);
  return suite.failures == 0 ? 0 : 1;
}
