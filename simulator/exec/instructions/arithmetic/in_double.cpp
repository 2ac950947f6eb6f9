#include "exec/instructions/arithmetic/in_double.h"

#include <cmath>

#include "exec/instructions/arithmetic/half_vectors.h"
#include "exec/warp.h"

namespace cudasim::arithmetic {
namespace {

struct InDouble {
  Form form;
  FloatFormat format;
  DoubleOperation operation;
  FloatOperation for_halves;
};

template <class Out, class In, class Function>
void convert_lanes(const Lanes<In>& in, Lanes<Out>& out, Function function) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) out[lane] = function(in[lane]);
}

void widen(const InDouble& detail, const Lanes<u32>& registers, unsigned shift, Doubles& values) {
  const auto sign = static_cast<u32>(detail.format.sign());
  const auto least = static_cast<u32>(detail.form.flush ? detail.format.smallest_normal() : 0);
  Lanes<u32> bits;
  convert_lanes(registers, bits, [=](u32 whole) {
    const u32 value = whole >> shift;
    return (value & (sign - 1)) < least ? value & sign : value;
  });
  if (detail.form.type.kind == Kind::BFloat) {
    convert_lanes(bits, bits, [](u32 value) { return value << 16; });
  } else if (detail.form.type.bits == 16) {
    convert_lanes(bits, bits, [](u32 value) {
      return std::bit_cast<u32>(f16_to_float(static_cast<u16>(value)));
    });
  }
  convert_lanes(bits, values, [](u32 value) { return std::bit_cast<float>(value); });
}

// As float_result, for a whole warp.
void narrow(const InDouble& detail, Doubles& values, Lanes<u32>& bits) {
  const Form& form = detail.form;
  const FloatFormat format = detail.format;
  if (form.saturate || form.relu) {
    const double most = form.saturate ? 1 : HUGE_VAL, for_nan = form.saturate ? 0 : NAN;
    convert_lanes(values, values, [=](double value) {
      const double below_most = value > most ? most : value;
      const double clamped = below_most > 0 ? below_most : 0;
      return value == value ? clamped : for_nan;
    });
  }
  // Adding a large enough power of two, and taking it away, rounds off all below the last place.
  const double normal = power_of_two(1 - format.bias());
  const double scale = power_of_two(kDoubleFormat.fraction_bits - format.fraction_bits);
  const double least = form.flush ? normal * (1 - power_of_two(-format.fraction_bits - 2)) : 0;
  Lanes<float> rounded;
  convert_lanes(values, rounded, [=](double value) {
    const double magnitude = std::abs(value);
    const auto power = std::bit_cast<double>(std::bit_cast<u64>(value) & kDoubleFormat.infinity());
    const double from_normal = power > normal ? power : normal;
    const double large = (from_normal < 0x1p200 ? from_normal : 0x1p200) * scale;
    const double nearest = magnitude + large - large;
    return static_cast<float>(std::copysign(magnitude < least ? 0 : nearest, value));
  });
  if (form.type.kind == Kind::BFloat) {
    convert_lanes(rounded, bits, [](float value) { return float_to_bf16(value); });
  } else if (form.type.bits == 16) {
    convert_lanes(rounded, bits, [](float value) { return float_to_f16(value); });
  } else {
    convert_lanes(rounded, bits,
                  [](float value) { return std::bit_cast<u32>(with_gpu_nan(value)); });
  }
}

// Whether the product of any two such values is exact as a float.
bool is_moderate(const Lanes<float>& values, LaneMask lanes) {
  constexpr u32 kLeast = std::bit_cast<u32>(0x1p-60F), kMost = std::bit_cast<u32>(0x1p60F);
  LaneMask extreme = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const u32 magnitude = std::bit_cast<u32>(values[lane]) & 0x7fffffff;
    extreme |= (magnitude != 0) & (magnitude - kLeast > kMost - kLeast) ? kLaneBits[lane] : 0;
  }
  return (extreme & lanes) == 0;
}

template <bool kIsBFloat>
[[gnu::flatten]] const Instruction* run_in_float(Warp& warp, const Instruction* instruction) {
  const auto& detail = instruction->detail<InDouble>();
  Lanes<u32> results;
  for (unsigned shift = 0; shift < 16U * detail.form.type.count; shift += 16) {
    std::array<Lanes<float>, 3> values;
    Lanes<float>* next = values.data();
    for (const Operand source : instruction->sources) {
      const Lanes<u32>& given = warp.read<u32>(source);
      Lanes<float>& widened = *next++;
      if constexpr (kIsBFloat) {
        convert_lanes(given, widened,
                      [=](u32 both) { return std::bit_cast<float>(both >> shift << 16); });
        if (!is_moderate(widened, warp.active)) return run_in_double(warp, instruction);
      } else {
        for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
          store_vector(&widened[lane], f16s_to_floats(load_vector(&given[lane]) >> shift & 0xffff));
      }
    }
    detail.for_halves(values);
    Lanes<u32> bits;
    if constexpr (kIsBFloat) {
      convert_lanes(values[0], bits, [](float value) { return float_to_bf16(value); });
    } else {
      for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes)
        store_vector(&bits[lane], floats_to_f16s(load_vector(&values[0][lane])));
    }
    for (unsigned lane = 0; lane < kWarpSize; lane += kVectorLanes) {
      const Vector own = load_vector(&bits[lane]);
      store_vector(&results[lane], shift == 0 ? own : load_vector(&results[lane]) | own << 16);
    }
  }
  warp.write(instruction->destinations[0], results);
  return instruction + 1;
}

}  // namespace

const Instruction* run_in_double(Warp& warp, const Instruction* instruction) {
  const auto& detail = instruction->detail<InDouble>();
  Lanes<u32> results{}, bits;
  for (unsigned shift = 0; shift < 16U * detail.form.type.count; shift += 16) {
    std::array<Doubles, 3> values;
    Doubles* next = values.data();
    for (const Operand source : instruction->sources)
      widen(detail, warp.read<u32>(source), shift, *next++);
    detail.operation(values);
    narrow(detail, values[0], bits);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) results[lane] |= bits[lane] << shift;
  }
  warp.write(instruction->destinations[0], results);
  return instruction + 1;
}

void emit_in_double(Decoder& decoder, const Form& form, DoubleOperation operation, Handler for_f32,
                    FloatOperation for_halves) {
  require(form.rounding == Rounding::NearestEven, "this rounding");
  decoder.attach(InDouble{form, format_of(form.type), operation, for_halves});
  if (form.saturate || form.relu) return decoder.emit(run_in_double);
  if (form.type == ptx::kF32) return decoder.emit(for_f32);
  if (form.flush || for_halves == nullptr) return decoder.emit(run_in_double);
  decoder.emit(form.type.kind == Kind::BFloat ? run_in_float<true> : run_in_float<false>);
}

}  // namespace cudasim::arithmetic
