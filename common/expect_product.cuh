// The Expectation for a matrix product.
#pragma once

#include "expect.cuh"
#include "product_reference.h"

// For float arithmetic the bound is float_sum_bound(k). Both arguments must outlive the result.
template <class T>
Expectation expect_product(const DeviceBuffer<T>& c, const ProductReference& reference,
                           double bound) {
  Expectation expectation;
  expectation.reset = [&c] { CHECK(cudaMemset(c.data(), kPoison, c.bytes())); };
  expectation.compare = [&c, &reference, bound] {
    return reference.compare(c.download().data(), bound);
  };
  return expectation;
}
