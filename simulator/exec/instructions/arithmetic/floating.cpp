// Floating-point arithmetic. Plain f32 and f64 use the host's; everything else is worked out in
// double precision and rounded in software.
#include <cmath>

#include "exec/decode/function_builder.h"
#include "exec/instructions/arithmetic/in_double.h"
#include "exec/instructions/lanewise.h"
#include "exec/worker.h"

namespace cudasim::arithmetic {
namespace {

constexpr u64 kQuietBit = u64{1} << 51;
constexpr u64 kInvalidDouble = 0xfff8000000000000;

inline float gpu_nan(float result, float = 0, float = 0, float = 0) { return with_gpu_nan(result); }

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
  chosen = std::isnan(b) ? a_bits : chosen;
  chosen = a == b ? (Greatest ? a_bits & b_bits : a_bits | b_bits) : chosen;
  return gpu_nan(std::bit_cast<T>(chosen), b, a);
}

// These take sources that have been widened, so that their products are exact.
double narrow_add(double a, double b) { return sum_rounded_to_odd(a, b); }
double narrow_subtract(double a, double b) { return sum_rounded_to_odd(a, -b); }
template <class T>
T narrow_fuse(T a, T b, T c) {
  return sum_rounded_to_odd(a * b, c);
}

// It multiplies by a reciprocal, which is zero when it would be subnormal.
double divide_approximately(double a, double b) {
  const double by_zero = a * std::copysign(0.0, b), quotient = a / b;
  return std::abs(b) > 0x1p126 ? by_zero : quotient;
}

template <auto Function, class... Floats>
float for_floats(Floats... sources) {
  return with_gpu_nan(static_cast<float>(Function(sources...)));
}

// For the few forms that both have a modifier and round in a direction.
template <auto Function, bool IsSum>
Results directed_scalar(const Form& form, const Sources& in) {
  const double a = float_value(form, in.a), b = float_value(form, in.b),
               c = float_value(form, in.c);
  const double result = call_with_enough<Function>(a, b, c);
  // Opposite values cancel to -0 when rounding down.
  const bool cancels = IsSum && result == 0 && form.rounding == Rounding::Down;
  const bool fuses = std::is_invocable_v<decltype(Function), double, double, double>;
  return float_result(form, cancels ? -call_with_enough<Function>(-a, fuses ? b : -b, -c) : result);
}

template <bool Greatest>
Results extreme_scalar(const Form& form, const Sources& in) {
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
double hyperbolic_tangent(double a) { return std::tanh(a); }

// Every expf comes here, so this is a series that vectorises, good to 46 bits.
double exponential(double a) {
  const double below_most = a > 200 ? 200 : a, clamped = below_most < -200 ? -200 : below_most;
  // The sum's low bits hold the nearest whole number, as a biased exponent.
  constexpr double kShift = 0x1p52 + kDoubleFormat.bias();
  const double shifted = clamped + kShift, x = (clamped - (shifted - kShift)) * M_LN2;
  double series = 1;
  for (int term = 11; term >= 1; --term) series = 1 + x * (1.0 / term) * series;
  return series * std::bit_cast<double>(std::bit_cast<u64>(shifted) << 52);
}

// The .approx.ftz.f64 forms read and write only the upper 32 bits.
template <double (*Function)(double)>
Results upper_word_scalar(const Form&, const Sources& in) {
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

bool is_plain_f32(const Form& form) {
  return form.type == ptx::kF32 && !form.flush && !form.saturate && !form.relu;
}

// `Narrow` is the same operation for sources that have been widened to double precision, and
// `ForHalves` for 16-bit ones widened to single.
template <auto ForF32, auto ForF64, auto Narrow = ForF64, bool IsSum = false,
          auto ForHalves = ForF32>
void emit_float(Decoder& decoder, const Form& form) {
  if (form.type == ptx::kF64) return emit_rounded(decoder, lanewise<ForF64>, form.rounding);
  if (is_plain_f32(form)) return emit_rounded(decoder, lanewise<ForF32>, form.rounding);
  if (form.rounding == Rounding::NearestEven)
    return emit_in_double(decoder, form, over_lanes<Narrow>, run_unless_tiny<ForF32>,
                          over_lanes<ForHalves, float>);
  emit_scalar(decoder, form, each_half<directed_scalar<Narrow, IsSum>>);
}

// An unrolled dot product keeps its sums in the CPU's registers.
const Instruction* sum_products(Warp& warp, const Instruction* instruction) {
  if (!instruction->feeds_next || !warp.frame->taints.unused())
    return lanewise<fuse<float>>(warp, instruction);
  Lanes<float> sums;
  copy_lanes<kWarpSize>(sums.data(), warp.read<float>(instruction->inputs[2]).data());
  for (;; ++instruction) {
    const auto* const a =
        reinterpret_cast<const float*>(warp.files[0] + instruction->inputs[0].offset);
    const auto* const b =
        reinterpret_cast<const float*>(warp.files[0] + instruction->inputs[1].offset);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      sums[lane] = std::fma(a[lane], b[lane], sums[lane]);
    if (!instruction->feeds_next) break;
  }
  for (float& sum : sums) sum = with_gpu_nan(sum);
  warp.write(instruction->result, sums);
  return go_on(warp, instruction);
}

void decode_fuse(Decoder& decoder, Type type) {
  const Form form = take_form(decoder, type, 3);
  if (is_plain_f32(form)) return emit_rounded(decoder, sum_products, form.rounding);
  emit_float<fuse<float>, fuse<double>, narrow_fuse<double>, true, narrow_fuse<float>>(decoder,
                                                                                       form);
}

template <auto Fuse, class T, int ProductSign, int AddendSign>
T fuse_with_signs(T a, T b, T c) {
  return Fuse(ProductSign < 0 ? -a : a, b, AddendSign < 0 ? -c : c);
}

template <int ProductSign, int AddendSign>
void emit_fused(Decoder& decoder, const Form& form) {
  emit_float<fuse_with_signs<fuse<float>, float, ProductSign, AddendSign>,
             fuse_with_signs<fuse<double>, double, ProductSign, AddendSign>,
             fuse_with_signs<narrow_fuse<double>, double, ProductSign, AddendSign>, true,
             fuse_with_signs<narrow_fuse<float>, float, ProductSign, AddendSign>>(decoder, form);
}

// An add or sub that takes its product's factors in place of the product.
void decode_contraction(Decoder& decoder, Type type, const Contraction& contraction) {
  Form form{.type = type};
  form.flush = decoder.take("ftz");
  decoder.destination(0, type);
  decoder.source(contraction.product->operands[1], type);
  decoder.source(contraction.product->operands[2], type);
  decoder.source(3 - contraction.operand, type);
  if (decoder.opcode() == "add") return emit_fused<1, 1>(decoder, form);
  contraction.operand == 1 ? emit_fused<1, -1>(decoder, form) : emit_fused<-1, 1>(decoder, form);
}

void decode_reciprocal(Decoder& decoder) {
  const bool approximate = decoder.take("approx");
  const Form form = take_form(decoder, decoder.take_type(), 1);
  if (approximate && form.type == ptx::kF64 && decoder.take("ftz")) {
    return emit_scalar(decoder, form, upper_word_scalar<reciprocal<double>>);
  }
  emit_float<reciprocal<float>, reciprocal<double>>(decoder, form);
}

void decode_square_root(Decoder& decoder) {
  decoder.take("approx");
  emit_float<square_root<float>, square_root<double>>(decoder,
                                                      take_form(decoder, decoder.take_type(), 1));
}

// A GPU approximates these from tables. The correctly rounded result is within its error bound.
template <double (*Function)(double)>
void decode_approximation(Decoder& decoder) {
  decoder.take("approx");
  const Form form = take_form(decoder, decoder.take_type(), 1);
  if (form.type != ptx::kF64)
    return emit_in_double(decoder, form, over_lanes<Function>,
                          run_unless_tiny<for_floats<Function, float>>);
  require(decoder.opcode() == "rsqrt");
  if (decoder.take("ftz")) return emit_scalar(decoder, form, upper_word_scalar<reciprocal_root>);
  decoder.emit(lanewise<reciprocal_root>);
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
  const Contraction contraction = decoder.function().contraction();
  if (contraction.product != nullptr) return decode_contraction(decoder, type, contraction);
  const Form form = take_form(decoder, type, 2);
  if (decoder.opcode() == "add")
    return emit_float<add<float>, add<double>, narrow_add, true>(decoder, form);
  emit_float<subtract<float>, subtract<double>, narrow_subtract, true>(decoder, form);
}

void decode_float_multiply(Decoder& decoder, Type type) {
  if (decoder.opcode() == "mad") return decode_fuse(decoder, type);
  emit_float<multiply<float>, multiply<double>>(decoder, take_form(decoder, type, 2));
}

// A GPU takes far longer if what is divided is zero, which the time model has to hear of.
template <class T>
const Instruction* divide_exactly(Warp& warp, const Instruction* instruction) {
  if (warp.worker == nullptr) return lanewise<divide<T>>(warp, instruction);  // before the launch
  for (Observer* observer : warp.worker->observers.of_runs) {
    const Lanes<T>& dividends = warp.read<T>(instruction->sources[0]);
    bool has_zero = false;
    for (const unsigned lane : EachLane{warp.active}) has_zero |= dividends[lane] == 0;
    if (has_zero) observer->on_division_of_zero(id_of(warp), *instruction);
  }
  return lanewise<divide<T>>(warp, instruction);
}

void decode_float_divide(Decoder& decoder, Type type) {
  require(type == ptx::kF32 || type == ptx::kF64);
  const bool approximate = type == ptx::kF32 && decoder.take_one_of({"approx", "full"}) == 0;
  const Form form = take_form(decoder, type, 2);
  if (approximate)
    return emit_in_double(decoder, form, over_lanes<divide_approximately>,
                          run_unless_tiny<for_floats<divide_approximately, float, float>>);
  if (type == ptx::kF64) return emit_rounded(decoder, divide_exactly<double>, form.rounding);
  if (is_plain_f32(form)) return emit_rounded(decoder, divide_exactly<float>, form.rounding);
  emit_float<divide<float>, divide<double>>(decoder, form);
}

void decode_float_sign(Decoder& decoder, Type type) {
  const Form form = take_form(decoder, type, 1);
  if (decoder.opcode() == "neg") return emit_float<negate<float>, negate<double>>(decoder, form);
  emit_float<absolute<float>, absolute<double>>(decoder, form);
}

void decode_float_extreme(Decoder& decoder, Type type) {
  const bool greatest = decoder.opcode() == "max";
  Form form = take_form(decoder, type, 2);
  form.keep_nan = decoder.take("NaN");
  form.xor_signs = decoder.take("xorsign") && decoder.take("abs");
  if (form.keep_nan || form.xor_signs) {
    return emit_scalar(
        decoder, form,
        greatest ? each_half<extreme_scalar<true>> : each_half<extreme_scalar<false>>);
  }
  if (greatest) return emit_float<extreme<float, true>, extreme<double, true>>(decoder, form);
  emit_float<extreme<float, false>, extreme<double, false>>(decoder, form);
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
