// Calls that fail, and some that look as if they should. None leaves the device in error.
#include <cstdlib>

#include "show.cuh"

__constant__ int table[4];
__managed__ int managed_number;

__global__ void idle() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired() {}
__global__ void with_tile(int* out) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = 1;
  __syncthreads();
  *out = tile[blockDim.x - 1];
}
void on_the_host() {}

#define SHOW_LAUNCH(...) SHOW((__VA_ARGS__, cudaGetLastError()))

void copies() {
  char host[256] = {}, other[256] = {}, *device, *pinned, *managed, *freed;
  cudaMalloc(&device, 100);
  cudaMallocHost(&pinned, 100);
  cudaMallocManaged(&managed, 100);
  cudaMalloc(&freed, 100);
  cudaFree(freed);
  const struct {
    const char* name;
    char *to, *from;
  } ends[] = {{"host", host, other},
              {"device", device, device + 50},
              {"pinned", pinned, pinned + 50},
              {"managed", managed, managed + 50}};
  for (const auto& to : ends) {
    for (const auto& from : ends) {
      printf("%s from %s, as HtoD, DtoH, DtoD, default:", to.name, from.name);
      for (int kind = 1; kind <= 4; ++kind) {
        printf(" %d", cudaMemcpy(to.to, from.from, 8, static_cast<cudaMemcpyKind>(kind)));
      }
      printf("\n");
    }
  }
  SHOW(cudaMemcpy(device, host, 101, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device + 1, 100, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(freed, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, static_cast<cudaMemcpyKind>(7)));
  SHOW(cudaMemcpy2D(device, 8, host, 16, 12, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 8, host, 16, 12, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 64, host, 16, 16, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(device, 0, 101));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset2D(device, 8, 0, 12, 2));
  SHOW(cudaMemcpyToSymbol(table, host, 17));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol("table", host, 4));
  SHOW(cudaMemcpyToSymbol(managed_number, host, 4));
  SHOW(cudaFree(freed));
  SHOW(cudaFree(device + 4));
  SHOW(cudaFree(host));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(host));
  SHOW(cudaFree(nullptr));
}

void allocations() {
  void* pointer = &pointer;
  SHOW(cudaMalloc(&pointer, 0));
  printf("null: %d\n", pointer == nullptr);
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 4, 0));
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMalloc(&pointer, ~size_t{0}));
  char* host = static_cast<char*>(aligned_alloc(4096, 8192));
  SHOW(cudaHostGetDevicePointer(&pointer, host, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, 8192, 0x1000));
  SHOW(cudaHostRegister(host, 8192, cudaHostRegisterDefault));
  SHOW(cudaHostRegister(host, 4096, cudaHostRegisterDefault));
  SHOW(cudaHostUnregister(host));
  free(host);
  cudaMallocManaged(&pointer, 4);
  SHOW(cudaFreeAsync(pointer, nullptr));
}

