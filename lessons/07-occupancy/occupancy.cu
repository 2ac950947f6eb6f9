// Lesson 07: how many warps an SM can hold, and when that matters.
//
//   nvcc -arch=native --ptxas-options=-v lessons/07-occupancy/occupancy.cu && ./a.out
//
//   add/BLOCK       a memory-bound kernel, with 32 to 1,024 threads in a block
//   interest/BLOCK  a compute-bound kernel, with the same block sizes
//   many-registers  a kernel that is given all the registers it wants
//   spilled         the same kernel, held to 64 registers to raise its occupancy
#include "../../common/lesson.cuh"

constexpr size_t kSize = 1 << 25;
constexpr size_t kSimulatorSize = 2'560;
constexpr int kDays = 512;
constexpr float kRate = 1.001f;
constexpr float kDeposit = 0.01f;
constexpr int kAccountsPerThread = 80;
constexpr int kBlock = 256;  // for the two kernels that keep many accounts

// The CPU takes a short cut, the sum of a geometric series, and so keeps up with the GPU.
void interest_on_cpu(const float* start, double* end, size_t n) {
  const double growth = std::pow(double{kRate}, kDays);
  for (size_t i = 0; i < n; ++i) end[i] = start[i] * growth + kDeposit * (growth - 1) / (kRate - 1);
}

// Memory-bound: one operation for every 12 bytes.
__global__ void add(const float* a, const float* b, float* c, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

// Compute-bound: 1,024 operations for every 8 bytes.
__global__ void interest(const float* start, float* end, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float balance = start[i];
#pragma unroll 128  // 128 days in each turn, so that counting the turns costs next to nothing
  for (int day = 0; day < kDays; ++day) balance = balance * kRate + kDeposit;
  end[i] = balance;
}

// Each thread keeps 80 balances, and wants a register for each. __launch_bounds__ tells the
// compiler the largest block to allow for. 1,024 threads must share an SM's 65,536 registers, so
// that bound leaves each of them 64.
template <int kLargestBlock>
__global__ void __launch_bounds__(kLargestBlock)
    interest_many(const float* start, float* end, size_t n) {
  const size_t first = size_t{blockIdx.x} * kBlock * kAccountsPerThread + threadIdx.x;
  if (first >= n) return;
  // A thread's accounts lie kBlock apart, so that a warp reads neighbours.
  const unsigned accounts_left = blocks_for(n - first, kBlock);
  float balances[kAccountsPerThread];
#pragma unroll
  for (int j = 0; j < kAccountsPerThread; ++j) {
    balances[j] = j < accounts_left ? start[first + j * kBlock] : 0;
  }
#pragma unroll 1  // leaves this loop as a loop
  for (int day = 0; day < kDays; ++day) {
#pragma unroll
    for (float& balance : balances) balance = balance * kRate + kDeposit;
  }
#pragma unroll
  for (int j = 0; j < kAccountsPerThread; ++j) {
    if (j < accounts_left) end[first + j * kBlock] = balances[j];
  }
}

// Occupancy is the threads that an SM holds with this kernel, over the most that it can hold.
template <class Kernel>
void show_occupancy(Row& row, Kernel kernel, int block) {
  int blocks_per_sm = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, block, 0));
  const int most_threads = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  row.add("blocks/SM", blocks_per_sm)
      .add("occupancy %", std::round(100.0 * blocks_per_sm * block / most_threads));
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
  row.add("registers", attributes.numRegs).add("local bytes", attributes.localSizeBytes);
}

std::string describe_device() {
  int driver = 0, runtime = 0;
  cudaDeviceProp gpu;
  CHECK(cudaDriverGetVersion(&driver));
  CHECK(cudaRuntimeGetVersion(&runtime));
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  return formatted("Compute capability %d.%d, %d SMs, %zu MiB of memory, %d KiB of L2 cache.\n",
                   gpu.major, gpu.minor, gpu.multiProcessorCount, gpu.totalGlobalMem >> 20,
                   gpu.l2CacheSize >> 10) +
         formatted("An SM holds %d threads, %d blocks, %d registers, %zu KiB of shared memory.\n",
                   gpu.maxThreadsPerMultiProcessor, gpu.maxBlocksPerMultiProcessor,
                   gpu.regsPerMultiprocessor, gpu.sharedMemPerMultiprocessor >> 10) +
         "The driver supports CUDA " + version_text(driver) + ", and the runtime is CUDA " +
         version_text(runtime) + ".";
}

int main(int argc, char** argv) {
  size_t n = small_sizes() ? kSimulatorSize : kSize;
  int only_block = 0;
  Lesson lesson("occupancy", {"add", "interest", "many-registers", "spilled"});
  lesson.size_option(&n);
  lesson.option("--block", &only_block, "One block size to try, in place of the sweep", 1, 1024);
  lesson.start(argc, argv);
  lesson.require_memory(3.0 * n * sizeof(float), 5.0 * n * sizeof(float));
  lesson.remark(describe_device());
  std::vector<int> blocks = {32, 64, 128, 256, 512, 768, 1024};
  if (only_block > 0) blocks = {only_block};

  Random random(lesson.seed());
  const std::vector<float> h_a = random.floats(n, 1, 100), h_b = random.floats(n);
  std::vector<float> sums(n);
  std::vector<double> balances(n);
  for (size_t i = 0; i < n; ++i) sums[i] = h_a[i] + h_b[i];
  interest_on_cpu(h_a.data(), balances.data(), n);
  const DeviceBuffer<float> d_a(h_a), d_b(h_b), d_c(n);

  lesson.section("Memory-bound");
  lesson.moves_bytes(3.0 * n * sizeof(float));
  for (const int block : blocks) {
    Row& row = lesson.run(formatted("add/%d", block), expect(d_c, sums),
                          [&] { add<<<blocks_for(n, block), block>>>(d_a, d_b, d_c, n); });
    show_occupancy(row, add, block);
  }
  int grid_to_fill = 0, suggested = 0;
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid_to_fill, &suggested, add));
  lesson.remark(formatted("For add, the occupancy API suggests blocks of %d.", suggested));

  lesson.section("Compute-bound");
  lesson.moves_bytes(0);
  lesson.does_flops(2.0 * n * kDays);
  // Each day rounds once, by at most half of FLT_EPSILON.
  const Expectation grown = expect(d_c, balances, relative_error(kDays * FLT_EPSILON / 2));
  for (const int block : blocks) {
    Row& row = lesson.run(formatted("interest/%d", block), grown,
                          [&] { interest<<<blocks_for(n, block), block>>>(d_a, d_c, n); });
    show_occupancy(row, interest, block);
  }

  lesson.section("Registers, in blocks of 256");
  const unsigned grid = blocks_for(n, kBlock * kAccountsPerThread);
  Row& roomy = lesson.run("many-registers", grown,
                          [&] { interest_many<kBlock><<<grid, kBlock>>>(d_a, d_c, n); });
  show_occupancy(roomy, interest_many<kBlock>, kBlock);
  Row& spilled =
      lesson.run("spilled", grown, [&] { interest_many<1024><<<grid, kBlock>>>(d_a, d_c, n); });
  show_occupancy(spilled, interest_many<1024>, kBlock);
  return lesson.finish();
}
