// Latencies and rates of L1, L2, memory and atomics.
#include "probe.cuh"

constexpr size_t kWords = size_t{1} << 28;
constexpr unsigned kMegabyte = 1 << 18;  // in words

// Each trip waits for `kLoads` loads, each of `lanes` neighbouring words at a scattered place.
template <int kLoads>
__global__ void chase(unsigned* data, unsigned mask, int trips) {
  unsigned at = thread_number() / 32 * trips * kLoads;
#pragma unroll 1
  for (int i = 0; i < trips; ++i) {
    unsigned sum = kLoads;
    for (int k = 0; k < kLoads; ++k) sum += data[((at + k) * 32 * 40503 & mask) + threadIdx.x % 32];
    at += sum;
  }
  if (at == 0) data[0] = 0;
}

// As chase, but the grid sweeps the array in order.
__global__ void sweep(unsigned* data, int trips) {
  unsigned at = thread_number();
#pragma unroll 1
  for (int i = 0; i < trips; ++i) at += data[at] + gridDim.x * blockDim.x;
  if (at == 0) data[0] = 0;
}

// As sweep, but each word is also written back, or to a second array.
__global__ void sweep_and_write(unsigned* data, unsigned distance, int trips) {
  unsigned at = thread_number();
#pragma unroll 1
  for (int i = 0; i < trips; ++i) {
    const unsigned word = data[at];
    data[at + distance] = word;
    at += word + gridDim.x * blockDim.x;
  }
}

// Each thread walks along a row of its own, so that a sector is written a word at a time.
__global__ void write_rows(unsigned* data, unsigned length, bool reads) {
  volatile unsigned* const row = data + thread_number() * length;
  for (unsigned i = 0; i < length; ++i) row[i] = reads ? row[i + 64 * kMegabyte] : 0;
}

// Scattered loads, and stores of whole lines.
__global__ void gather_and_fill(unsigned* data, int stores) {
  const unsigned word = __ldcg(data + scramble(thread_number()) % kMegabyte);
  for (int i = 1; i <= stores; ++i) data[i * kMegabyte + thread_number() % kMegabyte] = word;
  if (word != 0) data[0] = 0;
}

enum Action { kLoad, kLoadPastL1, kStore, kAdd, kAddFloat, kAddAndWait, kUpdate };
constexpr unsigned kScattered = 0, kSame = ~0U;

// Access number n of the launch goes to word n * stride, within the mask.
template <Action kAction, class T = unsigned>
__global__ void touch(T* data, unsigned stride, unsigned mask, int trips) {
  unsigned sum = 0;
  const auto place = [&](unsigned n) {
    return data + ((stride == kScattered ? scramble(n) : stride == kSame ? 0 : n * stride) & mask);
  };
  for (int i = 0; i < trips; i += 8) {
    T* at[8];
    T got[8] = {};
#pragma unroll
    for (int k = 0; k < 8; ++k)
      at[k] = place((blockIdx.x * trips + i + k) * blockDim.x + threadIdx.x);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if constexpr (kAction == kLoad || kAction == kUpdate) got[k] = __ldca(at[k]);
      if constexpr (kAction == kLoadPastL1) got[k] = __ldcg(at[k]);
      if constexpr (kAction == kStore) *at[k] = T{};
      if constexpr (kAction == kAdd) atomicAdd(at[k], threadIdx.x / 1024);
      if constexpr (kAction == kAddFloat) atomicAdd(reinterpret_cast<float*>(at[k]), 0.0F);
      if constexpr (kAction == kAddAndWait) sum += atomicAdd(at[k], sum + threadIdx.x / 1024);
    }
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if constexpr (kAction == kUpdate) *at[k] = got[k];
      const unsigned* const words = reinterpret_cast<const unsigned*>(&got[k]);
      for (unsigned w = 0; w < sizeof(T) / 4; ++w) sum += words[w];
    }
  }
  if (sum != 0) data[0] = T{};
}

unsigned* data = nullptr;

