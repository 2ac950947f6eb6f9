// Threads that get in each other's way: at one address, at a lock, and at a barrier.
#include <cooperative_groups.h>

#include "probe.cuh"

constexpr int kTrips = 32;

template <class T>
__global__ void add(T* data, unsigned mask) {
  for (int i = 0; i < kTrips; ++i)
    atomicAdd(&data[scramble(thread_number() + (i << 20)) & mask], T(threadIdx.x));
}

__global__ void swap(unsigned* data, unsigned mask) {
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < kTrips; ++i)
    sum += atomicCAS(&data[scramble(thread_number() + (i << 20)) & mask], 1, 2);
  if (sum == 1) data[0] = 0;
}

template <class T>
__global__ void add_in_shared(T* data, unsigned addresses) {
  __shared__ T sums[1024];
  for (int i = 0; i < kTrips; ++i) atomicAdd(&sums[threadIdx.x % addresses], data[0]);
  __syncthreads();
  data[1] = sums[0];
}

__global__ void add_by_swapping(unsigned* data) {
  for (unsigned seen = *data, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(data, expected, expected + 1);
  }
}

__global__ void add_under_lock(unsigned* lock, volatile unsigned* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void grid_barriers() {
  for (int i = 0; i < kTrips; ++i) cooperative_groups::this_grid().sync();
}

template <class T>
void measure_adding(const char* name, T* data) {
  for (unsigned places : {1, 64, 1 << 18}) {
    show(formatted("%s at %u places", name, places),
         extra_cycles([&] { add<<<256, 256>>>(data, places - 1); }) / (2048 * kTrips),
         "cycles a request");
  }
  for (int threads : {32, 256, 1024}) {
    for (unsigned places : {1, 32, 1024}) {
      show(formatted("%s in shared memory, %d threads at %u places", name, threads, places),
           extra_cycles([&] { add_in_shared<<<1, threads>>>(data, places); }) /
               (threads / 32 * kTrips),
           "cycles a request");
    }
  }
}

int main() {
  unsigned* const data = zeros<unsigned>(1 << 20);
  measure_adding("float", reinterpret_cast<float*>(data));
  measure_adding("double", reinterpret_cast<double*>(data));
  measure_adding("64-bit integer", reinterpret_cast<unsigned long long*>(data));
  for (unsigned places : {1, 64, 1 << 18}) {
    show(formatted("swap at %u places", places),
         extra_cycles([&] { swap<<<256, 256>>>(data, places - 1); }) / (2048 * kTrips),
         "cycles a request");
  }
  CHECK(cudaMemset(data, 0, 4096));
  for (const int2 shape : {int2{32, 1}, int2{128, 1}, int2{1024, 1}, int2{1, 32}, int2{8, 128}}) {
    const auto each = [&](const char* what, const std::function<void()>& launch) {
      show(formatted("%s, %d blocks of %d", what, shape.x, shape.y),
           extra_cycles(launch) / (shape.x * shape.y), "cycles a thread");
    };
    each("adding by swapping", [&] { add_by_swapping<<<shape.x, shape.y>>>(data); });
    if (shape.y == 1)
      each("adding under a lock", [&] { add_under_lock<<<shape.x, 1>>>(data + 256, data); });
  }
  for (int blocks : {1, sm_count(), 8 * sm_count()}) {
    const auto launch = [&] {
      CHECK(cudaLaunchCooperativeKernel(grid_barriers, blocks, 256, nullptr));
    };
    show(formatted("barrier of %d blocks", blocks), extra_cycles(launch) / kTrips, "cycles");
  }
}
