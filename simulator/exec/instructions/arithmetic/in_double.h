// Runs an instruction on f32, f16 or bf16 values in three passes over the warp: widen the sources
// to double precision, compute, and round. So each operation and each modifier is written once.
#pragma once

#include "exec/instructions/arithmetic/form.h"
#include "exec/instructions/lanewise.h"

namespace cudasim::arithmetic {

using Doubles = Lanes<double>;

// Replaces the first source with the result, which must be exact enough to be rounded again.
using DoubleOperation = void (*)(std::array<Doubles, 3>& sources);

// The same for f16 and bf16 values of moderate size, which single precision serves.
using FloatOperation = void (*)(std::array<Lanes<float>, 3>& sources);

template <auto Function, class T>
T call_with_enough(const T& a, const T& b, const T& c) {
  if constexpr (std::is_invocable_v<decltype(Function), T>) {
    return Function(a);
  } else if constexpr (std::is_invocable_v<decltype(Function), T, T>) {
    return Function(a, b);
  } else {
    return Function(a, b, c);
  }
}

template <auto Function, class T = double>
[[gnu::flatten]] void over_lanes(std::array<Lanes<T>, 3>& sources) {
  auto& [a, b, c] = sources;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    a[lane] = call_with_enough<Function>(a[lane], b[lane], c[lane]);
}

const Instruction* run_in_double(Warp& warp, const Instruction* instruction);

// The same for f32 with no modifier but .ftz, which changes nothing unless a value is tiny.
template <auto Operation>
[[gnu::flatten]] const Instruction* run_unless_tiny(Warp& warp, const Instruction* instruction) {
  const auto write = [&](const auto& results, const auto&... sources) {
    const auto is_tiny = [](float value) -> u32 {
      return (std::bit_cast<u32>(value) << 1) - 1 < std::bit_cast<u32>(0x1p-126F) << 1 ? ~0U : 0;
    };
    LaneMask tiny = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      tiny |= (is_tiny(results[lane]) | ... | is_tiny(sources[lane])) & kLaneBits[lane];
    if ((tiny & warp.active) != 0) return false;
    warp.write(instruction->result, results);
    return true;
  };
  return apply_to_lanes<Operation>(warp, *instruction, write, Operation,
                                   argument_indices(Operation))
             ? instruction + 1
             : run_in_double(warp, instruction);
}

// Rounds to nearest. Other directions are left to emit_scalar. The last two are quicker ways to the
// same result: a run_unless_tiny, and for 16 bits an operation or null.
void emit_in_double(Decoder& decoder, const Form& form, DoubleOperation operation, Handler for_f32,
                    FloatOperation for_halves = nullptr);

}  // namespace cudasim::arithmetic
