// Ten kernels from physics and engineering.
#include "../inputs.cuh"

// One half step of Maxwell's equations on a Yee grid.
__global__ void update_magnetic(const float* ez, float* hx, float* hy, const float* loss, int n) {
  const int x = global_x(), y = global_y(), i = y * n + x;
  if (x >= n - 1 || y >= n - 1) return;
  hx[i] = loss[i] * hx[i] - 0.5F * (ez[i + n] - ez[i]);
  hy[i] = loss[i] * hy[i] + 0.5F * (ez[i + 1] - ez[i]);
}

__global__ void red_black_relax(double* u, const double* source, int n, int colour) {
  const int y = global_y() + 1, x = 2 * global_x() + 1 + (y + colour) % 2, i = y * n + x;
  if (x >= n - 1 || y >= n - 1) return;
  u[i] += 1.8 * ((u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - source[i]) / 4 - u[i]);
}

// Smoothed particles, sorted into a square of cells.
__global__ void fluid_density(const float2* points, const int* cell_starts, float* density,
                              int side, int count) {
  if (global_x() >= count) return;
  const float2 own = points[global_x()];
  float sum = 0;
  for (int y = max(int(own.y) - 1, 0); y <= min(int(own.y) + 1, side - 1); ++y) {
    for (int x = max(int(own.x) - 1, 0); x <= min(int(own.x) + 1, side - 1); ++x) {
      for (int j = cell_starts[y * side + x]; j < cell_starts[y * side + x + 1]; ++j) {
        const float dx = points[j].x - own.x, dy = points[j].y - own.y,
                    rest = 1 - dx * dx - dy * dy;
        if (rest > 0) sum += rest * rest * rest;
      }
    }
  }
  density[global_x()] = sum;
}

__global__ void shallow_water_flux(const double* depth, const double* flow, double* flux,
                                   int count) {
  const int i = global_x();
  const double left = depth[i] + 1, right = depth[i + 1] + 1, u = flow[i] / left,
               v = flow[i + 1] / right;
  const double speed = fmax(fabs(u) + sqrt(9.81 * left), fabs(v) + sqrt(9.81 * right));
  flux[i] = (flow[i] + flow[i + 1] - speed * (right - left)) / 2;
  flux[count + i] = (flow[i] * u + flow[i + 1] * v + 4.905 * (left * left + right * right) -
                     speed * (flow[i + 1] - flow[i])) /
                    2;
}

__global__ void spring_forces(const float3* points, const int2* springs, float3* forces) {
  const int2 ends = springs[global_x()];
  const float3 a = points[ends.x], b = points[ends.y];
  const float pull = 1 - 0.1F * rnorm3df(b.x - a.x, b.y - a.y, b.z - a.z + 0.01F);
  const float3 force = {pull * (b.x - a.x), pull * (b.y - a.y), pull * (b.z - a.z)};
  atomicAdd(&forces[ends.x].x, force.x), atomicAdd(&forces[ends.y].x, -force.x);
  atomicAdd(&forces[ends.x].y, force.y), atomicAdd(&forces[ends.y].y, -force.y);
  atomicAdd(&forces[ends.x].z, force.z), atomicAdd(&forces[ends.y].z, -force.z);
}

__global__ void scatter_photons(float* heat, int each) {
  uint32_t state = global_x() * 747796405U + 1;
  const auto uniform = [&] {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return ((state >> 8) + 1) / 16777216.0F;
  };
  for (int photon = 0; photon < each; ++photon) {
    float depth = 0, direction = 1;
    do {
      depth -= direction * logf(uniform());
      direction = 2 * uniform() - 1;
    } while (depth > 0 && uniform() < 0.9F);
    if (depth > 0) atomicAdd(&heat[min(int(depth * 200), 4095)], 1);
  }
}

