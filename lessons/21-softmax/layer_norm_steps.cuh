// Layer norm, in the same four steps as softmax. `weight` and `bias` have a value for each column.
#pragma once

#include "../../common/rowwise_reference.h"
#include "block_reduce.cuh"
#include "variants.cuh"

__global__ void layer_norm_naive(const float* x, const float* weight, const float* bias, float* y,
                                 size_t rows, int cols) {
  const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;

  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[col];
  const float mean = sum / cols;
  float squares = 0;
  for (int col = 0; col < cols; ++col) squares += (x[col] - mean) * (x[col] - mean);
  const float scale = rsqrtf(squares / cols + kEpsilon);
  for (int col = 0; col < cols; ++col) y[col] = (x[col] - mean) * scale * weight[col] + bias[col];
}

__global__ void layer_norm_three_pass(const float* x, const float* weight, const float* bias,
                                      float* y, int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) sum += x[col];
  const float mean = block_sum(sum) / cols;

  float squares = 0;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    squares += (x[col] - mean) * (x[col] - mean);
  }
  const float scale = rsqrtf(block_sum(squares) / cols + kEpsilon);

  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    y[col] = (x[col] - mean) * scale * weight[col] + bias[col];
  }
}

// Welford's method: each value moves the mean a little, and the squares follow it.
__global__ void layer_norm_online(const float* x, const float* weight, const float* bias, float* y,
                                  int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float count = 0, mean = 0, squares = 0;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    const float difference = x[col] - mean;
    mean += __fdividef(difference, ++count);
    squares += difference * (x[col] - mean);
  }
  const float row_mean = block_sum(count * mean) / cols;
  const float row_squares = block_sum(squares + count * (mean - row_mean) * (mean - row_mean));
  const float scale = rsqrtf(row_squares / cols + kEpsilon);

  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    y[col] = (x[col] - row_mean) * scale * weight[col] + bias[col];
  }
}

__global__ void __launch_bounds__(1024)
    layer_norm_registers(const float* x, const float* weight, const float* bias, float* y,
                         int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float values[kPerThread];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const int col = threadIdx.x + i * blockDim.x;
    values[i] = col < cols ? x[col] : 0;
    sum += values[i];
  }
  const float mean = block_sum(sum) / cols;

  float squares = 0;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    values[i] -= mean;
    if (threadIdx.x + i * blockDim.x < cols) squares += values[i] * values[i];
  }
  const float scale = rsqrtf(block_sum(squares) / cols + kEpsilon);

#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const int col = threadIdx.x + i * blockDim.x;
    if (col < cols) y[col] = values[i] * scale * weight[col] + bias[col];
  }
}

void run_layer_norm(Lesson& lesson, size_t rows, int cols, bool use_clusters) {
  Random random(lesson.seed());
  const std::vector<float> h_x = make_rows(random, rows, cols, 1000);
  const std::vector<float> h_weight = random.floats(cols), h_bias = random.floats(cols);
  std::vector<double> reference(h_x.size()), scales(h_x.size());
  lesson.time_cpu([&] {
    for (size_t i = 0; i < h_x.size(); i += cols) {
      layer_norm_on_cpu(&h_x[i], h_weight.data(), h_bias.data(), &reference[i], &scales[i], cols);
    }
  });
  const DeviceBuffer<float> d_x(h_x), d_weight(h_weight), d_bias(h_bias), d_y(h_x.size());
  const Expectation right = expect(d_y, reference, scaled_error(row_sum_bound(cols), scales), cols);
  const Expectation right_serially = expect(
      d_y, reference, scaled_error(row_sum_bound(cols) + serial_sum_bound(cols), scales), cols);

  lesson.moves_bytes(2.0 * d_x.bytes() + 2.0 * d_weight.bytes());
  run_up_to(lesson, "naive", kMostNaiveCols, cols, right_serially, [&] {
    layer_norm_naive<<<blocks_for(rows, kNaiveBlock), kNaiveBlock>>>(d_x, d_weight, d_bias, d_y,
                                                                     rows, cols);
  });
  const int block = threads_for(cols, 8);
  lesson.run("three-pass", right,
             [&] { layer_norm_three_pass<<<rows, block>>>(d_x, d_weight, d_bias, d_y, cols); });
  lesson.run("online", right,
             [&] { layer_norm_online<<<rows, block>>>(d_x, d_weight, d_bias, d_y, cols); });
  run_up_to(lesson, "registers", 1024 * kPerThread, cols, right, [&] {
    layer_norm_registers<<<rows, threads_for(cols, kPerThread)>>>(d_x, d_weight, d_bias, d_y, cols);
  });
  run_fused_and_copy(lesson, rowwise::LayerNorm{d_weight, d_bias, kEpsilon}, h_x, d_x, d_y, cols,
                     right, use_clusters);
}
