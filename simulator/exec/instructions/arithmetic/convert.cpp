// cvt. In a Form, `type` is the result's and `a_type` the source's.
#include <cmath>

#include "exec/instructions/arithmetic/form.h"
#include "exec/instructions/lanewise.h"

namespace cudasim::arithmetic {
namespace {

constexpr Type kF16{Kind::Float, 16};
constexpr Type kBf16{Kind::BFloat, 16};
constexpr Type kS32{Kind::Signed, 32};
constexpr Type kU32{Kind::Unsigned, 32};

// The mode of a conversion that rounds to a whole number.
constexpr int kToWhole = 0;

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

// A NaN keeps its sign and the top of its payload when it passes to or from double precision.
u64 convert_nan(FloatFormat to, FloatFormat from, u64 bits) {
  const u64 payload = (bits & (from.smallest_normal() - 1)) << (52 - from.fraction_bits);
  return (from.is_negative(bits) ? to.sign() : 0) | to.infinity() | to.smallest_normal() >> 1 |
         payload >> (52 - to.fraction_bits);
}

template <class T>
T whole_number(T value, Rounding rounding) {
  switch (rounding) {
    case Rounding::TowardZero:
      return std::trunc(value);
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    default:
      return std::rint(value);
  }
}

// In conversions, .ftz applies to f32 alone.
double source_value(const Form& form, u64 bits) {
  const FloatFormat format = format_of(form.a_type);
  const bool flush = form.flush && form.a_type == ptx::kF32;
  const double value = decode_float(format, flush ? format.flush_subnormal(bits) : bits);
  return form.mode == kToWhole ? whole_number(value, form.rounding) : value;
}

Results integer_to_integer(const Form& form, const Sources& in) {
  if (form.saturate) return saturated(integer_value(in.a, form.a_type), form.type);
  return extend(extend(in.a, form.a_type), form.type);
}

Results integer_to_float(const Form& form, const Sources& in) {
  const s128 value = integer_value(in.a, form.a_type);
  const FloatFormat format = format_of(form.type);
  if (form.saturate) return value > 0 ? format.one() : 0;
  return encode_float(format, value < 0, static_cast<u64>(value < 0 ? -value : value), 0,
                      form.rounding);
}

Results float_to_integer(const Form& form, const Sources& in) {
  const double value = source_value(form, in.a);
  if (std::isnan(value)) {
    const bool has_64_bits = form.type.bits == 64 || form.a_type.bits == 64;
    return has_64_bits ? extend(u64{1} << (form.type.bits - 1), form.type) : 0;
  }
  const double magnitude = std::abs(value);
  const s128 whole = magnitude < 0x1p64 ? static_cast<u64>(magnitude) : ~u64{0};
  return saturated(value < 0 ? -whole : whole, form.type);
}

u64 float_element(const Form& form, u64 bits) {
  const FloatFormat to = format_of(form.type), from = format_of(form.a_type);
  if (from.is_nan(bits) && !form.saturate && (form.type.bits == 64 || form.a_type.bits == 64)) {
    return convert_nan(to, from, form.flush && form.a_type == ptx::kF32 ? from.nan() : bits);
  }
  // A GPU does this one with integer arithmetic, which leaves a NaN's upper bits as they were.
  if (from.is_nan(bits) && form.rounding == Rounding::NearestAway) {
    return ((bits >> 13) - (form.finite ? 1 : 0)) << 13;
  }
  Form result = form;
  result.flush = form.flush && form.type == ptx::kF32;
  const u64 converted = float_result(result, source_value(form, bits));
  return form.type.kind == Kind::Tf32 ? converted << 13 : converted;
}

// A packed result comes from a packed source, or from two sources with the upper half's first.
Results float_to_float(const Form& form, const Sources& in) {
  if (form.type.count == 1) return float_element(form, in.a);
  const bool packed = form.a_type.count == 2;
  return float_element(form, packed ? in.a >> form.a_type.bits : in.a) << form.type.bits |
         float_element(form, packed ? in.a : in.b);
}

float widen_f16(u16 bits) { return with_gpu_nan(f16_to_float(bits)); }
u32 pack_f16(float high, float low) { return u32{float_to_f16(high)} << 16 | float_to_f16(low); }
float clamp_to_unit(float value) {
  const float positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}
template <Rounding Direction, bool Flush = false>
float whole_float(float value) {
  const bool flushes = Flush && std::abs(value) < 0x1p-126F;
  return with_gpu_nan(whole_number(flushes ? std::copysign(0.0F, value) : value, Direction));
}

s32 truncate_to_s32(float value) {
  const float number = value == value ? value : 0;
  const float above_lowest = number > -0x1p31F ? number : -0x1p31F;
  const bool too_large = above_lowest >= 0x1p31F;
  return static_cast<s32>(too_large ? 0 : above_lowest) | (too_large ? INT32_MAX : 0);
}
template <Rounding Direction>
s32 float_to_s32(float value) {
  return truncate_to_s32(whole_number(value, Direction));
}

u32 truncate_to_u32(float value) {
  const float positive = value > 0 ? value : 0;
  const bool too_large = positive >= 0x1p32F;
  return static_cast<u32>(too_large ? 0 : positive) | (too_large ? ~0U : 0);
}

template <Rounding Direction>
s32 double_to_s32(double value) {
  const double whole = whole_number(value, Direction);
  const double above_lowest = whole > INT32_MIN ? whole : INT32_MIN;
  return static_cast<s32>(above_lowest < INT32_MAX ? above_lowest : INT32_MAX);
}

// Registers may be wider than the types, and a result fills its register by its own signedness.
Handler fast_resize(Type to, Type from, bool wide_result, bool wide_source) {
  if (wide_source)
    return wide_result || from.bits < to.bits ? nullptr
           : to.bits == 32                    ? lanewise<cast<u32, u64>>
           : to == Type{Kind::Unsigned, 16}   ? lanewise<cast<u16, u64>>
                                              : nullptr;
  const Type kept = to.bits <= from.bits ? to : from;
  if (kept.is_signed() && !to.is_signed() && to.bits < (wide_result ? 64 : 32)) return nullptr;
  if (wide_result) {
    if (kept == Type{Kind::Unsigned, 16}) return lanewise<cast<u64, u16>>;
    if (kept.bits != 32) return nullptr;
    return kept.is_signed() ? lanewise<cast<s64, s32>> : lanewise<cast<u64, u32>>;
  }
  if (kept.bits == 8) return kept.is_signed() ? lanewise<cast<s32, s8>> : lanewise<cast<u32, u8>>;
  if (kept.bits == 16)
    return kept.is_signed() ? lanewise<cast<s32, s16>> : lanewise<cast<u32, u16>>;
  return lanewise<cast<u32, u32>>;
}

Handler fast_to_whole(const Form& form) {
  using enum Rounding;
  const bool nearest = form.rounding == NearestEven, truncates = form.rounding == TowardZero;
  if (form.a_type == ptx::kF64 && form.type == kS32) {
    if (nearest) return lanewise<double_to_s32<NearestEven>>;
    return truncates ? lanewise<double_to_s32<TowardZero>> : nullptr;
  }
  if (form.a_type != ptx::kF32) return nullptr;
  if (form.type == kS32 && nearest) return lanewise<float_to_s32<NearestEven>>;
  if (form.type == kS32 && form.rounding == Down && !form.flush)
    return lanewise<float_to_s32<Down>>;
  if (form.type == kS32 && truncates) return lanewise<truncate_to_s32>;
  if (form.type == kU32 && truncates) return lanewise<truncate_to_u32>;
  if (form.type != ptx::kF32 || form.saturate) return nullptr;
  if (nearest) return lanewise<whole_float<NearestEven>>;
  if (truncates) return lanewise<whole_float<TowardZero>>;
  // Only these two directions can take a subnormal value to anything but zero.
  if (form.rounding == Down)
    return form.flush ? lanewise<whole_float<Down, true>> : lanewise<whole_float<Down>>;
  return form.flush ? lanewise<whole_float<Up, true>> : lanewise<whole_float<Up>>;
}

Handler fast_from_f32(const Form& form) {
  if (form.saturate) return form.type == ptx::kF32 ? lanewise<clamp_to_unit> : nullptr;
  if (form.type == ptx::kF64) return lanewise<cast<double, float>>;
  if (form.type == kF16) return lanewise<float_to_f16>;
  if (form.type == kBf16) return lanewise<float_to_bf16>;
  return form.type == Type{Kind::Float, 16, 2} ? lanewise<pack_f16> : nullptr;
}

template <class To>
Handler fast_from_integer(Type from) {
  const bool is_signed = from.is_signed();
  if (from.bits == 16) return is_signed ? lanewise<cast<To, s16>> : lanewise<cast<To, u16>>;
  if (from.bits == 32) return is_signed ? lanewise<cast<To, s32>> : lanewise<cast<To, u32>>;
  if (from.bits == 64) return is_signed ? lanewise<cast<To, s64>> : lanewise<cast<To, u64>>;
  return nullptr;
}

Handler fast_conversion(const Form& form, bool wide_result, bool wide_source) {
  const Type to = form.type, from = form.a_type;
  if (to.is_integer() && from.is_integer()) {
    return form.saturate ? nullptr : fast_resize(to, from, wide_result, wide_source);
  }
  if (wide_result != (to.bits == 64) || wide_source != (from.bits == 64)) return nullptr;
  if (form.relu || form.finite) return nullptr;
  if (form.mode == kToWhole) return fast_to_whole(form);
  if (form.flush || form.rounding != Rounding::NearestEven) return nullptr;
  if (from == ptx::kF32) return fast_from_f32(form);
  if (form.saturate) return nullptr;
  if (to == ptx::kF64 && from.is_integer()) return fast_from_integer<double>(from);
  if (to != ptx::kF32) return nullptr;
  if (from.is_integer()) return fast_from_integer<float>(from);
  if (from == kF16) return lanewise<widen_f16>;
  if (from == kBf16) return lanewise<bf16_to_float>;
  return from == ptx::kF64 ? lanewise<cast<float, double>> : nullptr;
}

void decode_convert(Decoder& decoder) {
  Form form{.type = decoder.take_type(), .a_type = decoder.take_type()};
  const Type to = form.type, from = form.a_type;
  require(to.kind != Kind::Predicate && from.kind != Kind::Predicate);
  if (const int whole = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"}); whole >= 0) {
    form.mode = kToWhole;
    form.rounding = static_cast<Rounding>(whole);
  } else {
    take_rounding(decoder, form);
  }
  form.flush = decoder.take("ftz");
  form.saturate = decoder.take("sat");
  form.relu = decoder.take("relu");
  form.finite = decoder.take("satfinite");
  if (to.count > from.count) {
    take_operands(decoder, to, {from, from});
  } else {
    take_operands(decoder, to, {from});
  }
  const Instruction& pending = decoder.pending();
  if (const Handler fast =
          fast_conversion(form, pending.destinations[0].wide, pending.sources[0].wide)) {
    return decoder.emit(fast);
  }
  if (from.is_integer()) {
    return emit_scalar(decoder, form, to.is_integer() ? integer_to_integer : integer_to_float);
  }
  emit_scalar(decoder, form, to.is_integer() ? float_to_integer : float_to_float);
}

void decode_pack(Decoder& decoder) {
  const int choice = decoder.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  require(choice >= 0 && decoder.take("sat") && decoder.take("s32"));
  const Form form{.type = {choice % 2 == 0 ? Kind::Unsigned : Kind::Signed,
                           static_cast<u8>(2 << (choice / 2))}};
  take_operands(decoder, kS32, decoder.take("b32") ? 3 : 2);
  emit_scalar(decoder, form, [](const Form& form, const Sources& in) -> Results {
    const unsigned bits = form.type.bits;
    const auto field = [&](u64 value) {
      return saturated(static_cast<s32>(value), form.type) & low_bits(bits);
    };
    return (in.c << bits | field(in.a)) << bits | field(in.b);
  });
}

}  // namespace

void add_convert_opcodes(OpcodeTable& table) {
  table["cvt"] = decode_convert;
  table["cvt.pack"] = decode_pack;
}

}  // namespace cudasim::arithmetic
