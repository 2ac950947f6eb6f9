// Conversions between f16 and f32, eight at a time, with a value in each 32 bits.
#pragma once

#ifdef __F16C__
#include <immintrin.h>
#endif

#include "base/vectors.h"
#include "exec/instructions/arithmetic/small_float.h"

namespace cudasim {

inline Vector f16s_to_floats(const Vector& halves) {
#ifdef __F16C__
  const auto wide = __m256i(halves);
  return Vector(_mm256_cvtph_ps(
      _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1))));
#else
  Vector floats;
  for (unsigned lane = 0; lane < kVectorLanes; ++lane)
    floats[lane] = std::bit_cast<u32>(f16_to_float(static_cast<u16>(halves[lane])));
  return floats;
#endif
}

inline Vector floats_to_f16s(const Vector& floats) {
#ifdef __F16C__
  const auto halves =
      Vector(_mm256_cvtepu16_epi32(_mm256_cvtps_ph(__m256(floats), _MM_FROUND_TO_NEAREST_INT)));
  return (floats & 0x7fffffff) > 0x7f800000 ? 0x7fff : halves;
#else
  Vector halves;
  for (unsigned lane = 0; lane < kVectorLanes; ++lane)
    halves[lane] = float_to_f16(std::bit_cast<float>(u32{floats[lane]}));
  return halves;
#endif
}

}  // namespace cudasim
