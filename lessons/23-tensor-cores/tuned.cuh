// Variant "tuned" (sm_90a): fit the kernel to the shape. 128 x 256 tiles are the most efficient,
// but a 512 x 512 result has only eight of them for 132 SMs. So we estimate the time of each
// kernel that we have, with K whole or in slices, and take the fastest.
#pragma once

#include <cmath>
#include <string>

#include "direct.cuh"
#include "matrix_vector.cuh"
#include "overlapped.cuh"
#include "sliced.cuh"

namespace tuned {

// Lets a kernel that takes K whole stand in the same table as those that slice it.
template <void (*kMultiply)(HalfMatrix, HalfMatrix, FloatMatrix)>
void whole(HalfMatrix a, HalfMatrix b, FloatMatrix c, int /*slices*/) {
  kMultiply(a, b, c);
}

using Multiply = void (*)(HalfMatrix a, HalfMatrix b, FloatMatrix c, int slices);

struct Kernel {
  int rows;
  int cols;
  int cluster_blocks;
  Multiply multiply;
};

inline constexpr Kernel kKernels[] = {
    {128, 256, 2, whole<overlapped::multiply>},   {128, 256, 1, sliced::multiply<128, 256, 1>},
    {128, 192, 2, sliced::multiply<128, 192, 2>}, {128, 192, 1, sliced::multiply<128, 192, 1>},
    {128, 128, 2, sliced::multiply<128, 128, 2>}, {128, 128, 1, sliced::multiply<128, 128, 1>},
    {64, 128, 2, sliced::multiply<64, 128, 2>},   {64, 128, 1, sliced::multiply<64, 128, 1>},
    {128, 64, 1, sliced::multiply<128, 64, 1>},   {64, 64, 1, sliced::multiply<64, 64, 1>}};

// TMA is slower on rows that straddle cache lines, and slower still if they straddle sectors.
// Rows that are not even 16-byte aligned get copied to ones that straddle neither.
inline double load_penalty(size_t pitch) {
  if (pitch % 64 == 0 || pitch % kPiece != 0) return 1;
  return pitch % 16 == 0 ? 1.3 : 1.6;
}

// A rough time in microseconds, with constants fitted on Hopper. It only has to rank the choices.
inline double estimate(const Kernel& kernel, int slices, HalfMatrix a, HalfMatrix b, int sms) {
  const int blocks = ceil_div(a.rows, kernel.rows * kernel.cluster_blocks) * kernel.cluster_blocks *
                     ceil_div(b.cols, kernel.cols);
  const bool hides_writes = kernel.multiply == whole<overlapped::multiply>;
  if (slices > 1 && (hides_writes || blocks * slices > sms)) return INFINITY;
  const int rounds = ceil_div(blocks, sms);
  const double area = kernel.rows * kernel.cols / (128.0 * 256);

  // A step takes as long as its product or its loads. Loads are a little faster if SMs stand idle.
  const double rows_loaded = kernel.rows * load_penalty(a.pitch) +
                             kernel.cols * load_penalty(b.pitch) / kernel.cluster_blocks;
  const double crowding = std::fmax(0.9, 1.0 * blocks * slices / (rounds * sms));
  const double step = std::fmax(0.06 + 0.55 * area, 0.00175 * rows_loaded * crowding);

  double time = rounds * ceil_div(ceil_div(a.cols, kBox), slices) * step;
  time += 2.8 * area * (hides_writes ? 0.75 * rounds + 0.25 : rounds);
  if (kernel.cluster_blocks > 1) time += 1.8;
  if (slices > 1) time += 2.3 + slices * (0.04 + 1.8e-6 * a.rows * b.cols);
  return time;
}

// What align_rows adds: a launch, and each misaligned operand read and written at 2.5 TB/s.
inline double estimate_alignment(HalfMatrix a, HalfMatrix b) {
  double elements = 0;
  if (a.pitch % kPiece != 0) elements += 1.0 * a.rows * a.cols;
  if (b.pitch % kPiece != 0) elements += 1.0 * b.rows * b.cols;
  return elements == 0 ? 0 : 3.5 + 2 * sizeof(half) * elements / 2.5e6;
}

// The direct kernel is limited by all its trips round the loop, or by those of one warp.
inline double estimate_direct(HalfMatrix a, HalfMatrix b, int sms) {
  const double tiles = 1.0 * ceil_div(a.rows, direct::kTile) * ceil_div(b.cols, direct::kTile);
  const int trips = ceil_div(a.cols, direct::kDepth);
  return std::fmax(0.13 * tiles * trips / sms, 1.7 * ceil_div(trips, direct::kMostWarps));
}

// How to compute one shape of product. Make it once, and run it for any number of products.
struct Plan {
  std::string description;
  Multiply multiply;
  int slices;

  void operator()(HalfMatrix a, HalfMatrix b, FloatMatrix c) const { multiply(a, b, c, slices); }
};

inline Plan choose_plan(HalfMatrix a, HalfMatrix b) {
  const int sms = sm_count();
  if (matrix_vector::suits(a, b, sms)) {
    return {"matrix times vector", whole<matrix_vector::multiply>, 1};
  }

  Plan best = {"the direct kernel", whole<direct::multiply>, 1};
  double best_time = estimate_direct(a, b, sms);
  for (const Kernel& kernel : kKernels) {
    for (int slices = 1; slices <= std::min(sms, ceil_div(a.cols, kBox)); ++slices) {
      const double time = estimate_alignment(a, b) + estimate(kernel, slices, a, b, sms);
      if (time >= best_time) continue;
      best_time = time;
      best = {formatted("%d x %d tiles", kernel.rows, kernel.cols), kernel.multiply, slices};
      if (kernel.cluster_blocks > 1) best.description += " in clusters";
      if (slices > 1) best.description += formatted(", K in %d slices", slices);
    }
  }
  return best;
}

}  // namespace tuned
