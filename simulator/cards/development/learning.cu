// Ten kernels from machine learning.
#include <cuda_fp16.h>

#include "../inputs.cuh"

__device__ float warp_sum(float value) {
  for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(~0U, value, d);
  return value;
}

__global__ void conv_layer(const float* in, const float* weights, float* out, int channels,
                           int size) {
  const int x = global_x(), y = global_y(), filter = blockIdx.z, padded = size + 2;
  float sum = 0;
  for (int c = 0; c < channels; ++c) {
    for (int i = 0; i < 9; ++i) {
      sum += in[(c * padded + y + i / 3) * padded + x + i % 3] *
             weights[(filter * channels + c) * 9 + i];
    }
  }
  out[(filter * size + y) * size + x] = fmaxf(sum, 0);
}

__global__ void image_to_columns(const float* in, float* out, int size, int count) {
  for (int i = global_x(); i < count; i += gridDim.x * blockDim.x) {
    const int x = i % size, y = i / size % size, channel = i / size / size;
    for (int tap = 0; tap < 9; ++tap) {
      const int u = x + tap % 3 - 1, v = y + tap / 3 - 1;
      const bool inside = u >= 0 && v >= 0 && u < size && v < size;
      out[((channel * 9 + tap) * size + y) * size + x] =
          inside ? in[(channel * size + v) * size + u] : 0;
    }
  }
}

__global__ void rms_norm(const half2* in, const half2* gains, half2* out, int pairs) {
  const int row = global_x() / 32, lane = threadIdx.x % 32;
  float squares = 0;
  for (int i = lane; i < pairs; i += 32) {
    const float2 value = __half22float2(in[row * pairs + i]);
    squares += value.x * value.x + value.y * value.y;
  }
  const half2 scale = __float2half2_rn(rsqrtf(warp_sum(squares) / (2 * pairs) + 1e-6F));
  for (int i = lane; i < pairs; i += 32)
    out[row * pairs + i] = __hmul2(__hmul2(in[row * pairs + i], scale), gains[i]);
}

__global__ void rotary(float2* values, int heads) {
  const float angle = blockIdx.x * powf(10000, -float(threadIdx.x) / blockDim.x);
  const float cosine = cosf(angle), sine = sinf(angle);
  for (int head = 0; head < heads; ++head) {
    float2& pair = values[(blockIdx.x * heads + head) * blockDim.x + threadIdx.x];
    pair = {pair.x * cosine - pair.y * sine, pair.x * sine + pair.y * cosine};
  }
}

__global__ void causal_attention(const float2* q, const float2* k, const float2* v, float2* out,
                                 int length) {
  const int row = global_x() / 32, lane = threadIdx.x % 32, first = row / length * length;
  const float2 query = q[row * 32 + lane];
  float most = -INFINITY, total = 0;
  float2 sum = {};
  for (int j = first; j <= row; ++j) {
    const float score = warp_sum(query.x * k[j * 32 + lane].x + query.y * k[j * 32 + lane].y) / 8;
    const float next = fmaxf(most, score), shrink = __expf(most - next),
                weight = __expf(score - next);
    sum = {sum.x * shrink + weight * v[j * 32 + lane].x,
           sum.y * shrink + weight * v[j * 32 + lane].y};
    total = total * shrink + weight;
    most = next;
  }
  out[row * 32 + lane] = {sum.x / total, sum.y / total};
}

__global__ void quantised_product(const int4* weights, const int4* input, float* out, int quads) {
  const int row = global_x() / 32;
  int sum = 0;
  for (int i = threadIdx.x % 32; i < quads; i += 32) {
    const int4 a = weights[row * quads + i], b = input[i];
    sum = __dp4a(a.x, b.x, __dp4a(a.y, b.y, __dp4a(a.z, b.z, __dp4a(a.w, b.w, sum))));
  }
  const float total = warp_sum(sum);
  if (threadIdx.x % 32 == 0) out[row] = total / 127;
}

__global__ void cross_entropy(const float* logits, const int* labels, float* losses, int classes) {
  __shared__ float sums[512];
  const float* const row = logits + blockIdx.x * classes;
  float sum = 0;
  for (int i = threadIdx.x; i < classes; i += 512) sum += expf(row[i]);
  sums[threadIdx.x] = sum;
  for (int half_way = 256; half_way > 0; half_way /= 2) {
    __syncthreads();
    if (threadIdx.x < half_way) sums[threadIdx.x] += sums[threadIdx.x + half_way];
  }
  if (threadIdx.x == 0) losses[blockIdx.x] = logf(sums[0]) - row[labels[blockIdx.x]];
}

__global__ void embedding_gradient(const float* gradients, const int* tokens, float* table,
                                   int width) {
  atomicAdd(&table[tokens[global_x() / width] * width + global_x() % width], gradients[global_x()]);
}

__global__ void forest(const float* samples, const int* features, const float* limits, float* out,
                       int trees) {
  constexpr int kNodes = 1024, kFeatures = 32;
  float sum = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    while (node < kNodes / 2) {
      const int at = tree * kNodes + node;
      node = 2 * node + (samples[global_x() * kFeatures + features[at]] > limits[at]);
    }
    sum += limits[tree * kNodes + node];
  }
  out[global_x()] = sum;
}

__global__ void distances(const float* points, float* out, int count, int dimensions) {
  __shared__ float a[32][33], b[32][33];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int d = 0; d < dimensions; d += 32) {
    a[y][x] = points[(blockIdx.y * 32 + y) * dimensions + d + x];
    b[y][x] = points[(blockIdx.x * 32 + y) * dimensions + d + x];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += (a[y][k] - b[x][k]) * (a[y][k] - b[x][k]);
    __syncthreads();
  }
  out[global_y() * count + global_x()] = sqrtf(sum);
}

int main() {
  float *const in = reals(16 * kM), *const out = zeros(16 * kM);
  auto* const halves = reinterpret_cast<half2*>(reals<half>(9 * kM));
  auto *const pairs = reinterpret_cast<float2*>(in), *const out_pairs =
                                                         reinterpret_cast<float2*>(out);
  const int *const tokens = integers(8192, 30000), *const features = integers(32 * kK, 32);
  const auto* const quads = reinterpret_cast<int4*>(in);
  conv_layer<<<dim3(4, 4, 64), dim3(16, 16)>>>(in, in + kM, out, 32, 64);
  image_to_columns<<<2000, 512>>>(in, out, 112, 128 * 112 * 112);
  rms_norm<<<512, 256>>>(halves, halves + 4 * kM, reinterpret_cast<half2*>(out), 1024);
  rotary<<<2048, 64>>>(pairs, 32);
  causal_attention<<<1024, 128>>>(pairs, pairs + kM, pairs + 2 * kM, out_pairs, 256);
  quantised_product<<<1376, 256>>>(quads, quads + 3 * kM, out, 256);
  cross_entropy<<<256, 512>>>(in, tokens, out, 50257);
  embedding_gradient<<<8192 * 384 / 256, 256>>>(in, tokens, out, 384);
  forest<<<512, 128>>>(in, features, in + 8 * kM, out, 32);
  distances<<<dim3(48, 48), dim3(32, 32)>>>(in, out, 1536, 96);
  CHECK(cudaDeviceSynchronize());
}
