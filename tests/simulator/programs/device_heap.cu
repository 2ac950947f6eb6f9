// malloc, new, memcpy and memset in kernels; lists that outlive the launch that built them.
#undef NDEBUG
#include <cassert>

#include "support.cuh"

struct Link {
  int value;
  Link* next;
};

__global__ void build_lists(Link** heads) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  heads[i] = nullptr;
  for (int k = 0; k < i % 5; ++k) heads[i] = new Link{i * k + 1, heads[i]};
}

__global__ void consume_lists(Link** heads, int count, int* sums) {
  const int i = count - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  sums[i] = 0;
  while (Link* link = heads[i]) {
    assert(link->value > 0);
    sums[i] += link->value;
    heads[i] = link->next;
    delete link;
  }
}

__global__ void buffer_for_each_block(const int* in, int* out) {
  __shared__ int* buffer;
  if (threadIdx.x == 0) {
    buffer = static_cast<int*>(malloc(2 * blockDim.x * sizeof(int)));
    memset(buffer, 0, blockDim.x * sizeof(int));
    memcpy(buffer + blockDim.x, in, blockDim.x * sizeof(int));
  }
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = buffer[2 * threadIdx.x] + blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) free(buffer);
}

__global__ void ask_for(size_t bytes) {
  void* pointer = malloc(bytes);
  printf("%d MB: %s\n", static_cast<int>(bytes >> 20), pointer != nullptr ? "granted" : "null");
  free(pointer);
}

int main() {
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  Link** heads = fresh<Link*>(90);
  int* sums = fresh<int>(90);
  build_lists<<<2, 45>>>(heads);
  consume_lists<<<3, 30>>>(heads, 90, sums);
  print_hash("lists", sums, 90);
  buffer_for_each_block<<<2, 45>>>(scrambled<int>(45, 100), sums);
  print_hash("buffers", sums, 90);
  ask_for<<<1, 1>>>(12 << 20);
  ask_for<<<1, 1>>>(64 << 20);
  finish();
}
