// A tensor core does not add floating-point terms one at a time. It takes a step's exact products
// and the old sum, lines them all up with the largest exponent among them, drops the bits that
// fall off the end, adds what is left exactly, and truncates the total to a float.
#include "exec/instructions/matrix/tensor_core.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "exec/instructions/arithmetic/form.h"

namespace cudasim::matrix {
namespace {

using arithmetic::extend;
using arithmetic::format_of;

// Eight columns are worked on together, in the vector types that g++ and clang share.
constexpr unsigned kWidth = 8;
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Integers = s32 __attribute__((vector_size(4 * kWidth)));

// Stand-in exponents, far enough from the real ones to survive being added to any other.
constexpr s32 kZeroExponent = -1000;
constexpr s32 kNotFiniteExponent = 4000;
constexpr s32 kLeastSharedExponent = -133;

// Eight values, as significand * 2^exponent.
struct Split {
  Floats significand;
  Integers exponent;
};

// A tf32 value lies in the top of a float, whose other bits are ignored.
unsigned padding_bits(Type type) { return type.kind == Kind::Tf32 ? 13 : 0; }

inline void split(const u64* elements, FloatFormat format, unsigned padding, Split& out) {
  Integers bits;
  for (unsigned i = 0; i < kWidth; ++i) bits[i] = static_cast<s32>(elements[i] >> padding);
  const Integers magnitude = bits & static_cast<s32>(format.sign() - 1);
  const Integers field = magnitude >> format.fraction_bits;
  const Integers exponent = field == 0 ? 1 : field;
  const Integers whole = magnitude - ((exponent - 1) << format.fraction_bits);
  out.significand = __builtin_convertvector(bits == magnitude ? whole : -whole, Floats) *
                    (1.0F / static_cast<float>(format.smallest_normal()));
  out.exponent = magnitude == 0 ? kZeroExponent : exponent - format.bias();
  out.exponent = magnitude > static_cast<s32>(format.largest()) ? kNotFiniteExponent : out.exponent;
}

void split(const Matrix& matrix, Type type, std::vector<Split>& out) {
  const FloatFormat format = format_of(type);
  out.resize(matrix.bits.size() / kWidth);
  for (size_t i = 0; i < out.size(); ++i)
    split(&matrix.bits[i * kWidth], format, padding_bits(type), out[i]);
}

// Adds significand * 2^shift, without its fraction.
inline void add_term(Integers& total, const Floats& significand, const Integers& shift) {
  const Integers scale = (shift < -127 ? 0 : shift + 127) << 23;
  Floats factor;
  std::memcpy(&factor, &scale, sizeof factor);
  total += __builtin_convertvector(significand * factor, Integers);
}

u64 rounded_sum(const Product& product, s64 total, s32 exponent) {
  const u64 magnitude = total < 0 ? -total : total;
  if (total == 0) return 0;
  if (product.sum.bits == 16) {
    const u64 half =
        encode_float(kF16Format, total < 0, magnitude, exponent, Rounding::NearestEven);
    return kF16Format.magnitude(half) == 0 ? 0 : half;
  }
  const double exact = static_cast<double>(total) * power_of_two(exponent);
  const int dropped = 52 - std::min(product.fraction_bits, kFloatFormat.fraction_bits);
  const auto truncated = std::bit_cast<double>(std::bit_cast<u64>(exact) >> dropped << dropped);
  if (std::abs(truncated) >= 0x1p-126) return std::bit_cast<u32>(static_cast<float>(truncated));
  const u64 subnormal = encode_float(kFloatFormat, truncated, Rounding::TowardZero);
  return kFloatFormat.magnitude(subnormal) == 0 ? 0 : subnormal;
}

// The result is an infinity or a NaN, so rounding does not come into it.
u64 not_finite_sum(const Product& product, const Operands& operands, unsigned row, unsigned column,
                   unsigned first) {
  const auto value = [](const Matrix& matrix, Type type, unsigned i, unsigned j) {
    return decode_float(format_of(type), matrix.bits[i * matrix.columns + j] >> padding_bits(type));
  };
  double sum = value(operands.sums, product.sum, row, column);
  for (unsigned k = first; k < first + product.step; ++k) {
    const double term =
        value(operands.a, product.a, row, k) * value(operands.b, product.b, k, column);
    sum += product.negated ? -term : term;
  }
  return encode_float(format_of(product.sum), sum);
}

// One for each thread. A plain thread_local would be gone when a static object's destructor
// launches a kernel.
template <class T>
T& scratch() {
  thread_local T* own = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(own, nullptr); }
  };
  thread_local const Owner owner;
  if (own == nullptr) own = new T;
  return *own;
}

struct SplitFactors {
  std::vector<Split> a, b;
};

