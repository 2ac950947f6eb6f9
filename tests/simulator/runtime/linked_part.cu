// The other file of linked.cu.
__device__ int offset;
__managed__ int calls = 0;

__device__ int shifted(int value) {
  atomicAdd(&calls, 1);
  return value + offset;
}
