// Calls that fail. CMakeLists.txt says which get a warning, by their lines.
#include <cstdio>

__global__ void add_one(int* value) { ++*value; }

int main() {
  int* value = nullptr;
  cudaStream_t stream;
  cudaGraph_t graph;
  if (value == nullptr) cudaSetDevice(5);
  if (cudaSetDevice(6) == cudaSuccess) return 2;
  const cudaError_t error =  // a statement of two lines
      cudaSetDevice(7);
  if (error == cudaSuccess || cudaMalloc(&value, size_t{5} << 30) == cudaSuccess) return 2;
  cudaMalloc(&value, -sizeof(int));

  cudaMallocManaged(&value, sizeof(int));
  cudaStreamCreate(&stream);
  add_one<<<1, 1, 0, stream>>>(value);
  cudaStreamQuery(stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaStreamSynchronize(stream);
  return cudaStreamEndCapture(stream, &graph) == cudaSuccess ? 2 : 0;
}
