// Ten kernels from linear algebra and numerical methods.
#include "../inputs.cuh"

__global__ void symmetric_update(const double* a, double* c, int n, int depth) {
  const int row = global_y(), column = global_x();
  if (column > row) return;
  double sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[k * n + row] * a[k * n + column];
  c[row * n + column] -= sum;
}

// A block factors one matrix.
__global__ void batched_cholesky(float* matrices) {
  __shared__ float a[16][17];
  const int x = threadIdx.x, y = threadIdx.y;
  a[y][x] = matrices[blockIdx.x * 256 + y * 16 + x] + (x == y ? 20 : 0);
  for (int k = 0; k < 16; ++k) {
    __syncthreads();
    if (x == k && y == k) a[k][k] = sqrtf(a[k][k]);
    __syncthreads();
    if (x == k && y > k) a[y][k] /= a[k][k];
    __syncthreads();
    if (x > k && y >= x) a[y][x] -= a[y][k] * a[x][k];
  }
  matrices[blockIdx.x * 256 + y * 16 + x] = a[y][x];
}

__global__ void padded_sparse_product(const int* offsets, const double* values, const double* x,
                                      double* y, int rows, int each) {
  double sum = 0;
  for (int j = 0; j < each; ++j) {
    const int at = j * rows + global_x();
    if (offsets[at] != 0) sum += values[at] * x[global_x() + offsets[at]];
  }
  y[global_x()] = sum;
}

__global__ void conjugate_gradient_step(double* x, double* residual, const double* direction,
                                        const double* product, double* norm, int count) {
  double sum = 0;
  for (int i = global_x(); i < count; i += gridDim.x * blockDim.x) {
    x[i] += 0.3 * direction[i];
    residual[i] -= 0.3 * product[i];
    sum += residual[i] * residual[i];
  }
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0U, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(norm, sum);
}

__global__ void restrict_grid(const float* fine, float* coarse, int n) {
  const int pitch = 2 * n + 1;
  const float* const p = fine + (2 * global_y() + 1) * pitch + 2 * global_x() + 1;
  coarse[global_y() * n + global_x()] =
      (4 * p[0] + 2 * (p[-1] + p[1] + p[-pitch] + p[pitch]) + p[-pitch - 1] + p[-pitch + 1] +
       p[pitch - 1] + p[pitch + 1]) /
      16;
}

__global__ void stockham_pass(const float2* in, float2* out, int half_count, int span) {
  const int i = global_x(), k = i % span;
  float sine, cosine;
  sincospif(-float(k) / span, &sine, &cosine);
  const float2 a = in[i], b = in[i + half_count],
               turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
  out[2 * i - k] = {a.x + turned.x, a.y + turned.y};
  out[2 * i - k + span] = {a.x - turned.x, a.y - turned.y};
}

__global__ void kronecker(const float* a, const float* b, float* out, int a_size, int b_size) {
  const int x = global_x(), y = global_y();
  out[y * a_size * b_size + x] =
      a[y / b_size * a_size + x / b_size] * b[y % b_size * b_size + x % b_size];
}

__global__ void chebyshev_series(const double* points, const double* terms, double* out,
                                 int degree) {
  const double x = 2 * points[global_x()] - 1;
  double last = 0, before = 0;
  for (int k = degree; k > 0; --k) {
    const double next = 2 * x * last - before + terms[k];
    before = last, last = next;
  }
  out[global_x()] = x * last - before + terms[0];
}

__global__ void count_eigenvalues(const float* diagonal, const float* beside, int* out, int n) {
  const float bound = 4.0F * global_x() / (gridDim.x * blockDim.x) - 1.5F;
  float pivot = 1;
  int below = 0;
  for (int i = 0; i < n; ++i) {
    pivot = diagonal[i] - bound - beside[i] * beside[i] / pivot;
    below += pivot < 0;
  }
  out[global_x()] = below;
}

__global__ void inverse_distance_weights(const float3* samples, float* map, int n, int count) {
  const float x = float(global_x()) / n, y = float(global_y()) / n;
  float sum = 0, total = 0;
  for (int i = 0; i < count; ++i) {
    const float weight = 1 / (hypotf(x - samples[i].x, y - samples[i].y) + 1e-4F);
    sum += weight * samples[i].z, total += weight;
  }
  map[global_y() * n + global_x()] = sum / total;
}

int main() {
  const dim3 square(16, 16), wide(32, 8);
  float *const in = reals(10 * kM), *const out = zeros(10 * kM);
  double *const doubles = reals<double>(6 * kM), *const changed = reals<double>(3 * kM);
  symmetric_update<<<dim3(80, 80), square>>>(doubles, changed, 1280, 64);
  batched_cholesky<<<5000, square>>>(reals(5000 * 256));
  padded_sparse_product<<<1000, 256>>>(integers(256000 * 18, 500), doubles, doubles + 5 * kM,
                                       as<double>(out), 256000, 18);
  conjugate_gradient_step<<<500, 256>>>(changed, changed + 1500 * kK, doubles, doubles + 2 * kM,
                                        zeros<double>(1), 1'500'000);
  restrict_grid<<<dim3(48, 192), wide>>>(in, out, 1536);
  stockham_pass<<<2 * kM / 256, 256>>>(as<float2>(in), as<float2>(out), 2 * kM, 8);
  kronecker<<<dim3(180, 180), square>>>(in, in + kM, out, 60, 48);
  chebyshev_series<<<3000, 256>>>(doubles, doubles + kM, as<double>(out), 100);
  count_eigenvalues<<<64, 128>>>(in, in + kM, as<int>(out), 2000);
  inverse_distance_weights<<<dim3(30, 30), square>>>(as<float3>(in), out, 480, 150);
  CHECK(cudaDeviceSynchronize());
}
