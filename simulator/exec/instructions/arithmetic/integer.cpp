// Integer arithmetic, carry chains, dot products and the SIMD video instructions.
#include "exec/decode/function_builder.h"
#include "exec/instructions/arithmetic/form.h"
#include "exec/instructions/lanewise.h"

namespace cudasim::arithmetic {
namespace {

// The low bits of these results depend only on the sources' low bits, so u32 serves 16-bit types.
template <class T>
T add(T a, T b) {
  return a + b;
}
template <class T>
T subtract(T a, T b) {
  return a - b;
}
template <class T>
T negate(T a) {
  return 0 - a;
}
template <class T>
T multiply(T a, T b) {
  return a * b;
}
template <class T>
T multiply_add(T a, T b, T c) {
  return a * b + c;
}

template <class T, class Wide>
Wide multiply_wide(T a, T b) {
  return Wide{a} * b;
}
template <class T, class Wide>
T multiply_high(T a, T b) {
  return static_cast<T>((Wide{a} * b) >> (8 * sizeof(T)));
}
template <class T, class Wide>
u64 multiply_add_wide(T a, T b, u64 c) {
  return static_cast<u64>(Wide{a} * b) + c;
}

template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T maximum(T a, T b) {
  return a > b ? a : b;
}
u32 absolute(s32 a) { return a < 0 ? 0 - static_cast<u32>(a) : a; }

// A GPU does not trap on division by zero: quotient and remainder both have every bit set.
// Doubles divide 32-bit integers exactly and, unlike integers, several at a time.
u32 divide_u32(u32 a, u32 b) {
  const u32 by_zero = b == 0 ? ~0U : 0;
  return static_cast<u32>(static_cast<double>(a) / static_cast<double>(b | by_zero)) | by_zero;
}
u32 divide_s32(s32 a, s32 b) {
  const u32 by_zero = b == 0 ? ~0U : 0;
  const bool overflows = (a == INT32_MIN) & (b == -1);
  const s32 divisor = (overflows | (b == 0)) ? 1 : b;
  return static_cast<u32>(static_cast<s32>(static_cast<double>(a) / divisor)) | by_zero;
}
u32 remainder_u32(u32 a, u32 b) { return (a - divide_u32(a, b) * b) | (b == 0 ? ~0U : 0); }
u32 remainder_s32(s32 a, s32 b) { return (a - divide_s32(a, b) * b) | (b == 0 ? ~0U : 0); }

Results divide_any(const Form& form, const Sources& in) {
  const u64 a = extend(in.a, form.type), b = extend(in.b, form.type);
  if (b == 0) return ~u64{0};
  if (!form.type.is_signed()) return a / b;
  return b == ~u64{0} ? 0 - a : static_cast<u64>(static_cast<s64>(a) / static_cast<s64>(b));
}

Results remainder_any(const Form& form, const Sources& in) {
  return extend(in.b, form.type) == 0 ? ~u64{0} : in.a - divide_any(form, in).first * in.b;
}

enum Part : int { kLow, kHigh, kWide };

u64 product_part(const Form& form, const Sources& in) {
  const u128 product = static_cast<u128>(integer_value(in.a, form.type)) *
                       static_cast<u128>(integer_value(in.b, form.type));
  return static_cast<u64>(form.mode == kHigh ? product >> form.type.bits : product);
}

Results add_carrying(const Form& form, u64 a, u64 b, u64 carry) {
  const u64 mask = low_bits(form.type.bits);
  const u128 sum = u128{a & mask} + (b & mask) + (carry & 1);
  return {static_cast<u64>(sum), static_cast<u64>(sum >> form.type.bits)};
}

// Appends the carry flag as the last source, the last destination or both.
void take_carry(Decoder& decoder, Form& form, bool carry_out) {
  form.carry_in = decoder.opcode().back() == 'c';
  if (form.carry_in) decoder.source(decoder.function().carry_flag(), ptx::kB32);
  if (carry_out) decoder.destination(decoder.function().carry_flag(), ptx::kB32);
}

Results add_scalar(const Form& form, const Sources& in) {
  if (!form.saturate) return add_carrying(form, in.a, in.b, in.c);
  return saturated(integer_value(in.a, form.type) + integer_value(in.b, form.type), form.type);
}

// As in the hardware, the flag holds the carry of a + ~b + 1, which is the opposite of a borrow.
Results subtract_scalar(const Form& form, const Sources& in) {
  if (!form.saturate) return add_carrying(form, in.a, ~in.b, form.carry_in ? in.c : 1);
  return saturated(integer_value(in.a, form.type) - integer_value(in.b, form.type), form.type);
}

Results add_to_product(const Form& form, u64 product, const Sources& in) {
  if (form.mode == kWide) return product + in.c;
  if (!form.saturate) return add_carrying(form, product, in.c, in.d);
  return saturated(integer_value(product, form.type) + integer_value(in.c, form.type), form.type);
}

Handler fast_multiply(Type type, int part) {
  const bool is_signed = type.is_signed();
  if (part == kLow) return type.bits == 64 ? lanewise<multiply<u64>> : lanewise<multiply<u32>>;
  if (part == kWide && type.bits == 16) {
    return is_signed ? lanewise<multiply_wide<s16, s32>> : lanewise<multiply_wide<u16, u32>>;
  }
  if (part == kWide) {
    return is_signed ? lanewise<multiply_wide<s32, s64>> : lanewise<multiply_wide<u32, u64>>;
  }
  if (type.bits == 16) return nullptr;
  if (type.bits == 64)
    return is_signed ? lanewise<multiply_high<s64, s128>> : lanewise<multiply_high<u64, u128>>;
  return is_signed ? lanewise<multiply_high<s32, s64>> : lanewise<multiply_high<u32, u64>>;
}

Handler fast_multiply_add(Type type, int part) {
  if (part == kLow) {
    return type.bits == 64 ? lanewise<multiply_add<u64>> : lanewise<multiply_add<u32>>;
  }
  if (part != kWide || type.bits != 32) return nullptr;
  return type.is_signed() ? lanewise<multiply_add_wide<s32, s64>>
                          : lanewise<multiply_add_wide<u32, u64>>;
}

void decode_multiply_24(Decoder& decoder) {
  Form form{.type = decoder.take_type(), .mode = decoder.take_one_of({"lo", "hi"})};
  require(form.mode >= 0, "it needs .lo or .hi");
  form.saturate = decoder.take("sat");
  take_operands(decoder, form.type, decoder.opcode() == "mad24" ? 3 : 2);
  emit_scalar(decoder, form, [](const Form& form, const Sources& in) {
    const bool is_signed = form.type.is_signed();
    const u64 product = extend(in.a, 24, is_signed) * extend(in.b, 24, is_signed);
    return add_to_product(form, form.mode == kHigh ? product >> 16 : product, in);
  });
}

void decode_sum_of_differences(Decoder& decoder) {
  const Form form{.type = decoder.take_type()};
  take_operands(decoder, form.type, 3);
  emit_scalar(decoder, form, [](const Form& form, const Sources& in) -> Results {
    const bool less = integer_value(in.a, form.type) < integer_value(in.b, form.type);
    return in.c + (less ? in.b - in.a : in.a - in.b);
  });
}

// dp4a and dp2a. The mode is the first byte of b to use.
void decode_dot_product(Decoder& decoder) {
  Form form{.a_type = decoder.take_type(), .b_type = decoder.take_type()};
  form.a_type.bits = decoder.opcode() == "dp4a" ? 8 : 16;
  form.b_type.bits = 8;
  form.mode = form.a_type.bits == 16 && decoder.take_one_of({"lo", "hi"}) == 1 ? 2 : 0;
  take_operands(decoder, ptx::kB32, 3);
  emit_scalar(decoder, form, [](const Form& form, const Sources& in) -> Results {
    u64 sum = in.c;
    for (int i = 0; i * form.a_type.bits < 32; ++i) {
      sum += extend(in.a >> (i * form.a_type.bits), form.a_type) *
             extend(in.b >> (8 * (i + form.mode)), form.b_type);
    }
    return sum;
  });
}

template <bool Greatest>
Results extreme_scalar(const Form& form, const Sources& in) {
  const s128 a = integer_value(in.a, form.type), b = integer_value(in.b, form.type);
  const s128 chosen = Greatest ? maximum(a, b) : minimum(a, b);
  return static_cast<u64>(form.relu ? maximum<s128>(chosen, 0) : chosen);
}

template <class T>
Handler fast_extreme(bool greatest) {
  return greatest ? lanewise<maximum<T>> : lanewise<minimum<T>>;
}

enum VideoOperation : int { kAdd, kSubtract, kAverage, kDistance, kLeast, kGreatest, kFirstTest };

s64 video_element(int operation, s64 a, s64 b) {
  const s64 results[] = {a + b,
                         a - b,
                         (a + b + (a + b >= 0 ? 1 : 0)) >> 1,
                         a < b ? b - a : a - b,
                         minimum(a, b),
                         maximum(a, b),
                         a == b,
                         a != b,
                         (a < b),
                         a <= b,
                         (a > b),
                         a >= b};
  return results[operation];
}

Results video_scalar(const Form& form, const Sources& in) {
  const bool accumulates = form.combine >= 0;
  u64 result = accumulates ? in.c : 0;
  for (unsigned shift = 0; shift < 32; shift += form.type.bits) {
    const s64 value = video_element(form.mode, static_cast<s64>(extend(in.a >> shift, form.a_type)),
                                    static_cast<s64>(extend(in.b >> shift, form.b_type)));
    const u64 bits = form.saturate ? saturated(value, form.type) : value;
    result += accumulates ? bits : (bits & low_bits(form.type.bits)) << shift;
  }
  return result;
}

template <VideoOperation Operation>
void decode_video(Decoder& decoder) {
  Form form{.mode = Operation};
  if (Operation == kFirstTest) {
    const int test = decoder.take_one_of({"eq", "ne", "lt", "le", "gt", "ge"});
    require(test >= 0, "it needs a comparison");
    form.mode += test;
  } else {
    form.type = decoder.take_type();
  }
  form.a_type = decoder.take_type();
  form.b_type = decoder.take_type();
  form.type.bits = form.a_type.bits = form.b_type.bits = decoder.opcode().back() == '4' ? 8 : 16;
  form.saturate = decoder.take("sat");
  form.combine = decoder.take_one_of({"add"});
  take_operands(decoder, ptx::kB32, 3);
  emit_scalar(decoder, form, video_scalar);
}

}  // namespace

void decode_integer_add(Decoder& decoder, Type type) {
  const bool adds = decoder.opcode().starts_with("add");
  Form form{.type = type, .saturate = decoder.take("sat")};
  const bool carry_out = decoder.take("cc");
  take_operands(decoder, type, 2);
  take_carry(decoder, form, carry_out);
  if (type.count == 2) {
    return emit_scalar(decoder, form, adds ? each_half<add_scalar> : each_half<subtract_scalar>);
  }
  if (form.saturate || form.carry_in || carry_out) {
    return emit_scalar(decoder, form, adds ? add_scalar : subtract_scalar);
  }
  if (type.bits == 64) return decoder.emit(adds ? lanewise<add<u64>> : lanewise<subtract<u64>>);
  decoder.emit(adds ? lanewise<add<u32>> : lanewise<subtract<u32>>);
}

void decode_integer_multiply(Decoder& decoder, Type type) {
  const bool adds = decoder.opcode() != "mul";
  Form form{.type = type, .mode = decoder.take_one_of({"lo", "hi", "wide"})};
  require(form.mode >= 0, "it needs .lo, .hi or .wide");
  require(type.count == 1 && (form.mode != kWide || type.bits < 64));
  form.saturate = decoder.take("sat");
  const bool carry_out = decoder.take("cc");
  Type result = type;
  if (form.mode == kWide) result.bits *= 2;
  if (adds) {
    take_operands(decoder, result, {type, type, result});
  } else {
    take_operands(decoder, result, {type, type});
  }
  take_carry(decoder, form, carry_out);
  const Handler fast = (adds ? fast_multiply_add : fast_multiply)(type, form.mode);
  if (fast != nullptr && !form.saturate && !form.carry_in && !carry_out) {
    return decoder.emit(fast, adds ? Flow::Compute : Flow::Product);
  }
  emit_scalar(decoder, form, [](const Form& form, const Sources& in) {
    return add_to_product(form, product_part(form, in), in);
  });
}

void decode_integer_divide(Decoder& decoder, Type type) {
  const bool divides = decoder.opcode() == "div";
  require(type.is_integer() && type.count == 1);
  take_operands(decoder, type, 2);
  if (type.bits != 32) {
    return emit_scalar(decoder, {.type = type}, divides ? divide_any : remainder_any);
  }
  if (divides) return decoder.emit(type.is_signed() ? lanewise<divide_s32> : lanewise<divide_u32>);
  decoder.emit(type.is_signed() ? lanewise<remainder_s32> : lanewise<remainder_u32>);
}

void decode_integer_sign(Decoder& decoder, Type type) {
  require(type.count == 1);
  take_operands(decoder, type, 1);
  if (decoder.opcode() == "neg") {
    return decoder.emit(type.bits == 64 ? lanewise<negate<u64>> : lanewise<negate<u32>>);
  }
  if (type.bits == 32) return decoder.emit(lanewise<absolute>);
  emit_scalar(decoder, {.type = type}, [](const Form& form, const Sources& in) -> Results {
    return integer_value(in.a, form.type) < 0 ? 0 - in.a : in.a;
  });
}

void decode_integer_extreme(Decoder& decoder, Type type) {
  const bool greatest = decoder.opcode() == "max";
  const Form form{.type = type, .relu = decoder.take("relu")};
  take_operands(decoder, type, 2);
  if (type.count == 2 || form.relu) {
    return emit_scalar(
        decoder, form,
        greatest ? each_half<extreme_scalar<true>> : each_half<extreme_scalar<false>>);
  }
  if (type.bits == 16)
    return decoder.emit(type.is_signed() ? fast_extreme<s16>(greatest)
                                         : fast_extreme<u16>(greatest));
  if (type.bits == 64)
    return decoder.emit(type.is_signed() ? fast_extreme<s64>(greatest)
                                         : fast_extreme<u64>(greatest));
  decoder.emit(type.is_signed() ? fast_extreme<s32>(greatest) : fast_extreme<u32>(greatest));
}

void add_integer_opcodes(OpcodeTable& table) {
  table["addc"] = table["subc"] = [](Decoder& d) { decode_integer_add(d, d.take_type()); };
  table["madc"] = [](Decoder& d) { decode_integer_multiply(d, d.take_type()); };
  table["rem"] = [](Decoder& d) { decode_integer_divide(d, d.take_type()); };
  table["mul24"] = table["mad24"] = decode_multiply_24;
  table["sad"] = decode_sum_of_differences;
  table["dp4a"] = table["dp2a"] = decode_dot_product;
  table["vadd2"] = table["vadd4"] = decode_video<kAdd>;
  table["vsub2"] = table["vsub4"] = decode_video<kSubtract>;
  table["vavrg2"] = table["vavrg4"] = decode_video<kAverage>;
  table["vabsdiff2"] = table["vabsdiff4"] = decode_video<kDistance>;
  table["vmin2"] = table["vmin4"] = decode_video<kLeast>;
  table["vmax2"] = table["vmax4"] = decode_video<kGreatest>;
  table["vset2"] = table["vset4"] = decode_video<kFirstTest>;
}

}  // namespace cudasim::arithmetic
