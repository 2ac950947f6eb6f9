// Compares results with a reference, in a way that a NaN or an unwritten element cannot pass.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "text.h"

// An element is right if |got - want| <= bound * scale. The default asks for exact equality.
struct Tolerance {
  double bound = 0;
  double least_scale = 1;
  bool scale_by_reference = false;
  const std::vector<double>* scales = nullptr;
};

inline Tolerance absolute_error(double bound) { return {bound, 1, false, nullptr}; }

// The scale is |want|, or `least_scale` where that is larger.
inline Tolerance relative_error(double bound, double least_scale = FLT_MIN) {
  return {bound, least_scale, true, nullptr};
}

// One scale for each element. For a sum, use the sum of the terms' magnitudes: terms that cancel
// leave a small result, but not a small rounding error.
inline Tolerance scaled_error(double bound, const std::vector<double>& scales) {
  return {bound, FLT_MIN, false, &scales};
}
Tolerance scaled_error(double bound, std::vector<double>&& scales) = delete;  // would dangle

// A bound for scaled_error on a float sum of `terms` terms, in any order. Each addition rounds by
// up to 2^-24, as often up as down, so the total grows with the square root of their number.
inline double float_sum_bound(size_t terms) {
  return (2 * std::sqrt(static_cast<double>(terms)) + 2) * (FLT_EPSILON / 2);
}

template <class T>
double as_double(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    return static_cast<float>(value);  // __half and __nv_bfloat16
  }
}

template <class T>
bool is_poison(const T& value) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  for (size_t i = 0; i < sizeof(T); ++i) {
    if (bytes[i] != 0xFF) return false;
  }
  return true;
}

// |got - want|. It is NaN or infinite, and so too large, if just one of them is.
template <class T, class Reference>
double difference(T got, Reference want) {
  const double x = as_double(got), y = as_double(want);
  if constexpr (std::is_integral_v<T> && std::is_integral_v<Reference>) {
    // A double cannot tell large neighbouring integers apart.
    if (x == y) return got == static_cast<T>(want) ? 0 : 1;
  }
  const double gap = std::fabs(x - y);
  if (gap <= DBL_MAX) return gap;
  if (std::isnan(x) && std::isnan(y) && !is_poison(got)) return 0;
  if (x == y || (std::is_same_v<T, float> && x == static_cast<float>(y))) return 0;  // overflow
  return gap;
}

// What a check found. Feed it the elements, all at once or piece by piece, then ask failure().
class Comparison {
 public:
  // With `columns`, messages give a row and a column besides the index.
  explicit Comparison(Tolerance tolerance = {}, size_t columns = 0)
      : tolerance_(tolerance), columns_(columns) {}

  // got[0] and want[0] are element number `first` of the whole output.
  template <class T, class Reference>
  void add(const T* got, const Reference* want, size_t count, size_t first = 0) {
    if (std::is_same_v<T, Reference> && tolerance_.bound == 0 &&
        memcmp(got, want, count * sizeof(T)) == 0) {
      compared_ += count;
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      double scale = tolerance_.scale_by_reference ? std::fabs(as_double(want[i])) : 0;
      if (tolerance_.scales) scale = (*tolerance_.scales)[first + i];
      add_element(first + i, got[i], want[i], scale);
    }
  }

  template <class T, class Reference>
  void add_element(size_t index, T got, Reference want, double scale) {
    ++compared_;
    const double gap = difference(got, want), reference = as_double(want);
    if (std::isfinite(reference)) reference_squares_ += reference * reference;
    if (gap == 0) return;
    gap_squares_ += gap * gap;
    const double scaled = gap / (scale > tolerance_.least_scale ? scale : tolerance_.least_scale);
    if (scaled > worst_) worst_ = scaled;
    // Every comparison with a NaN is false, so we ask "is it right?" and never "is it wrong?".
    if (scaled <= tolerance_.bound) return;
    if (wrong_++ == 0) {
      first_wrong_ = formatted("first wrong at %s: got %.9g, expected %.9g", place(index).c_str(),
                               as_double(got), reference);
    }
    last_wrong_ = index;
    unwritten_ += is_poison(got);
  }

  // For a fault that is not one element's.
  void fail(const std::string& why) { fault_ += (fault_.empty() ? "" : "; ") + why; }

  bool passed() const { return wrong_ == 0 && fault_.empty(); }

  std::string failure() const {
    if (wrong_ == 0) return fault_;
    std::string text = formatted("%s; %zu of %zu differ, the last at %s", first_wrong_.c_str(),
                                 wrong_, compared_, place(last_wrong_).c_str());
    if (unwritten_ > 0) text += formatted("; %zu were never written", unwritten_);
    return fault_.empty() ? text : text + "; " + fault_;
  }

  // The length of the error vector over the length of the reference: the table's error column.
  double error() const {
    return gap_squares_ == 0 ? 0 : std::sqrt(gap_squares_ / reference_squares_);
  }

  // The largest |got - want| / scale, to be read beside bound().
  double worst() const { return worst_; }
  double bound() const { return tolerance_.bound; }

 private:
  std::string place(size_t index) const {
    if (columns_ == 0) return formatted("index %zu", index);
    return formatted("index %zu (row %zu, column %zu)", index, index / columns_, index % columns_);
  }

  Tolerance tolerance_;
  size_t columns_;
  size_t compared_ = 0, wrong_ = 0, unwritten_ = 0, last_wrong_ = 0;
  double worst_ = 0, gap_squares_ = 0, reference_squares_ = 0;
  std::string first_wrong_, fault_;
};
