#include "common/compare.h"

#include <gmock/gmock.h>

#include "common/product_reference.h"
#include "common/random.h"

using testing::HasSubstr;

namespace {

template <class T, class Reference>
Comparison compared(const std::vector<T>& got, const std::vector<Reference>& want,
                    Tolerance tolerance = {}, size_t columns = 0) {
  Comparison comparison(tolerance, columns);
  comparison.add(got.data(), want.data(), want.size());
  return comparison;
}

bool accepts(float got, double want, Tolerance tolerance = {}) {
  return compared(std::vector{got}, std::vector{want}, tolerance).passed();
}

float poison() {
  float value;
  memset(&value, 0xFF, sizeof value);
  return value;
}

TEST(Compare, ExactMeansExact) {
  EXPECT_TRUE(accepts(1, 1));
  EXPECT_TRUE(accepts(-0.0f, 0));
  EXPECT_FALSE(accepts(std::nextafter(1.0f, 2.0f), 1));
}

TEST(Compare, NanAndInfinityFailHoweverLooseTheTolerance) {
  EXPECT_FALSE(accepts(NAN, 1, absolute_error(1e30)));
  EXPECT_FALSE(accepts(INFINITY, 1, relative_error(1e30)));
  EXPECT_FALSE(accepts(1, NAN, absolute_error(1e30)));
  EXPECT_FALSE(accepts(1, INFINITY, relative_error(1e30)));
  EXPECT_FALSE(accepts(-INFINITY, INFINITY, relative_error(1e30)));
}

TEST(Compare, NanAndInfinityPassWhereExpectedButPoisonDoesNot) {
  EXPECT_TRUE(accepts(NAN, NAN));
  EXPECT_TRUE(accepts(INFINITY, INFINITY));
  EXPECT_TRUE(accepts(INFINITY, 1e60));
  EXPECT_FALSE(accepts(poison(), NAN));
}

TEST(Compare, LargeIntegersThatShareADoubleDiffer) {
  EXPECT_FALSE(compared(std::vector{(1LL << 60) + 1}, std::vector{1LL << 60}).passed());
}

TEST(Compare, EachToleranceUsesItsOwnScale) {
  EXPECT_TRUE(accepts(100.5, 100, absolute_error(0.5)));
  EXPECT_FALSE(accepts(101, 100, absolute_error(0.5)));
  EXPECT_TRUE(accepts(101, 100, relative_error(0.011)));
  EXPECT_FALSE(accepts(0.01f, 0, relative_error(0.011)));
  EXPECT_TRUE(accepts(0.01f, 0, relative_error(0.011, 1)));
  const std::vector<double> scales = {1, 1000};
  EXPECT_TRUE(compared(std::vector{0, 5}, std::vector{0, 0}, scaled_error(0.01, scales)).passed());
  EXPECT_FALSE(compared(std::vector{5, 0}, std::vector{0, 0}, scaled_error(0.01, scales)).passed());
}

TEST(Compare, FailureGivesTheFirstBothValuesTheCountAndTheLast) {
  const std::vector<float> got = {1, 2, 9, 4, poison(), 6}, want = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(compared(got, want, {}, 3).failure(),
            "first wrong at index 2 (row 0, column 2): got 9, expected 3; 2 of 6 differ, the last "
            "at index 4 (row 1, column 1); 1 were never written");
}

TEST(Compare, ErrorIsRelativeInTheTwoNorm) {
  EXPECT_DOUBLE_EQ(compared(std::vector{3, 5}, std::vector{3, 4}, absolute_error(2)).error(), 0.2);
}

TEST(Compare, FloatSumBoundHoldsAndIsNotSlack) {
  Random random(7);
  for (const size_t terms : {1, 2, 7, 100, 4096}) {
    double worst = 0;
    for (int trial = 0; trial < 200; ++trial) {
      float sum = 0;
      double exact = 0;
      for (const float term : random.floats(terms, 0, 1)) {
        sum += term * 1.1f;
        exact += term * static_cast<double>(1.1f);
      }
      worst = std::max(worst, std::fabs(sum - exact) / exact);
    }
    EXPECT_LT(worst, float_sum_bound(terms));
    EXPECT_GT(worst, float_sum_bound(terms) / 10);
  }
}

TEST(Random, IsSeededSignedAndInRange) {
  Random random(1);
  const std::vector<float> first = random.floats(1000);
  EXPECT_EQ(first, Random(1).floats(1000));
  EXPECT_NE(first, Random(2).floats(1000));
  EXPECT_NE(first, random.floats(1000));
  EXPECT_NEAR(*std::min_element(first.begin(), first.end()), -0.99, 0.01);
  EXPECT_NEAR(*std::max_element(first.begin(), first.end()), 0.99, 0.01);
  const std::vector<float> integers = random.integers<float>(200, -2, 1);
  EXPECT_THAT(std::set(integers.begin(), integers.end()), testing::ElementsAre(-2, -1, 0, 1));
}

TEST(Random, NormalsHaveMeanZeroAndVarianceOne) {
  double sum = 0, squares = 0;
  for (const float value : Random(3).normals(20001)) {
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 20001, 0, 0.03);
  EXPECT_NEAR(squares / 20001, 1, 0.05);
}

struct Product {
  Product(size_t m, size_t n, size_t k, float low = -1) : c(m * n) {
    Random random(m + n + k);
    a = random.floats(m * k, low);
    b = random.floats(k * n, low);
    for (size_t i = 0; i < m * n; ++i) {
      for (size_t p = 0; p < k; ++p) c[i] += a[i / n * k + p] * b[p * n + i % n];
    }
  }
  std::vector<float> a, b, c;
};

TEST(ProductReference, AcceptsAFloatProductByEitherMethod) {
  Random random(5);
  for (int trial = 0; trial < 30; ++trial) {
    const std::vector<size_t> size = random.integers<size_t>(3, 1, 70);
    const size_t m = size[0], n = size[1], k = size[2];
    const Product product(m, n, k, trial % 2 ? 0 : -1);
    for (const double most_multiplies : {0.0, 1e9}) {
      const ProductReference reference(product.a, product.b, m, n, k, most_multiplies);
      EXPECT_EQ(reference.in_full(), most_multiplies > 0 || m <= 8);
      EXPECT_EQ(reference.compare(product.c.data(), float_sum_bound(k)).failure(), "");
    }
  }
}

TEST(ProductReference, ProjectionsCoverEveryElement) {
  constexpr size_t kM = 29, kN = 53, kK = 31;
  Product product(kM, kN, kK);
  const ProductReference reference(product.a, product.b, kM, kN, kK, 0);
  EXPECT_THAT(reference.method(), HasSubstr("8 whole rows"));
  for (float& element : product.c) {
    const float right = element;
    for (const float wrong : {right + 1e-3f, poison()}) {
      element = wrong;
      ASSERT_FALSE(reference.compare(product.c.data(), float_sum_bound(kK)).passed());
    }
    element = right;
  }
}

TEST(ProductReference, ProjectionsSeeSwappedNeighbours) {
  Product product(40, 160, 9);
  const ProductReference reference(product.a, product.b, 40, 160, 9, 0);
  for (size_t row = 0; row < 40; ++row) {
    std::vector<float> c = product.c;
    std::swap(c[row * 160 + row], c[row * 160 + row + 1]);
    EXPECT_FALSE(reference.compare(c.data(), float_sum_bound(9)).passed()) << row;
  }
}

TEST(ProductReference, InputsThatAreNotFiniteAreCheckedInFull) {
  Product product(20, 20, 20);
  product.b[7] = INFINITY;
  EXPECT_TRUE(ProductReference(product.a, product.b, 20, 20, 20, 0).in_full());
}

}  // namespace