std::string pattern(unsigned stride) {
  return stride == kScattered ? "scattered"
         : stride == kSame    ? "one address"
                              : formatted("stride %u", stride);
}

template <Action kAction, class T = unsigned>
double cycles(int blocks, int threads, unsigned stride, size_t words, int trips, Caches caches) {
  const auto mask = static_cast<unsigned>(words * 4 / sizeof(T) - 1);
  const auto launch = [&] {
    touch<kAction><<<blocks, threads>>>(reinterpret_cast<T*>(data), stride, mask, trips);
  };
  return extra_cycles(launch, caches);
}

template <int kLoads>
void latencies() {
  for (int lanes : {1, 32}) {
    const auto trip = [&](unsigned words, int trips, Caches caches) {
      return extra_cycles([&] { chase<kLoads><<<1, lanes>>>(data, words - 1, trips); }, caches) /
             trips;
    };
    const std::string what = formatted("latency of %d loads by %d lanes, ", kLoads, lanes);
    show(what + "L1", trip(256, 8192, Caches::kWarm), "cycles");
    show(what + "L2", trip(4 * kMegabyte, 1024, Caches::kWarm), "cycles");
    show(what + "memory", trip(64 * kMegabyte, 1024, Caches::kCold), "cycles");
  }
}

template <Action kAction, class T = unsigned>
void one_sm(const char* name, unsigned words, std::initializer_list<unsigned> strides) {
  for (unsigned stride : strides) {
    show(formatted("one SM, %s, %s", name, pattern(stride).c_str()),
         cycles<kAction, T>(1, 1024, stride, words, 256, Caches::kWarm) / (32 * 256),
         "cycles a request");
  }
}

template <Action kAction, class T = unsigned>
void all_sms(const char* name, size_t words, std::initializer_list<unsigned> strides,
             Caches caches = Caches::kWarm, int blocks = 8192) {
  for (unsigned stride : strides) {
    show(formatted("all SMs, %s in %zu bytes, %s", name, words * 4, pattern(stride).c_str()),
         cycles<kAction, T>(blocks, 256, stride, words, 8, caches) / (blocks * 8 * 8),
         "cycles a request");
  }
}

template <Action kAction>
void streaming(const char* name) {
  for (int megabytes : {1, 4, 16, 32, 64, 128, 256, 1024}) {
    show(formatted("memory, %s %d MiB", name, megabytes),
         cycles<kAction, uint4>(megabytes * 64, 128, 1, kWords, 8, Caches::kCold) / cycles_per_us(),
         "us");
  }
}

