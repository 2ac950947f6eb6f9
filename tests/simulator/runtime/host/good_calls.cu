// Right programs whose copies, fills and launches look like mistakes, or count on a subtle order.
#include <alloca.h>
#include <sys/mman.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "cases.cuh"
#include "many_registers.cuh"

std::array<int, 40> first_forty(const int* values) {
  std::array<int, 40> host;
  OK(cudaMemcpy(&host, values, sizeof host, kOut));
  return host;
}

void places_on_the_stack() {
  const int *values = counted_up(200), n = fetch(values + 29);
  printf("%d\n", first_forty(values).back());
  {
    int grid[6][10];
    OK(cudaMemcpy(grid[1], values, 5 * sizeof grid[1], kOut));
    printf("%d\n", grid[5][9]);
  }
  struct {
    int x, y, z, rest[9];
  } point;
  OK(cudaMemcpy(&point.x, values, 3 * sizeof(int), kOut));
  int varying[n], *taken = static_cast<int*>(alloca(n * sizeof(int)));
  OK(cudaMemcpy(varying, values, sizeof varying, kOut));
  OK(cudaMemcpy(taken, values + 1, n * sizeof(int), kOut));
  alignas(128) int aligned[33];
  [&] { OK(cudaMemcpy(aligned, values, sizeof aligned, kOut)); }();
  printf("%d %d %d %d\n", point.z, varying[n - 1], taken[n - 1], aligned[32]);
}

void pointers_as_data() {
  int *row = counted_up(4), **table = fresh<int*>(1), *back = nullptr;
  OK(cudaMemcpy(table, &row, sizeof row, kIn));
  OK(cudaMemcpy(&back, table, sizeof back, kOut));
  printf("%d\n", fetch(back + 3));
}

void places_on_the_heap() {
  const int* values = counted_up(50000);
  struct Packet {
    int length, data[1];
  };
  auto* packet = static_cast<Packet*>(malloc(sizeof(Packet) + 99 * sizeof(int)));
  OK(cudaMemcpy(packet->data, values, 100 * sizeof(int), kOut));
  int* growing = nullptr;
  for (int n = 5; n <= 50000; n *= 10) {
    growing = static_cast<int*>(realloc(growing, n * sizeof(int)));
    OK(cudaMemcpy(growing + n / 2, values, (n - n / 2) * sizeof(int), kOut));
  }
  struct alignas(256) Line {
    int values[64];
  };
  const auto lines = std::make_unique<Line[]>(3);
  OK(cudaMemcpy(lines.get(), values, 3 * sizeof(Line), kOut));
  std::vector<int> empty;
  OK(cudaMemcpy(empty.data(), values, 0, kOut));
  printf("%d %d\n", growing[49999], lines[2].values[63]);
  free(growing);
  free(packet);
}

void heap_blocks_used_again() {
  const int* values = counted_up(3000);
  int sum = 0;
  for (int i = 0; i < 300; ++i) {
    std::vector<int> host(1 + scramble(i) % (i % 2 != 0 ? 30 : 3000));
    OK(cudaMemcpy(host.data(), values, host.size() * sizeof(int), kOut));
    sum += host.back();
  }
  printf("%d\n", sum);
}

int global_table[3][4];

