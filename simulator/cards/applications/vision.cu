// Ten kernels from vision, maps and medical imaging.
#include "../inputs.cuh"

__global__ void video_to_rgb(const uint8_t* luma, const uchar2* chroma, uchar4* out, int width) {
  const int x = global_x(), y = global_y();
  const uchar2 colour = chroma[y / 2 * (width / 2) + x / 2];
  const float light = 1.164F * (luma[y * width + x] - 16), u = colour.x - 128, v = colour.y - 128;
  const auto byte = [](float value) { return uint8_t(fminf(fmaxf(value, 0), 255)); };
  out[y * width + x] = {byte(light + 1.596F * v), byte(light - 0.392F * u - 0.813F * v),
                        byte(light + 2.017F * u), 255};
}

__global__ void erode(const uint8_t* in, uint8_t* out, int width, int height, int radius) {
  uint8_t least = 255;
  for (int y = max(global_y() - radius, 0); y <= min(global_y() + radius, height - 1); ++y) {
    for (int x = max(global_x() - radius, 0); x <= min(global_x() + radius, width - 1); ++x)
      least = min(least, in[y * width + x]);
  }
  out[global_y() * width + global_x()] = least;
}

__global__ void corner_response(const float* in, float* out, int pitch) {
  __shared__ float2 slopes[20][20];
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
    const float* const p =
        in + (blockIdx.y * 16 + i / 20 + 1) * pitch + blockIdx.x * 16 + i % 20 + 1;
    slopes[i / 20][i % 20] = {p[1] - p[-1], p[pitch] - p[-pitch]};
  }
  __syncthreads();
  float xx = 0, xy = 0, yy = 0;
  for (int i = 0; i < 25; ++i) {
    const float2 s = slopes[threadIdx.y + i / 5][threadIdx.x + i % 5];
    xx += s.x * s.x, xy += s.x * s.y, yy += s.y * s.y;
  }
  out[global_y() * pitch + global_x()] = xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);
}

__global__ void oriented_gradients(const uint8_t* in, float* cells, int pitch) {
  const uint8_t* const p = in + (global_y() + 1) * pitch + global_x() + 1;
  const float dx = p[1] - p[-1], dy = p[pitch] - p[-pitch];
  const int bin = int((atan2f(dy, dx) + 3.1416F) * 1.43F) % 9;
  atomicAdd(&cells[(global_y() / 8 * (pitch / 8) + global_x() / 8) * 9 + bin],
            sqrtf(dx * dx + dy * dy));
}

__global__ void haar_columns(const float* in, float* out, int width, int half_height) {
  const float a = in[2 * global_y() * width + global_x()],
              b = in[(2 * global_y() + 1) * width + global_x()];
  out[global_y() * width + global_x()] = (a + b) * 0.7071F;
  out[(half_height + global_y()) * width + global_x()] = (a - b) * 0.7071F;
}

__global__ void seam_costs(const float* energy, float* costs, int height) {
  extern __shared__ float above[];
  const int x = threadIdx.x, width = blockDim.x;
  float cost = 0;
  for (int y = 0; y < height; ++y) {
    above[x] = cost;
    __syncthreads();
    const int at = (blockIdx.x * height + y) * width + x;
    costs[at] = cost =
        energy[at] + fminf(cost, fminf(above[max(x - 1, 0)], above[min(x + 1, width - 1)]));
    __syncthreads();
  }
}

__global__ void line_of_sight(const float* heights, uint8_t* seen, int n) {
  const int dx = global_x() - n / 2, dy = global_y() - n / 2, steps = max(abs(dx), abs(dy));
  const float rise = heights[global_y() * n + global_x()] - 3;
  int step = 1;
  while (step < steps && heights[(n / 2 + dy * step / steps) * n + n / 2 + dx * step / steps] <=
                             3 + rise * step / steps)
    ++step;
  seen[global_y() * n + global_x()] = step >= steps;
}

__global__ void fuse_depths(const float* depths, float2* voxels, int n) {
  for (int z = 0; z < n; ++z) {
    const float far = 1 + 2.0F * z / n;
    const int u = 320 + 900 * (float(global_x()) / n - 0.5F) / far,
              v = 240 + 900 * (float(global_y()) / n - 0.5F) / far;
    if (u < 0 || v < 0 || u >= 640 || v >= 480) continue;
    const float gap = 2 + depths[v * 640 + u] / 2 - far;
    if (gap < -0.1F) continue;
    float2& voxel = voxels[(z * n + global_y()) * n + global_x()];
    voxel = {(voxel.x * voxel.y + fminf(gap * 10, 1)) / (voxel.y + 1), voxel.y + 1};
  }
}

__global__ void inside_polygon(const float2* points, const float2* corners, uint8_t* out,
                               int count) {
  const float2 p = points[global_x()];
  bool inside = false;
  for (int i = 0, j = count - 1; i < count; j = i++) {
    const float2 a = corners[i], b = corners[j];
    if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x)
      inside = !inside;
  }
  out[global_x()] = inside;
}

__global__ void beamform(const short* echoes, float* image, int samples, int elements) {
  const float x = global_x() * 0.5F, depth = 20 + global_y() * 1.5F;
  float sum = 0;
  for (int e = 0; e < elements; ++e) {
    const float delay = depth + sqrtf(depth * depth + (x - 2 * e) * (x - 2 * e)),
                part = delay - floorf(delay);
    const short* const echo = echoes + e * samples + int(delay);
    sum += (1 - part) * echo[0] + part * echo[1];
  }
  image[global_y() * gridDim.x * blockDim.x + global_x()] = sum;
}

int main() {
  const dim3 square(16, 16), wide(32, 8);
  float *const in = reals(9 * kM), *const out = zeros(9 * kM);
  uint8_t* const bytes = integers<uint8_t>(13 * kM, 256);
  video_to_rgb<<<dim3(120, 270), wide>>>(bytes, as<uchar2>(bytes + 8 * kM), as<uchar4>(out), 3840);
  erode<<<dim3(120, 67), square>>>(bytes, as<uint8_t>(out), 1920, 1072, 2);
  corner_response<<<dim3(120, 90), square>>>(in, out, 1928);
  oriented_gradients<<<dim3(60, 135), wide>>>(bytes, zeros(241 * 136 * 9), 1928);
  haar_columns<<<dim3(25, 1250), 128>>>(in, out, 3200, 1250);
  seam_costs<<<24, 640, 640 * sizeof(float)>>>(in, out, 360);
  line_of_sight<<<dim3(20, 20), square>>>(in, as<uint8_t>(out), 320);
  fuse_depths<<<dim3(5, 20), wide>>>(in, as<float2>(reals(2 * 160 * 160 * 160)), 160);
  inside_polygon<<<1200, 256>>>(as<float2>(in), as<float2>(in + kM), as<uint8_t>(out), 90);
  beamform<<<dim3(16, 64), wide>>>(as<short>(bytes), out, 2048, 96);
  CHECK(cudaDeviceSynchronize());
}
