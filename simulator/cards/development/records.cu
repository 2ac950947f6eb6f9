// Ten kernels from databases, graphs, genomes and puzzles.
#include <algorithm>

#include "../inputs.cuh"

__device__ uint32_t mixed(uint32_t x) {
  x = (x ^ x >> 16) * 0x85ebca6b;
  x = (x ^ x >> 13) * 0xc2b2ae35;
  return x ^ x >> 16;
}

__global__ void filter_and_sum(const int* dates, const float* prices, const float* discounts,
                               double* total, int count) {
  double sum = 0;
  for (int i = global_x(); i < count; i += gridDim.x * blockDim.x) {
    if (dates[i] % 2500 < 365 && discounts[i] > 0.5F) sum += prices[i] * discounts[i];
  }
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0U, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void probe_join(const int* keys, const int* heads, const int2* entries, int* out,
                           int mask) {
  const int key = keys[global_x()];
  int matches = 0;
  for (int at = heads[mixed(key) & mask]; at >= 0; at = entries[at].y)
    matches += entries[at].x == key;
  out[global_x()] = matches;
}

__global__ void bloom_insert(const int* keys, uint32_t* bits, uint32_t size) {
  const uint32_t first = mixed(keys[global_x()]), step = mixed(first) | 1;
  for (int i = 0; i < 5; ++i) {
    const uint32_t bit = (first + i * step) % size;
    atomicOr(&bits[bit / 32], 1U << bit % 32);
  }
}

__global__ void count_triangles(const int* starts, const int* sources, const int* targets, int* out,
                                int edges) {
  if (global_x() >= edges) return;
  const int u = sources[global_x()], v = targets[global_x()];
  int found = 0;
  for (int i = starts[u], j = starts[v]; i < starts[u + 1] && j < starts[v + 1];) {
    const int a = targets[i], b = targets[j];
    found += a == b, i += a <= b, j += b <= a;
  }
  out[global_x()] = found;
}

__global__ void shorten_paths(int* distances, int n, int via) {
  if (global_x() >= n || global_y() >= n) return;
  const int through = distances[global_y() * n + via] + distances[via * n + global_x()];
  if (through < distances[global_y() * n + global_x()])
    distances[global_y() * n + global_x()] = through;
}

// A block aligns one pair of reads, an antidiagonal at a time.
__global__ void align_reads(const uint8_t* reads, int* scores) {
  constexpr int kLength = 128;
  __shared__ int diagonals[3][kLength + 1];
  __shared__ uint8_t other[kLength];
  const int t = threadIdx.x;
  const uint8_t own = reads[2 * blockIdx.x * kLength + t];
  other[t] = reads[(2 * blockIdx.x + 1) * kLength + t];
  for (auto& diagonal : diagonals) diagonal[t + 1] = diagonal[0] = 0;
  int best = 0;
  for (int d = 0; d < 2 * kLength - 1; ++d) {
    __syncthreads();
    if (d < t || d - t >= kLength) continue;
    const int *const last = diagonals[(d + 2) % 3], *const before = diagonals[(d + 1) % 3];
    const int score =
        max(max(before[t] + (own == other[d - t] ? 2 : -1), 0), max(last[t], last[t + 1]) - 1);
    best = max(best, diagonals[d % 3][t + 1] = score);
  }
  atomicMax(&scores[blockIdx.x], best);
}

__global__ void count_kmers(const uint8_t* bases, int* counts, int length) {
  uint32_t kmer = 0;
  for (int i = 0; i < length; ++i) kmer = kmer << 2 | bases[global_x() + i];
  atomicAdd(&counts[kmer], 1);
}

__global__ void sha1_compress(const uint32_t* messages, uint32_t* digests) {
  const auto rotated = [](uint32_t x, int by) { return x << by | x >> (32 - by); };
  uint32_t w[16], a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
  for (int i = 0; i < 16; ++i) w[i] = messages[16 * global_x() + i];
#pragma unroll
  for (int i = 0; i < 80; ++i) {
    if (i >= 16)
      w[i % 16] = rotated(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
    const uint32_t f = i < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                       : i < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                       : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                                : (b ^ c ^ d) + 0xCA62C1D6;
    const uint32_t next = rotated(a, 5) + f + e + w[i % 16];
    e = d, d = c, c = rotated(b, 30), b = a, a = next;
  }
  int at = 5 * global_x();
  for (const uint32_t word : {a, b, c, d, e}) digests[at++] = word;
}

__global__ void expand_runs(const int* starts, const uint8_t* values, uint8_t* out) {
  for (int i = starts[global_x()]; i < starts[global_x() + 1]; ++i) out[i] = values[global_x()];
}

// The thread's number places the first four queens, and it searches for the rest with a stack.
__global__ void queens(int* total, int n) {
  uint32_t columns[16], left[16], right[16], untried[16];
  columns[0] = left[0] = right[0] = 0;
  const auto place = [&](int row, uint32_t bit) {
    columns[row + 1] = columns[row] | bit, left[row + 1] = (left[row] | bit) << 1,
                  right[row + 1] = (right[row] | bit) >> 1;
    untried[row + 1] = ~(columns[row + 1] | left[row + 1] | right[row + 1]) & ((1U << n) - 1);
  };
  untried[0] = ~0U;
  for (int row = 0, rest = global_x(); row < 4; ++row, rest /= n) {
    if ((untried[row] >> rest % n & 1) == 0) return;
    place(row, 1U << rest % n);
  }
  int found = 0;
  for (int row = 4; row >= 4;) {
    const uint32_t bit = untried[row] & -untried[row];
    untried[row] ^= bit;
    if (bit == 0) {
      --row;
    } else if (row == n - 1) {
      ++found;
    } else {
      place(row++, bit);
    }
  }
  atomicAdd(total, found);
}

int main() {
  constexpr int kEntries = kM, kVertices = 40'000;
  int *const keys = integers(8 * kM, 1 << 30), *const out = zeros<int>(8 * kM);
  float* const prices = reals(16 * kM);
  uint8_t* const bases = integers<uint8_t>(5 * kM, 4);
  std::vector<int> heads(kEntries / 2, -1), starts = {0}, sources, targets;
  std::vector<int2> entries;
  for (int i = 0; i < kEntries; ++i) {
    int& head = heads[random_bits() % heads.size()];
    entries.push_back({int(random_bits() >> 2), head});
    head = i;
  }
  for (int vertex = 0; vertex < kVertices; ++vertex) {
    for (int left = 2 + random_bits() % 30; left > 0; --left) {
      sources.push_back(vertex);
      targets.push_back(random_bits() % kVertices);
    }
    std::sort(targets.begin() + starts.back(), targets.end());
    starts.push_back(targets.size());
  }
  int end = 0;
  const int* const runs = made_by<int>(kM + 1, [&] { return end += 1 + random_bits() % 20; });
  const int edges = targets.size();
  filter_and_sum<<<1024, 256>>>(keys, prices, prices + 8 * kM, zeros<double>(1), 8 * kM);
  probe_join<<<2 * kM / 256, 256>>>(keys, on_device(heads), on_device(entries), out,
                                    kEntries / 2 - 1);
  bloom_insert<<<kM / 256, 256>>>(keys, zeros<uint32_t>(kM), 20'000'003);
  count_triangles<<<edges / 256 + 1, 256>>>(on_device(starts), on_device(sources),
                                            on_device(targets), out, edges);
  shorten_paths<<<dim3(75, 75), dim3(32, 32)>>>(integers(2400 * 2400, 1000), 2400, 7);
  align_reads<<<3000, 128>>>(bases, zeros<int>(3000));
  count_kmers<<<4 * kM / 512, 512>>>(bases, zeros<int>(kM), 10);
  sha1_compress<<<2048, 256>>>(as<uint32_t>(keys), as<uint32_t>(out));
  expand_runs<<<kM / 128, 128>>>(runs, bases, as<uint8_t>(out));
  queens<<<11 * 11, 11 * 11>>>(zeros<int>(1), 11);
  CHECK(cudaDeviceSynchronize());
}
