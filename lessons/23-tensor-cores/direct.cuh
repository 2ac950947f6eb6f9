// The kernel that "tuned" uses when there is too little work for a pipeline, or for the launch
// that aligns the rows. Each lane fetches its part of mma.sync's operands straight from global
// memory, one half at a time, so any alignment will do.
#pragma once

#include "../../common/ptx/mma.cuh"
#include "launch.cuh"
#include "matrix.cuh"

namespace direct {

// A team of warps takes a 16 x 16 tile of C and shares out K, 32 at a time.
inline constexpr int kTile = 16;
inline constexpr int kDepth = 32;
inline constexpr int kMostWarps = 16;

// Elements k and k + 1 of a row of A or a column of B, in one register. Past the end they are zero.
__device__ inline uint32_t load_pair(const half* line, size_t stride, int k, int length) {
  const uint32_t first = k < length ? __half_as_ushort(line[k * stride]) : 0;
  const uint32_t second = k + 1 < length ? __half_as_ushort(line[(k + 1) * stride]) : 0;
  return first | second << 16;
}

static __global__ void __launch_bounds__(32 * kMostWarps, 2)
    matmul_direct(HalfMatrix a, HalfMatrix b, FloatMatrix c, int team_size) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ float parts[][kTile * kTile];  // One for each warp.
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int member = warp % team_size;
  const int tile = (blockIdx.x * (blockDim.x / 32) + warp) / team_size;
  const int top = tile / ceil_div(c.cols, kTile) * kTile;
  const int left = tile % ceil_div(c.cols, kTile) * kTile;

  // A lane outside C repeats the last row or column, and its results are dropped.
  const half* a_rows[2];
  const half* b_cols[2];
  for (int i = 0; i < 2; ++i) {
    a_rows[i] = a.at(min(top + 8 * i + lane / 4, a.rows - 1), 0);
    b_cols[i] = b.at(0, min(left + 8 * i + lane / 4, b.cols - 1));
  }

  float sums[2][4] = {};
  for (int first_k = kDepth * member; first_k < a.cols; first_k += kDepth * team_size) {
    // All the loads come first, so that they wait for memory together.
    uint32_t a_part[2][4];
    uint32_t b_part[2][2][2];
#pragma unroll
    for (int piece = 0; piece < kDepth / 8; ++piece) {
      const int k = first_k + 8 * piece + lane % 4 * 2;
      for (int i = 0; i < 2; ++i) {
        a_part[piece / 2][piece % 2 * 2 + i] = load_pair(a_rows[i], 1, k, a.cols);
        b_part[piece / 2][i][piece % 2] = load_pair(b_cols[i], b.pitch, k, a.cols);
      }
    }
    for (int step = 0; step < 2; ++step) {
      for (int j = 0; j < 2; ++j) ptx::mma(sums[j], a_part[step], b_part[step][j]);
    }
  }

  if (team_size == 1) {
    for (int j = 0; j < 2; ++j) store_sums(c, top, left + 8 * j, sums[j]);
    return;
  }
  for (int j = 0; j < 2; ++j) {
    for (int i = 0; i < 4; ++i) {
      parts[warp][(lane / 4 + i / 2 * 8) * kTile + 8 * j + lane % 4 * 2 + i % 2] = sums[j][i];
    }
  }
  __syncthreads();  // Every member's part is there.
  for (int i = 32 * member + lane; i < kTile * kTile; i += 32 * team_size) {
    float sum = 0;
    for (int other = 0; other < team_size; ++other) sum += parts[warp - member + other][i];
    const int row = top + i / kTile;
    const int col = left + i % kTile;
    if (c.contains(row, col)) *c.at(row, col) = sum;
  }
#endif
}

inline void multiply(HalfMatrix a, HalfMatrix b, FloatMatrix c) {
  const int tiles = ceil_div(c.rows, kTile) * ceil_div(c.cols, kTile);
  const int team_size = a.cols <= 2 * kDepth ? 1 : std::min(ceil_div(a.cols, kDepth), kMostWarps);
  const int teams = ceil_div(4, team_size);  // Smaller blocks start too slowly.
  const int warps = teams * team_size;
  const int shared_bytes = warps * kTile * kTile * sizeof(float);
  matmul_direct<<<ceil_div(tiles, teams), 32 * warps, shared_bytes>>>(a, b, c, team_size);
}

}  // namespace direct
