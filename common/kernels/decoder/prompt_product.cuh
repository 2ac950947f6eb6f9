// A matrix of weights times the vectors of a batch of tokens: lesson 06's register tiling, in
// floats so that a prompt leaves the same cache as decoding it would.
#pragma once

#include "../launch.cuh"
#include "model.cuh"

namespace decoder::prompt {

enum class Result { kStored, kAdded };

// A block takes kSide rows and as many tokens, kDepth columns at a time. A thread has four of each.
constexpr int kSide = 64, kDepth = 64, kProductThreads = kSide * kSide / 16;

// Stored by columns, so that one load brings a thread's four rows.
using Tile = float[kDepth][kSide + 4];

__device__ inline void put_four(Tile& tile, int row, int column, float4 four) {
  tile[column][row] = four.x, tile[column + 1][row] = four.y;
  tile[column + 2][row] = four.z, tile[column + 3][row] = four.w;
}

// x is [tokens][columns], and y is [tokens][rows].
template <class Weight>
__global__ void __launch_bounds__(kProductThreads, 2)
    product(Matrix<Weight> matrix, const float* x, float* y, int tokens, Result result) {
  __shared__ __align__(16) Tile weights, inputs;
  const int first_token = blockIdx.x * kSide, first_row = blockIdx.y * kSide;

  // The next tiles wait in registers while these are multiplied. Rows and tokens past the end
  // repeat the last, and are not stored.
  const int line = threadIdx.x / 4, column = threadIdx.x % 4 * 4;
  const Weight* row = matrix.row(min(first_row + line, matrix.rows - 1)) + column;
  const float* input =
      x + size_t{1} * min(first_token + line, tokens - 1) * matrix.columns + column;
  FourWeights<Weight> next_weights[kDepth / 16] = {};
  float4 next_inputs[kDepth / 16] = {};
  const auto fetch = [&](int start) {
#pragma unroll
    for (int i = 0, at = start; i < kDepth / 16; ++i, at += 16) {
      if (at >= matrix.columns) continue;
      next_weights[i] = *reinterpret_cast<const FourWeights<Weight>*>(row + at);
      next_inputs[i] = *reinterpret_cast<const float4*>(input + at);
    }
  };

  const int my_row = threadIdx.x % (kSide / 4) * 4, my_token = threadIdx.x / (kSide / 4) * 4;
  const bool has_tokens = first_token + my_token < tokens;
  float4 sums[4] = {};
  fetch(0);
  for (int start = 0; start < matrix.columns; start += kDepth) {
#pragma unroll
    for (int i = 0; i < kDepth / 16; ++i) {
      put_four(weights, line, 16 * i + column, widen4(next_weights[i]));
      put_four(inputs, line, 16 * i + column, next_inputs[i]);
    }
    __syncthreads();  // The tiles are whole.
    fetch(start + kDepth);
    const int depth = has_tokens ? min(kDepth, matrix.columns - start) : 0;
    for (int done = 0; done < depth; done += 16) {
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const float4 rows = *reinterpret_cast<const float4*>(&weights[done + i][my_row]);
        const float4 in = *reinterpret_cast<const float4*>(&inputs[done + i][my_token]);
        sums[0] = plus_scaled(sums[0], in.x, rows), sums[1] = plus_scaled(sums[1], in.y, rows);
        sums[2] = plus_scaled(sums[2], in.z, rows), sums[3] = plus_scaled(sums[3], in.w, rows);
      }
    }
    __syncthreads();  // Every thread has finished with them.
  }

  const int r = first_row + my_row;
  if (r >= matrix.rows) return;
  const float4 scales = {matrix.scale(r), matrix.scale(r + 1), matrix.scale(r + 2),
                         matrix.scale(r + 3)};
#pragma unroll
  for (int i = 0, token = first_token + my_token; i < 4; ++i, ++token) {
    if (token >= tokens) continue;
    float4& to = *reinterpret_cast<float4*>(y + size_t{1} * token * matrix.rows + r);
    to = plus_scaled(result == Result::kAdded ? to : float4{}, 1, times4(sums[i], scales));
  }
}

// The rows are a multiple of 4, and the columns of 16.
template <class Weight>
void multiply(const Matrix<Weight>& matrix, const float* x, float* y, int tokens, Result result,
              cudaStream_t stream) {
  const dim3 grid(ceil_div(tokens, kSide), ceil_div(matrix.rows, kSide));
  product<<<grid, kProductThreads, 0, stream>>>(matrix, x, y, tokens, result);
}

}  // namespace decoder::prompt
