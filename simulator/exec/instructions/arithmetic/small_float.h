// Floating-point formats as bit patterns, and exact rounding into them.
#pragma once

#include <bit>

#include "base/lanes.h"

namespace cudasim {

enum class Rounding : u8 { NearestEven, TowardZero, Down, Up, NearestAway };

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr u64 sign() const { return u64{1} << (exponent_bits + fraction_bits); }
  constexpr u64 smallest_normal() const { return u64{1} << fraction_bits; }
  constexpr u64 one() const { return static_cast<u64>(bias()) << fraction_bits; }
  // The NaN that a GPU produces in every format but f64.
  constexpr u64 nan() const { return sign() - 1; }
  constexpr u64 infinity() const { return has_infinity ? sign() - smallest_normal() : nan(); }
  constexpr u64 largest() const { return infinity() - 1; }

  constexpr u64 magnitude(u64 bits) const { return bits & (sign() - 1); }
  constexpr bool is_negative(u64 bits) const { return (bits & sign()) != 0; }
  constexpr bool is_nan(u64 bits) const {
    return magnitude(bits) > (has_infinity ? infinity() : largest());
  }
  constexpr u64 flush_subnormal(u64 bits) const {
    return magnitude(bits) < smallest_normal() ? bits & sign() : bits;
  }
};

constexpr FloatFormat kDoubleFormat{11, 52};
constexpr FloatFormat kFloatFormat{8, 23};
constexpr FloatFormat kTf32Format{8, 10};
constexpr FloatFormat kF16Format{5, 10};
constexpr FloatFormat kBf16Format{8, 7};
constexpr FloatFormat kE5m2Format{5, 2};
constexpr FloatFormat kE4m3Format{4, 3, false};

// Bits above the format's width are ignored.
double decode_float(FloatFormat format, u64 bits);

// Rounds significand * 2^exponent.
u64 encode_float(FloatFormat format, bool negative, u64 significand, int exponent,
                 Rounding rounding);
u64 encode_float(FloatFormat format, double value, Rounding rounding = Rounding::NearestEven);

// The functions below have no branches, so that loops over them vectorise.

inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + kDoubleFormat.bias()) << 52);
}

// a + b, rounded so that rounding it again to a narrower format gives the correctly rounded sum.
template <class T>
T sum_rounded_to_odd(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  const T sum = a + b, b_part = sum - a;
  const T error = (a - (sum - b_part)) + (b - b_part);
  const auto bits = std::bit_cast<Bits>(sum), error_bits = std::bit_cast<Bits>(error);
  const Bits toward_zero = bits - ((error_bits ^ bits) >> (8 * sizeof(T) - 1));
  const auto size = std::bit_cast<T>(error_bits << 1 >> 1);
  return std::bit_cast<T>(size > 0 ? toward_zero | 1 : bits);
}

// Single precision has one NaN result.
inline float with_gpu_nan(float value) {
  return value == value ? value : std::bit_cast<float>(static_cast<u32>(kFloatFormat.nan()));
}

inline float f16_to_float(u16 bits) {
  const u32 magnitude = bits & 0x7fffU, sign = (bits & 0x8000U) << 16;
  const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  const u32 subnormal =
      std::bit_cast<u32>(static_cast<float>(static_cast<s32>(magnitude)) * 0x1p-24F);
  const u32 is_subnormal = magnitude < 0x400 ? ~0U : 0;
  return std::bit_cast<float>(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

inline float bf16_to_float(u16 bits) { return std::bit_cast<float>(u32{bits} << 16); }

inline u16 float_to_f16(float value) {
  const u32 bits = std::bit_cast<u32>(value), magnitude = bits & 0x7fffffff;
  // Adding one half leaves a small value's last place at 2^-24, the spacing of subnormal halves.
  const u32 subnormal = std::bit_cast<u32>(std::bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
  const u32 normal = (magnitude - (112U << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  const u32 is_subnormal = magnitude < (113U << 23) ? ~0U : 0;
  const u32 rounded = (subnormal & is_subnormal) | (normal & ~is_subnormal);
  const u32 number = (rounded < 0x7c00 ? rounded : 0x7c00) | ((bits >> 16) & 0x8000);
  return static_cast<u16>(magnitude > 0x7f800000 ? 0x7fff : number);
}

inline u16 float_to_bf16(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  const u32 number = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return static_cast<u16>((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : number);
}

// A float has more than twice the digits of either format, so rounding twice does no harm.
inline u16 add_f16(u16 a, u16 b) { return float_to_f16(f16_to_float(a) + f16_to_float(b)); }
inline u16 add_bf16(u16 a, u16 b) { return float_to_bf16(bf16_to_float(a) + bf16_to_float(b)); }

}  // namespace cudasim
