// Stopwatches for the CPU and the GPU.
#pragma once

#include <time.h>

#include <vector>

#include "check.cuh"
#include "device.cuh"

// Starts when it is made. A launch returns before its kernel has run, so to time GPU work with
// this, call cudaDeviceSynchronize before reading it.
class CpuTimer {
 public:
  double elapsed_ms() const { return now_ms() - start_ms_; }

 private:
  static double now_ms() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
  }

  double start_ms_ = now_ms();
};

// An event is a marker in the GPU's queue of work. The GPU notes the time as it passes each one.
class GpuTimer {
 public:
  GpuTimer() {
    CHECK(cudaEventCreate(&start_));
    CHECK(cudaEventCreate(&stop_));
  }
  ~GpuTimer() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
  }
  GpuTimer(const GpuTimer&) = delete;
  GpuTimer& operator=(const GpuTimer&) = delete;

  void start() { CHECK(cudaEventRecord(start_)); }

  // Waits for the work queued since start().
  double stop_ms() {
    float ms = 0;
    CHECK(cudaEventRecord(stop_));
    CHECK(cudaEventSynchronize(stop_));
    CHECK(cudaEventElapsedTime(&ms, start_, stop_));
    return ms;
  }

 private:
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

// A repeated kernel finds its input in the L2 cache, and seems faster than memory allows.
// Writing twice the cache's size pushes the input out.
class CacheFlusher {
 public:
  CacheFlusher() { CHECK(cudaMalloc(&scratch_, bytes_)); }
  ~CacheFlusher() { cudaFree(scratch_); }
  CacheFlusher(const CacheFlusher&) = delete;
  CacheFlusher& operator=(const CacheFlusher&) = delete;

  void flush() { CHECK(cudaMemsetAsync(scratch_, 0, bytes_)); }

 private:
  size_t bytes_ = 2 * static_cast<size_t>(device_attribute(cudaDevAttrL2CacheSize));
  void* scratch_ = nullptr;
};

// Repeated timings of one thing, kept in order of size.
class Timings {
 public:
  void add(double ms) {
    auto place = sorted_.begin();
    while (place != sorted_.end() && *place < ms) ++place;
    sorted_.insert(place, ms);
  }

  int count() const { return static_cast<int>(sorted_.size()); }
  double median() const { return (sorted_[(count() - 1) / 2] + sorted_[count() / 2]) / 2; }

  // The width of the middle half of the timings, as a fraction of the median.
  double spread() const {
    return (sorted_[count() - 1 - count() / 4] - sorted_[count() / 4]) / median();
  }

 private:
  std::vector<double> sorted_;
};
