// Ten kernels from simulation and finance.
#include "../inputs.cuh"

__global__ void lattice_boltzmann(const float* in, float* out, int n) {
  constexpr int kDx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, kDy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const int x = global_x(), y = global_y();
  float f[9], density = 0, u = 0, v = 0;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    f[i] = in[(i * n + (y - kDy[i] + n) % n) * n + (x - kDx[i] + n) % n];
    density += f[i], u += kDx[i] * f[i], v += kDy[i] * f[i];
  }
  u /= density, v /= density;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const float along = 3 * (kDx[i] * u + kDy[i] * v), weight = i == 0  ? 4 / 9.0F
                                                                : i < 5 ? 1 / 9.0F
                                                                        : 1 / 36.0F;
    const float balanced =
        weight * density * (1 + along + along * along / 2 - 1.5F * (u * u + v * v));
    out[(i * n + y) * n + x] = f[i] + 1.2F * (balanced - f[i]);
  }
}

__global__ void wave_3d(const float* __restrict__ now, float* __restrict__ before, int n) {
  const int x = global_x() + 2, y = global_y() + 2, pitch = n + 4, plane = pitch * pitch;
  for (int z = 2; z < n + 2; ++z) {
    const int i = z * plane + y * pitch + x;
    float curve = -7.5F * now[i];
    for (int d = 1; d <= 2; ++d) {
      curve += (d == 1 ? 1.333F : -0.083F) *
               (now[i - d] + now[i + d] + now[i - d * pitch] + now[i + d * pitch] +
                now[i - d * plane] + now[i + d * plane]);
    }
    before[i] = 2 * now[i] - before[i] + 0.1F * curve;
  }
}

__global__ void lennard_jones(const float4* atoms, const int* neighbours, float4* forces, int count,
                              int each) {
  const float4 own = atoms[global_x()];
  float4 force = {};
  for (int j = 0; j < each; ++j) {
    const float4 other = atoms[(global_x() + neighbours[j * count + global_x()]) % count];
    const float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    const float squared = dx * dx + dy * dy + dz * dz + 0.01F;
    if (squared > 0.5F) continue;
    const float inverse = 1 / squared, sixth = inverse * inverse * inverse;
    const float push = inverse * sixth * (48 * sixth - 24);
    force.x += dx * push, force.y += dy * push, force.z += dz * push;
  }
  forces[global_x()] = force;
}

__global__ void deposit_charge(const float2* particles, float* grid, int n) {
  const float x = particles[global_x()].x * (n - 1), y = particles[global_x()].y * (n - 1);
  const float a = x - int(x), b = y - int(y);
  float* const cell = grid + int(y) * n + int(x);
  atomicAdd(cell, (1 - a) * (1 - b));
  atomicAdd(cell + 1, a * (1 - b));
  atomicAdd(cell + n, (1 - a) * b);
  atomicAdd(cell + n + 1, a * b);
}

__global__ void tridiagonal(const double* diagonal, double* upper, double* right, int systems,
                            int n) {
  const int s = global_x();
  for (int i = 1; i < n; ++i) {
    const int at = i * systems + s;
    const double pivot = 4 + diagonal[at] - upper[at - systems];
    upper[at] /= pivot;
    right[at] = (right[at] - right[at - systems]) / pivot;
  }
  for (int i = n - 2; i >= 0; --i)
    right[i * systems + s] -= upper[i * systems + s] * right[(i + 1) * systems + s];
}

__global__ void lorenz(double* states, int steps) {
  double x = states[3 * global_x()], y = states[3 * global_x() + 1], z = states[3 * global_x() + 2];
  for (int step = 0; step < steps; ++step) {
    const double mx = x + 0.005 * 10 * (y - x), my = y + 0.005 * (x * (28 - z) - y),
                 mz = z + 0.005 * (x * y - 2.667 * z);
    x += 0.01 * 10 * (my - mx), y += 0.01 * (mx * (28 - mz) - my),
        z += 0.01 * (mx * my - 2.667 * mz);
  }
  states[3 * global_x()] = x, states[3 * global_x() + 1] = y, states[3 * global_x() + 2] = z;
}

__global__ void binomial_option(const float* strikes, float* prices) {
  constexpr int kSteps = 255;
  __shared__ float values[kSteps + 1];
  const int t = threadIdx.x;
  values[t] = fmaxf(expf(0.02F * (2 * t - kSteps)) - strikes[blockIdx.x], 0);
  for (int step = kSteps; step > 0; --step) {
    __syncthreads();
    const float value = t < step ? 0.5F * values[t] + 0.499F * values[t + 1] : 0;
    __syncthreads();
    if (t < step) values[t] = value;
  }
  if (t == 0) prices[blockIdx.x] = values[0];
}

__global__ void asian_option(float* total, int days) {
  uint64_t state = global_x() * 0x9E3779B97F4A7C15ULL + 1;
  const auto uniform = [&] {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return ((state >> 40) + 1) / 16777217.0F;
  };
  float price = 100, sum = 0;
  for (int day = 0; day < days; ++day) {
    const float length = sqrtf(-2 * logf(uniform()));
    sum += price *= expf(0.0001F + 0.01F * length * cospif(2 * uniform()));
  }
  float payoff = fmaxf(sum / days - 100, 0);
  for (int d = 16; d > 0; d /= 2) payoff += __shfl_down_sync(~0U, payoff, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, payoff);
}

__global__ void ising(int8_t* own, const int8_t* other, const float* chances, int n) {
  const int x = global_x(), y = global_y(), i = y * n + x;
  const int around = other[i] + other[y * n + (x + 1) % n] + other[(y + 1) % n * n + x] +
                     other[(y + n - 1) % n * n + x];
  if (chances[i] < __expf(-0.8F * (2 * own[i] - 1) * (around - 2))) own[i] = 1 - own[i];
}

__global__ void eliminate(double* matrix, int n, int pivot) {
  const int column = pivot + 1 + global_x(), row = pivot + 1 + global_y();
  if (column >= n || row >= n) return;
  matrix[row * n + column] -=
      matrix[row * n + pivot] / matrix[pivot * n + pivot] * matrix[pivot * n + column];
}

int main() {
  const dim3 wide(32, 8);
  float *const in = reals(10 * kM), *const out = zeros(10 * kM);
  double* const doubles = reals<double>(7 * kM);
  int* const neighbours = integers(48 * 64 * kK, 2000);
  int8_t* const spins = integers<int8_t>(8 * kM, 2);
  lattice_boltzmann<<<dim3(8, 1024), 128>>>(in, out, kK);
  wave_3d<<<dim3(6, 24), wide>>>(in, out, 192);
  lennard_jones<<<512, 128>>>(reinterpret_cast<float4*>(in), neighbours,
                              reinterpret_cast<float4*>(out), 64 * kK, 48);
  deposit_charge<<<4096, 256>>>(reinterpret_cast<float2*>(in), out, 256);
  tridiagonal<<<128, 128>>>(doubles, doubles + 2 * kM, doubles + 4 * kM, 16 * kK, 128);
  lorenz<<<600, 128>>>(doubles, 500);
  binomial_option<<<1500, 256>>>(in, out);
  asian_option<<<800, 256>>>(out, 64);
  ising<<<dim3(64, 256), wide>>>(spins, spins + 4 * kM, in, 2048);
  eliminate<<<dim3(157, 157), dim3(16, 16)>>>(doubles, 2500, 3);
  CHECK(cudaDeviceSynchronize());
}