__global__ void solve_kepler(const double* anomalies, const double* eccentricities, double* out) {
  const double mean = 6.28 * anomalies[global_x()], e = 0.9 * eccentricities[global_x()];
  double angle = mean, change = 1;
  for (int step = 0; step < 30 && fabs(change) > 1e-12; ++step)
    angle -= change = (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
  out[global_x()] = angle;
}

__global__ void quantum_gate(double2* state, int qubit) {
  const size_t low = global_x() & ((1 << qubit) - 1), i = (global_x() - low) * 2 + low,
               j = i + (1 << qubit);
  const double2 a = state[i], b = state[j];
  state[i] = {0.7071 * (a.x + b.x), 0.7071 * (a.y + b.y)};
  state[j] = {0.7071 * (a.x - b.x), 0.7071 * (a.y - b.y)};
}

// Each thread solves a system of its own, with partial pivoting.
__global__ void solve_small_systems(const float* systems, float* out) {
  constexpr int kN = 6;
  float a[kN][kN + 1];
  for (int i = 0; i < kN * (kN + 1); ++i)
    a[i / (kN + 1)][i % (kN + 1)] = systems[global_x() * kN * (kN + 1) + i];
  for (int k = 0; k < kN; ++k) {
    int best = k;
    for (int i = k + 1; i < kN; ++i) best = fabsf(a[i][k]) > fabsf(a[best][k]) ? i : best;
    for (int j = k; j <= kN; ++j) {
      const float kept = a[k][j];
      a[k][j] = a[best][j];
      a[best][j] = kept;
    }
    for (int i = 0; i < kN; ++i) {
      const float factor = a[i][k] / a[k][k];
      for (int j = k + 1; j <= kN && i != k; ++j) a[i][j] -= factor * a[k][j];
    }
  }
  for (int i = 0; i < kN; ++i) out[global_x() * kN + i] = a[i][kN] / a[i][i];
}

__global__ void pair_distances(const float3* points, unsigned* counts, int count) {
  __shared__ unsigned own[128];
  own[threadIdx.x] = 0;
  __syncthreads();
  const float3 a = points[blockIdx.x];
  for (int j = blockIdx.x + 1 + threadIdx.x; j < count; j += blockDim.x) {
    const float dx = a.x - points[j].x, dy = a.y - points[j].y, dz = a.z - points[j].z;
    atomicAdd(&own[int(sqrtf(dx * dx + dy * dy + dz * dz) * 70)], 1);
  }
  __syncthreads();
  if (own[threadIdx.x] != 0) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

int main() {
  constexpr int kSide = 150, kPoints = 300'000;
  float *const in = reals(8 * kM), *const changed = reals(8 * kM), *const out = zeros(8 * kM);
  double *const doubles = reals<double>(4 * kM), *const state = reals<double>(4 * kM);
  std::vector<float2> points;
  std::vector<int> cell_starts = {0};
  for (int cell = 0; cell < kSide * kSide; ++cell) {
    for (int left = random_bits() % 24; left > 0; --left) {
      const float x = cell % kSide + 0.99F * random_unit(),
                  y = cell / kSide + 0.99F * random_unit();
      points.push_back({x, y});
    }
    cell_starts.push_back(points.size());
  }
  int made = 0;
  const int2* const springs = made_by<int2>(kM, [&] {
    const int from = made++ / 4;
    return int2{from, from + 1 + int(random_bits() % 600)};
  });
  const int count = points.size();
  update_magnetic<<<dim3(57, 113), dim3(32, 16)>>>(in, changed, changed + 4 * kM, in + 4 * kM,
                                                   1800);
  red_black_relax<<<dim3(63, 125), dim3(16, 16)>>>(state, doubles, 2000, 0);
  fluid_density<<<count / 128 + 1, 128>>>(on_device(points), on_device(cell_starts), out, kSide,
                                          count);
  shallow_water_flux<<<6000, 256>>>(doubles, doubles + 2 * kM, as<double>(out), 6000 * 256);
  spring_forces<<<kM / 256, 256>>>(as<float3>(in), springs, as<float3>(zeros(3 * kPoints)));
  scatter_photons<<<600, 192>>>(zeros(4096), 8);
  solve_kepler<<<2000, 256>>>(doubles, doubles + kM, as<double>(out));
  quantum_gate<<<kM / 512, 512>>>(as<double2>(state), 2);
  solve_small_systems<<<1500, 64>>>(in, out);
  pair_distances<<<6000, 128>>>(as<float3>(in), zeros<unsigned>(128), 6000);
  CHECK(cudaDeviceSynchronize());
}
