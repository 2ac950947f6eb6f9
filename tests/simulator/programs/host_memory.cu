// Kernels that use mapped, registered, managed and pooled memory, and pointers stored in memory.
#include "support.cuh"

constexpr int kCount = 1024;

struct Rows {
  int* rows[4];
};

__device__ int offsets[4] = {5, 6, 7, 8};
__device__ int* last_offset = &offsets[3];
__managed__ Rows table;

__global__ void number_rows() {
  for (int i = threadIdx.x; i < kCount; i += blockDim.x) {
    table.rows[blockIdx.x][i] += i * offsets[blockIdx.x] + *last_offset;
  }
}

void describe(const char* name, const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  printf("%s: type %d, device %d, host pointer %d, device pointer %d\n", name, attributes.type,
         attributes.device, attributes.hostPointer != nullptr, attributes.devicePointer != nullptr);
}

int main() {
  constexpr size_t kBytes = kCount * sizeof(int);
  int *mapped, *managed, *pooled, *offset;
  int* registered = static_cast<int*>(aligned_alloc(4096, kBytes));
  OK(cudaHostAlloc(&mapped, kBytes, cudaHostAllocMapped));
  OK(cudaMallocManaged(&managed, kBytes));
  OK(cudaMallocAsync(&pooled, kBytes, nullptr));
  describe("ordinary", registered);
  OK(cudaHostRegister(registered, kBytes, cudaHostRegisterMapped));
  for (int i = 0; i < kCount; ++i) mapped[i] = managed[i] = registered[i] = scramble(i) % 50;
  OK(cudaMemcpy(pooled, managed, kBytes, cudaMemcpyDefault));
  OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&offset), offsets));
  OK(cudaMemset(offset + 1, 0, sizeof(int)));
  OK(cudaMemcpyToSymbol(offsets, mapped, sizeof(int), 3 * sizeof(int)));
  finish();

  int *mapped_on_device, *registered_on_device;
  OK(cudaHostGetDevicePointer(&mapped_on_device, mapped, 0));
  OK(cudaHostGetDevicePointer(&registered_on_device, registered, 0));
  table = {{mapped_on_device, registered_on_device, managed, pooled}};
  number_rows<<<4, 100>>>();
  finish();
  printf("ends: %d %d %d %d\n", mapped[kCount - 1], registered[kCount - 1], managed[kCount - 1],
         fetch(pooled + kCount - 1));
  describe("mapped", mapped + 1);
  describe("registered", registered + 1);
  describe("managed", managed + 1);
  describe("pooled", pooled + 1);
  describe("symbol", offset);

  cudaMemPool_t pool;
  unsigned long long used = 0;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  printf("the pool has lent %llu bytes\n", used);
  OK(cudaFreeAsync(pooled, nullptr));
  OK(cudaHostUnregister(registered));
  OK(cudaFreeHost(mapped));
  OK(cudaFree(managed));
  free(registered);
}
