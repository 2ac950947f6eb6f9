// Atomics, locks, flags, and races both meant and mistaken.
#include "pair.cuh"

constexpr int kBins = 256;

__global__ void store_bins(const unsigned* in, unsigned* out) {
  out[global_index()] = scrambled(in[global_index()] + global_index()) % kBins;
}

static void store_plainly() {
  store_bins<<<kBlocks, kThreads>>>(zeros<unsigned>(kElements), unwritten<unsigned>(kElements));
}

template <class Count>
static void count_by(bool other, void (*kernel)(const unsigned*, Count*), size_t counts = kBins) {
  if (!other) return store_plainly();
  kernel<<<kBlocks, kThreads>>>(zeros<unsigned>(kElements), zeros<Count>(counts));
}

__device__ unsigned bin_of(const unsigned* in) {
  return scrambled(in[global_index()] + global_index()) % kBins;
}

__global__ void count_in_global(const unsigned* in, unsigned* bins) {
  atomicAdd(&bins[bin_of(in)], 1);
}

__global__ void count_in_shared(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[kBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[bin_of(in)], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void add_to_total(const unsigned* in, float* total) { atomicAdd(total, bin_of(in)); }

__global__ void append(const unsigned* in, unsigned* list) {
  const unsigned bin = bin_of(in);
  if (bin % 2 == 0) list[1 + atomicAdd(list, 1)] = bin;
}

__global__ void raise_by_swaps(const unsigned* in, unsigned* highest) {
  unsigned* const own = &highest[global_index()];
  const unsigned bin = bin_of(in);
  for (unsigned seen = *own, guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(own, guess, max(guess, bin));
  }
}

__global__ void flag_any(const unsigned* in, unsigned* flags) { flags[bin_of(in)] = 1; }

__global__ void count_racily(const unsigned* in, unsigned* bins) {
  ++bins[bin_of(in)];  // cudasim: allow race
}

__global__ void store_volatile(const unsigned* in, volatile unsigned* out) {
  out[global_index()] = bin_of(in);
}

PAIR(global_histogram) { count_by(other, count_in_global); }
PAIR(shared_histogram) { count_by(other, count_in_shared); }
PAIR(atomic_total) { count_by(other, add_to_total); }
PAIR(atomic_append) { count_by(other, append, kElements + 1); }
PAIR(compare_and_swap) { count_by(other, raise_by_swaps, kElements); }
PAIR(same_value_stores) { count_by(other, flag_any); }
PAIR(allowed_race) { count_by(other, count_racily); }
PAIR(volatile_stores) {
  if (!other) return store_plainly();
  store_volatile<<<kBlocks, kThreads>>>(zeros<unsigned>(kElements), zeros<unsigned>(kElements));
}

__device__ int block_sum(int value) {
  __shared__ int sums[kThreads];
  sums[threadIdx.x] = value;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  __syncthreads();
  return sums[0];
}

enum class Ending { Partials, LastBlock, Lock };

template <Ending kEnding>
__global__ void sum(const int* in, int* partials, unsigned* signal) {
  __shared__ bool is_last;
  const int own = block_sum(in[global_index()]);
  if (threadIdx.x == 0 && kEnding == Ending::Lock) {
    while (atomicCAS(signal, 0, 1) != 0) {
    }
    __threadfence();
    partials[0] += own;
    __threadfence();
    atomicExch(signal, 0);
  } else if (threadIdx.x == 0) {
    partials[blockIdx.x] = own;
  }
  if (kEnding != Ending::LastBlock) return;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(signal, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  int total = 0;
  for (int i = threadIdx.x; i < gridDim.x; i += kThreads) total += partials[i];
  total = block_sum(total);
  if (threadIdx.x == 0) partials[0] = total;
}

template <Ending kEnding>
static void sum_with(bool other, size_t partials) {
  (other ? sum<kEnding> : sum<Ending::Partials>)<<<kBlocks, kThreads>>>(
      zeros<int>(kElements), zeros<int>(partials), zeros<unsigned>(1));
}

PAIR(last_block) { sum_with<Ending::LastBlock>(other, kBlocks); }
PAIR(last_block_in_large_array) { sum_with<Ending::LastBlock>(other, kElements); }
PAIR(spin_lock) { sum_with<Ending::Lock>(other, kBlocks); }

template <class T>
__global__ void add_neighbour(const T* in, T* out, int distance) {
  out[global_index()] = in[global_index() + distance] + 1;
}

template <class T>
static void shift(bool in_place, T* (*make)(size_t)) {
  constexpr int kCount = (64 << 20) / sizeof(T);
  T* const array = make(kCount + 1);
  add_neighbour<<<kCount / kThreads, kThreads>>>(array, in_place ? array : make(kCount), 1);
}

PAIR(wrong_race_on_words) { shift(other, zeros<int>); }
PAIR(wrong_race_on_halves) { shift(other, zeros<short>); }
PAIR(wrong_race_on_bytes) { shift(other, zeros<char>); }
PAIR(wrong_race_in_managed) { shift(other, managed<int>); }

__global__ void read_many(const int* in, int* out) {
  int sum = 0;
  for (int step = 0; step < 4; ++step)
    sum += in[scrambled(global_index() + step * kElements) % kElements];
  out[global_index()] = sum;
}

PAIR(wrong_race_with_many_readers) {
  int* const in = zeros<int>(kElements);
  read_many<<<kBlocks, kThreads>>>(in, other ? in : zeros<int>(kElements));
}

template <bool kWaits>
__global__ void reverse(int* data) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = data[global_index()];
  if (kWaits) __syncthreads();
  data[global_index()] = tile[kThreads - 1 - threadIdx.x];
}

PAIR(wrong_missing_barrier) {
  (other ? reverse<false> : reverse<true>)<<<kBlocks, kThreads>>>(zeros<int>(kElements));
}

PAIR(wrong_unwritten_reads) {
  int* const in = other ? unwritten<int>(kElements) : zeros<int>(kElements);
  add_neighbour<<<kBlocks, kThreads>>>(in, unwritten<int>(kElements), 0);
}

__global__ void add_to_own(const unsigned* in, unsigned* out, bool is_atomic) {
  unsigned* const own = &out[global_index()];
  *own = 1;
  is_atomic ? void(atomicAdd(own, bin_of(in))) : void(*own += bin_of(in));
}

PAIR(atomics_after_stores) {
  add_to_own<<<kBlocks, kThreads>>>(zeros<unsigned>(kElements), unwritten<unsigned>(kElements),
                                    other);
}
