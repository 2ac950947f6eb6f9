// Floating-point arithmetic. Plain f32 and f64 use the host's; everything else is worked out in
// double precision and rounded in software.
#include <cmath>

#include "instructions/arithmetic/form.h"
#include "instructions/lanewise.h"

namespace cudasim::arithmetic {
namespace {

constexpr u64 kQuietBit = u64{1} << 51;
constexpr u64 kInvalidDouble = 0xfff8000000000000;

// Single precision has one NaN result.
inline float gpu_nan(float result, float = 0, float = 0, float = 0) {
  return result == result ? result : std::bit_cast<float>(static_cast<u32>(kFloatFormat.nan()));
}

// Double precision passes on the first NaN among the sources.
inline double gpu_nan(double result, double first, double second = 0, double third = 0) {
  u64 nan = kInvalidDouble;
  nan = third == third ? nan : std::bit_cast<u64>(third);
  nan = second == second ? nan : std::bit_cast<u64>(second);
  nan = first == first ? nan : std::bit_cast<u64>(first);
  return std::bit_cast<double>(result == result ? std::bit_cast<u64>(result) : nan | kQuietBit);
}

template <class T>
T add(T a, T b) {
  return gpu_nan(a + b, b, a);
}
template <class T>
T subtract(T a, T b) {
  return gpu_nan(a - b, b, a);
}
template <class T>
T multiply(T a, T b) {
  return gpu_nan(a * b, b, a);
}
template <class T>
T fuse(T a, T b, T c) {
  return gpu_nan(std::fma(a, b, c), b, c, a);
}
template <class T>
T divide(T a, T b) {
  return gpu_nan(a / b, a, b);
}
template <class T>
T reciprocal(T a) {
  return gpu_nan(1 / a, a);
}
template <class T>
T square_root(T a) {
  return gpu_nan(std::sqrt(a), a);
}
template <class T>
T negate(T a) {
  return gpu_nan(-a, a);
}
template <class T>
T absolute(T a) {
  return gpu_nan(std::abs(a), a);
}

// A NaN loses to a number, and -0 is less than +0.
template <class T, bool Greatest>
T extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  const Bits a_bits = std::bit_cast<Bits>(a), b_bits = std::bit_cast<Bits>(b);
  Bits chosen = (Greatest ? a > b : a < b) ? a_bits : b_bits;
  chosen = b == b ? chosen : a_bits;
  chosen = a == b ? (Greatest ? a_bits & b_bits : a_bits | b_bits) : chosen;
  return gpu_nan(std::bit_cast<T>(chosen), b, a);
}

// Exact enough to be rounded again, provided that a and b are no wider than floats.
Results sum_result(const Form& form, double a, double b) {
  const double sum = sum_rounded_to_odd(a, b);
  // Opposite values cancel to -0 when rounding down.
  return float_result(form, sum == 0 && form.rounding == Rounding::Down ? -(-a - b) : sum);
}

Results add_scalar(const Form& form, Sources in) {
  return sum_result(form, float_value(form, in.a), float_value(form, in.b));
}
Results subtract_scalar(const Form& form, Sources in) {
  return sum_result(form, float_value(form, in.a), -float_value(form, in.b));
}
Results multiply_scalar(const Form& form, Sources in) {
  return float_result(form, float_value(form, in.a) * float_value(form, in.b));
}
Results fuse_scalar(const Form& form, Sources in) {
  return sum_result(form, float_value(form, in.a) * float_value(form, in.b),
                    float_value(form, in.c));
}
Results divide_scalar(const Form& form, Sources in) {
  return float_result(form, float_value(form, in.a) / float_value(form, in.b));
}

// It multiplies by a reciprocal, which is zero when it would be subnormal.
Results divide_approximately(const Form& form, Sources in) {
  const double a = float_value(form, in.a), b = float_value(form, in.b);
  return float_result(form, std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b);
}

template <double (*Function)(double)>
Results function_scalar(const Form& form, Sources in) {
  if (form.type.bits == 64) return std::bit_cast<u64>(Function(std::bit_cast<double>(in.a)));
  return float_result(form, Function(float_value(form, in.a)));
}

template <bool Greatest>
Results extreme_scalar(const Form& form, Sources in) {
  const double a = float_value(form, in.a), b = float_value(form, in.b);
  if (form.keep_nan && (std::isnan(a) || std::isnan(b))) return format_of(form.type).nan();
  if (!form.xor_signs) return float_result(form, extreme<double, Greatest>(a, b));
  const double magnitude = extreme<double, Greatest>(std::abs(a), std::abs(b));
  return float_result(form, format_of(form.type).is_negative(in.a ^ in.b) ? -magnitude : magnitude);
}

double reciprocal_root(double a) { return gpu_nan(1 / std::sqrt(a), a); }
double sine(double a) { return std::sin(std::abs(a) < 0x1p-126 ? a * 0 : a); }
double cosine(double a) { return std::cos(a); }
double logarithm(double a) { return std::log2(a); }
double exponential(double a) { return std::exp2(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }

// The .approx.ftz.f64 forms read and write only the upper 32 bits.
template <double (*Function)(double)>
Results upper_word_scalar(const Form&, Sources in) {
  constexpr u64 kUpperWord = ~u64{0} << 32;
  const double result =
      Function(std::bit_cast<double>(kDoubleFormat.flush_subnormal(in.a) & kUpperWord));
  const u64 bits = std::isnan(result) ? kDoubleFormat.nan() : std::bit_cast<u64>(result);
  return kDoubleFormat.flush_subnormal(bits) & kUpperWord;
}

Form take_form(Decoder& decoder, Type type, size_t source_count) {
  require(type.kind == Kind::Float || type.kind == Kind::BFloat);
  Form form{.type = type};
  take_rounding(decoder, form);
  if (type.bits != 64) {
    form.flush = decoder.take("ftz");
    form.saturate = decoder.take("sat");
    form.relu = decoder.take("relu");
  }
  take_operands(decoder, type, source_count);
  return form;
}

void emit_float(Decoder& decoder, const Form& form, Handler for_f32, Handler for_f64,
                ScalarOperation otherwise) {
  if (form.type == ptx::kF64) return emit_rounded(decoder, for_f64, form.rounding);
  if (form.type == ptx::kF32 && !form.flush && !form.saturate && !form.relu) {
    return emit_rounded(decoder, for_f32, form.rounding);
  }
  emit_scalar(decoder, form, otherwise);
}

void decode_fuse(Decoder& decoder, Type type) {
  emit_float(decoder, take_form(decoder, type, 3), lanewise<fuse<float>>, lanewise<fuse<double>>,
             each_half<fuse_scalar>);
}

void decode_reciprocal(Decoder& decoder) {
  const bool approximate = decoder.take("approx");
  const Form form = take_form(decoder, decoder.take_type(), 1);
  if (approximate && form.type == ptx::kF64 && decoder.take("ftz")) {
    return emit_scalar(decoder, form, upper_word_scalar<reciprocal<double>>);
  }
  emit_float(decoder, form, lanewise<reciprocal<float>>, lanewise<reciprocal<double>>,
             function_scalar<reciprocal<double>>);
}

void decode_square_root(Decoder& decoder) {
  decoder.take("approx");
  emit_float(decoder, take_form(decoder, decoder.take_type(), 1), lanewise<square_root<float>>,
             lanewise<square_root<double>>, function_scalar<square_root<double>>);
}

// A GPU approximates these from tables. The correctly rounded result is within its error bound.
template <double (*Function)(double)>
void decode_approximation(Decoder& decoder) {
  decoder.take("approx");
  const Form form = take_form(decoder, decoder.take_type(), 1);
  const bool upper_word = form.type == ptx::kF64 && decoder.take("ftz");
  emit_scalar(decoder, form,
              upper_word ? upper_word_scalar<Function> : each_half<function_scalar<Function>>);
}

template <class T>
T copy_sign(T from, T to) {
  constexpr T kMagnitude = ~T{0} >> 1;
  return (from & ~kMagnitude) | (to & kMagnitude);
}

void decode_copy_sign(Decoder& decoder) {
  const Type type = decoder.take_type();
  require(type == ptx::kF32 || type == ptx::kF64);
  take_operands(decoder, type, 2);
  decoder.emit(type.bits == 64 ? lanewise<copy_sign<u64>> : lanewise<copy_sign<u32>>);
}

}  // namespace

void decode_float_add(Decoder& decoder, Type type) {
  const Form form = take_form(decoder, type, 2);
  if (decoder.opcode() == "add") {
    emit_float(decoder, form, lanewise<add<float>>, lanewise<add<double>>, each_half<add_scalar>);
  } else {
    emit_float(decoder, form, lanewise<subtract<float>>, lanewise<subtract<double>>,
               each_half<subtract_scalar>);
  }
}

void decode_float_multiply(Decoder& decoder, Type type) {
  if (decoder.opcode() == "mad") return decode_fuse(decoder, type);
  emit_float(decoder, take_form(decoder, type, 2), lanewise<multiply<float>>,
             lanewise<multiply<double>>, each_half<multiply_scalar>);
}

void decode_float_divide(Decoder& decoder, Type type) {
  require(type == ptx::kF32 || type == ptx::kF64);
  const bool approximate = type == ptx::kF32 && decoder.take_one_of({"approx", "full"}) == 0;
  const Form form = take_form(decoder, type, 2);
  if (approximate) return emit_scalar(decoder, form, divide_approximately);
  emit_float(decoder, form, lanewise<divide<float>>, lanewise<divide<double>>, divide_scalar);
}

void decode_float_sign(Decoder& decoder, Type type) {
  const Form form = take_form(decoder, type, 1);
  if (decoder.opcode() == "neg") {
    emit_float(decoder, form, lanewise<negate<float>>, lanewise<negate<double>>,
               each_half<function_scalar<negate<double>>>);
  } else {
    emit_float(decoder, form, lanewise<absolute<float>>, lanewise<absolute<double>>,
               each_half<function_scalar<absolute<double>>>);
  }
}

void decode_float_extreme(Decoder& decoder, Type type) {
  const bool greatest = decoder.opcode() == "max";
  Form form = take_form(decoder, type, 2);
  form.keep_nan = decoder.take("NaN");
  form.xor_signs = decoder.take("xorsign") && decoder.take("abs");
  const ScalarOperation scalar =
      greatest ? each_half<extreme_scalar<true>> : each_half<extreme_scalar<false>>;
  if (form.keep_nan || form.xor_signs) return emit_scalar(decoder, form, scalar);
  emit_float(decoder, form,
             greatest ? lanewise<extreme<float, true>> : lanewise<extreme<float, false>>,
             greatest ? lanewise<extreme<double, true>> : lanewise<extreme<double, false>>, scalar);
}

void add_float_opcodes(OpcodeTable& table) {
  table["fma"] = [](Decoder& decoder) { decode_fuse(decoder, decoder.take_type()); };
  table["rcp"] = decode_reciprocal;
  table["sqrt"] = decode_square_root;
  table["rsqrt"] = decode_approximation<reciprocal_root>;
  table["sin"] = decode_approximation<sine>;
  table["cos"] = decode_approximation<cosine>;
  table["lg2"] = decode_approximation<logarithm>;
  table["ex2"] = decode_approximation<exponential>;
  table["tanh"] = decode_approximation<hyperbolic_tangent>;
  table["copysign"] = decode_copy_sign;
}

}  // namespace cudasim::arithmetic
