// Eight lanes at a time, for the few loops that compilers do not vectorise well by themselves.
// These are the vector types of GCC and Clang, so they work on any CPU.
#pragma once

#include <cstring>

#include "base/lanes.h"

namespace cudasim {

constexpr unsigned kVectorLanes = 8;

using Vector [[gnu::vector_size(kVectorLanes * sizeof(u32))]] = u32;
using UnalignedVector [[gnu::vector_size(sizeof(Vector)), gnu::aligned(1)]] = u32;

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

inline bool any(const Vector& bits) {
  const auto words = std::bit_cast<std::array<u64, 4>>(bits);
  return (words[0] | words[1] | words[2] | words[3]) != 0;
}

}  // namespace cudasim
