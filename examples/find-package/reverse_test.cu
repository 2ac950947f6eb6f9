// An ordinary CUDA test: nothing in it knows of the simulator. Delete the barrier, and the test
// fails with the lines of the race.
#include <cstdio>

constexpr int kSize = 100;

__global__ void reverse(int* values) {
  __shared__ int tile[kSize];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[kSize - 1 - threadIdx.x];
}

int main() {
  int* values = nullptr;
  if (cudaMallocManaged(&values, kSize * sizeof(int)) != cudaSuccess) return 1;
  for (int i = 0; i < kSize; ++i) values[i] = i;

  reverse<<<1, kSize>>>(values);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0;
  for (int i = 0; i < kSize; ++i) wrong += values[i] != kSize - 1 - i;
  printf("%d of %d wrong\n", wrong, kSize);
  cudaFree(values);
  return wrong == 0 ? 0 : 1;
}
