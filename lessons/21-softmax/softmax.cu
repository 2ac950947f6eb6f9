// Lesson 21: softmax and layer norm of each row of a matrix, at the speed of a copy.
//
//   nvcc -arch=native lessons/21-softmax/softmax.cu && ./a.out
//
//   three-pass  read the row for its centre, again for its spread, and again to write it
//   online      centre and spread in one pass, so two reads
//   fused       the row stays in registers, so one read (choose.cuh picks the kernel)
//   copy        cudaMemcpy of the matrix: the time to aim at
#include "../../common/lesson.cuh"
#include "choose.cuh"
#include "operations.cuh"
#include "reference.h"
#include "summary.cuh"
#include "team.cuh"

constexpr size_t kRows = 8192, kSimulatorRows = 37;
constexpr int kCols = 4096, kSimulatorCols = 1001;
constexpr const char* kOperation = "softmax";  // or "layernorm"

// `Op` is Softmax or LayerNorm, from operations.cuh.
template <class Op>
__global__ void three_pass(Op op, const float* x, float* y, size_t rows, int cols) {
  const TeamRow row = team_row(rows, cols);
  x += row.start;
  y += row.start;

  float combined = Op::kNothing;
  for (int i = threadIdx.x; i < row.count; i += blockDim.x) combined = Op::combine(combined, x[i]);
  const float centre = Op::centre(team_combine<Op>(combined), cols);

  float spread = 0;
  for (int i = threadIdx.x; i < row.count; i += blockDim.x) spread += Op::term(x[i] - centre);
  const float scale = op.scale(team_combine<Sum>(spread), cols);

  for (int i = threadIdx.x; i < row.count; i += blockDim.x) {
    y[i] = op.output(x[i] - centre, scale, op.column(i));
  }
}

template <class Op>
__global__ void online(Op op, const float* x, float* y, size_t rows, int cols) {
  const TeamRow row = team_row(rows, cols);
  x += row.start;
  y += row.start;

  const Summary<Op> summary = summarise_online<Op>(x, row.count);
  const float centre = summary.centre(), scale = op.scale(summary.spread, cols);

  for (int i = threadIdx.x; i < row.count; i += blockDim.x) {
    y[i] = op.output(x[i] - centre, scale, op.column(i));
  }
}

template <class Op>
void run_variants(Lesson& lesson, Op op, const std::vector<float>& h_x, size_t rows, int cols,
                  const std::vector<double>& reference, Tolerance tolerance, bool use_clusters) {
  const DeviceBuffer<float> d_x(h_x), d_y(h_x.size());
  const DeviceBuffer<char> d_scratch(fused_scratch_bytes(rows, cols));
  const Expectation normalised = expect(d_y, reference, tolerance, cols);
  const dim3 block = block_of_teams(team_size_for(cols, 8));
  const unsigned grid = blocks_for(rows, block.y);

  lesson.moves_bytes(2.0 * d_x.bytes() + (Op::kHasWeights ? 2.0 * cols * sizeof(float) : 0));
  lesson.run("three-pass", normalised,
             [&] { three_pass<<<grid, block>>>(op, d_x, d_y, rows, cols); });
  lesson.run("online", normalised, [&] { online<<<grid, block>>>(op, d_x, d_y, rows, cols); });
  lesson.run("fused", normalised, [&] {
    CHECK(launch_fused(op, d_x, d_y, rows, cols, d_scratch, nullptr, use_clusters));
  });
  if (simulated()) return;
  lesson.moves_bytes(2.0 * d_x.bytes());
  lesson.run_vendor("copy", expect(d_y, h_x), [&] {
    CHECK(cudaMemcpyAsync(d_y, d_x, d_x.bytes(), cudaMemcpyDeviceToDevice));
  });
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
  run_variants(lesson, Softmax(), h_x, rows, cols, reference, relative_error(softmax_bound(cols)),
               use_clusters);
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
  const DeviceBuffer<float> d_weight(h_weight), d_bias(h_bias);
  run_variants(lesson, LayerNorm{d_weight, d_bias, kEpsilon}, h_x, rows, cols, reference,
               scaled_error(row_sum_bound(cols), scales), use_clusters);
}

int main(int argc, char** argv) {
  size_t rows = simulated() ? kSimulatorRows : kRows;
  int cols = simulated() ? kSimulatorCols : kCols;
  std::string operation = kOperation;
  bool causal = false, no_clusters = false;
  Lesson lesson("softmax", {"three-pass", "online", "fused", "copy"});
  lesson.option("--rows", &rows, "Number of rows", 1, INT32_MAX);
  lesson.option("--cols", &cols, "Width of a row", 1, kMostCols);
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
