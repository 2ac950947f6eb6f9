// Runs the cases listed in the file CASES over all the samples. The list is read twice: once for
// the kernel, and once for the names.
#pragma once

#include "samples.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and pieces of asm.
#define REGISTER_i16 "h"
#define REGISTER_i32 "r"
#define REGISTER_i64 "l"
#define REGISTER_count "r"
#define REGISTER_f16 "h"
#define REGISTER_f16x2 "r"
#define REGISTER_bf16 "h"
#define REGISTER_bf16x2 "r"
#define REGISTER_f32 "r"
#define REGISTER_f64 "l"

template <Kind K>
using Bits = std::conditional_t<K == i16 || K == f16 || K == bf16, u16,
                                std::conditional_t<K == i64 || K == f64, u64, u32>>;

// PTX(name, text, result's kind, four operands' kinds) is the general case. These abbreviate it.
#define OP1(name, R, A) PTX(name, name " %0, %1;", R, A, A, A, A)
#define OP2(name, R, A, B) PTX(name, name " %0, %1, %2;", R, A, B, B, B)
#define OP3(name, R, A, B, C) PTX(name, name " %0, %1, %2, %3;", R, A, B, C, C)
#define UNARY(name, K) OP1(name, K, K)
#define BINARY(name, K) OP2(name, K, K, K)
#define TERNARY(name, K) OP3(name, K, K, K, K)

// The text sets the predicates p and q, and may read r, which is random.
#define PREDICATES(name, text, K)                                                   \
  PTX(name,                                                                         \
      "{.reg .pred p, q, r; .reg .b32 t; setp.lt.s32 r, %4, 0; mov.pred q, 0;" text \
      "selp.b32 t, 2, 0, q; selp.b32 %0, 1, 0, p; or.b32 %0, %0, t;}",              \
      i32, K, K, K, i32)

__global__ void run_cases(const u64* __restrict__ samples, u64* __restrict__ results) {
#if __CUDA_ARCH__ >= 900
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  u64* result = results + sample;
  u64 operands[kKinds][kOperands];
#pragma unroll
  for (int i = 0; i < kKinds * kOperands; ++i) {
    operands[i / kOperands][i % kOperands] = samples[i * kSamples + sample];
  }
#define OPERAND(K, n) REGISTER_##K(static_cast<Bits<K>>(operands[K][n]))
#define PTX(name, text, R, A, B, C, D)                                          \
  {                                                                             \
    Bits<R> value;                                                              \
    asm volatile(text                                                           \
                 : "=" REGISTER_##R(value)                                      \
                 : OPERAND(A, 0), OPERAND(B, 1), OPERAND(C, 2), OPERAND(D, 3)); \
    *result = value;                                                            \
    result += kSamples;                                                         \
  }
#define INTRINSIC(function)                                                                   \
  *result = function(static_cast<u32>(operands[i32][0]), static_cast<u32>(operands[i32][1])); \
  result += kSamples;
#include CASES
#undef PTX
#undef INTRINSIC
#endif
}
// NOLINTEND(bugprone-macro-parentheses)

struct Case {
  const char* name;
  Kind operands[kOperands];
};

const Case kCases[] = {
#define PTX(name, text, R, A, B, C, D) {name, {A, B, C, D}},
#define INTRINSIC(function) {#function, {i32, i32, i32, i32}},
#include CASES
};

int main(int argc, char** argv) {
  const Record record(argc, argv);
  const std::vector<u64> samples = make_samples();
  const DeviceArray<u64> d_samples(samples), d_results(std::size(kCases) * kSamples);
  run_cases<<<kSamples / 128, 128>>>(d_samples.data(), d_results.data());
  finish_kernel();
  const std::vector<u64> results = d_results.read();
  auto first = results.begin();
  for (const Case& one : kCases) {
    record.add(one.name, std::vector<u64>(first, first + kSamples), [&](int sample) {
      for (int n = 0; n < kOperands; ++n) {
        std::printf(" %llx", samples[sample_index(one.operands[n], n, sample)]);
      }
    });
    first += kSamples;
  }
}
