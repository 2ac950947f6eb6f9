// Lesson 08: plant a bug, then find it. With no bug chosen, the program is right.
//
//   nvcc -arch=native -lineinfo lessons/08-debugging/debugging.cu && ./a.out
//
// Choose a bug with --bug NAME or, under nvcc alone, with -DBUG=NAME:
//
//   launch         a block of 2,000 threads      overrun  no bounds guard
//   pointer        a null pointer in a kernel    race     no barrier
//   uninitialized  a copy that is too short      barrier  a barrier that only some threads reach
//   leak           no cudaFree                   halo     an index that is off by one
#include "../../common/lesson.cuh"
#include "bugs.cuh"

#ifndef BUG
#define BUG none
#endif
#define QUOTED(word) #word  // these two turn -DBUG=race into the text "race"
#define NAME_OF(macro) QUOTED(macro)

constexpr int kSize = 1000;

// Adds to each element the one after it. Past the end there are zeros.
void add_next_on_cpu(const int* in, int* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = in[i] + (i + 1 < n ? in[i + 1] : 0);
}

// The tile has one extra element, the halo: the first that belongs to the next block.
__global__ void add_next(const int* in, int* out, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x, i = blockIdx.x * kBlock + t;
  tile[t] = i < n ? in[i] : 0;
  if (t == 0) tile[kBlock] = i + kBlock < n ? in[i + kBlock] : 0;
  __syncthreads();  // tile[t + 1] is written by another thread
  if (i < n) out[i] = tile[t] + tile[t + 1];
}

// Prints what a call returns, where CHECK would stop the program.
#define SHOW(call) printf("%-28s %s\n", #call, cudaGetErrorName(call))

// Which call reports a failed launch, and does the error go away afterwards?
void follow_the_error() {
  void* spare = nullptr;
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&spare, 4));
  SHOW(cudaFree(spare));
}

void add_next_on_gpu(const int* h_in, int* h_out, int n, const std::string& bug) {
  const size_t bytes = n * sizeof(int);
  int *d_in, *d_out;
  CHECK(cudaMalloc(&d_in, bytes));
  CHECK(cudaMalloc(&d_out, bytes));
  CHECK(cudaMemset(d_out, kPoison, bytes));  // or an old answer could still be lying there
  CHECK(cudaMemcpy(d_in, h_in, bug == "uninitialized" ? n : bytes, cudaMemcpyHostToDevice));

  const unsigned grid = blocks_for(n, kBlock);
  if (bug == "launch") {
    add_next<<<grid, 2000>>>(d_in, d_out, n);
    follow_the_error();
  } else if (bug == "pointer") {
    add_next<<<grid, kBlock>>>(nullptr, d_out, n);
    follow_the_error();
  } else if (bug == "overrun") {
    with_overrun<<<grid, kBlock>>>(d_in, d_out, n);
  } else if (bug == "race") {
    with_race<<<grid, kBlock>>>(d_in, d_out, n);
  } else if (bug == "barrier") {
    with_split_barrier<<<grid, kBlock>>>(d_in, d_out, n);
  } else if (bug == "halo") {
    with_wrong_halo<<<grid, kBlock>>>(d_in, d_out, n);
  } else {
    add_next<<<grid, kBlock>>>(d_in, d_out, n);
  }
  CHECK_LAUNCH();

  CHECK(cudaMemcpy(h_out, d_out, bytes, cudaMemcpyDeviceToHost));
  CHECK(cudaFree(d_in));
  if (bug != "leak") CHECK(cudaFree(d_out));
}

long long free_bytes() {
  size_t available = 0, total = 0;
  CHECK(cudaMemGetInfo(&available, &total));
  return static_cast<long long>(available);
}

int main(int argc, char** argv) {
  const std::vector<const char*> bugs = {"none",    "launch", "pointer", "uninitialized", "leak",
                                         "overrun", "race",   "barrier", "halo"};
  int n = kSize;
  std::string bug = NAME_OF(BUG);
  Lesson lesson("debugging", {"correct", "planted"});
  lesson.option("--size", &n, "Number of elements", 1, 1 << 28);
  lesson.option("--bug", &bug, "The bug to plant", bugs);
  bool known = false;
  for (const char* name : bugs) known = known || bug == name;
  if (!known) lesson.refuse("-DBUG=" + bug + " is none of the bugs at the top of debugging.cu");
  lesson.start(argc, argv);
  lesson.require_memory(3.0 * n * sizeof(int));

  // Each run draws new numbers, as cudaMalloc may hand back memory that holds the last run's.
  Random random(lesson.seed());
  const auto run = [&](const char* variant, const std::string& planted) {
    const std::vector<int> h_in = random.integers<int>(n, -99, 99);
    std::vector<int> h_out(n), reference(n);
    add_next_on_cpu(h_in.data(), reference.data(), n);
    lesson.run_once(variant, expect_on_host(h_out.data(), reference),
                    [&] { add_next_on_gpu(h_in.data(), h_out.data(), n, planted); });
  };
  run("correct", "none");
  const long long before = free_bytes();
  if (bug != "none") run("planted", bug);
  if (bug == "leak")
    lesson.remark(formatted("Free memory fell by %lld bytes.", before - free_bytes()));
  return lesson.finish();
}
