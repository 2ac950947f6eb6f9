// All that a variant works on, in the GPU's memory.
#pragma once

#include <list>

#include "../../common/kernels/decoder/model.cuh"
#include "../../common/lesson.cuh"
#include "weights.h"

using decoder::cache_index;
using decoder::Matrix;
using decoder::warp_sum;

constexpr int kBlock = 256, kWarpsPerBlock = kBlock / 32;

// How far the text has got: the position of the token being read, and the row of logits to write.
struct Progress {
  int position, step;
};

// Only pointers and sizes, so a kernel can take it by value.
template <class Weight>
struct Job {
  decoder::Model<Weight> model;
  decoder::Sequence text;
  float* logits;  // [step][vocabulary]
  Progress* progress;

  // What one kernel leaves for the next.
  float *x, *normed, *change;  // [width]
  float* qkv;                  // [qkv_size]
  float* scores;               // [head][capacity]
  float* heads;                // [q_size]
  float* gate_up;              // [2 * hidden]
  float* hidden;               // [hidden]
};

// Runs `count` steps, starting with the token at position `first`.
using Decode = std::function<void(int first, int count)>;

struct Settings {
  int context;  // tokens that are in the cache at the start
  int tokens;   // steps to make room for after them
  float temperature, top_p;
  uint32_t seed;

  int capacity() const { return context + tokens; }
  size_t cache_size(const Shape& s) const { return cache_index(s, capacity(), s.layers, 0, 0); }
};

// Owns the memory of a Job.
template <class Weight>
class JobOnGpu {
 public:
  JobOnGpu(const Weights<Weight>& weights, const Settings& settings, int rows_of_logits) {
    const Shape& s = weights.shape;
    const size_t capacity = settings.capacity();
    job_.model.shape = s;
    job_.model.embedding = upload(weights.embedding);
    job_.model.qkv = upload(weights.qkv);
    job_.model.out = upload(weights.out);
    job_.model.gate_up = upload(weights.gate_up);
    job_.model.down = upload(weights.down);
    job_.model.output =
        weights.own_output.rows > 0 ? upload(weights.own_output) : job_.model.embedding;
    job_.model.gains = upload(weights.gains);
    job_.model.turns = upload(turns(weights.frequencies, settings.capacity()));

    job_.text = {allocate<int>(capacity + 1),
                 allocate(settings.cache_size(s)),
                 allocate(settings.cache_size(s)),
                 settings.capacity(),
                 settings.temperature,
                 settings.seed};
    job_.logits = allocate(static_cast<size_t>(rows_of_logits) * s.vocabulary);
    job_.progress = allocate<Progress>(1);
    for (float** vector : {&job_.x, &job_.normed, &job_.change}) *vector = allocate(s.width);
    job_.qkv = allocate(s.qkv_size());
    job_.scores = allocate(s.heads * capacity);
    job_.heads = allocate(s.q_size());
    job_.gate_up = allocate(2 * s.hidden);
    job_.hidden = allocate(s.hidden);
  }

  const Job<Weight>& job() const { return job_; }

 private:
  // In double, because a float holds an angle of thousands of radians to only three decimals.
  static std::vector<float2> turns(const std::vector<double>& frequencies, int positions) {
    std::vector<float2> table;
    for (int position = 0; position < positions; ++position) {
      for (double frequency : frequencies) {
        table.push_back({static_cast<float>(std::cos(position * frequency)),
                         static_cast<float>(std::sin(position * frequency))});
      }
    }
    return table;
  }

  template <class T = float>
  T* allocate(size_t count) {
    return reinterpret_cast<T*>(memory_.emplace_back(count * sizeof(T)).data());
  }

  template <class T>
  const T* upload(const std::vector<T>& host) {
    if (host.empty()) return nullptr;
    T* device = allocate<T>(host.size());
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
  }

  Matrix<Weight> upload(const Matrices<Weight>& host) {
    return {upload(host.weights), upload(host.scales), host.rows, host.columns};
  }

  std::list<DeviceBuffer<char>> memory_;
  Job<Weight> job_ = {};
};
