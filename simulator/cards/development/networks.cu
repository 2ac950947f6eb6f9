// Ten kernels from neural networks and statistics.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "../inputs.cuh"

__device__ float block_sum(float value) {
  __shared__ float sums[32];
  for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(~0U, value, d);
  __syncthreads();
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) value += sums[warp];
  return value;
}

__global__ void layer_norm(const float* in, const float* gains, float* out, int width) {
  const float* const row = in + blockIdx.x * width;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) sum += row[i];
  const float mean = block_sum(sum) / width;
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    squares += (row[i] - mean) * (row[i] - mean);
  const float scale = rsqrtf(block_sum(squares) / width + 1e-5F);
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[blockIdx.x * width + i] = (row[i] - mean) * scale * gains[i];
}

__global__ void batch_statistics(const float* in, float2* out, int images, int pixels) {
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < images * pixels; i += blockDim.x) {
    const float value = in[(i / pixels * gridDim.x + blockIdx.x) * pixels + i % pixels];
    sum += value, squares += value * value;
  }
  sum = block_sum(sum), squares = block_sum(squares);
  if (threadIdx.x == 0) out[blockIdx.x] = {sum, squares};
}

__global__ void max_pool(const float* in, float* out, int* chosen, int size) {
  const int half_size = size / 2, x = global_x() % half_size,
            y = global_x() / half_size % half_size;
  const int plane = global_x() / half_size / half_size * size * size;
  int best = plane + 2 * y * size + 2 * x;
  for (int v = max(2 * y - 1, 0); v <= 2 * y + 1; ++v) {
    for (int u = max(2 * x - 1, 0); u <= 2 * x + 1; ++u) {
      if (in[plane + v * size + u] > in[best]) best = plane + v * size + u;
    }
  }
  out[global_x()] = in[best], chosen[global_x()] = best;
}

__global__ void depthwise_convolution(const half2* in, const half2* weights, half2* out, int size) {
  const int x = blockIdx.x, y = blockIdx.y, pairs = blockDim.x, image = blockIdx.z * size * size;
  half2 sum = {};
  for (int i = 0; i < 25; ++i) {
    const int u = x + i % 5 - 2, v = y + i / 5 - 2;
    if (u >= 0 && v >= 0 && u < size && v < size)
      sum = __hfma2(in[(image + v * size + u) * pairs + threadIdx.x],
                    weights[i * pairs + threadIdx.x], sum);
  }
  out[(image + y * size + x) * pairs + threadIdx.x] = sum;
}

__global__ void lstm_cell(const float* gates, float* cells, float* out, int width) {
  const float* const own = gates + global_x() / width * 4 * width + global_x() % width;
  const auto sigmoid = [](float x) { return 1 / (1 + expf(-x)); };
  cells[global_x()] =
      sigmoid(own[0]) * cells[global_x()] + sigmoid(own[width]) * tanhf(own[2 * width]);
  out[global_x()] = sigmoid(own[3 * width]) * tanhf(cells[global_x()]);
}

__global__ void assign_clusters(const float* points, const float* centres, int* labels, int* sizes,
                                int dimensions, int clusters) {
  extern __shared__ float staged[];
  for (int i = threadIdx.x; i < clusters * dimensions; i += blockDim.x) staged[i] = centres[i];
  __syncthreads();
  float least = INFINITY;
  int best = 0;
  for (int c = 0; c < clusters; ++c) {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      const float gap = points[global_x() * dimensions + d] - staged[c * dimensions + d];
      distance += gap * gap;
    }
    if (distance < least) least = distance, best = c;
  }
  atomicAdd(&sizes[labels[global_x()] = best], 1);
}

