// Operands for the tensor core tests.
#pragma once

#include "samples.cuh"

struct Element {
  int bits;
  int exponent_bits = 0;  // none for an integer
};

constexpr Element kInteger{32}, kE4m3{8, 4}, kE5m2{8, 5}, kHalf{16, 5}, kBfloat{16, 8};
constexpr Element kFloat{32, 8}, kDouble{64, 11};

// Whole numbers sum exactly, so they test the layout alone. The others test how sums are rounded.
enum Data { kWhole, kSimilar, kSpread, kTiny, kExtreme, kDataKinds };
const char* const kDataNames[] = {" whole", " similar", " spread", " tiny", " extreme"};

inline u64 make_element(Element element, Data data, Random& random) {
  const int exponent_bits = element.exponent_bits, fraction_bits = element.bits - 1 - exponent_bits;
  if (exponent_bits == 0) {
    return data == kExtreme ? integer_edge(32, random.below(kEdges)) : random.bits() >> 32;
  }
  if (data == kExtreme && random.below(40) == 0) {
    return float_edge(exponent_bits, fraction_bits, random.below(kEdges));
  }
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const u64 sign = random.below(2) << (element.bits - 1);
  if (data != kSimilar && random.below(data == kTiny ? 2 : 8) == 0) return sign;
  if (data == kWhole) return sign | (bias + random.below(3)) << fraction_bits;
  const int spread = data == kSimilar ? 1 : std::min(bias / 2, 12);
  u64 exponent = bias - spread + random.below(2 * spread + 1);
  // Subnormal values, and values whose products are.
  if (data == kTiny) exponent = random.below(2) == 0 ? random.below(2) : random.below(bias / 2);
  return sign | exponent << fraction_bits | random.bits() >> (64 - fraction_bits);
}

inline std::vector<u32> make_words(size_t count, Element element, Data data, Random& random) {
  std::vector<u32> words(count);
  const size_t bytes = element.bits / 8;
  for (size_t at = 0; at < 4 * count; at += bytes) {
    const u64 value = make_element(element, data, random);
    std::memcpy(reinterpret_cast<char*>(words.data()) + at, &value, bytes);
  }
  return words;
}

inline std::vector<u32> random_words(size_t count, u64 seed) {
  Random random{seed};
  return make_words(count, kInteger, kSimilar, random);
}
