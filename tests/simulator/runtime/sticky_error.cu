// A failed assert surfaces at the next wait, and then fails every call that needs the device.
#undef NDEBUG
#include <cassert>

#include "show.cuh"

__global__ void insist(int value) { assert(value > 0); }

int main() {
  int *number, count = 0;
  cudaStream_t stream;
  cudaDeviceProp properties;
  cudaMalloc(&number, sizeof(int));
  insist<<<1, 1>>>(1);
  SHOW(cudaDeviceSynchronize());
  insist<<<1, 1>>>(0);
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMemcpy(&count, number, sizeof(int), cudaMemcpyDeviceToHost));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaFree(number));
  SHOW(cudaMalloc(&number, sizeof(int)));
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaGetDevice(&count));
  SHOW(cudaGetDeviceProperties(&properties, 0));
  cudaGetLastError();
  insist<<<1, 1>>>(1);
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceReset());
  SHOW(cudaGetLastError());
}
