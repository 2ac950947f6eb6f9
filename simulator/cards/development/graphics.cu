// Ten kernels from graphics, vision and sound.
#include "../inputs.cuh"

__global__ void demosaic(const uint16_t* raw, uchar3* out, int width, int height) {
  const int x = global_x(), y = global_y(), i = y * width + x;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const int own = raw[i], across = (raw[i - 1] + raw[i + 1]) / 2,
            down = (raw[i - width] + raw[i + width]) / 2;
  if (x % 2 != y % 2) {
    out[i] = y % 2 == 0 ? make_uchar3(across >> 4, own >> 4, down >> 4)
                        : make_uchar3(down >> 4, own >> 4, across >> 4);
    return;
  }
  const int corners =
      (raw[i - width - 1] + raw[i - width + 1] + raw[i + width - 1] + raw[i + width + 1]) / 4;
  out[i] = make_uchar3((y % 2 == 0 ? own : corners) >> 4, (across + down) >> 5,
                       (y % 2 == 0 ? corners : own) >> 4);
}

__global__ void bicubic_resize(const uchar4* in, uchar4* out, int in_width, int out_width,
                               float step) {
  const float u = global_x() * step, v = global_y() * step;
  const auto weight = [](float t) {
    return t < 1 ? (1.5F * t - 2.5F) * t * t + 1 : ((2.5F - 0.5F * t) * t - 4) * t + 2;
  };
  float3 sum = {};
  for (int i = 0; i < 16; ++i) {
    const int x = int(u) + i % 4, y = int(v) + i / 4;
    const uchar4 pixel = in[y * in_width + x];
    const float share = weight(fabsf(x - 1 - u)) * weight(fabsf(y - 1 - v));
    sum.x += share * pixel.x, sum.y += share * pixel.y, sum.z += share * pixel.z;
  }
  out[global_y() * out_width + global_x()] = make_uchar4(sum.x, sum.y, sum.z, 255);
}

__constant__ float kGaussian[17];

__global__ void blur_columns(const float* in, float* out, int width, int height) {
  __shared__ float tile[16][64 + 16 + 1];
  for (int y = threadIdx.y; y < 64 + 16; y += 8)
    tile[threadIdx.x][y] =
        in[min(max(int(blockIdx.y) * 64 + y - 8, 0), height - 1) * width + global_x()];
  __syncthreads();
  for (int y = threadIdx.y; y < 64; y += 8) {
    float sum = 0;
    for (int k = 0; k < 17; ++k) sum += kGaussian[k] * tile[threadIdx.x][y + k];
    out[(blockIdx.y * 64 + y) * width + global_x()] = sum;
  }
}

__global__ void non_local_means(const float* in, float* out, int pitch, int search) {
  const float* const centre = in + (global_y() + 8) * pitch + global_x() + 8;
  float sum = 0, total = 0;
  for (int dy = -search; dy <= search; ++dy) {
    for (int dx = -search; dx <= search; ++dx) {
      float distance = 0;
      for (int i = 0; i < 9; ++i) {
        const int at = (i / 3 - 1) * pitch + i % 3 - 1;
        distance += (centre[at] - centre[at + dy * pitch + dx]) *
                    (centre[at] - centre[at + dy * pitch + dx]);
      }
      sum += __expf(-distance) * centre[dy * pitch + dx], total += __expf(-distance);
    }
  }
  out[global_y() * pitch + global_x()] = sum / total;
}

__global__ void jump_flood(const short2* in, short2* out, int n, int step) {
  short2 best = {};
  int least = INT32_MAX;
  for (int i = 0; i < 9; ++i) {
    const int x = global_x() + (i % 3 - 1) * step, y = global_y() + (i / 3 - 1) * step;
    if (x < 0 || y < 0 || x >= n || y >= n) continue;
    const short2 seed = in[y * n + x];
    const int dx = seed.x - global_x(), dy = seed.y - global_y();
    if (dx * dx + dy * dy < least) least = dx * dx + dy * dy, best = seed;
  }
  out[global_y() * n + global_x()] = best;
}

__global__ void march_to_surface(float* image, int n) {
  const float dx = (global_x() - n / 2.0F) / n, dy = (global_y() - n / 2.0F) / n,
              scale = rsqrtf(dx * dx + dy * dy + 1);
  float far = 0;
  int steps = 0;
  for (; steps < 80 && far < 30; ++steps) {
    const float x = far * dx * scale, y = far * dy * scale, z = far * scale;
    const float u = x - 3 * floorf(x / 3) - 1.5F, w = z - 3 * floorf(z / 3) - 1.5F;
    const float gap = fminf(sqrtf(u * u + y * y + w * w) - 0.8F, y + 1 + 0.1F * sinf(3 * x));
    if (gap < 0.001F) break;
    far += gap;
  }
  image[global_y() * n + global_x()] = steps / 80.0F;
}

