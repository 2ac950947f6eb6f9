// Accesses outside an array, or at an address that does not suit their size.
#include "mistake.cuh"

template <bool kFixed>
__global__ void differences(const int* in, int* out) {
  const int i = threadIdx.x;
  out[i] = in[i] - (kFixed && i == 0 ? 0 : in[i - 1]);  // FINDING left_of_first: out-of-bounds
}

template <bool kFixed>
bool left_of_first() {
  int* out = fresh<int>(50);
  differences<kFixed><<<1, 50>>>(counting(50), out);
  return holds(out + 49, 1);
}

__global__ void number(int* out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    out[i] = i;  // FINDING count_for_bytes: out-of-bounds
  }
}

template <bool kFixed>
bool count_for_bytes() {
  int* out;
  cudaMalloc(&out, kFixed ? 400 * sizeof(int) : 400);
  number<<<1, 64>>>(out, 400);
  return holds(out + 399, 399);
}

template <bool kFixed>
__global__ void multiply_coordinates(int* out, int rows, int cols) {
  const int row = threadIdx.y, col = threadIdx.x;
  out[row * (kFixed ? cols : rows) + col] = row * col;  // FINDING wrong_stride: out-of-bounds
}

template <bool kFixed>
bool wrong_stride() {
  int* out = fresh<int>(9 * 5);
  multiply_coordinates<kFixed><<<1, dim3(5, 9)>>>(out, 9, 5);
  return holds(out + 44, 32);
}

// On a GPU the halo lands in the next array, and nothing complains.
template <bool kFixed>
__global__ void with_halo(const int* in, int* out) {
  __shared__ int tile[kFixed ? 33 : 32];
  __shared__ int weights[32];
  const int t = threadIdx.x;
  weights[t] = t;
  tile[t + 1] = in[t];  // FINDING no_room_for_halo: out-of-bounds
  if (t == 0) tile[0] = 0;
  __syncthreads();
  out[t] = tile[t] * weights[31 - t];
}

template <bool kFixed>
bool no_room_for_halo() {
  int* out = fresh<int>(32);
  with_halo<kFixed><<<1, 32>>>(counting(32), out);
  return holds(out + 3, 2 * 28);
}

template <bool kFixed>
__global__ void look_right(int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = t;
  __syncthreads();
  const int right = tile[kFixed ? min(t + 1, 63) : t + 1];  // FINDING read_past_tile: out-of-bounds
  out[t] = right * 2;
}

template <bool kFixed>
bool read_past_tile() {
  int* out = fresh<int>(64);
  look_right<kFixed><<<1, 64>>>(out);
  return holds(out + 63, 126);
}

__global__ void mirror(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;  // FINDING shared_count_for_bytes: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x / 8];
}

template <bool kFixed>
bool shared_count_for_bytes() {
  int* out = fresh<int>(64);
  mirror<<<1, 64, kFixed ? 64 * sizeof(int) : 64>>>(out);
  return holds(out + 63, 7);
}

__constant__ int taps[3] = {1, 2, 1};

__global__ void sum_taps(int count, int* out) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += taps[i];  // FINDING past_constant_table: out-of-bounds
  *out = sum;
}

template <bool kFixed>
bool past_constant_table() {
  int* out = fresh<int>(1);
  sum_taps<<<1, 1>>>(kFixed ? 3 : 4, out);
  return holds(out, 4);
}

template <bool kFixed>
__global__ void count_bytes(const char* text, int* bins) {
  const signed char c = text[threadIdx.x];
  const int bin = kFixed ? c & 255 : c;
  atomicAdd(&bins[bin], 1);  // FINDING signed_bin: out-of-bounds
}

template <bool kFixed>
bool signed_bin() {
  char* text = fresh<char>(8);
  cudaMemset(text, 200, 8);
  int* bins = zeros<int>(256);
  count_bytes<kFixed><<<1, 8>>>(text, bins);
  return holds(bins + 200, 8);
}

template <bool kFixed>
__global__ void use_heap(int count, int* out) {
  volatile int* list = static_cast<int*>(malloc(count * sizeof(int)));
  for (int i = 0; i < count + !kFixed; ++i) list[i] = i;  // FINDING past_heap_block: out-of-bounds
  *out = list[count - 1];
}

template <bool kFixed>
bool past_heap_block() {
  int* out = fresh<int>(1);
  use_heap<kFixed><<<1, 1>>>(6, out);
  return holds(out, 5);
}

template <bool kFixed>
bool host_past_managed() {
  int* values;
  cudaMallocManaged(&values, (kFixed ? sizeof(int) : 1) << 16);
  for (int i = 0; i < 1 << 16; ++i) values[i] = i;  // FINDING host_past_managed: out-of-bounds
  return values[60000] == 60000;
}

__global__ void read_after_header(const char* packet, int header, int* out) {
  *out = *reinterpret_cast<const int*>(packet + header);  // FINDING odd_header: misaligned
}

template <bool kFixed>
bool odd_header() {
  int* out = fresh<int>(1);
  read_after_header<<<1, 1>>>(reinterpret_cast<char*>(counting(4)), kFixed ? 4 : 3, out);
  return holds(out, 1);
}

__global__ void doubles_after_ints(int ints, int* out) {
  extern __shared__ int carved[];
  double* sums = reinterpret_cast<double*>(carved + ints);
  sums[threadIdx.x] = threadIdx.x;  // FINDING carved_doubles: misaligned
  __syncthreads();
  if (threadIdx.x == 0) *out = sums[3];  // FINDING carved_doubles: misaligned
}

template <bool kFixed>
bool carved_doubles() {
  int* out = fresh<int>(1);
  doubles_after_ints<<<1, 4, 64>>>(kFixed ? 6 : 5, out);
  return holds(out, 3);
}

__global__ void stage(int* out, int index) {
  __shared__ int tile[32];
  tile[index] = 1;  // FINDING far_past_shared: out-of-bounds
  __syncthreads();
  *out = tile[threadIdx.x];
}

template <bool kFixed>
bool far_past_shared() {
  int* out = fresh<int>(1);
  stage<<<1, 1>>>(out, kFixed ? 0 : 1 << 28);
  return holds(out, 1);
}

int main(int argc, char** argv) {
  return run_mistake({MISTAKE(far_past_shared), MISTAKE(left_of_first), MISTAKE(count_for_bytes),
                      MISTAKE(wrong_stride), MISTAKE(no_room_for_halo), MISTAKE(read_past_tile),
                      MISTAKE(shared_count_for_bytes), MISTAKE(past_constant_table),
                      MISTAKE(signed_bin), MISTAKE(past_heap_block), MISTAKE(host_past_managed),
                      MISTAKE(odd_header), MISTAKE(carved_doubles)},
                     argc, argv);
}
