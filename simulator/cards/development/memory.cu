// Kernels whose time goes on global, local and texture memory.
#include "../inputs.cuh"

struct Particle {
  float x, y, z, vx, vy, vz, mass;
};

__global__ void move_particles(Particle* particles) {
  Particle& p = particles[global_x()];
  p.x += p.vx, p.y += p.vy, p.z += p.vz;
}

template <class T>
__global__ void copy(const T* in, T* out) {
  out[global_x()] = in[global_x()];
}

__global__ void fill(float* out, int stride) { out[size_t(global_x()) * stride] = 1; }

__global__ void scatter(const int* places, float* out, int mask) {
  out[places[global_x()] & mask] = 1;
}

__global__ void gather(const int* places, const float* in, float* out, int mask) {
  out[global_x()] = in[places[global_x()] & mask];
}

__global__ void own_chunk(const float* in, float* out, int length) {
  for (int i = global_x() * length; i < (global_x() + 1) * length; ++i) out[i] = 2 * in[i];
}

__global__ void to_grey(const uint8_t* rgb, uint8_t* grey) {
  const uint8_t* const pixel = rgb + 3 * global_x();
  grey[global_x()] = 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];
}

__global__ void adam(float* weights, float* means, float* squares, const float* gradients) {
  const int i = global_x();
  means[i] = 0.9F * means[i] + 0.1F * gradients[i];
  squares[i] = 0.99F * squares[i] + 0.01F * gradients[i] * gradients[i];
  weights[i] -= 0.001F * means[i] / (sqrtf(squares[i]) + 1e-8F);
}

__global__ void product_by_rows(const float* matrix, const float* x, float* y, int row_step,
                                int column_step, int n) {
  float sum = 0;
  for (int j = 0; j < n; ++j) sum += matrix[global_x() * row_step + j * column_step] * x[j];
  y[global_x()] = sum;
}

__global__ void product_in_place(const float* a, const float* b, float* c, int n) {
  for (int k = 0; k < n; ++k)
    c[global_y() * n + global_x()] += a[global_y() * n + k] * b[k * n + global_x()];
}

__global__ void jacobi(const double* in, double* out, int n) {
  const int x = global_x(), y = global_y(), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[i] = (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) / 4;
}

__global__ void heat_3d(const float* in, float* out, int n) {
  const int x = global_x(), y = global_y(), z = blockIdx.z * blockDim.z + threadIdx.z,
            i = (z * n + y) * n + x;
  if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == n - 1) return;
  out[i] =
      in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 5 * in[i];
}

__global__ void blur(const float* in, float* out, int n, int radius) {
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx)
      sum += in[min(max(global_y() + dy, 0), n - 1) * n + min(max(global_x() + dx, 0), n - 1)];
  }
  out[global_y() * n + global_x()] = sum;
}

__global__ void life(const uint8_t* in, uint8_t* out, int n) {
  int alive = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx)
      alive += in[(global_y() + dy + n) % n * n + (global_x() + dx + n) % n] & 1;
  }
  out[global_y() * n + global_x()] = alive == 3;
}

__global__ void binary_search(const int* sorted, const int* keys, int* out, int count) {
  int low = 0, high = count;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < keys[global_x()] % count) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[global_x()] = low;
}

__global__ void random_walk(const int* next, int* out, int mask, int steps) {
  int at = global_x();
  for (int i = 0; i < steps; ++i) at = (next[at] + i) & mask;
  out[global_x()] = at;
}

__global__ void sparse_rows_by_warp(const int* columns, const float* values, float* y, int length,
                                    int mask) {
  const int row = global_x() / 32;
  float sum = 0;
  for (int i = row * length + threadIdx.x % 32; i < (row + 1) * length; i += 32)
    sum += values[i] * values[columns[i] & mask];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0U, sum, d);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

__global__ void bitonic_step(float* data, int distance, int run) {
  const int i = global_x(), partner = i ^ distance;
  if (partner > i && ((i & run) == 0) == (data[i] > data[partner])) {
    const float kept = data[i];
    data[i] = data[partner];
    data[partner] = kept;
  }
}

__global__ void serial_sum(const float* in, float* out, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += in[i];
  *out = sum;
}

template <int kLength>
__global__ void insertion_sort(const float* in, float* out) {
  float own[kLength];
  for (int i = 0; i < kLength; ++i) {
    const float value = in[i * gridDim.x * blockDim.x + global_x()];
    int j = i;
    for (; j > 0 && own[j - 1] > value; --j) own[j] = own[j - 1];
    own[j] = value;
  }
  out[global_x()] = own[kLength / 2];
}

__global__ void private_counts(const int* in, int* out, int each) {
  int counts[256] = {}, most = 0;
  for (int i = 0; i < each; ++i)
    most = max(most, ++counts[in[i * gridDim.x * blockDim.x + global_x()] & 255]);
  out[global_x()] = most;
}

__global__ void __launch_bounds__(1024, 2) spilling(const float* in, float* out, int steps) {
  float state[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) state[i] = in[i * kK + threadIdx.x];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < 48; ++i) state[i] = state[i] * 0.5F + state[(i + 7) % 48];
  }
#pragma unroll
  for (int i = 1; i < 48; ++i) state[0] += state[i];
  out[global_x()] = state[0];
}

