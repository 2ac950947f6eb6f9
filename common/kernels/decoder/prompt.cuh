// Reading a prompt, on any card. Its tokens are all known, so a batch of them goes through each
// layer together: a weight is read once for many tokens, and there are no logits to work out.
#pragma once

#include "../launch.cuh"
#include "prompt_attention.cuh"
#include "prompt_product.cuh"

namespace decoder {
namespace prompt {

constexpr int kBatch = 1024, kBlock = 256;

// In the next four kernels, blockIdx.y is the token.
template <class Weight>
__global__ void embed(Matrix<Weight> embedding, const int* tokens, float* x) {
  const int i = blockIdx.x * kBlock + threadIdx.x, width = embedding.columns;
  if (i < width) x[blockIdx.y * width + i] = embedding.at(tokens[blockIdx.y], i);
}

// One warp for each token.
static __global__ void rms_norm(const float4* x, const float4* gains, float4* y, Shape shape) {
  const int quads = shape.width / 4, first = blockIdx.y * quads;
  float squares = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < quads; i += 32) squares = dot4(x[first + i], x[first + i], squares);
  const float scale = rsqrtf(warp_sum(squares) / shape.width + shape.epsilon);
#pragma unroll 4
  for (int i = threadIdx.x; i < quads; i += 32) {
    y[first + i] = scaled(scale, times4(x[first + i], gains[i]));
  }
}

// Turns the queries where they are, and moves the keys and values into the cache.
static __global__ void rotate_and_remember(float* qkv, const float2* turns, Shape shape,
                                           Sequence text, int layer, int first) {
  const int row = 2 * (blockIdx.x * kBlock + threadIdx.x), position = first + blockIdx.y;
  if (row >= shape.qkv_size()) return;
  const int kv_head = row / shape.head_size - shape.heads, element = row % shape.head_size;
  const bool is_value = kv_head >= shape.kv_heads;
  const float2 turn = is_value ? float2{1, 0} : turns[(position * shape.head_size + element) / 2];
  float* pair = qkv + blockIdx.y * shape.qkv_size() + row;
  const float2 y = *reinterpret_cast<const float2*>(pair);
  if (kv_head >= 0) {
    pair = (is_value ? text.values : text.keys) + element +
           cache_index(shape, text.capacity, layer, kv_head % shape.kv_heads, position);
  }
  *reinterpret_cast<float2*>(pair) = {y.x * turn.x - y.y * turn.y, y.x * turn.y + y.y * turn.x};
}

static __global__ void swiglu(const float2* gate_up, float* hidden, int size) {
  const int i = blockIdx.x * kBlock + threadIdx.x, at = blockIdx.y * size + i;
  if (i < size) hidden[at] = gate_up[at].x / (1 + expf(-gate_up[at].x)) * gate_up[at].y;
}

// Besides x, a token has two vectors: what a product is given, and what it gives.
inline int input_size(const Shape& s) { return std::max({s.width, s.q_size(), s.hidden}); }
inline int output_size(const Shape& s) { return std::max(s.qkv_size(), 2 * s.hidden); }

template <class Weight>
void read_batch(const Model<Weight>& model, const Sequence& text, int first, int count, float* x,
                cudaStream_t stream) {
  const Shape& s = model.shape;
  float* input = x + size_t{1} * count * s.width;
  float* output = input + size_t{1} * count * input_size(s);
  const auto across = [&](int size) { return dim3(ceil_div(size, kBlock), count); };
  const auto norm = [&](int number) {
    const auto* gains = reinterpret_cast<const float4*>(model.gains + number * s.width);
    rms_norm<<<across(1), 32, 0, stream>>>(reinterpret_cast<float4*>(x), gains,
                                           reinterpret_cast<float4*>(input), s);
  };

  embed<<<across(s.width), kBlock, 0, stream>>>(model.embedding, text.tokens + first, x);
  for (int layer = 0; layer < s.layers; ++layer) {
    norm(2 * layer);
    multiply(model.qkv.of_layer(layer), input, output, count, Result::kStored, stream);
    rotate_and_remember<<<across(s.qkv_size() / 2), kBlock, 0, stream>>>(output, model.turns, s,
                                                                         text, layer, first);
    if (layer == s.layers - 1) break;  // The rest would lead only to logits.
    attend(output, input, s, text, layer, first, count, stream);
    multiply(model.out.of_layer(layer), input, x, count, Result::kAdded, stream);
    norm(2 * layer + 1);
    multiply(model.gate_up.of_layer(layer), input, output, count, Result::kStored, stream);
    swiglu<<<across(s.hidden), kBlock, 0, stream>>>(reinterpret_cast<float2*>(output), input,
                                                    s.hidden);
    multiply(model.down.of_layer(layer), input, x, count, Result::kAdded, stream);
  }
}

}  // namespace prompt

inline size_t prompt_workspace_bytes(const Shape& s, int capacity) {
  return sizeof(float) * std::min(capacity, prompt::kBatch) *
         (s.width + prompt::input_size(s) + prompt::output_size(s));
}

// Puts the keys and values of `count` tokens, from position `first`, into the cache.
template <class Weight>
cudaError_t read_prompt(const Model<Weight>& model, const Sequence& text, int first, int count,
                        void* workspace, cudaStream_t stream) {
  if (why_unsupported(model.shape) || first < 0 || count < 0 || count > text.capacity - first) {
    return cudaErrorInvalidValue;
  }
  for (int done = 0; done < count; done += prompt::kBatch) {
    prompt::read_batch(model, text, first + done, std::min(count - done, prompt::kBatch),
                       static_cast<float*>(workspace), stream);
  }
  return cudaGetLastError();
}

}  // namespace decoder
