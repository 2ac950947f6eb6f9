// What these programs share. Each prints a digest of every case's results, to be compared with
// what an H100 printed. Given the start of a case's name, it prints the values themselves instead.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline void finish_kernel() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

template <class To, class From>
__host__ __device__ To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// SplitMix64, since the standard distributions differ from one library to the next.
struct Random {
  u64 state;
  u64 bits() {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  u64 below(u64 limit) { return bits() % limit; }
};

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    check(cudaMalloc(&data_, size_ * sizeof(T)));
    check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit DeviceArray(size_t size) : DeviceArray(std::vector<T>(size)) {}
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};

class Record {
 public:
  Record(int argc, char** argv) : shown_(argc > 1 ? argv[1] : nullptr) {
    int major = 0;
    check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major != 9) {
      std::fprintf(stderr, "Skipped: the recorded results are a Hopper GPU's.\n");
      std::exit(77);
    }
  }

  // print_inputs(i) goes before result number i.
  template <class T, class PrintInputs>
  void add(const std::string& name, const std::vector<T>& results, PrintInputs print_inputs) const {
    if (shown_ == nullptr) {
      Random digest{results.size()};
      for (const T result : results) digest.state = digest.bits() + result;
      std::printf("%08x %s\n", static_cast<u32>(digest.bits()), name.c_str());
    } else if (name.rfind(shown_, 0) == 0) {
      for (size_t i = 0; i < results.size(); ++i) {
        std::printf("%s [%zu]", name.c_str(), i);
        print_inputs(i);
        std::printf(" = %llx\n", static_cast<u64>(results[i]));
      }
    }
  }

  template <class T>
  void add(const std::string& name, const std::vector<T>& results) const {
    add(name, results, [](size_t) {});
  }

 private:
  const char* shown_;
};