void text_tables_and_mappings() {
  char* on_device = zeros<char>(10000);
  const std::string brief = "short", lengthy(100, 'x');
  OK(cudaMemcpy(on_device, "a literal", 10, kIn));
  OK(cudaMemcpy(on_device + 10, brief.c_str(), brief.size() + 1, kIn));
  OK(cudaMemcpy(on_device + 20, lengthy.c_str(), lengthy.size() + 1, kIn));
  OK(cudaMemcpy(&global_table[1][0], on_device, 8 * sizeof(int), kOut));
  thread_local char per_thread[64];
  OK(cudaMemcpy(per_thread, on_device, sizeof per_thread, kOut));
  void* mapped = mmap(nullptr, 10000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(cudaMemcpy(mapped, on_device, 10000, kOut));
  printf("%s %s\n", per_thread, static_cast<char*>(mapped) + 10);
}

void fills_that_mean_bytes() {
  int* values = fresh<int>(1);
  for (const int value : {0, 0xff, -1, 0x7f, 0x3f3f3f3f, 0x80, int{true}, int{'a'}, -128}) {
    OK(cudaMemset(values, value, sizeof(int)));
    printf("%x ", fetch(values));
  }
  puts("");
}

void parts_of_a_pitched_image() {
  char *image, host[4][60] = {};
  size_t pitch;
  OK(cudaMallocPitch(&image, &pitch, 100, 8));
  OK(cudaMemset(image, 1, pitch * 8));
  OK(cudaMemset2D(image + pitch + 10, 2 * pitch, 2, 50, 4));
  OK(cudaMemcpy2D(host, 60, image + 3 * pitch, pitch, 60, 4, kOut));
  OK(cudaMemcpy(host[3], image + 7 * pitch, 60, kOut));
  // The left half goes to the right half: the two interleave, and share no byte.
  OK(cudaMemcpy2D(image + 50, pitch, image, pitch, 50, 8, kAcross));
  printf("%d %d %d %d\n", host[0][10], host[1][10], host[3][59], fetch(image + pitch + 60));
}

void every_other_element() {
  int *values = counted_up(20), host[10];
  OK(cudaMemcpy2D(host, sizeof(int), values, 2 * sizeof(int), sizeof(int), 10, kOut));
  printf("%d\n", host[9]);
}

void block_chosen_by_occupancy() {
  float* out = zeros<float>(1024);
  int grid = 0, block = 0, resident = 0;
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, hungry));
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, hungry));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, hungry, 128, 0));
  hungry<<<1, block>>>(out, 2);
  printf("at most %d, best %d, %d of 128, %g\n", attributes.maxThreadsPerBlock, block, resident,
         fetch(out + 1));
  hungry_but_bounded<<<1, 1024>>>(out, 2);
  OK(cudaFuncGetAttributes(&attributes, hungry_but_bounded));
  printf("%d registers, spills %d, %g\n", attributes.numRegs, attributes.localSizeBytes > 0,
         fetch(out + 1023));
}

void block_halved_until_it_fits() {
  float* out = zeros<float>(2048);
  int threads = 4096;
  do {
    threads /= 2;
    hungry<<<1, threads>>>(out, 1);
  } while (cudaGetLastError() != cudaSuccess);
  printf("%d threads\n", threads);
}

