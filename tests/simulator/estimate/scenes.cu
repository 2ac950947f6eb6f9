// Small programs for estimate_test.py. The first argument names one, and the rest are its numbers.
#include <cstdlib>
#include <string>
#include <vector>

#include "../../../common/check.cuh"

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale(float* data, int n) {
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) data[i] *= 2;  // costly
}

__global__ void chain(float* data, int steps) {
  float x = data[0];
  for (int i = 0; i < steps; ++i) x = x * 0.5F + 1;
  data[1 + thread_number()] = x;
}

__global__ void banks(float* data, int stride) {
  __shared__ float words[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) words[i] = i;
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 256; ++i) sum += words[(threadIdx.x * stride + i) % 1024];
  data[thread_number()] = sum;
}

__global__ void count(float* data, int addresses) {
  atomicAdd(&data[thread_number() % addresses], 1);
}

// One thread of the block numbered `slow` has far more to do, and a few others somewhat more.
__global__ void straggle(float* data, int slow, int steps) {
  const int trips = threadIdx.x != 0       ? 100
                    : blockIdx.x == slow   ? steps
                    : blockIdx.x % 50 == 0 ? 2000
                                           : 100;
  float x = 0;
  for (int i = 0; i < trips; ++i) x = x * 0.5F + 1;
  data[thread_number()] = x;
}

__global__ void take_chunks(float* data, int* next, int chunks, bool from_queue) {
  __shared__ int taken;
  for (int chunk = blockIdx.x;; chunk += gridDim.x) {
    if (threadIdx.x == 0) taken = from_queue ? atomicAdd(next, 1) : chunk;
    __syncthreads();
    const int own = taken;
    if (own >= chunks) return;
    float x = own;
    for (int i = 0; i < 1000; ++i) x = x * 0.5F + 1;
    data[own * blockDim.x + threadIdx.x] = x;
    __syncthreads();
  }
}

__global__ void time_a_chain(float* data, int steps) {
  const long long start = clock64();
  float x = start % 2;
  for (int i = 0; i < steps; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
  data[0] = x;
  printf("%lld\n", clock64() - start);
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

// Shared memory has no instruction for this, so ptxas makes a loop of it.
__global__ void add_in_shared(float* data, int trips) {
  __shared__ float sums[256];
  sums[threadIdx.x] = 0;
  for (int i = 0; i < trips; ++i) atomicAdd(&sums[threadIdx.x], data[i]);
  data[1 << 20 | thread_number()] = sums[threadIdx.x];
}

__global__ void add_by_swapping(float* data, int addresses) {
  int* const word = reinterpret_cast<int*>(data) + blockIdx.x % addresses * 256;
  for (int seen = *word, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(word, expected, expected + 1);
  }
}

// ptxas unrolls the loop that clears the array, and merges its stores four at a time.
__global__ void clear_local(float* data, int pick) {
  float own[256] = {};
  own[pick] = 1;
  data[thread_number()] = own[threadIdx.x];
}

// The first division is the same for all threads, so the simulator does it before the launch.
__global__ void divide(float* data, float scale) {
  float x = data[0] + scale / blockDim.x;
  for (int i = 0; i < 1000; ++i) x = x / (1 + data[1]);
  data[2] = x;
}

__global__ void fetch(cudaTextureObject_t texture, float* out) {
  out[thread_number()] = tex1Dfetch<float>(texture, thread_number());
}

cudaTextureObject_t texture_of(float* data, size_t count) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), count * sizeof(float)};
  const cudaTextureDesc reading = {};
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  return texture;
}

__global__ void write_past_the_end(float* data, int n) { data[n] = 1; }

template <class Work>
void print_event_us(Work work) {
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  work();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  printf("%f\n", 1000 * ms);
}

void streams(float* data, int n) {
  float* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, n * sizeof(float)));
  cudaStream_t one, other;
  CHECK(cudaStreamCreate(&one));
  CHECK(cudaStreamCreate(&other));
  const size_t half = n / 2, bytes = half * sizeof(float);
  for (cudaStream_t second : {one, other}) {
    print_event_us([&] {
      CHECK(cudaMemcpyAsync(data, pinned, bytes, cudaMemcpyDefault, one));
      CHECK(cudaMemcpyAsync(pinned + half, data + half, bytes, cudaMemcpyDefault, second));
    });
    print_event_us([&] {
      chain<<<1, 32, 0, one>>>(data, 50000);
      chain<<<1, 32, 0, second>>>(data + half, 50000);
    });
  }
}

int main(int argc, char** argv) {
  constexpr int kCount = 1 << 22;
  const std::string scene = argv[1];
  std::vector<int> numbers;
  for (int i = 2; i < argc; ++i) numbers.push_back(std::stoi(argv[i]));
  float* data = nullptr;
  int* next = nullptr;
  CHECK(cudaMalloc(&data, kCount * sizeof(float)));
  CHECK(cudaMemset(data, 0, kCount * sizeof(float)));
  CHECK(cudaMalloc(&next, sizeof(int)));
  CHECK(cudaMemset(next, 0, sizeof(int)));
  for (const int number : numbers) {
    if (scene == "scale") scale<<<number, 256>>>(data, kCount / 4);
    if (scene == "stream") print_event_us([&] { scale<<<number, 256>>>(data, kCount); });
    if (scene == "chain") chain<<<1, 32>>>(data, number);
    if (scene == "banks") banks<<<528, 256>>>(data, number);
    if (scene == "count") count<<<512, 256>>>(data, number);
    if (scene == "straggle") straggle<<<32000, 128>>>(data, number, 200000);
    if (scene == "chunks") take_chunks<<<132, 128>>>(data, next, 1320, number != 0);
    if (scene == "clock") time_a_chain<<<1, 1>>>(data, number);
    if (scene == "spin") spin<<<1, 32>>>(number);
    if (scene == "mistake") write_past_the_end<<<1, 1>>>(data, kCount);
    if (scene == "shared") add_in_shared<<<1, 256>>>(data, number);
    if (scene == "divide") divide<<<1, 32>>>(data, number);
    if (scene == "swap") add_by_swapping<<<128, 1>>>(data, number);
    if (scene == "local") clear_local<<<1, 32>>>(data, number);
    if (scene == "texture")
      fetch<<<number, 1024>>>(texture_of(data, kCount / 2), data + kCount / 2);
    if (scene == "long") {
      float* unwritten = nullptr;
      CHECK(cudaMalloc(&unwritten, (number * 256 + 1) * sizeof(float)));
      CHECK(cudaMemset(unwritten, 0, sizeof(float)));
      chain<<<number, 256>>>(unwritten, 20000);
      count<<<1, 32>>>(unwritten + number * 128, 32);
    }
  }
  if (scene == "streams") streams(data, kCount);
  CHECK(cudaDeviceSynchronize());
}
