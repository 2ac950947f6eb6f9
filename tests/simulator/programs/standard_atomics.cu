// cuda::atomic and its relatives: release and acquire, compare-exchange, narrow types, a semaphore.
#include <cuda/atomic>
#include <cuda/semaphore>
#include <new>

#include "support.cuh"

template <class T>
using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;

struct Board {
  cuda::atomic<int, cuda::thread_scope_device> highest;
  cuda::atomic<unsigned short, cuda::thread_scope_device> narrow;
  unsigned long long product;
  float halves;
  int guarded;
};

__global__ void update(const int* in, Board* board) {
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  board->highest.fetch_max(value, cuda::memory_order_relaxed);
  board->narrow += value;
  Ref<float>(board->halves).fetch_add(0.5f);
  Ref<unsigned long long> product(board->product);
  unsigned long long seen = product.load(cuda::memory_order_relaxed);
  while (!product.compare_exchange_weak(seen, (seen + 1) * (2 * value + 1) - 1)) {
  }
}

// Block 0 needs what the last block writes.
__global__ void message(int* payload, int* flag, int* out) {
  if (blockIdx.x == gridDim.x - 1) {
    payload[threadIdx.x] = threadIdx.x * 7;
    __syncthreads();
    if (threadIdx.x == 0) Ref<int>(*flag).store(1, cuda::memory_order_release);
  } else if (blockIdx.x == 0) {
    if (threadIdx.x == 0) Ref<int>(*flag).wait(0, cuda::memory_order_acquire);
    __syncthreads();
    out[threadIdx.x] = payload[blockDim.x - 1 - threadIdx.x];
  }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn{1};

__global__ void take_turns(Board* board) {
  turn.acquire();
  board->guarded += blockIdx.x + threadIdx.x;
  turn.release();
}

int main() {
  Board* board = zeros<Board>(1);
  update<<<3, 50>>>(scrambled<int>(150, 5000), board);
  take_turns<<<3, 5>>>(board);
  print_hash("board", board, 1);
  printf("halves %.1f, guarded %d\n", fetch(&board->halves), fetch(&board->guarded));
  int* out = fresh<int>(48);
  message<<<4, 48>>>(fresh<int>(48), zeros<int>(1), out);
  print_hash("message", out, 48);
}
