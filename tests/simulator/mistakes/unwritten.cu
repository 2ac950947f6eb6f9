// Values that nothing wrote, which reach a store, a branch, an address, an atomic or printf.
#include "mistake.cuh"

__global__ void twice(const int* in, int* out) {
  const int value = in[threadIdx.x];  // FINDING short_copy copied_unwritten: uninitialized
  out[threadIdx.x] = 2 * value;
}

template <bool kFixed>
bool short_copy() {
  const int host[40] = {};
  int *in = fresh<int>(40), *out = fresh<int>(40);
  cudaMemcpy(in, host, kFixed ? sizeof host : 40, cudaMemcpyHostToDevice);
  twice<<<1, 40>>>(in, out);
  return holds(out + 39, 0);
}

template <bool kFixed>
bool copied_unwritten() {
  int *in = counting(8), *out = fresh<int>(8);
  cudaMemcpy(in, kFixed ? counting(8) : fresh<int>(8), 8 * sizeof(int), cudaMemcpyDeviceToDevice);
  twice<<<1, 8>>>(in, out);
  return holds(out + 7, 14);
}

template <bool kFixed>
__global__ void row_sums(const int* in, int cols, int* sums) {
  if (kFixed) sums[threadIdx.x] = 0;
  for (int col = 0; col < cols; ++col) {
    sums[threadIdx.x] += in[threadIdx.x * cols + col];  // FINDING adds_to_garbage: uninitialized
  }
}

template <bool kFixed>
bool adds_to_garbage() {
  int* sums = fresh<int>(4);
  row_sums<kFixed><<<1, 4>>>(counting(12), 3, sums);
  return holds(sums + 3, 30);
}

template <bool kFixed>
__global__ void ragged_sum(const int* in, int n, int* out) {
  __shared__ int part[64];
  const int t = threadIdx.x;
  if (kFixed || t < n) part[t] = t < n ? in[t] : 0;
  for (int gap = 32; gap > 0; gap /= 2) {
    __syncthreads();
    if (t < gap) part[t] += part[t + gap];  // FINDING ragged_tile: uninitialized
  }
  if (t == 0) *out = part[0];
}

template <bool kFixed>
bool ragged_tile() {
  int* out = fresh<int>(1);
  ragged_sum<kFixed><<<1, 64>>>(counting(50), 50, out);
  return holds(out, 1225);
}

template <bool kFixed>
__global__ void private_bins(int* out) {
  __shared__ int bins[4];
  if (kFixed && threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 4], 1);  // FINDING bins_not_cleared: uninitialized
  __syncthreads();
  const int t = threadIdx.x;
  if (t < 4) out[t] = bins[t];  // FINDING bins_not_cleared: uninitialized
}

template <bool kFixed>
bool bins_not_cleared() {
  int* out = fresh<int>(4);
  private_bins<kFixed><<<1, 40>>>(out);
  return holds(out, 10);
}

// Each block has its own shared memory.
template <bool kFixed>
__global__ void obey_flag(int* out) {
  __shared__ int wanted[2];
  if ((kFixed || blockIdx.x == 0) && threadIdx.x < 2) wanted[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int flag = wanted[threadIdx.x % 2];  // FINDING set_by_one_block: uninitialized
  if (flag != 0) atomicAdd(out, 1);
}

template <bool kFixed>
bool set_by_one_block() {
  int* out = zeros<int>(1);
  obey_flag<kFixed><<<3, 8>>>(out);
  return holds(out, 12);
}

__global__ void gather(const int* indices, const int* table, int* out) {
  const int index = indices[threadIdx.x];  // FINDING unwritten_index: uninitialized
  out[threadIdx.x] = table[index & 7];
}

template <bool kFixed>
bool unwritten_index() {
  int* out = fresh<int>(8);
  gather<<<1, 8>>>(kFixed ? counting(8) : fresh<int>(8), counting(8), out);
  return holds(out + 5, 5);
}

__global__ void print_value(const int* in) {
  const int value = *in;  // FINDING printed: uninitialized
  printf("%d\n", value + 1);
}

template <bool kFixed>
bool printed() {
  print_value<<<1, 1>>>(kFixed ? zeros<int>(1) : fresh<int>(1));
  return cudaDeviceSynchronize() == cudaSuccess;
}

template <bool kFixed>
__global__ void print_pair(int first, double second) {
  const char* format = kFixed ? "%d %f\n" : "%lld %f\n";
  printf(format, first, second);  // FINDING too_wide_a_format: uninitialized
}

template <bool kFixed>
bool too_wide_a_format() {
  print_pair<kFixed><<<1, 1>>>(1, 2);
  return cudaDeviceSynchronize() == cudaSuccess;
}

template <bool kFixed>
__global__ void print_one(int value) {
  const char* format = kFixed ? "%d\n" : "%d %d %d\n";
  printf(format, value);  // FINDING too_few_values: uninitialized
}

template <bool kFixed>
bool too_few_values() {
  print_one<kFixed><<<1, 1>>>(1);
  return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char** argv) {
  return run_mistake({MISTAKE(too_wide_a_format), MISTAKE(too_few_values), MISTAKE(short_copy),
                      MISTAKE(copied_unwritten), MISTAKE(adds_to_garbage), MISTAKE(ragged_tile),
                      MISTAKE(bins_not_cleared), MISTAKE(set_by_one_block),
                      MISTAKE(unwritten_index), MISTAKE(printed)},
                     argc, argv);
}