// One step, for eight sums of a row.
void add_step(const Product& product, const SplitFactors& factors, Operands& operands, unsigned row,
              unsigned column, unsigned first) {
  const size_t b_stride = operands.b.columns / kWidth;
  const Split* b = &factors.b[first * b_stride + column / kWidth];
  const Split* a = factors.a.data();
  const unsigned a_first = row * operands.a.columns + first;
  u64* sums = &operands.sums.bits[row * operands.sums.columns + column];

  Split old;
  split(sums, product.sum.bits == 16 ? kF16Format : kFloatFormat, 0, old);
  Integers largest = old.exponent < kLeastSharedExponent ? kLeastSharedExponent : old.exponent;
  for (unsigned k = 0, i = a_first; k < product.step; ++k, ++i) {
    const Integers exponent = a[i / kWidth].exponent[i % kWidth] + b[k * b_stride].exponent;
    largest = exponent > largest ? exponent : largest;
  }

  // Together the terms may need 33 bits, so they go into two totals.
  const Integers last_place = largest - product.fraction_bits;
  Integers even{}, odd{};
  add_term(even, old.significand, old.exponent - last_place);
  const auto add_product = [&](Integers& total, unsigned k) {
    const Split& left = a[(a_first + k) / kWidth];
    const Split& right = b[k * b_stride];
    const unsigned place = (a_first + k) % kWidth;
    add_term(total, left.significand[place] * right.significand,
             left.exponent[place] + right.exponent - last_place);
  };
  for (unsigned k = 0; k < product.step; k += 2) {
    add_product(even, k);
    add_product(odd, k + 1);
  }
  for (unsigned i = 0; i < kWidth; ++i) {
    sums[i] = largest[i] > kNotFiniteExponent / 2
                  ? not_finite_sum(product, operands, row, column + i, first)
                  : rounded_sum(product, s64{even[i]} + odd[i], last_place[i]);
  }
}

void multiply_add_floats(const Product& product, Operands& operands) {
  auto& factors = scratch<SplitFactors>();
  split(operands.a, product.a, factors.a);
  split(operands.b, product.b, factors.b);
  if (product.negated) {
    for (Split& values : factors.a) values.significand = -values.significand;
  }
  for (unsigned first = 0; first < operands.a.columns; first += product.step) {
    for (unsigned column = 0; column < operands.sums.columns; column += kWidth) {
      for (unsigned row = 0; row < operands.sums.rows; ++row)
        add_step(product, factors, operands, row, column, first);
    }
  }
}

// Double precision is a plain chain of fused multiply-adds.
u64 double_sum(const Product&, const u64* a, const u64* b, const Matrix& shape_of_b, u64 old) {
  auto sum = std::bit_cast<double>(old);
  for (size_t k = 0; k < shape_of_b.rows; ++k) {
    sum = std::fma(std::bit_cast<double>(a[k]), std::bit_cast<double>(b[k * shape_of_b.columns]),
                   sum);
  }
  return std::bit_cast<u64>(sum);
}

u64 integer_sum(const Product& product, const u64* a, const u64* b, const Matrix& shape_of_b,
                u64 old) {
  u64 sum = extend(old, product.sum);
  for (size_t k = 0; k < shape_of_b.rows; ++k) {
    const u64 left = extend(a[k], product.a), right = extend(b[k * shape_of_b.columns], product.b);
    sum += product.exclusive ? left ^ right : left * right;
  }
  return static_cast<u32>(
      product.saturate ? arithmetic::saturated(static_cast<s64>(sum), product.sum) : sum);
}

void spread_taints(Operands& operands) {
  Matrix& sums = operands.sums;
  if (operands.a.taints.empty() && operands.b.taints.empty() && sums.taints.empty()) return;
  std::vector<Taint> rows(sums.rows), columns(sums.columns);
  for (size_t cell = 0; cell < operands.a.taints.size(); ++cell) {
    if (operands.a.taints[cell]) rows[cell / operands.a.columns] = operands.a.taints[cell];
  }
  for (size_t cell = 0; cell < operands.b.taints.size(); ++cell) {
    if (operands.b.taints[cell]) columns[cell % sums.columns] = operands.b.taints[cell];
  }
  sums.taints.resize(sums.bits.size());
  for (size_t cell = 0; cell < sums.taints.size(); ++cell) {
    Taint& taint = sums.taints[cell];
    if (!taint) taint = rows[cell / sums.columns];
    if (!taint) taint = columns[cell % sums.columns];
    taint = taint.spread();
  }
}

}  // namespace

Operands& scratch_operands() { return scratch<Operands>(); }

void check_product(const Product& product, Shape shape) {
  const auto fits = [&](Type factor) {
    if (product.sum.is_integer()) return factor.is_integer() && factor.bits <= 8;
    if (product.sum == ptx::kF64) return factor == ptx::kF64;
    return !factor.is_integer() && (factor.bits <= 16 || factor.kind == Kind::Tf32);
  };
  arithmetic::require(fits(product.a) && fits(product.b) && product.a.bits == product.b.bits &&
                      (product.sum.is_integer() || product.sum.kind == Kind::Float));
  arithmetic::require(product.sum.is_integer() || shape.k <= 32, "a matrix of this shape");
}

void multiply_add(const Product& product, Operands& operands) {
  spread_taints(operands);
  if (!product.sum.is_integer() && product.sum.bits != 64)
    return multiply_add_floats(product, operands);
  const auto sum_of = product.sum.is_integer() ? integer_sum : double_sum;
  auto& [a, b, sums] = operands;
  for (size_t cell = 0; cell < sums.bits.size(); ++cell) {
    sums.bits[cell] = sum_of(product, &a.bits[cell / sums.columns * a.columns],
                             &b.bits[cell % sums.columns], b, sums.bits[cell]);
  }
}

}  // namespace cudasim::matrix
