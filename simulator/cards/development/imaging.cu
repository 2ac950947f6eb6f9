// Ten kernels from image and signal processing.
#include "../inputs.cuh"

__global__ void sobel(const uint8_t* in, uint8_t* out, int width, int height) {
  const int x = global_x(), y = global_y();
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const auto at = [&](int dx, int dy) { return in[(y + dy) * width + x + dx]; };
  const int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  const int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  out[y * width + x] = fminf(sqrtf(gx * gx + gy * gy), 255);
}

__global__ void median_5x5(const float* in, float* out, int width, int height) {
  const int x = global_x(), y = global_y();
  if (x < 2 || y < 2 || x >= width - 2 || y >= height - 2) return;
  float window[25];
  for (int i = 0; i < 25; ++i) window[i] = in[(y + i / 5 - 2) * width + x + i % 5 - 2];
  for (int i = 0; i <= 12; ++i) {
    int least = i;
    for (int j = i + 1; j < 25; ++j) {
      if (window[j] < window[least]) least = j;
    }
    const float kept = window[i];
    window[i] = window[least];
    window[least] = kept;
  }
  out[y * width + x] = window[12];
}

__global__ void bilateral(const float* in, float* out, int size, int radius) {
  const int x = global_x(), y = global_y();
  const float centre = in[y * size + x];
  float sum = 0, total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (x + dx < 0 || y + dy < 0 || x + dx >= size || y + dy >= size) continue;
      const float value = in[(y + dy) * size + x + dx], change = value - centre;
      const float weight = expf(-(dx * dx + dy * dy) / 18.0F - change * change * 8);
      sum += weight * value;
      total += weight;
    }
  }
  out[y * size + x] = sum / total;
}

__global__ void rotate(const float* in, float* out, int size, float cosine, float sine) {
  const float x = global_x() - size / 2, y = global_y() - size / 2;
  const float u = cosine * x - sine * y + size / 2, v = sine * x + cosine * y + size / 2;
  float value = 0;
  if (u >= 0 && v >= 0 && u < size - 1 && v < size - 1) {
    const float* const corner = in + int(v) * size + int(u);
    const float a = u - floorf(u), b = v - floorf(v);
    value = (1 - b) * ((1 - a) * corner[0] + a * corner[1]) +
            b * ((1 - a) * corner[size] + a * corner[size + 1]);
  }
  out[global_y() * size + global_x()] = value;
}

__global__ void dct_8x8(const float* in, float* out, int size) {
  __shared__ float tile[8][8], rows[8][8], basis[8][8];
  const int x = threadIdx.x, y = threadIdx.y;
  basis[y][x] = cospif((2 * x + 1) * y / 16.0F) * (y == 0 ? 0.3536F : 0.5F);
  tile[y][x] = in[global_y() * size + global_x()];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += tile[y][k] * basis[x][k];
  rows[y][x] = sum;
  __syncthreads();
  sum = 0;
  for (int k = 0; k < 8; ++k) sum += rows[k][x] * basis[y][k];
  out[global_y() * size + global_x()] = sum;
}

__global__ void hough(const uint8_t* edges, int* votes, int size) {
  const int x = global_x(), y = global_y();
  if (edges[y * size + x] != 0) return;
  for (int angle = 0; angle < 90; ++angle) {
    const float theta = angle * 0.0349F;
    atomicAdd(&votes[angle * 4 * size + 2 * size + int(x * __cosf(theta) + y * __sinf(theta))], 1);
  }
}

__global__ void block_match(const uint8_t* left, const uint8_t* right, uint8_t* shifts, int width) {
  const int x = global_x() + 32, y = global_y();
  int best = INT32_MAX, best_shift = 0;
  for (int shift = 0; shift < 16; ++shift) {
    int cost = 0;
    for (int i = 0; i < 16; ++i) {
      const int at = (y + i / 4) * width + x + i % 4;
      cost += abs(left[at] - right[at - shift]);
    }
    if (cost < best) best = cost, best_shift = shift;
  }
  shifts[y * width + x] = best_shift;
}

__global__ void fir(const float* signal, const float* taps, float* out, int tap_count) {
  extern __shared__ float window[];
  for (int i = threadIdx.x; i < blockDim.x + tap_count; i += blockDim.x) {
    window[i] = signal[blockIdx.x * blockDim.x + i];
  }
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < tap_count; ++k) sum += taps[k] * window[threadIdx.x + k];
  out[global_x()] = sum;
}

__global__ void row_sums(const float* in, float* out, int width) {
  float sum = 0;
  for (int x = 0; x < width; ++x) out[global_x() * width + x] = sum += in[global_x() * width + x];
}

__global__ void trace_spheres(const float4* spheres, uchar4* image, int count, int size) {
  const float x = float(global_x()) / size, y = float(global_y()) / size;
  float nearest = -1, shade = 0;
  for (int i = 0; i < count; ++i) {
    const float4 s = spheres[i];
    const float radius = s.w / 8,
                inside = radius * radius - (x - s.x) * (x - s.x) - (y - s.y) * (y - s.y);
    if (inside <= 0) continue;
    const float depth = sqrtf(inside);
    if (s.z + depth > nearest) nearest = s.z + depth, shade = depth / radius;
  }
  image[global_y() * size + global_x()] = make_uchar4(255 * shade, 128 * shade, 64 * shade, 255);
}

int main() {
  const dim3 square(16, 16), wide(32, 8);
  float *const in = reals(9 * kM), *const out = zeros(9 * kM);
  uint8_t *const bytes = integers<uint8_t>(9 * kM, 32), *const byte_out = zeros<uint8_t>(9 * kM);
  const float4* const spheres = reinterpret_cast<float4*>(reals(4 * 100));
  int* const votes = zeros<int>(90 * 4 * kK);
  sobel<<<dim3(240, 135), square>>>(bytes, byte_out, 3840, 2160);
  median_5x5<<<dim3(20, 60), wide>>>(in, out, 640, 480);
  bilateral<<<dim3(48, 48), square>>>(in, out, 768, 4);
  rotate<<<dim3(96, 384), wide>>>(in, out, 3072, 0.8F, 0.6F);
  dct_8x8<<<dim3(256, 256), dim3(8, 8)>>>(in, out, 2048);
  hough<<<dim3(64, 64), square>>>(bytes, votes, kK);
  block_match<<<dim3(30, 64), wide>>>(bytes, bytes + kM, byte_out, kK);
  fir<<<4096, 256, (256 + 127) * sizeof(float)>>>(in, in + 8 * kM, out, 127);
  row_sums<<<32, 64>>>(in, out, 1500);
  trace_spheres<<<dim3(64, 64), square>>>(spheres, reinterpret_cast<uchar4*>(out), 100, kK);
  CHECK(cudaDeviceSynchronize());
}
