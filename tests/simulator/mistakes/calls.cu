// Mistakes inside functions. CMakeLists.txt also checks the notes that give the chain of calls.
#include "helpers/wrappers.cuh"
#include "mistake.cuh"

__device__ int pair_sum(const int* values, int i) {
  return values[i] + load_next(values + i);  // FINDING inside_a_helper: out-of-bounds
}

__global__ void sum_pairs(const int* values, int* out) {
  out[threadIdx.x] = pair_sum(values, threadIdx.x);
}

template <bool kFixed>
bool inside_a_helper() {
  int* out = fresh<int>(8);
  sum_pairs<<<1, kFixed ? 7 : 8>>>(counting(8), out);
  return holds(out + 6, 13);
}

__device__ int mirrored(int* slots, int value) {
  slots[threadIdx.x] = value;
  __syncthreads();
  return slots[63 - threadIdx.x];  // FINDING called_twice: race
}

// The function is right, and only the notes can show which two calls need a barrier between them.
template <bool kFixed>
__global__ void mirror_twice(int* out) {
  __shared__ int slots[64];
  const int once = mirrored(slots, threadIdx.x);
  if (kFixed) __syncthreads();
  out[threadIdx.x] = mirrored(slots, once);
}

template <bool kFixed>
bool called_twice() {
  int* out = fresh<int>(64);
  mirror_twice<kFixed><<<1, 64>>>(out);
  return holds(out + 5, 5);
}

int main(int argc, char** argv) {
  return run_mistake({MISTAKE(inside_a_helper), MISTAKE(called_twice)}, argc, argv);
}