int main() {
  data = zeros<unsigned>(kWords);
  latencies<1>();
  latencies<2>();
  latencies<8>();
  for (int warps : {1, 8, 16, 32, 48, 64}) {
    const auto launch = [&] {
      sweep<<<sm_count() * (warps > 1 ? 2 : 1), std::max(32, warps * 16)>>>(data, 256);
    };
    show(formatted("latency of memory, %d warps an SM", warps),
         extra_cycles(launch, Caches::kCold) / 256, "cycles");
  }
  for (int warps : {2, 8, 16, 32, 48, 64}) {
    for (unsigned distance : {0U, 512 * kMegabyte}) {
      const auto launch = [&] {
        sweep_and_write<<<sm_count() * 2, warps * 16>>>(data, distance, 256);
      };
      show(formatted("latency of memory, %d warps an SM, writing %s", warps,
                     distance ? "elsewhere" : "back"),
           extra_cycles(launch, Caches::kCold) / 256, "cycles");
    }
  }

  one_sm<kLoad>("L1 load", 16384, {1, 2, 4, 8, 9, 16, 17, 32, 33, 65, 129, 257, 513, kScattered});
  one_sm<kLoad, uint2>("L1 load of 8 bytes", 16384, {1, kSame});
  one_sm<kLoad, uint4>("L1 load of 16 bytes", 16384, {1, 2, kSame});
  one_sm<kLoadPastL1>("L2 load", 4 * kMegabyte, {1, 2, 8, 16, 32, kScattered});
  one_sm<kLoadPastL1, uint4>("L2 load of 16 bytes", 4 * kMegabyte, {1});
  one_sm<kStore>("L2 store", 4 * kMegabyte, {1, 2, 8, 16, 32, kScattered});
  one_sm<kStore, uint4>("L2 store of 16 bytes", 4 * kMegabyte, {1});
  one_sm<kAdd>("atomic", 4 * kMegabyte, {1, 8, kScattered});

  all_sms<kLoadPastL1>("load", 4 * kMegabyte, {1, 2, 8, 16, 32, kScattered});
  all_sms<kLoadPastL1, uint4>("load of 16 bytes", 4 * kMegabyte, {1});
  all_sms<kStore>("store", 4 * kMegabyte, {1, 2, 8, 16, 32, kScattered});
  all_sms<kStore, uint4>("store of 16 bytes", 4 * kMegabyte, {1, 2});
  for (size_t megabytes : {8, 16, 32, 64, 128}) {
    all_sms<kLoadPastL1>("load", megabytes * kMegabyte, {kScattered});
    all_sms<kLoadPastL1, uint4>("load of 16 bytes", megabytes * kMegabyte, {1});
  }
  all_sms<kStore>("store", 1, {kSame}, Caches::kWarm, 512);
  all_sms<kLoadPastL1>("load", 1, {kSame}, Caches::kWarm, 512);

  for (size_t megabytes : {8, 16, 32}) {
    all_sms<kStore>("store", megabytes * kMegabyte, {kScattered});
  }

  for (int stores : {0, 2, 8}) {
    show(formatted("a scattered load and %d stores of a line", stores),
         extra_cycles([&] { gather_and_fill<<<16384, 256>>>(data, stores); }) / (16384 * 8),
         "cycles a warp");
  }
  for (Caches caches : {Caches::kWarm, Caches::kCold}) {
    for (int blocks : {128, 512}) {
      for (unsigned length : {8, 64, 72}) {
        for (bool reads : {false, true}) {
          show(formatted("%s, %d blocks write rows of %u%s",
                         caches == Caches::kCold ? "cold" : "warm", blocks, length,
                         reads ? ", and read" : ""),
               extra_cycles([&] { write_rows<<<blocks, 256>>>(data, length, reads); }, caches) /
                   (blocks * 8 * length),
               "cycles a request");
        }
      }
    }
  }
  for (unsigned kilobytes : {128, 256, 512}) {
    show(formatted("one SM, L1 load in %u KiB, scattered", kilobytes),
         cycles<kLoad>(1, 1024, kScattered, kilobytes * 256, 1024, Caches::kWarm) / (32 * 1024),
         "cycles a request");
  }

  streaming<kLoad>("read");
  streaming<kStore>("write");
  streaming<kUpdate>("read and write");
  all_sms<kLoad>("cold load", kWords, {8, 16, 32, 64, 1025, kScattered}, Caches::kCold, 2048);
  all_sms<kStore>("cold store", kWords, {2, 8, 16, 32, 1025, kScattered}, Caches::kCold, 2048);
  all_sms<kStore>("cold store", 2 * kMegabyte, {1, 2, 8, kScattered}, Caches::kCold, 128);

  for (size_t words : {1, 8, 32, 256, 1024, 4096, 65536, 1 << 20}) {
    all_sms<kAdd>("atomic", words, {1, kScattered}, Caches::kWarm, 256);
    all_sms<kAddFloat>("float atomic", words, {1, kScattered}, Caches::kWarm, 256);
  }
  all_sms<kAdd>("atomic", 1 << 20, {1, 8, 32}, Caches::kWarm, 4096);
  all_sms<kAddAndWait>("returning atomic", 1, {1}, Caches::kWarm, 256);
  show("latency of an atomic", cycles<kAddAndWait>(1, 1, 32, 4096, 512, Caches::kWarm) / 512,
       "cycles");
}
