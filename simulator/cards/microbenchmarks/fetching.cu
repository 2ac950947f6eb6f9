// The caches of code and of constants.
#include "probe.cuh"

template <int kLength>
__global__ void long_loop(float* data, float a, int trips) {
  float x[4] = {a, a + 1, a + 2, a + 3};
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kLength; ++i) x[i % 4] = x[i % 4] * x[i % 4] + a;
  }
  data[0] = x[0] + x[1] + x[2] + x[3];
}

template <int kLength>
void measure_code(float* data) {
  for (int blocks : {1, sm_count()}) {
    for (int warps : {1, 4, 32}) {
      const auto cycles = [&](int trips) {
        return extra_cycles([&] { long_loop<kLength><<<blocks, 32 * warps>>>(data, 1, trips); },
                            Caches::kCold);
      };
      const std::string what =
          formatted("%d instructions, %d SMs, %d warps", kLength, blocks, warps);
      const double once = cycles(1);
      show(what + ", first trip", once / kLength, "cycles each");
      show(what + ", later trips", (cycles(17) - once) / 16 / kLength, "cycles each");
    }
  }
}

__constant__ unsigned table[15 << 10];

// Each load waits for the one before.
__global__ void chase_constants(unsigned* data, unsigned step, unsigned words, int trips) {
  unsigned at = threadIdx.x / 1024;
  for (int trip = 0; trip < trips; ++trip) {
    at += table[at] + step;
    if (at >= words) at = 0;
  }
  data[0] = at;
}

int main() {
  float* const data = zeros<float>(1);
  measure_code<1024>(data);
  measure_code<4096>(data);
  measure_code<12288>(data);
  for (unsigned words : {256, 512, 1024, 4096, 15 << 10}) {
    const auto cycles = [&](int trips) {
      auto* const out = reinterpret_cast<unsigned*>(data);
      return extra_cycles([&] { chase_constants<<<1, 1>>>(out, 16, words, trips); }, Caches::kCold);
    };
    const int lines = words / 16;
    const double once = cycles(lines);
    show(formatted("constants in %u bytes, first load of 64", 4 * words), once / lines, "cycles");
    show(formatted("constants in %u bytes, later loads", 4 * words),
         (cycles(lines + 4096) - once) / 4096, "cycles");
  }
}
