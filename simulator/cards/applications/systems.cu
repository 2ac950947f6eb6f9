// Ten kernels from text, networks, finance and simulated populations.
#include "../inputs.cuh"

__global__ void base64(const uint8_t* in, const char* alphabet, char* out) {
  const uint8_t* const p = in + 3 * global_x();
  const uint32_t bits = p[0] << 16 | p[1] << 8 | p[2];
  for (int i = 0; i < 4; ++i) out[4 * global_x() + i] = alphabet[bits >> (18 - 6 * i) & 63];
}

__global__ void run_automaton(const uint8_t* packets, const uint16_t* moves, int* matches,
                              int length) {
  int state = 0, found = 0;
  for (int i = 0; i < length; ++i) {
    state = moves[state * 256 + packets[global_x() * length + i]];
    found += state < 4;
  }
  matches[global_x()] = found;
}

__global__ void min_hashes(const uint32_t* words, uint32_t* out, int each) {
  const uint64_t factor = 2654435761U * (2 * threadIdx.x + 1);
  uint32_t least = ~0U;
  for (int i = 0; i < each; ++i)
    least =
        min(least, uint32_t((factor * words[blockIdx.x * each + i] + threadIdx.x) % 4294967291U));
  out[global_x()] = least;
}

__global__ void find_line_ends(const uint8_t* text, int* ends, int* count) {
  const bool is_end = text[global_x()] < 4;
  const unsigned lanes = __ballot_sync(~0U, is_end), lane = threadIdx.x % 32;
  int first = 0;
  if (lane == 0 && lanes != 0) first = atomicAdd(count, __popc(lanes));
  first = __shfl_sync(~0U, first, 0);
  if (is_end) ends[first + __popc(lanes & ((1U << lane) - 1))] = global_x();
}

__global__ void unpack_deltas(const uint32_t* packed, int* out, int bits) {
  const size_t at = size_t(global_x()) * bits;
  int value = __funnelshift_r(packed[at / 32], packed[at / 32 + 1], at % 32) & ((1 << bits) - 1);
  for (int d = 1; d < 32; d *= 2) {
    const int before = __shfl_up_sync(~0U, value, d);
    if (threadIdx.x % 32 >= d) value += before;
  }
  out[global_x()] = value;
}

__global__ void hook_components(const int2* edges, const int* labels, int* next) {
  const int a = labels[edges[global_x()].x], b = labels[edges[global_x()].y];
  if (a != b) atomicMin(&next[max(a, b)], min(a, b));
}

__global__ void knapsack_step(const int* before, int* after, int weight, int value) {
  const int room = global_x();
  after[room] = room < weight ? before[room] : max(before[room], before[room - weight] + value);
}

__global__ void best_tour_swap(const float2* cities, int* gains, int count) {
  const auto apart = [&](int a, int b) {
    return hypotf(cities[a].x - cities[b].x, cities[a].y - cities[b].y);
  };
  const int i = blockIdx.x;
  float best = 0;
  for (int j = i + 2 + threadIdx.x; j < count - 1; j += blockDim.x)
    best = fmaxf(best, apart(i, i + 1) + apart(j, j + 1) - apart(i, j) - apart(i + 1, j + 1));
  atomicMax(&gains[i], __float_as_int(best));
}

__global__ void bond_yields(const double* prices, const int* terms, double* yields) {
  const int periods = 2 + terms[global_x()];
  double rate = 0.03;
  for (int step = 0; step < 6; ++step) {
    double value = 0, slope = 0, discount = 1;
    for (int t = 1; t <= periods; ++t) {
      discount /= 1 + rate;
      const double paid = t == periods ? 102 : 2;
      value += paid * discount, slope -= t * paid * discount;
    }
    rate -= (value - 90 - 20 * prices[global_x()]) * (1 + rate) / slope;
  }
  yields[global_x()] = rate;
}

struct Person {
  int home, days_ill;
  float caution;
  uint32_t luck;
};

__global__ void spread_illness(Person* people, const float* exposure, int* ill_by_region) {
  Person person = people[global_x()];
  person.luck = person.luck * 1664525 + 1013904223;
  if (person.days_ill > 0) {
    person.days_ill = (person.days_ill + 1) % 14;
    atomicAdd(&ill_by_region[person.home / 64], 1);
  } else if (person.luck / 4294967296.0F < 1 - expf(-exposure[person.home] * person.caution)) {
    person.days_ill = 1;
  }
  people[global_x()] = person;
}

int main() {
  uint8_t* const bytes = integers<uint8_t>(13 * kM, 256);
  int *const numbers = integers(6 * kM, 400'000), *const out = zeros<int>(8 * kM);
  float* const in = reals(kM);
  Person* const people = made_by<Person>(2 * kM, [] {
    const int home = random_bits() % 500'000, days_ill = random_bits() % 10 == 0 ? 3 : 0;
    return Person{home, days_ill, random_unit(), random_bits()};
  });
  base64<<<4 * kM / 256, 256>>>(bytes, as<char>(bytes + 12 * kM), as<char>(out));
  run_automaton<<<250, 128>>>(bytes, integers<uint16_t>(1000 * 256, 1000), out, 200);
  min_hashes<<<1500, 128>>>(as<uint32_t>(bytes), as<uint32_t>(out), 100);
  find_line_ends<<<6 * kM / 512, 512>>>(bytes, out, zeros<int>(1));
  unpack_deltas<<<7 * kM / 256, 256>>>(as<uint32_t>(bytes), out, 11);
  hook_components<<<2 * kM / 256, 256>>>(as<int2>(numbers), numbers + 5 * kM,
                                         integers(400'000, 400'000));
  knapsack_step<<<5 * kK, kK>>>(numbers, out, 12345, 77);
  best_tour_swap<<<3500, 128>>>(as<float2>(in), zeros<int>(3500), 3503);
  bond_yields<<<800, 128>>>(reals<double>(800 * 128), integers(800 * 128, 40), as<double>(out));
  spread_illness<<<2 * kM / 256, 256>>>(people, in, zeros<int>(8000));
  CHECK(cudaDeviceSynchronize());
}
