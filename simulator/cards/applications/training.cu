// Ten kernels from training and serving models.
#include <cuda_fp16.h>

#include "../inputs.cuh"

__device__ float warp_total(float value) {
  for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(~0U, value, d);
  return value;
}

__global__ void dropout(const float4* in, float4* out, uchar4* kept, uint32_t seed) {
  uint32_t a = global_x(), b = 0;
  for (int round = 0; round < 10; ++round) {
    const uint32_t high = __umulhi(a, 0xD256D193), low = a * 0xD256D193;
    a = high ^ b ^ (seed += 0x9E3779B9), b = low;
  }
  const uchar4 mask =
      make_uchar4((a & 65535) > 6553, a >> 16 > 6553, (b & 65535) > 6553, b >> 16 > 6553);
  const float4 x = in[global_x()];
  out[global_x()] = {x.x * mask.x / 0.9F, x.y * mask.y / 0.9F, x.z * mask.z / 0.9F,
                     x.w * mask.w / 0.9F};
  kept[global_x()] = mask;
}

__global__ void softmax_backward(const float* chances, const float* gradients, float* out,
                                 int width) {
  const int first = global_x() / 32 * width;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < width; i += 32)
    sum += chances[first + i] * gradients[first + i];
  sum = warp_total(sum);
  for (int i = threadIdx.x % 32; i < width; i += 32)
    out[first + i] = chances[first + i] * (gradients[first + i] - sum);
}

__global__ void filter_gradient(const float* in, const float* gradients, float* out, int size) {
  const int tap = threadIdx.x / 32, pitch = size + 2;
  const float *const plane = in + blockIdx.x * pitch * pitch + tap / 3 * pitch + tap % 3,
                     *const errors = gradients + blockIdx.y * size * size;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < size * size; i += 32)
    sum += plane[i / size * pitch + i % size] * errors[i];
  sum = warp_total(sum);
  if (threadIdx.x % 32 == 0) out[(blockIdx.y * gridDim.x + blockIdx.x) * 9 + tap] = sum;
}

__global__ void embedding_bags(const int* items, const float* table, float* out, int each) {
  float sum = 0;
  for (int i = 0; i < each; ++i)
    sum += table[items[blockIdx.x * each + i] * blockDim.x + threadIdx.x];
  out[global_x()] = sum / each;
}

__global__ void quantise_rows(const half* in, int8_t* out, float* scales, int width) {
  __shared__ int largest;
  if (threadIdx.x == 0) largest = 0;
  __syncthreads();
  float most = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    most = fmaxf(most, fabsf(in[blockIdx.x * width + i]));
  atomicMax(&largest, __float_as_int(most));
  __syncthreads();
  const float scale = scales[blockIdx.x] = 127 / __int_as_float(largest);
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[blockIdx.x * width + i] = __float2int_rn(float(in[blockIdx.x * width + i]) * scale);
}

__global__ void channels_last(const float* in, float* out, int channels, int pixels) {
  const int i = global_x(), channel = i % channels, pixel = i / channels % pixels,
            image = i / channels / pixels;
  out[i] = in[(image * channels + channel) * pixels + pixel];
}

__global__ void selective_scan(const float* __restrict__ in, const float* __restrict__ steps,
                               const float* __restrict__ mixes, float* __restrict__ out,
                               int length) {
  const int channels = gridDim.x * blockDim.x;
  float state[8] = {};
  for (int t = 0; t < length; ++t) {
    const float x = in[t * channels + global_x()], step = steps[t * channels + global_x()];
    float y = 0;
    for (int s = 0; s < 8; ++s)
      y += mixes[16 * t + 8 + s] *
           (state[s] = __expf(-step * (s + 1)) * state[s] + step * mixes[16 * t + s] * x);
    out[t * channels + global_x()] = y;
  }
}

// Gradient descent bears a stale value now and then.
__global__ void factorise_ratings(const int2* pairs, const float* ratings, float* users,
                                  float* films) {
  const int rating = global_x() / 32, lane = threadIdx.x % 32;
  float &user = users[pairs[rating].x * 32 + lane], &film = films[pairs[rating].y * 32 + lane];
  const float u = __ldcg(&user), f = __ldcg(&film);  // cudasim: allow race
  const float error = ratings[rating] - warp_total(u * f);
  atomicAdd(&user, 1e-4F * error * f);
  atomicAdd(&film, 1e-4F * error * u);
}

__global__ void gradient_histograms(const uint8_t* bins, const float* gradients, float* out,
                                    int rows) {
  __shared__ float sums[256];
  sums[threadIdx.x] = 0;
  __syncthreads();
  for (int row = global_x(); row < rows; row += gridDim.x * blockDim.x)
    atomicAdd(&sums[bins[blockIdx.y * rows + row]], gradients[row]);
  __syncthreads();
  atomicAdd(&out[blockIdx.y * 256 + threadIdx.x], sums[threadIdx.x]);
}

// A block decodes one sequence, with a thread for each state.
__global__ void viterbi(const float* moves, const float* emissions, uint8_t* back, int length) {
  constexpr int kStates = 64;
  __shared__ float scores[2][kStates];
  scores[0][threadIdx.x] = 0;
  for (int t = 0; t < length; ++t) {
    __syncthreads();
    float best = -INFINITY;
    int from = 0;
    for (int s = 0; s < kStates; ++s) {
      const float score = scores[t % 2][s] + moves[s * kStates + threadIdx.x];
      if (score > best) best = score, from = s;
    }
    const int at = (blockIdx.x * length + t) * kStates + threadIdx.x;
    scores[(t + 1) % 2][threadIdx.x] = best + emissions[at];
    back[at] = from;
  }
}

int main() {
  float *const in = reals(13 * kM), *const out = zeros(8 * kM), *const factors = reals(4 * kM);
  int* const items = integers(kM, 50'000);
  dropout<<<6000, 256>>>(as<float4>(in), as<float4>(out), as<uchar4>(out + 6 * kM), 5);
  softmax_backward<<<2500, 128>>>(in, in + 6 * kM, out, 500);
  filter_gradient<<<dim3(48, 48), 9 * 32>>>(in, in + kM, out, 28);
  embedding_bags<<<4096, 128>>>(items, in, out, 24);
  quantise_rows<<<2048, 256>>>(reals<half>(2048 * 3072), as<int8_t>(out), out + 4 * kM, 3072);
  channels_last<<<16 * 96 * 3136 / 256, 256>>>(in, out, 96, 3136);
  selective_scan<<<96, 128>>>(in, in + 6 * kM, in + 12 * kM, out, 256);
  factorise_ratings<<<25000, 256>>>(as<int2>(items), in, factors, factors + 2 * kM);
  gradient_histograms<<<dim3(20, 28), 256>>>(integers<uint8_t>(28 * 200'000, 256), in,
                                             zeros(28 * 256), 200'000);
  viterbi<<<500, 64>>>(in, in + kM, as<uint8_t>(out), 50);
  CHECK(cudaDeviceSynchronize());
}
