// Lesson 27: y = A x for a matrix that is nearly all zeros, and a search of the same matrix as a
// graph.
//
//   nvcc -O3 -arch=native lessons/27-sparse/sparse.cu && ./a.out
//
//   thread-per-row  the CPU's loop, with a thread for each row
//   warp-per-row    a warp shares a row, so its loads are coalesced
//   ell             rows padded to one width and stored column by column         (ell.cuh)
//   balanced        every thread has an equal share of the entries               (balanced.cuh)
//   tuned           every block has the same amount of work, and sums it in shared memory
//
//   bfs-all         breadth-first search: at each level, every vertex checks whether it is its turn
//   bfs-frontier    only the vertices that the last level found do any work
//
// The searches are in search.cuh.
#include <functional>

#include "../../common/kernels/spmv/spmv.cuh"
#include "../../common/lesson.cuh"
#include "balanced.cuh"
#include "data.h"
#include "ell.cuh"
#include "matrix_market.h"
#include "search.cuh"

constexpr size_t kSize = 1 << 20;
constexpr size_t kSimulatorSize = 3'001;
constexpr const char* kData = "power-law";
constexpr int kBlock = 256;

// Lets cuSPARSE study the matrix, and returns the call that multiplies.
VENDOR std::function<void()> prepare_cusparse(Csr a, const float* x, float* y);

// `magnitudes` says how large a rounding error each row may have.
void multiply_on_cpu(Csr a, const float* x, double* y, double* magnitudes) {
  for (int row = 0; row < a.rows; ++row) {
    double sum = 0, magnitude = 1e-30;  // a GPU may round what is far smaller to 0
    for (int k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
      const double term = double{a.value[k]} * x[a.column[k]];
      sum += term;
      magnitude += std::fabs(term);
    }
    y[row] = sum;
    magnitudes[row] = magnitude;
  }
}

__global__ void multiply_thread_per_row(Csr a, const float* x, float* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= a.rows) return;
  float sum = 0;
  for (int k = a.row_start[row]; k < a.row_start[row + 1]; ++k) sum += a.value[k] * x[a.column[k]];
  y[row] = sum;
}

__global__ void multiply_warp_per_row(Csr a, const float* x, float* y) {
  const int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= a.rows) return;  // the whole warp, so no shuffle misses a lane
  float sum = 0;
  for (int k = a.row_start[row] + lane; k < a.row_start[row + 1]; k += 32) {
    sum += a.value[k] * x[a.column[k]];
  }
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xFFFFFFFF, sum, gap);
  if (lane == 0) y[row] = sum;
}

void run_ell(Lesson& lesson, const Expectation& expected, Csr a, int width, const float* x,
             float* y) {
  const double padded = 1.0 * a.rows * width;
  if (padded > 2.0 * a.entries + 10'000 || padded > kMostEntries) {
    return lesson.skip("ell",
                       formatted("padding would turn %d entries into %.3g", a.entries, padded));
  }
  lesson.require_memory(8 * padded, 1);
  const DeviceBuffer<int> d_column(a.rows * width);
  const DeviceBuffer<float> d_value(a.rows * width);
  const unsigned blocks = blocks_for(a.rows, kBlock);
  convert_to_ell<<<blocks, kBlock>>>(a, width, d_column, d_value);
  const Ell ell = {a.rows, width, d_column, d_value};
  lesson.run("ell", expected, [&] { multiply_ell<<<blocks, kBlock>>>(ell, x, y); });
}

void run_products(Lesson& lesson, Csr h_a, Csr a, const std::vector<float>& h_x) {
  int longest = 0;
  for (int row = 0; row < a.rows; ++row) {
    longest = std::max(longest, h_a.row_start[row + 1] - h_a.row_start[row]);
  }
  lesson.remark(formatted("The matrix is %d x %d, with %d entries. Its longest row has %d.", a.rows,
                          a.cols, a.entries, longest));
  std::vector<double> reference(a.rows), magnitudes(a.rows);
  lesson.section("y = A x");
  lesson.moves_bytes(8.0 * a.entries + 8.0 * a.rows + 4.0 * a.cols);
  lesson.time_cpu([&] { multiply_on_cpu(h_a, h_x.data(), reference.data(), magnitudes.data()); });
  const DeviceBuffer<float> d_x(h_x), d_y(a.rows);
  const Expectation product =
      expect(d_y, reference, scaled_error(float_sum_bound(longest), magnitudes));

  lesson.run("thread-per-row", product,
             [&] { multiply_thread_per_row<<<blocks_for(a.rows, kBlock), kBlock>>>(a, d_x, d_y); });
  lesson.run("warp-per-row", product, [&] {
    multiply_warp_per_row<<<blocks_for(a.rows, kBlock / 32), kBlock>>>(a, d_x, d_y);
  });
  if (lesson.wants("ell")) run_ell(lesson, product, a, longest, d_x, d_y);
  lesson.run("balanced", product, [&] {
    CHECK(cudaMemsetAsync(d_y, 0, d_y.bytes()));
    const unsigned blocks = blocks_for(a.entries, kBlock * kEntriesPerThread);
    if (blocks > 0) multiply_balanced<<<blocks, kBlock>>>(a, d_x, d_y);
  });

  const spmv::Matrix matrix = {a.rows, a.entries, a.row_start, a.column, a.value};
  const DeviceBuffer<char> d_workspace(spmv::workspace_bytes(matrix));
  spmv::Plan plan;
  CHECK(spmv::make_plan(matrix, d_workspace, &plan));
  lesson.run("tuned", product, [&] { CHECK(spmv::multiply(matrix, plan, d_x, d_y)); });
  if (prepare_cusparse && lesson.wants("cusparse")) {
    lesson.run_vendor("cusparse", product, prepare_cusparse(a, d_x, d_y));
  }
}

