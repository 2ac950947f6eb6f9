// Turns a function on one lane's values into a handler for the warp.
#pragma once

#include <utility>

#include "exec/warp.h"

namespace cudasim {

// A bool stands for a predicate.
template <class T>
constexpr Stored<T> to_stored(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? ~u32{0} : 0;
  } else {
    return static_cast<Stored<T>>(value);
  }
}

// Calls use(results, sources...), which are arrays of lanes.
template <auto Operation, class Use, class Result, class... Arguments, size_t... Index>
[[gnu::always_inline]] inline auto apply_to_lanes(const Warp& warp, const Instruction& instruction,
                                                  Use use, Result (*)(Arguments...),
                                                  std::index_sequence<Index...>) {
  const auto apply = [&](const Lanes<Stored<Arguments>>&... sources) {
    Lanes<Stored<Result>> results;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      results[lane] = to_stored(Operation(static_cast<Arguments>(sources[lane])...));
    }
    return use(results, sources...);
  };
  return apply(warp.read<Arguments>(std::get<Index>(instruction.inputs))...);
}

template <class Result, class... Arguments>
constexpr auto argument_indices(Result (*)(Arguments...)) {
  return std::index_sequence_for<Arguments...>{};
}

// What a pure instruction's handler ends with. The call compiles to a jump, which is much quicker
// than a return to the interpreter.
[[gnu::always_inline]] inline const Instruction* go_on(Warp& warp, const Instruction* from) {
  const Instruction* const next = from + 1;
  return from->chains && warp.frame->taints.unused() ? next->run(warp, next) : next;
}

// The operation runs on inactive lanes too, so that the loop vectorises. It must be cheap, and
// safe for any bits.
template <auto Operation>
[[gnu::flatten]] const Instruction* lanewise(Warp& warp, const Instruction* instruction) {
  const auto write = [&](const auto& results, const auto&... /*sources*/) {
    warp.write(instruction->result, results);
  };
  apply_to_lanes<Operation>(warp, *instruction, write, Operation, argument_indices(Operation));
  return go_on(warp, instruction);
}

}  // namespace cudasim
