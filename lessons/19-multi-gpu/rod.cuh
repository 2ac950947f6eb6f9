// The problem that both programs share: heat spreading along a rod whose ends are kept at 0.
#pragma once

#include <vector>

// In each step a cell keeps half its heat, and takes a quarter of each neighbour's.
inline std::vector<float> diffused_on_cpu(std::vector<float> now, int steps) {
  const size_t n = now.size();
  std::vector<float> next(n);
  for (int step = 0; step < steps; ++step) {
    for (size_t i = 0; i < n; ++i) {
      const float before = i > 0 ? now[i - 1] : 0;
      const float after = i + 1 < n ? now[i + 1] : 0;
      next[i] = (before + 2 * now[i] + after) / 4;
    }
    now.swap(next);
  }
  return now;
}

// One step on one part of the rod. `left` and `right` point to the cells just beyond its ends.
__global__ void diffuse(const float* left, const float* now, const float* right, float* next,
                        size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float before = i > 0 ? now[i - 1] : *left;
  const float after = i + 1 < n ? now[i + 1] : *right;
  next[i] = (before + 2 * now[i] + after) / 4;
}

// Part p starts here, and ends where part p + 1 starts. Their lengths differ by at most 1.
inline size_t first_cell(int part, int parts, size_t n) { return n * part / parts; }