void returned_error_is_enough() {
  int *values = zeros<int>(1), n = 1;
  void* arguments[] = {&values, &n, &n};
  const cudaError_t error = cudaLaunchKernel((void*)count_up, 1, 5000, arguments);
  printf("refused %d\n", error != cudaSuccess);
  if (cudaLaunchCooperativeKernel((void*)count_up, 9000, 32, arguments) != cudaSuccess) puts("too");
  OK(cudaFuncSetAttribute(count_up, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
}

void calls_that_do_wait() {
  int *shared = managed<int>(8), *host = pinned<int>(8), *values = fresh<int>(8), ordinary[8];
  cudaStream_t apart = new_stream(cudaStreamNonBlocking);
  OK(cudaMemset(shared, 1, 8 * sizeof(int)));
  host[0] = shared[0];
  OK(cudaMemcpy(values, host, 8 * sizeof(int), kIn));
  host[0] = 0;
  add_into<<<1, 8, 0, apart>>>(shared, values, 8);
  OK(cudaMemcpyAsync(ordinary, values, sizeof ordinary, kOut, apart));
  printf("%x %x\n", shared[0], ordinary[0]);
  count_up<<<1, 8, 0, apart>>>(shared, 8, 3);
  OK(cudaFree(values));
  printf("%d\n", shared[7]);
}

void pageable_source_reused_at_once() {
  int* values = fresh<int>(4);
  cudaStream_t stream = new_stream();
  for (int i = 0, square; i < 4; ++i) {
    square = i * i;
    OK(cudaMemcpyAsync(values + i, &square, sizeof square, kIn, stream));
  }
  print_hash("squares", values, 4);
}

void timed_after_a_copy() {
  cudaEvent_t start = new_event(), stop = new_event();
  int* values = fresh<int>(64);
  cudaStream_t stream = new_stream();
  OK(cudaEventRecord(start, stream));
  count_up<<<1, 64, 0, stream>>>(values, 64, 1);
  OK(cudaEventRecord(stop, stream));
  OK(cudaStreamDestroy(stream));
  float ms = -1;
  printf("%d\n", fetch(values + 63));
  OK(cudaEventElapsedTime(&ms, start, stop));
}

void pool_memory_passed_along() {
  int* sum = zeros<int>(64);
  cudaStream_t maker = new_stream(), user = new_stream(), freer = new_stream();
  for (int round = 0; round < 20; ++round) {
    int* scratch;
    OK(cudaMallocAsync(&scratch, 64 * sizeof(int), maker));
    count_up<<<1, 64, 0, maker>>>(scratch, 64, round);
    order(maker, user);
    add_into<<<1, 64, 0, user>>>(sum, scratch, 64);
    order(user, freer);
    OK(cudaFreeAsync(scratch, freer));
  }
  print_hash("sum", sum, 64);
}

void diamond_launched_in_turns() {
  int *input = fresh<int>(32), *left = zeros<int>(32), *right = zeros<int>(32);
  cudaStream_t origin = new_stream(), side = new_stream();
  cudaGraph_t diamond, outer;
  cudaGraphNode_t first, second;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  count_up<<<1, 32, 0, origin>>>(input, 32, 1);
  order(origin, side);
  add_into<<<1, 32, 0, origin>>>(left, input, 32);
  add_into<<<1, 32, 0, side>>>(right, input, 32);
  order(side, origin);
  add_into<<<1, 32, 0, origin>>>(left, right, 32);
  OK(cudaStreamEndCapture(origin, &diamond));
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&first, outer, nullptr, 0, diamond));
  OK(cudaGraphAddChildGraphNode(&second, outer, &first, 1, diamond));
  OK(cudaGraphInstantiate(&executable, outer));
  for (int i = 0; i < 4; ++i) OK(cudaGraphLaunch(executable, i % 2 != 0 ? origin : side));
  print_hash("left", left, 32);
}

__global__ void add_under_a_lock(int* lock, int* total, int amount) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += amount;
  __threadfence();
  atomicExch(lock, 0);
}

void lock_shared_by_streams() {
  int *lock = zeros<int>(1), *total = zeros<int>(1);
  for (int i = 1; i <= 4; ++i) add_under_a_lock<<<2, 1, 0, new_stream()>>>(lock, total, i);
  printf("%d\n", fetch(total));
}

__global__ void append(int* list, int* length, int value) { list[atomicAdd(length, 1)] = value; }

void list_shared_by_streams() {
  int *list = fresh<int>(96), *length = zeros<int>(1);
  for (int i = 0; i < 3; ++i) append<<<1, 32, 0, new_stream()>>>(list, length, 5);
  printf("%d %d\n", fetch(length), fetch(list + 95));
}

int main(int argc, char** argv) {
  return run_cases(
      {RIGHT(places_on_the_stack), RIGHT(pointers_as_data), RIGHT(places_on_the_heap),
       RIGHT(heap_blocks_used_again), RIGHT(text_tables_and_mappings), RIGHT(fills_that_mean_bytes),
       RIGHT(parts_of_a_pitched_image), RIGHT(every_other_element),
       RIGHT(block_chosen_by_occupancy), RIGHT(block_halved_until_it_fits),
       RIGHT(returned_error_is_enough), RIGHT(calls_that_do_wait),
       RIGHT(pageable_source_reused_at_once), RIGHT(timed_after_a_copy),
       RIGHT(pool_memory_passed_along), RIGHT(diamond_launched_in_turns),
       RIGHT(lock_shared_by_streams), RIGHT(list_shared_by_streams)},
      argc, argv);
}
