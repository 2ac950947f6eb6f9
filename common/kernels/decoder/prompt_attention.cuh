// Causal attention for a batch of tokens, over a cache of floats: lesson 28's `tiled`.
#pragma once

#include "../launch.cuh"
#include "model.cuh"

namespace decoder::prompt {

// A block takes one head of kQueries tokens, a warp for each, and shares tiles of 32 keys.
constexpr int kQueries = 16;

// qkv is [count][qkv_size], and heads is [count][q_size]. The first token is at position `first`.
static __global__ void __launch_bounds__(32 * kQueries)
    attention(const float* qkv, float* heads, Shape shape, Sequence text, int layer, int first,
              int count) {
  constexpr int kMostQuads = kLargestHead / 4;
  __shared__ float4 queries[kQueries][kMostQuads], keys[32][kMostQuads + 1], values[32][kMostQuads];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, quads = shape.head_size / 4;
  const int head = blockIdx.y, token = blockIdx.x * kQueries + warp, position = first + token;
  const int last_key = first + min(count, static_cast<int>(blockIdx.x + 1) * kQueries) - 1;
  const size_t start = cache_index(shape, text.capacity, layer, head / shape.group(), 0);
  const bool has_quad = token < count && lane < quads;
  if (has_quad) {
    const float* query = qkv + token * shape.qkv_size() + head * shape.head_size;
    queries[warp][lane] = reinterpret_cast<const float4*>(query)[lane];
  }

  float largest = -INFINITY, total = 0;
  float4 sum = {};
  for (int tile = 0; tile <= last_key; tile += 32) {
    for (int key = warp; key < 32 && lane < quads; key += kQueries) {
      const size_t at = start + min(tile + key, last_key) * shape.head_size;
      keys[key][lane] = reinterpret_cast<const float4*>(text.keys + at)[lane];
      values[key][lane] = reinterpret_cast<const float4*>(text.values + at)[lane];
    }
    __syncthreads();  // The tile is whole.
    if (token < count && tile <= position) {
      // A lane scores one key, and then adds up four elements of every value.
      float score = 0;
#pragma unroll 4
      for (int i = 0; i < quads; ++i) score = dot4(queries[warp][i], keys[lane][i], score);
      score = tile + lane <= position ? score * rsqrtf(shape.head_size) : -INFINITY;
      float most = fmaxf(largest, score);
      for (int gap = 16; gap > 0; gap /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, gap));
      const float shrink = expf(largest - most), weight = expf(score - most);
      largest = most, total = total * shrink + weight, sum = scaled(shrink, sum);
#pragma unroll 8
      for (int key = 0; key < 32; ++key) {
        sum = plus_scaled(sum, __shfl_sync(~0u, weight, key), values[key][min(lane, quads - 1)]);
      }
    }
    __syncthreads();  // Every warp has finished with it.
  }
  total = warp_sum(total);
  if (!has_quad) return;
  float* out = heads + token * shape.q_size() + head * shape.head_size;
  reinterpret_cast<float4*>(out)[lane] = scaled(1 / total, sum);
}

inline void attend(const float* qkv, float* heads, const Shape& shape, const Sequence& text,
                   int layer, int first, int count, cudaStream_t stream) {
  const dim3 grid(ceil_div(count, kQueries), shape.heads);
  attention<<<grid, 32 * kQueries, 0, stream>>>(qkv, heads, shape, text, layer, first, count);
}

}  // namespace decoder::prompt
