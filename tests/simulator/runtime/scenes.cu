// What only the simulator does or has. The argument picks a scene, and CMakeLists.txt says what
// each must print.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "../../../common/simulator_totals.h"
#include "../programs/support.cuh"
#include "show.cuh"

__global__ void greet(int number) { printf("kernel %d\n", number); }
__global__ void add_one(int* values) { values[threadIdx.x] += 1; }

void unsupported_call() {
  cudaIpcMemHandle_t handle;
  SHOW(cudaIpcGetMemHandle(&handle, fresh<int>(1)));
}

void unread_launch_error() { greet<<<1, 2000>>>(1); }

void read_launch_error() {
  greet<<<1, 2000>>>(1);
  printf("%s", cudaGetLastError() != cudaSuccess ? "seen" : "missed");
}

void swapped_copy() {
  int host = 0;
  for (int i = 0; i < 3; ++i) cudaMemcpy(&host, fresh<int>(1), sizeof host, cudaMemcpyHostToDevice);
}

void no_wait() { greet<<<1, 1>>>(1); }

// Freeing waits, and the host never looks at the results.
void freed_without_a_wait() {
  int *managed, *pinned;
  OK(cudaMallocManaged(&managed, sizeof(int)));
  OK(cudaMallocHost(&pinned, sizeof(int)));
  *managed = 1;
  add_one<<<1, 1>>>(managed);
  OK(cudaMemcpyAsync(pinned, managed, sizeof(int), cudaMemcpyDefault));
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
}

void copies_out_nothing() {
  int value = 0;
  OK(cudaMemcpy(&value, fresh<int>(1), sizeof value, cudaMemcpyDeviceToHost));
}

void ordinary_crash() {
  signal(SIGSEGV, [](int) { _Exit(42); });
  fresh<int>(1);
  volatile int* volatile nowhere = reinterpret_cast<int*>(64);
  *nowhere = 1;
}

void finding_then_success() {
  add_one<<<1, 1>>>(nullptr);
  printf("launch: %s, ", cudaGetErrorName(cudaGetLastError()));
  printf("wait: %s", cudaGetErrorName(cudaDeviceSynchronize()));
  exit(0);
}

void full_memory() {
  size_t before = 0, after = 0, total = 0;
  void *first, *second;
  OK(cudaMemGetInfo(&before, &total));
  OK(cudaMalloc(&first, total / 4 * 3));
  OK(cudaMemGetInfo(&after, &total));
  printf("%zu taken, then %s, ", before - after, cudaGetErrorName(cudaMalloc(&second, total / 2)));
  OK(cudaFree(first));
  printf("then %s", cudaGetErrorName(cudaMalloc(&second, total / 2)));
}

__device__ int per_device = 5;

void two_devices() {
  int *first = zeros<int>(4), nine = 9, value = 0;
  OK(cudaMemcpyToSymbol(per_device, &nine, sizeof nine));
  OK(cudaSetDevice(1));
  int* second = fresh<int>(4);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  add_one<<<1, 4>>>(first);
  OK(cudaMemcpyPeer(second, 1, first, 0, 4 * sizeof(int)));
  add_one<<<1, 4>>>(second);
  OK(cudaMemcpyFromSymbol(&value, per_device, sizeof value));
  printf("%d %d %d ", fetch(first + 3), fetch(second + 3), value);
  printf("%s", cudaGetErrorName(cudaDeviceEnablePeerAccess(0, 0)));
}

void no_peer_access() {
  int* first = zeros<int>(4);
  OK(cudaSetDevice(1));
  add_one<<<1, 4>>>(first);
}

void totals() {
  int* values = zeros<int>(64);
  add_one<<<1, 64>>>(values);
  add_one<<<1, 8>>>(values);
  SimulatorTotals sum;
  cuda_simulator_totals(&sum);
  printf("%llu launches, %llu requests, %llu sectors", sum.launches, sum.global_load_requests,
         sum.global_load_sectors);
}

// Constructed before nvcc's own start-up code runs or after it; either way, destroyed after main.
struct Farewell {
  bool wanted = false;
  ~Farewell() {
    if (!wanted) return;
    greet<<<1, 1>>>(2);
    finish();
  }
} farewell;

void static_destructor() { farewell.wanted = true; }

// As a test harness does, so that one case's crash spares the others.
void forked_child() {
  if (fork() == 0) return greet<<<1, 2000>>>(1);
  int status = 0;
  wait(&status);
  printf("the child exits with %d", WEXITSTATUS(status));
}

#define SCENE(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  SCENE(unsupported_call);
  SCENE(unread_launch_error);
  SCENE(read_launch_error);
  SCENE(swapped_copy);
  SCENE(no_wait);
  SCENE(freed_without_a_wait);
  SCENE(copies_out_nothing);
  SCENE(ordinary_crash);
  SCENE(finding_then_success);
  SCENE(full_memory);
  SCENE(two_devices);
  SCENE(no_peer_access);
  SCENE(totals);
  SCENE(static_destructor);
  SCENE(forked_child);
  return 2;
}
