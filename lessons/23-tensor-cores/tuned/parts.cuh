// How "tuned" makes more blocks out of a small C. As in lesson 06, k is cut into parts. Each part
// gets blocks of its own, along the grid's z, and a second kernel adds up their results.
#pragma once

#include "../../../common/ptx/hopper_launch.cuh"
#include "../launch.cuh"
#include "../matrix.cuh"
#include "../scratch.cuh"

namespace tuned {

// How a product is shared out, beyond the size of the tile.
struct Layout {
  int part_depth = 0;  // How much of k one part covers.
  int cluster_down = 1;
  int cluster_across = 1;
};

// Where this block's part leaves its results: the parts' copies of C lie below one another.
__device__ inline FloatMatrix my_part(FloatMatrix c) {
  c.data += size_t(blockIdx.z) * c.rows * c.pitch;
  return c;
}

inline constexpr int kMostParts = 256;
inline constexpr int kMostPartialSums = 1 << 23;  // 32 MiB, which stays in L2.
inline constexpr int kAddThreads = 128;

// `lanes` lanes share each group of kWidth sums. The order is fixed, so that every run agrees.
template <int kWidth>
__global__ void __launch_bounds__(kAddThreads)
    add_parts(const float* partial, float* c, int size, int parts, int lanes) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  struct alignas(4 * kWidth) Group {
    float values[kWidth];
  };
  const int thread = blockIdx.x * kAddThreads + threadIdx.x;
  const int first = thread / lanes * kWidth;
  Group sum = {};
  ptx::wait_for_previous_kernel();
  for (int batch = thread % lanes; first < size && batch < parts; batch += 8 * lanes) {
    Group terms[8] = {};
    for (int j = 0; j < 8; ++j) {
      const int part = batch + j * lanes;
      if (part < parts) terms[j] = *reinterpret_cast<const Group*>(&partial[part * size + first]);
    }
    for (const Group& term : terms) {
      for (int i = 0; i < kWidth; ++i) sum.values[i] += term.values[i];
    }
  }
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    for (float& value : sum.values) value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
  }
  if (first < size && thread % lanes == 0) *reinterpret_cast<Group*>(&c[first]) = sum;
#endif
}

using Multiply = void (*)(HalfMatrix a, HalfMatrix b, FloatMatrix c, Layout layout);

// C has no gaps between its rows.
inline void multiply_in_parts(Multiply multiply, HalfMatrix a, HalfMatrix b, FloatMatrix c,
                              Layout layout) {
  const int parts = ceil_div(a.cols, layout.part_depth);
  if (parts == 1) return multiply(a, b, c, layout);

  static Scratch<float> scratch;
  const int size = c.rows * c.cols;
  float* partial = scratch.reserve(size_t(parts) * size);
  multiply(a, b, dense(partial, c.rows, c.cols), layout);

  const int width = size % 4 == 0 ? 4 : 1;
  int lanes = 1;
  while (lanes < 32 && 8 * lanes < parts) lanes *= 2;
  ptx::Launch how = {dim3(ceil_div(size / width * lanes, kAddThreads)), dim3(kAddThreads)};
  how.early = true;
  const auto add = width == 4 ? add_parts<4> : add_parts<1>;
  ptx::launch<const float*>(add, how, partial, c.data, size, parts, lanes);
}

}  // namespace tuned
