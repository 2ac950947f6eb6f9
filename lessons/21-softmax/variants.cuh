// What softmax and layer norm share: the sizes of their blocks, and the last rows of their tables.
#pragma once

#include "../../common/kernels/rowwise/rowwise.cuh"
#include "../../common/lesson.cuh"

constexpr int kPerThread = 16;  // columns, where a row stays in registers
constexpr int kNaiveBlock = 128;
constexpr int kMostNaiveCols = 1 << 16;    // a thread takes too long over more
constexpr cudaStream_t kStream = nullptr;  // the default stream, which the lesson times

// Whole warps, with at most `per_thread` columns for each thread until the block is full.
int threads_for(int cols, int per_thread) {
  return std::min(32 * blocks_for(cols, 32 * per_thread), 1024u);
}

void run_up_to(Lesson& lesson, const char* name, int most_cols, int cols,
               const Expectation& expected, const Launch& launch) {
  if (cols > most_cols) return lesson.skip(name, formatted("for up to %d columns", most_cols));
  lesson.run(name, expected, launch);
}

// The last two rows. `op` is a rowwise::Softmax or a rowwise::LayerNorm.
template <class Op>
void run_fused_and_copy(Lesson& lesson, Op op, const std::vector<float>& h_x,
                        const DeviceBuffer<float>& d_x, const DeviceBuffer<float>& d_y, int cols,
                        const Expectation& expected, bool use_clusters) {
  const size_t rows = h_x.size() / cols;
  const DeviceBuffer<char> d_workspace(rowwise::workspace_bytes(rows, cols));
  lesson.run("fused", expected, [&] {
    CHECK(rowwise::normalise(op, d_x, d_y, rows, cols, d_workspace, kStream, use_clusters));
  });
  if (simulated()) return;
  lesson.moves_bytes(2.0 * d_x.bytes());
  lesson.run_vendor("copy", expect(d_y, h_x), [&] {
    CHECK(cudaMemcpyAsync(d_y, d_x, d_x.bytes(), cudaMemcpyDeviceToDevice));
  });
}
