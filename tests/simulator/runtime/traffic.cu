// Launches whose counts are easy to work out, for the reports. Given "abort" it then crashes, and
// given "many" it makes thousands more.
#include <cstring>

#include "../programs/support.cuh"

template <int kPitch>
__global__ void transpose(const int* in, int* out) {
  __shared__ int tile[32][kPitch];  // <script>alert("&")</script>
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void strided(const int* in, int stride, int* out) {
  const int value = in[threadIdx.x * stride];
  out[threadIdx.x] = value;
}

int main(int argc, char** argv) {
  int *in = zeros<int>(1024), *out = fresh<int>(1024);
  transpose<32><<<1, dim3(32, 32)>>>(in, out);
  transpose<33><<<1, dim3(32, 32)>>>(in, out);
  for (const int stride : {1, 1, 2, 32}) strided<<<1, 32>>>(in, stride, out);
  finish();
  if (argc == 1) return 0;
  if (strcmp(argv[1], "abort") == 0) abort();
  for (int i = 0; i < 3000; ++i) strided<<<1, i % 500 + 1>>>(in, 1, out);
  finish();
}
