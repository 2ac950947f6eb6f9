// The filters that --filter chooses among. Each is a square of 2 * radius + 1 weights a side.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "../../common/random.h"

// A Gaussian bell whose weights add up to 1, so that the picture keeps its brightness.
inline std::vector<float> blur_weights(int radius) {
  const float sigma = 0.5f * radius + 0.25f;
  std::vector<float> weights;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      weights.push_back(std::exp(-(dx * dx + dy * dy) / (2 * sigma * sigma)));
      sum += weights.back();
    }
  }
  for (float& weight : weights) weight /= sum;
  return weights;
}

inline std::vector<float> make_weights(const std::string& filter, int radius, Random& random) {
  std::vector<float> weights = blur_weights(radius);
  // A blur is symmetric, so a kernel that flips it would pass. Random weights catch that.
  if (filter == "random") return random.floats(weights.size());
  if (filter == "sharpen") {  // the pixel, plus how far it stands out from the blur
    for (float& weight : weights) weight = -weight;
    weights[weights.size() / 2] += 2;
  }
  return weights;
}