void run_searches(Lesson& lesson, Csr h_graph, Csr graph, int source) {
  lesson.section("Breadth-first search");
  if (graph.rows != graph.cols) {
    for (const char* name : {"bfs-all", "bfs-frontier"})
      lesson.skip(name, "a graph's matrix is square");
    return;
  }
  std::vector<int> reference;
  int depth = 0;
  lesson.moves_bytes(0);
  lesson.time_cpu([&] { depth = search_on_cpu(h_graph, source, reference); });
  const long unreached = std::count(reference.begin(), reference.end(), kUnreached);
  lesson.remark(formatted("From vertex %d, the search reaches %ld vertices in %d levels.", source,
                          graph.rows - unreached, depth + 1));

  const DeviceBuffer<int> d_levels(graph.rows), d_frontier(graph.rows), d_next(graph.rows),
      d_count(1);
  const Expectation levels = expect(d_levels, reference);
  if (1.0 * depth * graph.rows > (simulated() ? 1e8 : 1e11)) {
    lesson.skip("bfs-all", "it would take too long to look at every vertex at every level");
  } else {
    lesson.run("bfs-all", levels, [&] { search_all(graph, source, d_levels, d_count); });
  }
  lesson.run("bfs-frontier", levels,
             [&] { search_by_frontier(graph, source, d_levels, d_frontier, d_next, d_count); });
}

int main(int argc, char** argv) {
  size_t size = small_sizes() ? kSimulatorSize : kSize;
  std::string data = kData, input;
  int source = 0;
  Lesson lesson("sparse", {"thread-per-row", "warp-per-row", "ell", "balanced", "tuned", "cusparse",
                           "bfs-all", "bfs-frontier"});
  lesson.option("--data", &data, "The pattern of the entries",
                {"5-point", "27-point", "power-law"});
  lesson.option("--size", &size, "Number of rows, and of columns", 1, kMostRows);
  lesson.option("--input", &input, "A Matrix Market file to use in place of --data and --size");
  lesson.option("--source", &source, "The vertex where the search starts, from 0", 0,
                kMostRows - 1);
  lesson.start(argc, argv);

  Random random(lesson.seed());
  HostMatrix matrix;
  if (input.empty()) {
    lesson.require_memory((8.0 * entries_per_row(data) + 24) * size);
    matrix = make_matrix(data, static_cast<int>(size), random);
  } else {
    if (!read_matrix_market) {
      lesson.refuse("--input needs CHOLMOD: apt install libsuitesparse-dev, then build afresh");
    }
    const std::string fault = read_matrix_market(input, matrix);
    if (!fault.empty()) lesson.refuse("cannot read " + input + ": " + fault);
    data.clear();  // these two make the table's heading
    size = matrix.csr().rows;
    lesson.require_memory(8.0 * matrix.value.size() + 24.0 * size + 4.0 * matrix.cols);
  }
  const Csr h_a = matrix.csr();
  if (source >= h_a.rows) lesson.refuse(formatted("--source must be below %d", h_a.rows));

  const DeviceBuffer<int> d_row_start(matrix.row_start), d_column(matrix.column);
  const DeviceBuffer<float> d_value(matrix.value);
  const Csr a = {h_a.rows, h_a.cols, h_a.entries, d_row_start, d_column, d_value};
  run_products(lesson, h_a, a, random.floats(a.cols));
  if (lesson.wants("bfs-all") || lesson.wants("bfs-frontier")) run_searches(lesson, h_a, a, source);
  return lesson.finish();
}