__global__ void texture_warp(cudaTextureObject_t image, float* out, int n, float cosine,
                             float sine) {
  const float x = global_x() - n / 2, y = global_y() - n / 2;
  out[global_y() * n + global_x()] =
      tex2D<float>(image, cosine * x - sine * y + n / 2, sine * x + cosine * y + n / 2);
}

__global__ void texture_blur(cudaTextureObject_t image, float* out, int n) {
  float sum = 0;
  for (int i = 0; i < 49; ++i)
    sum += tex2D<float>(image, global_x() + i % 7 - 3, global_y() + i / 7 - 3);
  out[global_y() * n + global_x()] = sum;
}

__global__ void back_project(cudaTextureObject_t rays, float* out, int n, int angles) {
  float sum = 0;
  for (int a = 0; a < angles; ++a) {
    sum += tex2D<float>(rays, global_x() * __cosf(a * 0.02F) + global_y() * __sinf(a * 0.02F) + n,
                        a + 0.5F);
  }
  out[global_y() * n + global_x()] = sum;
}

__global__ void march(cudaTextureObject_t volume, float* out, int n, int steps) {
  float light = 0;
  for (int i = 0; i < steps; ++i)
    light =
        0.9F * light + tex3D<float>(volume, global_x() * 0.25F + i * 0.1F, global_y() * 0.25F, i);
  out[global_y() * n + global_x()] = light;
}

int main() {
  const dim3 square(16, 16), wide(32, 8);
  float *const in = reals(16 * kM), *const out = zeros(32 * kM), *const changed = reals(16 * kM);
  int* const places = integers(8 * kM, 1 << 30);
  int count = 0;
  int* const sorted = made_by<int>(4 * kM, [&] { return count++; });
  const cudaTextureObject_t nearest = texture_of(in, {2048, 2048, 0}, cudaFilterModePoint),
                            linear = texture_of(in, {2048, 2048, 0}, cudaFilterModeLinear),
                            volume = texture_of(in, {128, 128, 128}, cudaFilterModeLinear);
  move_particles<<<2 * kM / 256, 256>>>(as<Particle>(changed));
  copy<<<16 * kM / 1024, 1024>>>(as<char>(in), as<char>(out));
  copy<<<kM / 256, 256>>>(as<float4>(in), as<float4>(out));
  copy<<<4 * kM / 256, 256>>>(as<float4>(in), as<float4>(out));
  copy<<<8 * kM / 256, 256>>>(in + 1, out + 3);
  fill<<<32 * kM / 1024, 1024>>>(out, 1);
  fill<<<2 * kM / 256, 256>>>(out, 2);
  fill<<<16 * kM / 256, 256>>>(out, 2);
  fill<<<kM / 256, 256>>>(out, 32);
  for (int words : {kM / 4, 4 * kM, 32 * kM})
    scatter<<<4 * kM / 256, 256>>>(places, out, words - 1);
  for (int words : {64 * kK, 4 * kM, 8 * kM, 16 * kM})
    gather<<<8 * kM / 256, 256>>>(places, in, out, words - 1);
  own_chunk<<<512, 256>>>(in, out, 64);
  own_chunk<<<4096, 256>>>(in, out, 4);
  to_grey<<<8 * kM / 256, 256>>>(as<uint8_t>(places), as<uint8_t>(out));
  adam<<<4 * kM / 256, 256>>>(changed, changed + 4 * kM, changed + 8 * kM, in);
  product_by_rows<<<16, 256>>>(in, in, out, 2048, 1, 2048);
  product_by_rows<<<16, 256>>>(in, in, out, 1, 4096, 2048);
  product_by_rows<<<1024, 128>>>(in, in, out, 100, 1, 100);
  product_in_place<<<dim3(24, 24), square>>>(in, in + kM, out, 384);
  jacobi<<<dim3(128, 128), square>>>(as<double>(in), as<double>(out), 2048);
  heat_3d<<<dim3(24, 24, 24), dim3(8, 8, 8)>>>(in, out, 192);
  blur<<<dim3(32, 128), wide>>>(in, out, kK, 3);
  blur<<<dim3(64, 512), dim3(32, 4)>>>(in, out, 2048, 1);
  life<<<dim3(128, 128), square>>>(as<uint8_t>(places), as<uint8_t>(out), 2048);
  binary_search<<<kM / 256, 256>>>(sorted, places, as<int>(out), 4 * kM);
  random_walk<<<132, 64>>>(places, as<int>(out), 8 * kM - 1, 200);
  random_walk<<<1024, 256>>>(places, as<int>(out), kM - 1, 32);
  sparse_rows_by_warp<<<8192, 256>>>(places, in, out, 70, 64 * kK - 1);
  bitonic_step<<<4 * kM / 512, 512>>>(changed + 12 * kM, 4, 64);
  serial_sum<<<1, 1>>>(in, out, 50000);
  insertion_sort<32><<<512, 128>>>(in, out);
  private_counts<<<256, 256>>>(places, as<int>(out), 64);
  spilling<<<264, 1024>>>(in, out, 20);
  texture_warp<<<dim3(128, 128), square>>>(linear, out, 2048, 0.8F, 0.6F);
  texture_warp<<<dim3(64, 256), wide>>>(nearest, out, 2048, 0, 1);
  texture_blur<<<dim3(64, 64), square>>>(nearest, out, kK);
  back_project<<<dim3(32, 32), square>>>(linear, out, 512, 150);
  march<<<dim3(32, 32), square>>>(volume, out, 512, 100);
  CHECK(cudaDeviceSynchronize());
}
