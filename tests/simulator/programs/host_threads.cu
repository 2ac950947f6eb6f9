// Host threads on their own default streams, callbacks, a reset, and CUDA in a static destructor.
#include <thread>
#include <vector>

#include "support.cuh"

__device__ int launches = 100;

__global__ void accumulate(int* total, int step) { atomicAdd(total, step * threadIdx.x); }
__global__ void count_launch() { printf("launch %d\n", ++launches); }

void work(int id, int* result) {
  int* total = zeros<int>(1);
  for (int step = 0; step < 20; ++step)
    accumulate<<<2, 33, 0, cudaStreamPerThread>>>(total, step + id);
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  *result = fetch(total);
  if (id == 1) (void)cudaSetDevice(-1);  // the last error belongs to this thread alone
}

void report(cudaStream_t, cudaError_t status, void* text) {
  printf("%s: %s\n", static_cast<char*>(text), cudaGetErrorName(status));
}

struct Buffer {
  int* pointer = nullptr;
  ~Buffer() { cudaFree(pointer); }  // a GPU's runtime may have shut down by now
} outlives_main;

int main() {
  int results[4];
  std::vector<std::thread> threads;
  for (int id = 0; id < 4; ++id) threads.emplace_back(work, id, &results[id]);
  for (std::thread& thread : threads) thread.join();
  printf("totals %d %d %d %d\n", results[0], results[1], results[2], results[3]);

  char text[] = "callback";
  OK(cudaStreamAddCallback(nullptr, report, text, 0));
  finish();
  count_launch<<<1, 1>>>();
  count_launch<<<1, 1>>>();
  printf("the host prints first\n");
  finish();
  OK(cudaDeviceReset());
  count_launch<<<1, 1>>>();
  finish();
  outlives_main.pointer = fresh<int>(1);
}