__global__ void four_bit_product(const uint32_t* weights, const half* scales, const half* x,
                                 float* y, int depth) {
  float sum = 0;
  for (int i = threadIdx.x; i < depth / 8; i += blockDim.x) {
    const uint32_t packed = weights[blockIdx.x * (depth / 8) + i];
    const float scale = scales[blockIdx.x * (depth / 128) + i / 16];
    for (int j = 0; j < 8; ++j)
      sum += (int(packed >> 4 * j & 15) - 8) * scale * float(x[8 * i + j]);
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

// A block takes one pair of matrices, and each warp 16 rows of their product.
__global__ void batched_scores(const nv_bfloat16* queries, const nv_bfloat16* keys, float* scores) {
  using namespace nvcuda::wmma;
  constexpr int kRows = 128, kDepth = 64;
  const int row = blockIdx.x * kRows + threadIdx.x / 32 * 16;
  fragment<matrix_a, 16, 16, 16, nv_bfloat16, row_major> query[kDepth / 16];
  for (int k = 0; k < kDepth / 16; ++k)
    load_matrix_sync(query[k], queries + row * kDepth + 16 * k, kDepth);
  for (int column = 0; column < kRows; column += 16) {
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < kDepth / 16; ++k) {
      fragment<matrix_b, 16, 16, 16, nv_bfloat16, col_major> key;
      load_matrix_sync(key, keys + (blockIdx.x * kRows + column) * kDepth + 16 * k, kDepth);
      mma_sync(sum, query[k], key, sum);
    }
    store_matrix_sync(scores + row * kRows + column, sum, kRows, mem_row_major);
  }
}

__global__ void top_eight(const float* scores, int* out, int width) {
  float best[8] = {};
  int places[8] = {};
  for (int i = 0; i < width; ++i) {
    const float score = scores[global_x() * width + i];
    if (score <= best[7]) continue;
    int at = 7;
    for (; at > 0 && best[at - 1] < score; --at)
      best[at] = best[at - 1], places[at] = places[at - 1];
    best[at] = score, places[at] = i;
  }
  for (int i = 0; i < 8; ++i) out[global_x() * 8 + i] = places[i];
}

__global__ void suppress_overlaps(const float4* boxes, uint64_t* masks) {
  __shared__ float4 others[64];
  if (blockIdx.y > blockIdx.x) return;
  others[threadIdx.x] = boxes[global_x()];
  __syncthreads();
  const int row = blockIdx.y * 64 + threadIdx.x;
  const float4 a = boxes[row];
  uint64_t mask = 0;
  for (int j = 0; j < 64; ++j) {
    const float4 b = others[j];
    const float common = fmaxf(fminf(a.x + a.z, b.x + b.z) - fmaxf(a.x, b.x), 0) *
                         fmaxf(fminf(a.y + a.w, b.y + b.w) - fmaxf(a.y, b.y), 0);
    if (common / (a.z * a.w + b.z * b.w - common) > 0.5F) mask |= uint64_t{1} << j;
  }
  masks[row * gridDim.x + blockIdx.x] = mask;
}

int main() {
  float *const in = reals(13 * kM), *const out = zeros(8 * kM), *const cells = reals(2 * kM);
  half* const halves = reals<half>(6 * kM);
  auto* const packed = integers<uint32_t>(6 * kM, ~0U);
  layer_norm<<<6000, 256>>>(in, in + 12 * kM, out, 768);
  batch_statistics<<<256, 512>>>(in, as<float2>(out), 32, 28 * 28);
  max_pool<<<512 * 56 * 56 / 256, 256>>>(in, out, as<int>(out + 4 * kM), 112);
  depthwise_convolution<<<dim3(28, 28, 16), 96>>>(as<half2>(halves), as<half2>(halves + 4 * kM),
                                                  as<half2>(out), 28);
  lstm_cell<<<1536 * kK / 256, 256>>>(in, cells, out, kK);
  assign_clusters<<<800, 256, 40 * 12 * sizeof(float)>>>(in, in + 8 * kM, as<int>(out),
                                                         zeros<int>(40), 12, 40);
  four_bit_product<<<11008, 128>>>(packed, halves, halves + kM, out, 4096);
  batched_scores<<<360, 256>>>(as<nv_bfloat16>(halves), as<nv_bfloat16>(halves + 3 * kM), out);
  top_eight<<<200, 128>>>(in, as<int>(out), 256);
  suppress_overlaps<<<dim3(94, 94), 64>>>(as<float4>(in), as<uint64_t>(out));
  CHECK(cudaDeviceSynchronize());
}
