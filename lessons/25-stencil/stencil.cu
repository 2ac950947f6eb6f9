// Lesson 25: heat spreads through a plate. At each step, a cell moves towards its neighbours.
//
//   nvcc -O3 -arch=native lessons/25-stencil/stencil.cu && ./a.out
//
//   naive   one launch for each step, and one thread for each cell
//   tiled   a block's cells and their halo in shared memory
//   window  a thread slides down a column, with three cells in registers
//   fused   four steps in one pass over memory                         (fused.cuh)
//   tuned   eight steps in one pass, and four columns for each thread
//
// With --layers above 1 the plate becomes a solid (solid.cuh), which has naive, window and tuned.
#include <functional>

#include "../../common/kernels/heat/heat.cuh"
#include "../../common/lesson.cuh"
#include "fused.cuh"
#include "picture.h"
#include "rule.cuh"
#include "solid.cuh"

constexpr int kRows = 4096, kCols = 4096, kLayers = 1, kSteps = 16;
constexpr int kSimulatorRows = 65, kSimulatorCols = 160;
constexpr int kTile = 32, kBlockRows = 8, kWindowRows = 8, kFusedSteps = 4;

// The problem, in GPU memory.
struct Body {
  int layers, rows, cols, steps;
  const float* start;
  float *result, *spare;
};