void launches() {
  int* out;
  cudaMalloc(&out, sizeof(int));
  cudaGetLastError();
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW_LAUNCH(paired<<<3, 1>>>());
  SHOW_LAUNCH(paired<<<4, 1>>>());
  SHOW_LAUNCH(with_tile<<<1, 1, 44 * 1024>>>(out));
  SHOW_LAUNCH(with_tile<<<1, 1, 44 * 1024 + 1>>>(out));
  SHOW(cudaFuncSetAttribute(with_tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 224 * 1024));
  SHOW(cudaFuncSetAttribute(with_tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 223 * 1024));
  SHOW_LAUNCH(with_tile<<<1, 1, 223 * 1024>>>(out));
  SHOW(cudaFuncSetAttribute(with_tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  SHOW_LAUNCH(with_tile<<<1, 1, 101>>>(out));
  // Before CUDA 12.6, these calls take no function pointer.
  const void *not_a_kernel = (void*)on_the_host, *kernel = (void*)idle;
  SHOW(cudaLaunchKernel(not_a_kernel, 1, 1, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(kernel, 100000, 1024, nullptr));
  for (const int threads : {1, 64, 65, 96, 1024, 1025}) {
    for (const int shared : {0, 20000, 48 * 1024, 48 * 1024 + 1}) {
      int plain = -1, limited = -1;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&plain, idle, threads, shared);
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&limited, bounded, threads, shared);
      printf("%d threads, %d bytes: %d blocks, %d if bounded\n", threads, shared, plain, limited);
    }
  }
}

void devices_and_events() {
  int value = 0;
  SHOW(cudaSetDevice(99));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(0), 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
  SHOW(cudaStreamDestroy(nullptr));
  cudaEvent_t timed, untimed, unrecorded;
  SHOW(cudaEventCreateWithFlags(&timed, cudaEventInterprocess));
  cudaEventCreate(&timed);
  cudaEventCreate(&unrecorded);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(timed);
  cudaEventRecord(untimed);
  cudaDeviceSynchronize();
  float ms = 0;
  SHOW(cudaEventElapsedTime(&ms, timed, untimed));
  SHOW(cudaEventElapsedTime(&ms, timed, unrecorded));
  SHOW(cudaEventElapsedTime(&ms, timed, timed));
  SHOW(cudaEventQuery(unrecorded));
  SHOW(cudaEventRecordWithFlags(timed, nullptr, cudaEventRecordExternal));
  SHOW(cudaStreamWaitEvent(nullptr, timed, cudaEventWaitExternal));
  SHOW(cudaStreamWaitEvent(nullptr, timed, 2));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaPeekAtLastError());  // a call that succeeds leaves the last error as it was
}

void captures() {
  cudaStream_t stream, side;
  cudaEvent_t fork;
  cudaGraph_t graph;
  void* pointer;
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&fork);
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  const auto during_capture = [&](auto body) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaGetLastError();
    body();
    printf("  then the capture ends with %s\n",
           cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));
  };
  during_capture([&] { SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); });
  during_capture([&] { SHOW(cudaStreamSynchronize(stream)); });
  during_capture([&] { SHOW(cudaStreamSynchronize(side)); });
  during_capture([&] { SHOW(cudaDeviceSynchronize()); });
  during_capture([&] { SHOW(cudaMalloc(&pointer, 4)); });
  during_capture([&] {
    SHOW_LAUNCH(idle<<<1, 1>>>());
    SHOW_LAUNCH(idle<<<1, 1, 0, stream>>>());
  });
  during_capture([&] {
    cudaEventRecord(fork, stream);
    SHOW(cudaEventSynchronize(fork));
  });
  during_capture([&] {
    cudaEventRecord(fork, stream);
    cudaStreamWaitEvent(side, fork);
    SHOW_LAUNCH(idle<<<1, 1, 0, side>>>());
  });
  during_capture([&] { SHOW(cudaFree(nullptr)); });
  during_capture([&] { SHOW_LAUNCH(bounded<<<1, 65, 0, stream>>>()); });

  float ms = 0;
  during_capture([&] {
    cudaEventRecord(fork, stream);
    SHOW(cudaEventElapsedTime(&ms, fork, fork));
  });
  during_capture([&] { SHOW(cudaEventRecord(fork, stream)); });
  SHOW(cudaEventSynchronize(fork));
  SHOW(cudaEventElapsedTime(&ms, fork, fork));
  SHOW(cudaStreamWaitEvent(side, fork));
  during_capture([&] { SHOW(cudaStreamWaitEvent(stream, fork)); });
  for (cudaStream_t recorder : {side, stream}) {
    cudaEventRecord(fork, recorder);
    cudaDeviceSynchronize();
    during_capture([&] { SHOW(cudaStreamWaitEvent(stream, fork)); });
  }
  during_capture([&] { SHOW(cudaStreamWaitEvent(stream, fork, cudaEventWaitExternal)); });
  during_capture([&] { SHOW(cudaEventQuery(fork)); });
  during_capture([&] { SHOW(cudaEventSynchronize(fork)); });
}

int main() {
  copies();
  allocations();
  launches();
  devices_and_events();
  captures();
  SHOW(cudaDeviceSynchronize());
}
