// Ten kernels from graphs, databases, text and cryptography.
#include <algorithm>
#include <cmath>

#include "../inputs.cuh"

__global__ void page_rank(const int* starts, const int* sources, const float* ranks, float* next) {
  float sum = 0;
  for (int e = starts[global_x()]; e < starts[global_x() + 1]; ++e) sum += ranks[sources[e]];
  next[global_x()] = 0.15F + 0.85F * sum;
}

__global__ void relax(const int* starts, const int* targets, const int* before, int* after) {
  const int own = before[global_x()];
  if (own >= 200) return;
  for (int e = starts[global_x()]; e < starts[global_x() + 1]; ++e)
    atomicMin(&after[targets[e]], own + e % 16);
}

__global__ void hash_insert(const int* keys, int* table, unsigned mask) {
  const int key = keys[global_x()] + 1;
  for (unsigned slot = key * 2654435761U >> 8 & mask;; slot = (slot + 1) & mask) {
    const int found = atomicCAS(&table[slot], 0, key);
    if (found == 0 || found == key) return;
  }
}

__global__ void group_sums(const int* groups, const int* amounts, unsigned long long* sums,
                           int count) {
  __shared__ unsigned own[100];
  if (threadIdx.x < 100) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = global_x(); i < count; i += gridDim.x * blockDim.x) {
    if (amounts[i] % 4 != 0) atomicAdd(&own[groups[i] % 100], amounts[i] % 1000);
  }
  __syncthreads();
  if (threadIdx.x < 100) atomicAdd(&sums[threadIdx.x], own[threadIdx.x]);
}

__global__ void merge_runs(const int* in, int* out, int length) {
  const int *a = in + global_x() * 2 * length, *b = a + length;
  int i = 0, j = 0;
  while (i + j < 2 * length) {
    const int at = global_x() * 2 * length + i + j;
    out[at] = j == length || (i < length && a[i] <= b[j]) ? a[i++] : b[j++];
  }
}

__global__ void find_pattern(const char* text, const char* pattern, int length, int* matches) {
  int i = 0;
  while (i < length && text[global_x() + i] == pattern[i]) ++i;
  if (i == length) atomicAdd(matches, 1);
}

__global__ void edit_distance(const char* words, int* out) {
  constexpr int kLength = 32;
  const char *a = words + global_x() * 2 * kLength, *b = a + kLength;
  int row[kLength + 1];
  for (int j = 0; j <= kLength; ++j) row[j] = j;
  for (int i = 1; i <= kLength; ++i) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= kLength; ++j) {
      const int best = min(diagonal + (a[i - 1] != b[j - 1]), min(row[j], row[j - 1]) + 1);
      diagonal = row[j];
      row[j] = best;
    }
  }
  out[global_x()] = row[kLength];
}

__global__ void checksum(const uint32_t* data, uint32_t* out, int words) {
  __shared__ uint32_t table[256];
  uint32_t entry = threadIdx.x;
  for (int bit = 0; bit < 8; ++bit) entry = entry >> 1 ^ (entry & 1 ? 0xEDB88320 : 0);
  table[threadIdx.x] = entry;
  __syncthreads();
  uint32_t crc = ~0U;
  for (int i = 0; i < words; ++i) {
    crc ^= data[i * gridDim.x * blockDim.x + global_x()];
    for (int byte = 0; byte < 4; ++byte) crc = crc >> 8 ^ table[crc & 255];
  }
  out[global_x()] = ~crc;
}

__global__ void chacha(uint4* data) {
  uint32_t s[16];
  for (int i = 0; i < 16; ++i) s[i] = 0x61707865 * (i + 1) + (i == 12 ? global_x() : 0);
  const auto quarter = [&](int a, int b, int c, int d) {
    s[a] += s[b], s[d] = __funnelshift_l(s[d] ^ s[a], s[d] ^ s[a], 16);
    s[c] += s[d], s[b] = __funnelshift_l(s[b] ^ s[c], s[b] ^ s[c], 12);
    s[a] += s[b], s[d] = __funnelshift_l(s[d] ^ s[a], s[d] ^ s[a], 8);
    s[c] += s[d], s[b] = __funnelshift_l(s[b] ^ s[c], s[b] ^ s[c], 7);
  };
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) quarter(i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; ++i) quarter(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 4; ++i) {
    uint4& word = data[4 * global_x() + i];
    word = {word.x ^ s[4 * i], word.y ^ s[4 * i + 1], word.z ^ s[4 * i + 2], word.w ^ s[4 * i + 3]};
  }
}

// Blocks take chunks of numbers from a queue.
__global__ void count_primes(int* next_chunk, int* counts, int chunks) {
  __shared__ int chunk;
  for (;;) {
    if (threadIdx.x == 0) chunk = atomicAdd(next_chunk, 1);
    __syncthreads();
    const int own = chunk;
    if (own >= chunks) return;
    const unsigned number = 100001 + 2 * (own * blockDim.x + threadIdx.x);
    unsigned divisor = 3;
    while (divisor * divisor <= number && number % divisor != 0) divisor += 2;
    const int primes = __syncthreads_count(divisor * divisor > number);
    if (threadIdx.x == 0) counts[own] = primes;
  }
}

int main() {
  constexpr int kVertices = 256 * kK;
  int edges = 0;
  // Degrees follow a power law, up to 2,000.
  const int* const starts = made_by<int>(kVertices + 1, [&] {
    const int first = edges;
    edges += std::min(2000, static_cast<int>(4 / std::pow(random_unit() + 1e-6F, 0.6F)));
    return first;
  });
  const int *const ends = integers(edges, kVertices), *const keys = integers(8 * kM, 1 << 30);
  const int* const levels = integers(kVertices, 1000);
  int value = 0, made = 0;
  const int* const runs = made_by<int>(
      4 * kM, [&] { return value = (made++ % 32 == 0 ? 0 : value) + random_bits() % 100; });
  const char* const text = integers<char>(9 * kM, 4);
  int *const out = zeros<int>(8 * kM), *const table = zeros<int>(4 * kM),
             *const counter = zeros<int>(1);
  float *const ranks = reals(kVertices), *const next_ranks = zeros(kVertices);
  auto* const sums = zeros<unsigned long long>(100);
  page_rank<<<kVertices / 256, 256>>>(starts, ends, ranks, next_ranks);
  relax<<<kVertices / 256, 256>>>(starts, ends, levels, out);
  hash_insert<<<2 * kM / 256, 256>>>(keys, table, 4 * kM - 1);
  group_sums<<<400, 512>>>(keys, keys + 4 * kM, sums, 4 * kM);
  merge_runs<<<512, 128>>>(runs, out, 32);
  find_pattern<<<8 * kM / 512, 512>>>(text, text + 1000, 8, out);
  edit_distance<<<512, 128>>>(text, out);
  checksum<<<512, 256>>>(reinterpret_cast<const uint32_t*>(keys), reinterpret_cast<uint32_t*>(out),
                         64);
  chacha<<<2048, 256>>>(reinterpret_cast<uint4*>(out));
  count_primes<<<264, 128>>>(counter, out, 1500);
  CHECK(cudaDeviceSynchronize());
}
