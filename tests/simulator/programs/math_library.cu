// The math library in both precisions, at arguments that take its slow paths too.
#include "support.cuh"

// clang-format off
#define EACH_FUNCTION(F)                                                                   \
  F(sin(x)) F(cos(x)) F(tan(x)) F(exp(x / 1000)) F(expm1(x / 1000)) F(log(x)) F(log2(x))   \
  F(log1p(x)) F(pow(x, T(0.37))) F(sqrt(x)) F(rsqrt(x)) F(cbrt(x)) F(atan2(x, T(-2)))      \
  F(asin(1 / (1 + x * x))) F(tanh(x)) F(erf(x)) F(lgamma(x)) F(fmod(x, T(0.75)))           \
  F(hypot(x, T(3))) F(remainder(x, T(2))) F(rint(x)) F(round(x)) F(ldexp(x, -3))           \
  F(sinpi(x / 7)) F(normcdf(x))
// clang-format on

#define EVALUATE(expression) *out++ = expression;
#define NAME(expression) #expression,

constexpr int kArguments = 5;
const char* const kNames[] = {EACH_FUNCTION(NAME)};
constexpr int kFunctions = sizeof kNames / sizeof kNames[0];

template <class T>
__global__ void evaluate(T* results) {
  const T arguments[kArguments] = {T(0.3), T(2.5), T(-1.25), T(41.5), T(3e9)};
  const T x = arguments[threadIdx.x];
  T* out = results + threadIdx.x * kFunctions;
  EACH_FUNCTION(EVALUATE)
}

template <class T>
void tabulate(int digits) {
  T* results = fresh<T>(kArguments * kFunctions);
  evaluate<<<1, kArguments>>>(results);
  for (int f = 0; f < kFunctions; ++f) {
    printf("%s:", kNames[f]);
    for (int a = 0; a < kArguments; ++a) {
      const double value = fetch(results + a * kFunctions + f);
      value != value ? printf(" nan") : printf(" %.*g", digits, value);
    }
    printf("\n");
  }
}

// Fewer digits than each type holds, since the library builds on approximate instructions.
int main() {
  tabulate<float>(4);
  tabulate<double>(12);
}
