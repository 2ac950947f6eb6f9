// Lesson 21: softmax and layer norm of each row of a matrix, at the speed of a copy.
//
//   nvcc -arch=native lessons/21-softmax/softmax.cu && ./a.out
//
//   naive       a thread for each row
//   three-pass  a block reads the row for its maximum, again for its sum, and again to write it
//   online      maximum and sum in one pass, so two reads
//   registers   the row stays in registers, so one read
//   fused       the same for rows of any width (common/kernels/rowwise)
//   copy        cudaMemcpy of the matrix: the time to aim at
//
// Layer norm takes the same steps, in layer_norm_steps.cuh.
#include "../../common/kernels/rowwise/rowwise.cuh"
#include "../../common/lesson.cuh"
#include "../../common/rowwise_reference.h"
#include "block_reduce.cuh"
#include "layer_norm_steps.cuh"
#include "variants.cuh"

constexpr size_t kRows = 8192, kSimulatorRows = 37;
constexpr int kCols = 4096, kSimulatorCols = 1001;
constexpr const char* kOperation = "softmax";  // or "layernorm"

// The CPU reference, softmax_on_cpu, is in rowwise_reference.h, since lesson 22 uses it too.

// Step 1. A thread for each row does what the CPU does.
__global__ void softmax_naive(const float* x, float* y, size_t rows, int cols) {
  const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;

  float largest = -FLT_MAX;
  for (int col = 0; col < cols; ++col) largest = fmaxf(largest, x[col]);
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += expf(x[col] - largest);
  for (int col = 0; col < cols; ++col) y[col] = expf(x[col] - largest) / sum;
}

// Step 2. A block for each row, so that neighbouring threads read neighbouring columns.
__global__ void softmax_three_pass(const float* x, float* y, int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float largest = -FLT_MAX;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) largest = fmaxf(largest, x[col]);
  largest = block_max(largest);

  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) sum += __expf(x[col] - largest);
  const float scale = 1 / block_sum(sum);

  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    y[col] = __expf(x[col] - largest) * scale;
  }
}

// Step 3. The maximum and the sum in one pass: when the maximum rises, the sum so far is corrected.
__global__ void softmax_online(const float* x, float* y, int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float largest = -FLT_MAX;  // not minus infinity, because that less itself is NaN
  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    const float new_largest = fmaxf(largest, x[col]);
    sum = sum * __expf(largest - new_largest) + __expf(x[col] - new_largest);
    largest = new_largest;
  }
  // The same correction joins the threads' sums.
  const float row_largest = block_max(largest);
  const float scale = 1 / block_sum(sum * __expf(largest - row_largest));

  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    y[col] = __expf(x[col] - row_largest) * scale;
  }
}

// Step 4. The row stays in registers. The block needs a thread for every 16 columns.
__global__ void __launch_bounds__(1024) softmax_registers(const float* x, float* y, int cols) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;

  float values[kPerThread];
  float largest = -FLT_MAX;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const int col = threadIdx.x + i * blockDim.x;
    values[i] = col < cols ? x[col] : -INFINITY;  // which adds 0 to the sum
    largest = fmaxf(largest, values[i]);
  }
  largest = block_max(largest);

  float sum = 0;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    values[i] = __expf(values[i] - largest);
    sum += values[i];
  }
  const float scale = 1 / block_sum(sum);

#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const int col = threadIdx.x + i * blockDim.x;
    if (col < cols) y[col] = values[i] * scale;
  }
}

void run_softmax(Lesson& lesson, size_t rows, int cols, bool causal, bool use_clusters) {
  Random random(lesson.seed());
  std::vector<float> h_x = make_rows(random, rows, cols, 1000);  // expf overflows at 89
  for (size_t row = 0; causal && row < rows; ++row) {
    for (size_t col = row + 1; col < size_t(cols); ++col) h_x[row * cols + col] = -INFINITY;
  }
  std::vector<double> reference(h_x.size());
  lesson.time_cpu([&] {
    for (size_t i = 0; i < h_x.size(); i += cols) softmax_on_cpu(&h_x[i], &reference[i], cols);
  });
  const DeviceBuffer<float> d_x(h_x), d_y(h_x.size());
  const Expectation right = expect(d_y, reference, relative_error(softmax_bound(cols)), cols);
  // One long sum rounds more often than many short ones.
  const Expectation right_serially =
      expect(d_y, reference, relative_error(softmax_bound(cols) + serial_sum_bound(cols)), cols);

  lesson.moves_bytes(2.0 * d_x.bytes());
  run_up_to(lesson, "naive", kMostNaiveCols, cols, right_serially, [&] {
    softmax_naive<<<blocks_for(rows, kNaiveBlock), kNaiveBlock>>>(d_x, d_y, rows, cols);
  });
  const int block = threads_for(cols, 8);
  lesson.run("three-pass", right, [&] { softmax_three_pass<<<rows, block>>>(d_x, d_y, cols); });
  lesson.run("online", right, [&] { softmax_online<<<rows, block>>>(d_x, d_y, cols); });
  run_up_to(lesson, "registers", 1024 * kPerThread, cols, right,
            [&] { softmax_registers<<<rows, threads_for(cols, kPerThread)>>>(d_x, d_y, cols); });
  run_fused_and_copy(lesson, rowwise::Softmax(), h_x, d_x, d_y, cols, right, use_clusters);
}

int main(int argc, char** argv) {
  size_t rows = small_sizes() ? kSimulatorRows : kRows;
  int cols = small_sizes() ? kSimulatorCols : kCols;
  std::string operation = kOperation;
  bool causal = false, no_clusters = false;
  Lesson lesson("softmax", {"naive", "three-pass", "online", "registers", "fused", "copy"});
  lesson.option("--rows", &rows, "Number of rows", 1, INT32_MAX);
  lesson.option("--cols", &cols, "Width of a row", 1, rowwise::kMostCols);
  lesson.option("--op", &operation, "What to do to each row", {"softmax", "layernorm"});
  lesson.option("--causal", &causal, "Mask softmax's input above the diagonal, as attention does");
  lesson.option("--no-clusters", &no_clusters, "Choose kernels as on a GPU before sm_90");
  lesson.start(argc, argv);
  if (causal && operation != "softmax") lesson.refuse("--causal goes only with --op softmax");
  const double bytes = 1.0 * rows * cols * sizeof(float);
  lesson.require_memory(2 * bytes + 8.0 * cols, 5 * bytes + 8.0 * cols);

  if (operation == "softmax") {
    run_softmax(lesson, rows, cols, causal, !no_clusters);
  } else {
    run_layer_norm(lesson, rows, cols, !no_clusters);
  }
  return lesson.finish();
}
