// Kernels as textbooks write them, each close to a mistake without making it.
#include "support.cuh"

__global__ void bitonic_sort(int* data) {
  extern __shared__ int keys[];
  const unsigned t = threadIdx.x;
  keys[t] = data[t];
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned partner = t ^ gap;
      if (partner > t && (keys[t] > keys[partner]) == ((t & run) == 0)) {
        const int kept = keys[t];
        keys[t] = keys[partner];
        keys[partner] = kept;
      }
      __syncthreads();
    }
  }
  data[t] = keys[t];
}

// Two arrays carved from the dynamic one, and a loop that ends by a vote.
__global__ void relax_until_steady(int* heights) {
  extern __shared__ int carved[];
  int* level = carved;
  char* visits = reinterpret_cast<char*>(carved + blockDim.x);
  const int t = threadIdx.x;
  level[t] = heights[t];
  visits[t] = 0;
  for (bool changed = true; __syncthreads_or(changed);) {
    const int bound =
        min(level[max(t - 1, 0)], level[min(t + 1, static_cast<int>(blockDim.x) - 1)]) + 9;
    __syncthreads();
    changed = bound < level[t];
    if (changed) level[t] = bound;
    visits[t] += changed;
  }
  heights[t] = level[t] * 100 + visits[t ^ 1];
}

// Whole warps leave before the barrier, and the last warp finishes with __syncwarp.
__global__ void sum_of_first(const int* in, int count, int* out) {
  __shared__ int partial[64];
  const int t = threadIdx.x;
  if (t >= 64) return;
  int sum = 0;
  for (int i = t; i < count; i += 64) sum += in[i];
  partial[t] = sum;
  __syncthreads();
  if (t >= 32) return;
  for (int gap = 32; gap > 0; gap /= 2) {
    sum += partial[t + gap];  // lanes past the gap add stale values, which nobody uses
    __syncwarp();
    partial[t] = sum;
    __syncwarp();
  }
  if (t == 0) *out = sum;
}

// Neighbouring threads and blocks write neighbouring bytes of one word.
__global__ void game_of_life(const unsigned char* in, unsigned char* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int around = -in[y * width + x];
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx)
      around += in[(y + dy + height) % height * width + (x + dx + width) % width];
  }
  out[y * width + x] = around == 3 || (around == 2 && in[y * width + x] != 0);
}

// The struct has padding that nothing writes, and is copied whole.
struct Particle {
  char kind;
  double place;
  short speed;
};

__global__ void make_particles(Particle* particles) {
  Particle& particle = particles[threadIdx.x];
  particle.kind = threadIdx.x % 3;
  particle.place = threadIdx.x / 4.0;
  particle.speed = 50 - threadIdx.x;
}

__global__ void reverse_particles(const Particle* in, Particle* out) {
  out[threadIdx.x] = in[blockDim.x - 1 - threadIdx.x];
}

__global__ void move_particles(const Particle* particles, double* places) {
  const Particle particle = particles[threadIdx.x];
  places[threadIdx.x] = particle.place + particle.kind * particle.speed;
}

// The mask names just the lanes that have an element.
__global__ void ragged_warp_sums(const int* in, int n, int* sums) {
  const int i = threadIdx.x, lane = i % 32;
  const unsigned mask = __ballot_sync(~0u, i < n);
  if (i >= n) return;
  int sum = in[i];
  for (int gap = 16; gap > 0; gap /= 2) {
    const int other = __shfl_down_sync(mask, sum, gap);
    if (lane + gap < __popc(mask)) sum += other;
  }
  if (lane == 0) sums[i / 32] = sum;
}

int main() {
  int* data = scrambled<int>(256, 1000);
  int* out = fresh<int>(3);
  sum_of_first<<<1, 128>>>(data, 201, out);
  printf("sum %d\n", fetch(out));
  ragged_warp_sums<<<1, 96>>>(data, 75, out);
  print_hash("warp sums", out, 3);
  relax_until_steady<<<1, 100, 100 * (sizeof(int) + 1)>>>(data);
  print_hash("relaxed", data, 100);
  bitonic_sort<<<1, 256, 256 * sizeof(int)>>>(data);
  print_hash("sorted", data, 256);

  unsigned char *cells = scrambled<unsigned char>(37 * 19, 2),
                *next = fresh<unsigned char>(37 * 19);
  game_of_life<<<dim3(8, 3), dim3(5, 7)>>>(cells, next, 37, 19);
  game_of_life<<<dim3(8, 3), dim3(5, 7)>>>(next, cells, 37, 19);
  print_hash("life", cells, 37 * 19);

  Particle *particles = fresh<Particle>(45), *reversed = fresh<Particle>(45);
  double* places = fresh<double>(45);
  make_particles<<<1, 45>>>(particles);
  reverse_particles<<<1, 45>>>(particles, reversed);
  move_particles<<<1, 45>>>(reversed, places);
  print_hash("particles", places, 45);
}
