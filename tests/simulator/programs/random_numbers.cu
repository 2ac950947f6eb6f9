// cuRAND's device API: states kept between launches, and a Monte Carlo estimate of pi.
#include <curand_kernel.h>

#include "support.cuh"

// Only the normal and Poisson generators ever write some fields of the state that this copies.
__global__ void seed(curandState* states) {
  curand_init(2024, threadIdx.x, 5, &states[threadIdx.x]);
}

__global__ void throw_darts(curandState* states, int darts, int* hits) {
  curandState state = states[threadIdx.x];
  int mine = 0;
  for (int i = 0; i < darts; ++i) {
    const float x = curand_uniform(&state), y = curand_uniform(&state);
    mine += x * x + y * y < 1;
  }
  states[threadIdx.x] = state;
  atomicAdd(hits, mine);
}

__global__ void philox(uint4* bits, float* normal) {
  curandStatePhilox4_32_10_t state;
  curand_init(7, threadIdx.x, 0, &state);
  bits[threadIdx.x] = curand4(&state);
  normal[threadIdx.x] = curand_normal(&state);
}

int main() {
  curandState* states = fresh<curandState>(40);
  int* hits = zeros<int>(1);
  seed<<<1, 40>>>(states);
  for (int round = 1; round <= 2; ++round) {
    throw_darts<<<1, 40>>>(states, 100, hits);
    printf("pi is about %.4f\n", fetch(hits) / (1000.0 * round));
  }
  uint4* bits = fresh<uint4>(40);
  float* normal = fresh<float>(40);
  philox<<<1, 40>>>(bits, normal);
  print_hash("philox", bits, 40);
  printf("normal: %.3f %.3f %.3f\n", fetch(normal), fetch(normal + 1), fetch(normal + 39));
}
