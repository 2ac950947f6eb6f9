// Eight lanes at a time, for the few loops that compilers do not vectorise well by themselves.
// These are the vector types of GCC and Clang, so they work on any CPU.
#pragma once

#include <cstring>

#include "base/lanes.h"

namespace cudasim {

constexpr unsigned kVectorLanes = 8;

using Vector [[gnu::vector_size(kVectorLanes * sizeof(u32))]] = u32;
using UnalignedVector [[gnu::vector_size(sizeof(Vector)), gnu::aligned(1)]] = u32;

constexpr Vector kPlaces{0, 1, 2, 3, 4, 5, 6, 7};

inline Vector load_vector(const void* from) { return *static_cast<const UnalignedVector*>(from); }
inline void store_vector(void* to, const Vector& values) {
  *static_cast<UnalignedVector*>(to) = values;
}

// Not memcpy: that may store half a vector at a time, which stalls the loads that follow.
template <unsigned Count, class T>
inline void copy_lanes(T* to, const T* from) {
#pragma GCC unroll 8
  for (unsigned at = 0; at < Count; at += sizeof(Vector) / sizeof(T)) {
    store_vector(to + at, load_vector(from + at));
  }
}

// Compilers find no quick way to do these from portable code.
inline bool any(const Vector& bits) {
#ifdef __AVX2__
  using Words [[gnu::vector_size(sizeof(Vector))]] = long long;
  return __builtin_ia32_ptestz256(Words(bits), Words(bits)) == 0;
#else
  u32 together = 0;
  for (unsigned lane = 0; lane < kVectorLanes; ++lane) together |= bits[lane];
  return together != 0;
#endif
}

inline LaneMask sign_bits(const Vector& values) {
#ifdef __AVX2__
  using Floats [[gnu::vector_size(sizeof(Vector))]] = float;
  return static_cast<LaneMask>(__builtin_ia32_movmskps256(Floats(values)));
#else
  LaneMask signs = 0;
  for (unsigned lane = 0; lane < kVectorLanes; ++lane) signs |= values[lane] >> 31 << lane;
  return signs;
#endif
}

// Each of `lanes` is below 32.
inline Vector pick_lanes(const Lanes<u32>& values, const Vector& lanes) {
#ifdef __AVX2__
  using Words [[gnu::vector_size(sizeof(Vector))]] = int;
  const auto from = [&](unsigned first) {
    return Vector(__builtin_ia32_permvarsi256(Words(load_vector(&values[first])), Words(lanes)));
  };
  const auto is_odd_group = (lanes & 8) != 0;
  return (lanes & 16) != 0 ? (is_odd_group ? from(24) : from(16))
                           : (is_odd_group ? from(8) : from(0));
#else
  Vector picked;
  for (unsigned lane = 0; lane < kVectorLanes; ++lane) picked[lane] = values[lanes[lane]];
  return picked;
#endif
}

// A bit for each byte.
inline u32 zero_bytes(const Vector& values) {
  using Bytes [[gnu::vector_size(sizeof(Vector))]] = char;
#ifdef __AVX2__
  return static_cast<u32>(__builtin_ia32_pmovmskb256(Bytes(Bytes(values) == 0)));
#else
  u32 zeros = 0;
  for (unsigned byte = 0; byte < sizeof(Vector); ++byte)
    zeros |= u32{Bytes(values)[byte] == 0} << byte;
  return zeros;
#endif
}

}  // namespace cudasim
