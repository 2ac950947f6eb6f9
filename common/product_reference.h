// The reference for C = A * B, in double. A is m x k, B is k x n, and all three are row-major.
//
// A small product is computed in full. A large one would take the CPU minutes, so it is checked in
// two cheaper ways: some whole rows, element by element, and random projections, which cover every
// element. For any vector r, C r must equal A (B r), and that takes no matrix product.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "compare.h"
#include "random.h"

class ProductReference {
 public:
  static constexpr double kMostMultipliesInFull = 1 << 28;

  ProductReference(const std::vector<float>& a, const std::vector<float>& b, size_t m, size_t n,
                   size_t k, double most_multiplies = kMostMultipliesInFull)
      : m_(m), n_(n), groups_(n < kGroups ? n : kGroups) {
    Random random(m * 1000003 + n * 1009 + k);
    size_t rows = static_cast<size_t>(most_multiplies / static_cast<double>(n * k));
    if (rows < kFewestRows) rows = kFewestRows;
    // An infinity or a NaN would spread over a whole projection and hide the other elements.
    if (rows > m || !all_finite(a) || !all_finite(b)) rows = m;
    // One row from each of `rows` equal bands. Mistakes gather at the edges, so take those too.
    for (size_t band = 0; band < rows; ++band) {
      const size_t begin = band * m / rows, end = (band + 1) * m / rows;
      rows_.push_back(begin + random.bits() % (end - begin));
    }
    rows_.front() = 0;
    rows_.back() = m - 1;
    multiply_rows(a.data(), b.data(), k);
    if (!in_full()) project(a.data(), b.data(), k, random);
  }

  bool in_full() const { return rows_.size() == m_; }

  // For the lesson to print.
  std::string method() const {
    if (in_full()) return "Every element is checked against a product in double.";
    return formatted("Checked in double: %zu whole rows, and every element by random projection.",
                     rows_.size());
  }

  // An element is right if its error is at most `bound` times that element of |A| * |B|.
  template <class T>
  Comparison compare(const T* c, double bound) const {
    Comparison comparison(relative_error(bound), n_);
    for (size_t i = 0; i < rows_.size(); ++i) {
      for (size_t column = 0; column < n_; ++column) {
        const size_t index = rows_[i] * n_ + column;
        comparison.add_element(index, c[index], values_[i * n_ + column], scales_[i * n_ + column]);
      }
    }
    if (!in_full()) compare_projections(c, bound, comparison);
    return comparison;
  }

 private:
  // Each row is projected in this many groups of columns. The narrower a group, the smaller the
  // error that stands out from its neighbours' rounding.
  static constexpr size_t kGroups = 16;
  static constexpr size_t kFewestRows = 8;

  static bool all_finite(const std::vector<float>& values) {
    for (float value : values) {
      if (!std::isfinite(value)) return false;
    }
    return true;
  }

  size_t group_begin(size_t group) const { return group * n_ / groups_; }

  // sums += factor * row, and scales += |factor| * |row_scales|.
  template <class T>
  static void add_row(double factor, const T* row, const T* row_scales, size_t count, double* sums,
                      double* scales) {
    for (size_t i = 0; i < count; ++i) {
      sums[i] += factor * row[i];
      scales[i] += fabs(factor * row_scales[i]);
    }
  }

  void multiply_rows(const float* a, const float* b, size_t k) {
    values_.resize(rows_.size() * n_);
    scales_.resize(rows_.size() * n_);
    for (size_t i = 0; i < rows_.size(); ++i) {
      for (size_t p = 0; p < k; ++p) {
        add_row(a[rows_[i] * k + p], b + p * n_, b + p * n_, n_, &values_[i * n_],
                &scales_[i * n_]);
      }
    }
  }

  void project(const float* a, const float* b, size_t k, Random& random) {
    // Random signs make honest rounding errors cancel. Random sizes keep two equal mistakes from
    // doing the same.
    weights_ = random.floats(n_, 0.5f, 1);
    for (float& weight : weights_) weight *= random.bits() % 2 ? 1 : -1;

    std::vector<double> b_sums(k * groups_), b_lengths(k * groups_);
    for (size_t p = 0; p < k; ++p) {
      for (size_t group = 0; group < groups_; ++group) {
        double sum = 0, squares = 0;
        for (size_t column = group_begin(group), end = group_begin(group + 1); column < end;
             ++column) {
          const double term = static_cast<double>(weights_[column]) * b[p * n_ + column];
          sum += term;
          squares += term * term;
        }
        b_sums[p * groups_ + group] = sum;
        b_lengths[p * groups_ + group] = std::sqrt(squares);
      }
    }

    projections_.resize(m_ * groups_);
    projection_scales_.resize(m_ * groups_);
    for (size_t row = 0; row < m_; ++row) {
      for (size_t p = 0; p < k; ++p) {
        add_row(a[row * k + p], &b_sums[p * groups_], &b_lengths[p * groups_], groups_,
                &projections_[row * groups_], &projection_scales_[row * groups_]);
      }
    }
  }

  template <class T>
  void compare_projections(const T* c, double bound, Comparison& comparison) const {
    // By Hoeffding's inequality, errors that are each within the bound pass 7 times their
    // root-sum-square with a probability under 1e-10.
    constexpr double kDeviations = 7;
    size_t wrong = 0;
    std::string first;
    for (size_t i = 0; i < m_ * groups_; ++i) {
      const size_t row = i / groups_;
      const size_t begin = group_begin(i % groups_), end = group_begin(i % groups_ + 1);
      double sum = 0;
      for (size_t column = begin; column < end; ++column) {
        sum += weights_[column] * as_double(c[row * n_ + column]);
      }
      const double scale = projection_scales_[i] + FLT_MIN * static_cast<double>(end - begin);
      if (fabs(sum - projections_[i]) <= kDeviations * bound * scale) continue;
      if (wrong++ > 0) continue;
      first = formatted("row %zu, columns %zu to %zu: got %.9g, expected %.9g", row, begin, end - 1,
                        sum, projections_[i]);
    }
    if (wrong == 0) return;
    comparison.fail(formatted("%zu of %zu projections differ, the first at %s", wrong, m_ * groups_,
                              first.c_str()));
  }

  size_t m_, n_, groups_;
  std::vector<size_t> rows_;
  std::vector<double> values_, scales_;
  std::vector<float> weights_;
  std::vector<double> projections_, projection_scales_;
};