void step_on_cpu(const float* in, float* out, int rows, int cols) {
  for (int row = 1; row < rows - 1; ++row) {
    for (int col = 1; col < cols - 1; ++col) {
      const int i = row * cols + col;
      out[i] = next_temperature(in[i], in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
    }
  }
}

std::vector<float> solve_on_cpu(std::vector<float> now, const Body& body) {
  std::vector<float> next = now;  // so the edges are in both
  for (int step = 0; step < body.steps; ++step) {
    if (body.layers == 1) {
      step_on_cpu(now.data(), next.data(), body.rows, body.cols);
    } else {
      step_solid_on_cpu(now.data(), next.data(), body.layers, body.rows, body.cols);
    }
    now.swap(next);
  }
  return now;
}

__global__ void step_naive(const float* in, float* out, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;
  const int i = row * cols + col;
  if (inside(row, rows) && inside(col, cols)) {
    out[i] = next_temperature(in[i], in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
  } else {
    out[i] = in[i];
  }
}

// A block of kTile x kBlockRows threads updates kTile x kTile cells.
__global__ void step_tiled(const float* in, float* out, int rows, int cols) {
  constexpr int kSpan = kTile + 2;  // with a halo of one cell all round
  __shared__ float tile[kSpan][kSpan];
  const int top = blockIdx.y * kTile - 1, left = blockIdx.x * kTile - 1;
#pragma unroll
  for (int first = 0; first < kSpan * kSpan; first += kTile * kBlockRows) {
    const int i = first + threadIdx.y * kTile + threadIdx.x, y = i / kSpan, x = i % kSpan;
    const float cell = in[clamped(top + y, rows) * cols + clamped(left + x, cols)];
    if (y < kSpan) tile[y][x] = cell;
  }
  __syncthreads();  // the tile is whole

  const int x = threadIdx.x + 1, col = left + x;
  for (int k = 0; k < kTile; k += kBlockRows) {
    const int y = k + threadIdx.y + 1, row = top + y;
    const float around = tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x];
    const bool changes = inside(row, rows) && inside(col, cols);
    const float next = changes ? next_temperature(tile[y][x], around) : tile[y][x];
    if (row < rows && col < cols) out[row * cols + col] = next;
  }
}

// A thread updates kWindowRows cells of a column. What is below one cell is the next cell itself.
__global__ void step_window(const float* __restrict__ in, float* __restrict__ out, int rows,
                            int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * kWindowRows;
  if (col >= cols) return;
  const int left = clamped(col - 1, cols), right = clamped(col + 1, cols);

  float above = in[clamped(top - 1, rows) * cols + col], here = in[top * cols + col];
#pragma unroll
  for (int row = top; row < top + kWindowRows; ++row) {
    const float* line = in + clamped(row, rows) * cols;
    const float below = in[clamped(row + 1, rows) * cols + col];
    const float next = next_temperature(here, line[left] + line[right] + above + below);
    if (row < rows) out[row * cols + col] = inside(row, rows) && inside(col, cols) ? next : here;
    above = here;
    here = below;
  }
}

// Each pass reads what the last one wrote. Two arrays take turns, so that the last is `result`.
void take_turns(const Body& body, int passes,
                const std::function<void(const float* in, float* out, int pass)>& launch) {
  const float* in = body.start;
  for (int pass = 0; pass < passes; ++pass) {
    float* out = (passes - pass) % 2 == 1 ? body.result : body.spare;
    launch(in, out, pass);
    in = out;
  }
}

void run_plate(Lesson& lesson, const Expectation& expected, const Body& body) {
  const int rows = body.rows, cols = body.cols;
  const dim3 block(kTile, kBlockRows);
  lesson.run("naive", expected, [&] {
    const dim3 grid(blocks_for(cols, block.x), blocks_for(rows, block.y));
    take_turns(body, body.steps, [&](const float* in, float* out, int) {
      step_naive<<<grid, block>>>(in, out, rows, cols);
    });
  });
  lesson.run("tiled", expected, [&] {
    const dim3 grid(blocks_for(cols, kTile), blocks_for(rows, kTile));
    take_turns(body, body.steps, [&](const float* in, float* out, int) {
      step_tiled<<<grid, block>>>(in, out, rows, cols);
    });
  });
  lesson.run("window", expected, [&] {
    const dim3 grid(blocks_for(cols, 256), blocks_for(rows, kWindowRows));
    take_turns(body, body.steps, [&](const float* in, float* out, int) {
      step_window<<<grid, 256>>>(in, out, rows, cols);
    });
  });
  lesson.run("fused", expected, [&] {
    const int long_passes = body.steps / kFusedSteps, left_over = body.steps % kFusedSteps;
    take_turns(body, long_passes + left_over, [&](const float* in, float* out, int pass) {
      const int strip_cols = 32 - 2 * (pass < long_passes ? kFusedSteps : 1);
      const dim3 grid(blocks_for(cols, strip_cols * block.y), blocks_for(rows, kFusedRows));
      if (pass < long_passes) {
        steps_fused<kFusedSteps><<<grid, block>>>(in, out, rows, cols);
      } else {
        steps_fused<1><<<grid, block>>>(in, out, rows, cols);
      }
    });
  });
}

void run_solid(Lesson& lesson, const Expectation& expected, const Body& body) {
  const dim3 block(kTile, kBlockRows);
  dim3 grid(blocks_for(body.cols, block.x), blocks_for(body.rows, block.y), body.layers);
  lesson.run("naive", expected, [&] {
    take_turns(body, body.steps, [&](const float* in, float* out, int) {
      step_solid_naive<<<grid, block>>>(in, out, body.layers, body.rows, body.cols);
    });
  });
  grid.z = blocks_for(body.layers, kWindowLayers);
  lesson.run("window", expected, [&] {
    take_turns(body, body.steps, [&](const float* in, float* out, int) {
      step_solid_window<<<grid, block>>>(in, out, body.layers, body.rows, body.cols);
    });
  });
}

void run_variants(Lesson& lesson, const Expectation& expected, const Body& body) {
  if (blocks_for(body.rows, kBlockRows) > 65535) {
    for (const char* name : {"naive", "tiled", "window", "fused"}) {
      lesson.skip(name, "a grid has at most 65,535 blocks along y");
    }
  } else if (body.layers == 1) {
    run_plate(lesson, expected, body);
  } else {
    run_solid(lesson, expected, body);
  }
  lesson.run("tuned", expected, [&] {
    CHECK(heat::advance(body.start, body.result, {body.layers, body.rows, body.cols, kRate},
                        body.steps, body.spare));
  });
}

int main(int argc, char** argv) {
  int rows = small_sizes() ? kSimulatorRows : kRows, cols = small_sizes() ? kSimulatorCols : kCols;
  int layers = kLayers, steps = kSteps;
  std::string output;
  Lesson lesson("stencil", {"naive", "tiled", "window", "fused", "tuned", "copy"});
  lesson.option("--rows", &rows, "Height of the plate, in cells", 1, heat::kMostCells);
  lesson.option("--cols", &cols, "Width of the plate", 1, heat::kMostCells);
  lesson.option("--layers", &layers, "Depth: above 1, the plate is a solid", 1, 65535);
  lesson.option("--steps", &steps, "Steps in time", 1, 1'000'000);
  lesson.option("--output", &output, "Where to write a picture of the result, as a PNG file");
  lesson.start(argc, argv);
  const double cells = 1.0 * layers * rows * cols, bytes = cells * sizeof(float);
  if (cells > heat::kMostCells) lesson.refuse("the limit is 2^30 cells in all");
  if (!output.empty() && !write_png) {
    lesson.refuse("image files need libvips: apt install libvips-dev, then build afresh");
  }
  lesson.require_memory(3 * bytes, 4 * bytes);

  const std::vector<float> h_start =
      starting_temperatures(layers, rows, cols, Random(lesson.seed()));
  const DeviceBuffer<float> d_start(h_start), d_result(h_start.size()), d_spare(h_start.size());
  const Body body = {layers, rows, cols, steps, d_start, d_result, d_spare};
  std::vector<float> reference;
  lesson.time_cpu([&] { reference = solve_on_cpu(h_start, body); });
  lesson.moves_bytes(2 * bytes * steps);  // if every step went through memory
  Expectation expected =
      expect(d_result, reference, absolute_error(float_sum_bound(steps) * kHottest), cols);
  expected.reset = [&] {
    CHECK(cudaMemset(d_result, kPoison, d_result.bytes()));
    CHECK(cudaMemset(d_spare, kPoison, d_spare.bytes()));
  };
  expected.reset();
  run_variants(lesson, expected, body);

  std::vector<float> middle(size_t(rows) * cols);  // the layer to draw
  CHECK(cudaMemcpy(middle.data(), d_result + layers / 2 * middle.size(),
                   middle.size() * sizeof(float), cudaMemcpyDeviceToHost));
  // An estimate may run only a sample of the blocks.
  const bool has_result =
      !estimating() && !std::all_of(middle.begin(), middle.end(), is_poison<float>);
  if (has_result) lesson.remark(text_picture(middle.data(), rows, cols));

  lesson.run_vendor("copy", expect(d_result, h_start), [&] {
    take_turns(body, steps, [&](const float* in, float* out, int) {
      CHECK(cudaMemcpyAsync(out, in, d_start.bytes(), cudaMemcpyDeviceToDevice));
    });
  });

  const int code = lesson.finish();
  if (code != kExitWrong && !output.empty()) {
    if (!has_result) lesson.refuse("there is no result to draw: an estimate or a copy gives none");
    const std::string fault = write_png(output, colour_picture(middle.data(), rows, cols));
    if (!fault.empty()) lesson.refuse("cannot write " + output + ": " + fault);
  }
  return code;
}
