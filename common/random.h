// Seeded inputs that are the same on every machine. Constant inputs would hide indexing mistakes.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

// The SplitMix64 generator. Each call goes on from the last, so two arrays never match.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // From 0 up to, but not including, 1.
  float fraction() { return static_cast<float>(static_cast<int>(bits() >> 40)) / (1 << 24); }

  std::vector<float> floats(size_t count, float low = -1, float high = 1) {
    std::vector<float> values(count);
    float* value = values.data();
    for (size_t i = 0; i < count; ++i) value[i] = low + (high - low) * fraction();
    return values;
  }

  // Mean 0 and standard deviation 1, by the Box-Muller transform.
  std::vector<float> normals(size_t count) {
    std::vector<float> values(count);
    for (size_t i = 0; i < count; i += 2) {
      const float radius = std::sqrt(-2 * std::log(1 - fraction()));
      const float angle = 6.2831853f * fraction();
      values[i] = radius * std::cos(angle);
      if (i + 1 < count) values[i + 1] = radius * std::sin(angle);
    }
    return values;
  }

  // From low to high, both included. The range may hold at most 2^32 values.
  template <class T>
  std::vector<T> integers(size_t count, long long low, long long high) {
    std::vector<T> values(count);
    const uint64_t range = high - low + 1;
    for (T& value : values) {
      const auto offset = static_cast<long long>((bits() >> 32) * range >> 32);
      value = static_cast<T>(low + offset);
    }
    return values;
  }

 private:
  uint64_t state_;
};
