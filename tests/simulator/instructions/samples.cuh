// Operands for the arithmetic tests: every pair of edge values, then seeded random ones.
#pragma once

#include <algorithm>

#include "record.cuh"

enum Kind { i16, i32, i64, count, f16, f16x2, bf16, bf16x2, f32, f64, kKinds };

constexpr int kEdges = 32;
constexpr int kSamples = 2048;
constexpr int kOperands = 4;

__host__ __device__ constexpr int sample_index(Kind kind, int operand, int sample) {
  return (kind * kOperands + operand) * kSamples + sample;
}

inline u64 integer_edge(int bits, u64 index) {
  const u64 top = 1ULL << (bits - 1);
  const u64 edges[kEdges / 2] = {0,        1,          2,       3,      7,      0x7f,
                                 0x80,     0xff,       0x7ff,   0x7fff, 0x8000, 0xffff,
                                 0x800000, 0x80000001, top - 2, top - 1};
  return (index % 2 == 0 ? edges[index / 2] : ~edges[index / 2]) & (2 * top - 1);
}

inline u64 float_edge(int exponent_bits, int fraction_bits, u64 index) {
  const u64 unit = 1ULL << fraction_bits, sign = unit << exponent_bits, infinity = sign - unit;
  const u64 one = sign / 2 - unit;
  const auto power = [&](u64 exponent) { return std::min(one + exponent * unit, infinity - unit); };
  const u64 nan = index % 2 == 0 ? infinity + unit / 2 + unit / 8 + 1 : infinity + unit / 4 + 2;
  const u64 edges[kEdges / 2] = {
      0,         1,         unit - 1,  unit,           one - unit,
      one - 1,   one,       one + 1,   one + unit / 2, power(1) + unit / 4,
      power(31), power(32), power(63), infinity - 1,   infinity,
      nan};
  return edges[index / 2] | (index % 2) * sign;
}

// Short fractions make ties and exact results likely, and the exponents favour the limits of the
// narrower types.
inline u64 random_float(int exponent_bits, int fraction_bits, Random& random) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int spreads[] = {2, 10, 28, 66, 152, bias};
  const int spread = std::min(spreads[random.below(6)], bias);
  const u64 exponent = bias - spread + random.below(2 * spread + 1);
  u64 fraction = random.bits() >> (64 - fraction_bits);
  if (random.below(2) == 0) fraction &= ~0ULL << random.below(fraction_bits);
  return (random.below(2) << exponent_bits | exponent) << fraction_bits | fraction;
}

// A negative edge asks for a random value.
inline u64 make_sample(Kind kind, int edge, Random& random) {
  const auto integer = [&](int bits) {
    if (edge >= 0) return integer_edge(bits, edge);
    const u64 shift = random.below(2) == 0 ? 0 : random.below(bits);
    const u64 value = random.bits() >> (64 - bits) >> shift;
    return (random.below(2) == 0 ? value : ~value) & (~0ULL >> (64 - bits));
  };
  const auto real = [&](int exponent_bits, int fraction_bits) {
    return edge >= 0 ? float_edge(exponent_bits, fraction_bits, edge)
                     : random_float(exponent_bits, fraction_bits, random);
  };
  const u64 counts[] = {0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 257, 0xffffffff};
  switch (kind) {
    case i16:
      return integer(16);
    case i32:
      return integer(32);
    case i64:
      return integer(64);
    case count:
      return edge >= 0 ? counts[edge / 2] : random.below(70);
    case f16:
      return real(5, 10);
    case bf16:
      return real(8, 7);
    case f32:
      return real(8, 23);
    case f64:
      return real(11, 52);
    default: {
      const Kind half = kind == f16x2 ? f16 : bf16;
      const u64 high = make_sample(half, edge, random);
      return high << 16 | make_sample(half, -1, random);
    }
  }
}

inline std::vector<u64> make_samples() {
  std::vector<u64> samples(kKinds * kOperands * kSamples);
  Random random{1};
  for (int kind = 0; kind < kKinds; ++kind) {
    for (int i = 0; i < kSamples; ++i) {
      const int edges[kOperands] = {i % kEdges, i / kEdges, static_cast<int>(random.below(kEdges)),
                                    static_cast<int>(random.below(kEdges))};
      for (int operand = 0; operand < kOperands; ++operand) {
        samples[sample_index(Kind(kind), operand, i)] =
            make_sample(Kind(kind), i < kEdges * kEdges ? edges[operand] : -1, random);
      }
    }
  }
  // Some third operands cancel the product of the first two, which only a fused sum gets right.
  for (int i = kEdges * kEdges; i < kSamples; i += 8) {
    const auto single = [&](int n) {
      return bits_as<float>(u32(samples[sample_index(f32, n, i)]));
    };
    const auto twice = [&](int n) { return bits_as<double>(samples[sample_index(f64, n, i)]); };
    samples[sample_index(f32, 2, i)] = bits_as<u32>(-(single(0) * single(1)));
    samples[sample_index(f64, 2, i)] = bits_as<u64>(-(twice(0) * twice(1)));
  }
  return samples;
}
