// An array in GPU memory that frees itself, with a guard band at each end.
#pragma once

#include <vector>

#include "check.cuh"
#include "device.cuh"

// Every byte 0xFF is a NaN in each floating-point type, and -1 in each signed integer.
constexpr unsigned char kPoison = 0xFF;

// A GPU lets a kernel write a little past an array without complaint. So we surround each array
// with poison: a stray write changes the poison, and a stray read brings a NaN into the result.
class GuardedMemory {
 public:
  // The simulator and Compute Sanitizer name the line of a stray access. A band would hide it.
  static size_t usual_guard() { return simulated() || under_sanitizer() ? 0 : 16384; }

  GuardedMemory(size_t bytes, size_t guard) : bytes_(bytes), guard_(guard) {
    CHECK(cudaMalloc(&start_, guard_ + bytes + guard_));
    if (guard_ > 0) CHECK(cudaMemset(start_, kPoison, guard_));
    if (guard_ > 0) CHECK(cudaMemset(data() + bytes, kPoison, guard_));
    live().push_back(this);
  }
  ~GuardedMemory() {
    for (GuardedMemory*& memory : live()) {
      if (memory == this) memory = live().back();
    }
    live().pop_back();
    cudaFree(start_);
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  char* data() const { return start_ + guard_; }

  // Describes a stray write next to any live array, or returns "". Repairs the bands as it goes,
  // so that the next variant is not blamed.
  static std::string find_stray_write() {
    std::string found;
    for (const GuardedMemory* memory : live()) {
      const size_t before = memory->repair(memory->start_);
      const size_t after = memory->repair(memory->data() + memory->bytes_);
      if (before + after == 0) continue;
      found = formatted("changed %zu bytes before and %zu bytes after an array of %zu bytes",
                        before, after, memory->bytes_);
    }
    return found;
  }

 private:
  static std::vector<GuardedMemory*>& live() {
    static std::vector<GuardedMemory*> all;
    return all;
  }

  // Returns how many of the band's bytes had changed.
  size_t repair(char* band) const {
    if (guard_ == 0) return 0;
    std::vector<unsigned char> copy(guard_);
    CHECK(cudaMemcpy(copy.data(), band, guard_, cudaMemcpyDeviceToHost));
    size_t changed = 0;
    for (unsigned char byte : copy) changed += byte != kPoison;
    if (changed > 0) CHECK(cudaMemset(band, kPoison, guard_));
    return changed;
  }

  size_t bytes_, guard_;
  char* start_ = nullptr;
};

template <class T>
class DeviceBuffer {
 public:
  // Like cudaMalloc, this leaves the elements unwritten.
  explicit DeviceBuffer(size_t size)
      : size_(size), memory_(size * sizeof(T), GuardedMemory::usual_guard()) {}
  explicit DeviceBuffer(const std::vector<T>& host) : DeviceBuffer(host.size()) { upload(host); }

  T* data() const { return reinterpret_cast<T*>(memory_.data()); }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }

  // Lets a buffer be passed to a kernel that takes a pointer.
  operator T*() const { return data(); }

  void upload(const std::vector<T>& host) {
    CHECK(cudaMemcpy(data(), host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  }

  std::vector<T> download() const {
    std::vector<T> host(size_);
    CHECK(cudaMemcpy(host.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  size_t size_;
  GuardedMemory memory_;
};
