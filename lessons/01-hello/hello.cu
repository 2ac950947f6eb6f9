// Lesson 01: one function, run by many threads at once.
//
//   nvcc -arch=native lessons/01-hello/hello.cu && ./a.out
#include "../../common/lesson.cuh"

constexpr int kGrid = 2;   // blocks in the launch
constexpr int kBlock = 4;  // threads in each block

// __host__ __device__: compiled twice, so that both the CPU and the GPU can call it.
__host__ __device__ int count_threads(int blocks, int threads) { return blocks * threads; }

// __device__: runs on the GPU, and only GPU code can call it.
__device__ int my_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// __global__: a kernel. The CPU launches it, and every thread of the launch runs it once.
__global__ void hello(int* greetings) {
  printf("Hello from block %u, thread %u: number %d of %d\n", blockIdx.x, threadIdx.x, my_number(),
         count_threads(gridDim.x, blockDim.x));
  atomicAdd(&greetings[my_number()], 1);  // a tally for the CPU to check
}

int main(int argc, char** argv) {
  int grid = kGrid, block = kBlock;
  Lesson lesson("hello", {"hello"});
  // printf on the GPU fills a buffer, and drops lines silently when it is full. So few may print.
  lesson.option("--grid", &grid, "Blocks in the launch", 1, 16);
  lesson.block_option(&block, 1, 128);
  lesson.start(argc, argv);

  // The right answer is a tally of 1 for every thread.
  const std::vector<int> once_each(count_threads(grid, block), 1);
  const DeviceBuffer<int> d_greetings(once_each.size());
  lesson.run_once("hello", expect(d_greetings, once_each), [&] {
    CHECK(cudaMemset(d_greetings, 0, d_greetings.bytes()));  // every tally starts at 0
    hello<<<grid, block>>>(d_greetings);
    CHECK(cudaGetLastError());       // did the launch start?
    CHECK(cudaDeviceSynchronize());  // wait for it: did it finish?
    printf("Hello from the CPU, which waited for them all\n\n");
  });
  return lesson.finish();
}
