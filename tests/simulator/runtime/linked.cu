// Relocatable device code: a function and variables from another file, and a launch from a kernel.
#include "../programs/support.cuh"

extern __device__ int offset;
extern __managed__ int calls;
__device__ int shifted(int value);

__global__ void fill_row(int* row, int first) { row[threadIdx.x] = shifted(first + threadIdx.x); }

__global__ void fill_rows(int* rows) {
  fill_row<<<1, 10>>>(rows + 10 * threadIdx.x, 100 * threadIdx.x);
}

int main() {
  const int seven = 7;
  OK(cudaMemcpyToSymbol(offset, &seven, sizeof seven));
  int* rows = fresh<int>(30);
  fill_rows<<<1, 3>>>(rows);
  finish();
  printf("from %d to %d in %d calls\n", fetch(rows), fetch(rows + 29), calls);
}
