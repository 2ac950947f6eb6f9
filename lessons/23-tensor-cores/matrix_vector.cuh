// The kernel that "tuned" uses when C is one row or one column. Each element of the other operand
// is then used once, so memory sets the pace and tensor cores cannot help.
#pragma once

#include "launch.cuh"
#include "matrix.cuh"

namespace matrix_vector {

inline constexpr int kThreads = 1024;
inline constexpr int kInFlight = 16;  // Loads that a thread starts before it needs the first.

// out[i] is the dot product of `vector` and line i of `matrix`: a row if kRows, else a column.
// Either way, the lanes of a warp read neighbours in memory.
template <bool kRows>
__global__ void __launch_bounds__(kThreads)
    dot_lines(HalfMatrix matrix, const half* vector, float* out) {
  __shared__ float parts[32][32 + 1];
  const int lines = kRows ? matrix.rows : matrix.cols;
  const int length = kRows ? matrix.cols : matrix.rows;
  const int line_in_block = kRows ? threadIdx.x / 32 : threadIdx.x % 32;
  const int part = kRows ? threadIdx.x % 32 : threadIdx.x / 32;
  const int line = min(blockIdx.x * 32 + line_in_block, lines - 1);

  float sum = 0;
#pragma unroll kInFlight
  for (int k = part; k < length; k += 32) {
    const half value = kRows ? *matrix.at(line, k) : *matrix.at(k, line);
    sum += __half2float(value) * __half2float(vector[k]);
  }
  parts[part][line_in_block] = sum;
  __syncthreads();  // All 32 parts of each line are there.

  if (threadIdx.x >= 32 || blockIdx.x * 32 + threadIdx.x >= lines) return;
  float total = 0;
  for (int i = 0; i < 32; ++i) total += parts[i][threadIdx.x];
  out[blockIdx.x * 32 + threadIdx.x] = total;
}

// Whether the shape is one of ours, with enough lines to occupy the SMs and enough in each.
inline bool suits(HalfMatrix a, HalfMatrix b, int sms) {
  const int outputs = a.rows == 1 ? b.cols : b.pitch == 1 ? a.rows : 0;
  return outputs >= 16 * sms && a.cols >= 256;
}

inline void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c) {
  if (a.rows == 1) {
    dot_lines<false><<<ceil_div(b.cols, 32), kThreads>>>(b, a.data, c.data);
  } else {
    dot_lines<true><<<ceil_div(a.rows, 32), kThreads>>>(a, b.data, c.data);
  }
}

}  // namespace matrix_vector
