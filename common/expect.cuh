// Ties a variant's output to the reference that it must match.
#pragma once

#include <functional>
#include <vector>

#include "compare.h"
#include "device_buffer.cuh"

// The functions below fill one of these in. A lesson with an unusual output can write its own.
struct Expectation {
  // Runs before every launch, untimed, so that a variant cannot pass on the last one's answer.
  std::function<void()> reset;
  std::function<Comparison()> compare;
};

// The output, the reference and the tolerance's scales must outlive the Expectation.
template <class T, class Reference>
Expectation expect_on_device(T* output, const std::vector<Reference>& reference,
                             Tolerance tolerance = {}, size_t columns = 0) {
  const size_t count = reference.size();
  const Reference* want = reference.data();
  Expectation expectation;
  expectation.reset = [=] { CHECK(cudaMemset(output, kPoison, count * sizeof(T))); };
  expectation.compare = [=] {
    // Piece by piece, so that a huge output needs no second copy on the host.
    std::vector<T> piece(count < 1 << 20 ? count : 1 << 20);
    Comparison comparison(tolerance, columns);
    for (size_t first = 0; first < count; first += piece.size()) {
      const size_t size = count - first < piece.size() ? count - first : piece.size();
      CHECK(cudaMemcpy(piece.data(), output + first, size * sizeof(T), cudaMemcpyDefault));
      comparison.add(piece.data(), want + first, size, first);
    }
    return comparison;
  };
  return expectation;
}

// For an output that the host can read: pageable, pinned or managed memory.
template <class T, class Reference>
Expectation expect_on_host(T* output, const std::vector<Reference>& reference,
                           Tolerance tolerance = {}, size_t columns = 0) {
  const size_t count = reference.size();
  const Reference* want = reference.data();
  Expectation expectation;
  expectation.reset = [=] { memset(static_cast<void*>(output), kPoison, count * sizeof(T)); };
  expectation.compare = [=] {
    Comparison comparison(tolerance, columns);
    comparison.add(output, want, count);
    return comparison;
  };
  return expectation;
}

template <class T, class Reference>
Expectation expect(const DeviceBuffer<T>& output, const std::vector<Reference>& reference,
                   Tolerance tolerance = {}, size_t columns = 0) {
  if (output.size() != reference.size()) {
    fprintf(stderr, "The output has %zu elements but its reference has %zu.\n", output.size(),
            reference.size());
    exit(kExitWrong);
  }
  return expect_on_device(output.data(), reference, tolerance, columns);
}

// A temporary reference would be gone before the comparison.
template <class T, class Reference>
Expectation expect(const DeviceBuffer<T>&, std::vector<Reference>&&, Tolerance = {},
                   size_t = 0) = delete;