__global__ void rasterise(const float* triangles, int* depths, int n) {
  const float* const t = triangles + 7 * global_x();
  const float ax = t[0] * (n - 12), ay = t[1] * (n - 12), bx = 10 * t[2], by = 3 * t[3],
              cx = 3 * t[4], cy = 10 * t[5];
  for (int y = 0; y <= fmaxf(by, cy); ++y) {
    for (int x = 0; x <= fmaxf(bx, cx); ++x) {
      if (bx * y >= by * x && cy * x >= cx * y && (cx - bx) * (y - by) >= (cy - by) * (x - bx))
        atomicMax(&depths[(int(ay) + y) * n + int(ax) + x], __float_as_int(t[6]));
    }
  }
}

__global__ void skin_vertices(const float4* vertices, const uchar4* joints, const float4* shares,
                              const float4* bones, float4* out) {
  const float4 p = vertices[global_x()], share = shares[global_x()];
  const uchar4 joint = joints[global_x()];
  float moved[3];
  for (int row = 0; row < 3; ++row) {
    const auto by = [&](int bone) {
      const float4 m = bones[3 * bone + row];
      return m.x * p.x + m.y * p.y + m.z * p.z + m.w;
    };
    moved[row] = share.x * by(joint.x) + share.y * by(joint.y) + share.z * by(joint.z) +
                 share.w * by(joint.w);
  }
  out[global_x()] = {moved[0], moved[1], moved[2], 1};
}

__global__ void undistort(cudaTextureObject_t image, uint8_t* out, int width, int height) {
  const float x = global_x() - width / 2, y = global_y() - height / 2,
              r = (x * x + y * y) / (width * width);
  const float stretch = 1 - 0.4F * r + 0.1F * r * r;
  out[global_y() * width + global_x()] =
      255 * powf(tex2D<float>(image, x * stretch + width / 2, y * stretch + height / 2), 0.45F);
}

// Each thread runs one channel of interleaved sound through four filters in a row.
__global__ void equalise(const float* __restrict__ in, float* __restrict__ out, int samples) {
  const int channels = gridDim.x * blockDim.x;
  float first[4] = {}, second[4] = {};
  for (int i = 0; i < samples; ++i) {
    float value = in[i * channels + global_x()];
    for (int stage = 0; stage < 4; ++stage) {
      const float filtered = 0.2F * value + first[stage];
      first[stage] = 0.4F * value + 0.3F * filtered + second[stage];
      second[stage] = 0.2F * value - 0.1F * filtered;
      value = filtered;
    }
    out[i * channels + global_x()] = value;
  }
}

int main() {
  const dim3 square(16, 16), wide(32, 8);
  float *const in = reals(8 * kM), *const out = zeros(8 * kM);
  uint16_t* const raw = integers<uint16_t>(8 * kM, 4096);
  uint8_t* const bytes = integers<uint8_t>(8 * kM, 60);
  CHECK(cudaMemcpyToSymbol(kGaussian, in, sizeof kGaussian, 0, cudaMemcpyDeviceToDevice));
  demosaic<<<dim3(120, 270), wide>>>(raw, as<uchar3>(out), 3840, 2160);
  bicubic_resize<<<dim3(160, 90), square>>>(as<uchar4>(bytes), as<uchar4>(out), 1604, 2560, 0.625F);
  blur_columns<<<dim3(192, 40), dim3(16, 8)>>>(in, out, 3072, 2560);
  non_local_means<<<dim3(40, 30), square>>>(in, out, 656, 4);
  jump_flood<<<dim3(128, 128), square>>>(as<short2>(raw), as<short2>(out), 2048, 64);
  march_to_surface<<<dim3(128, 128), dim3(8, 8)>>>(out, kK);
  rasterise<<<2000, 128>>>(in, zeros<int>(4 * kM), 2048);
  skin_vertices<<<3000, 256>>>(as<float4>(in), as<uchar4>(bytes), as<float4>(in + 4 * kM),
                               as<float4>(in + 7 * kM), as<float4>(out));
  undistort<<<dim3(160, 90), square>>>(texture_of(in, {2560, 1440, 0}, cudaFilterModeLinear),
                                       as<uint8_t>(out), 2560, 1440);
  equalise<<<32, 64>>>(in, out, 2000);
  CHECK(cudaDeviceSynchronize());
}
