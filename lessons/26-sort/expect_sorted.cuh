// What a sort must leave in the GPU's memory.
#pragma once

#include <algorithm>
#include <numeric>

#include "../../common/lesson.cuh"
#include "items.cuh"

void sort_on_cpu(Items items, Items spare, int n);  // in sort.cu

// Sorts the first `count` keys on the CPU, in runs of `run`. Each value is its key's position in
// the input, so the values show whether a sort is stable.
inline Expectation expect_sorted(Lesson& lesson, const std::vector<unsigned>& input, int count,
                                 int run, Items d_out, std::vector<unsigned>& keys,
                                 std::vector<unsigned>& values) {
  keys.assign(input.begin(), input.begin() + count);
  values.resize(d_out.values ? count : 0);
  std::iota(values.begin(), values.end(), 0);
  std::vector<unsigned> spare_keys(keys.size()), spare_values(values.size());
  lesson.moves_bytes(2.0 * (keys.size() + values.size()) * sizeof(unsigned));
  lesson.time_cpu([&] {
    for (int first = 0; first < count; first += run) {
      sort_on_cpu({&keys[first], d_out.values ? &values[first] : nullptr},
                  {spare_keys.data(), spare_values.data()}, std::min(run, count - first));
    }
  });

  Expectation of_keys = expect_on_device(d_out.keys, keys);
  if (!d_out.values) return of_keys;
  const Expectation of_values = expect_on_device(d_out.values, values);
  const auto reset = [=] {
    of_keys.reset();
    of_values.reset();
  };
  const auto compare = [=] {
    Comparison found = of_keys.compare();
    if (!found.passed()) return found;
    found = of_values.compare();
    if (!found.passed()) found.fail("these are the values, and the keys are in order");
    return found;
  };
  return {reset, compare};
}
