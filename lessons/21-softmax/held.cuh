// Values that a team keeps in registers, up to kPerThread in each thread.
//
// Each group of kLanes threads, a warp or less, has a stretch of kLanes * kPerThread columns. Its
// lanes take turns, so loads are coalesced. And a thread's columns are a constant apart, so one
// address serves them all: these kernels are close to being limited by instructions, not memory.
#pragma once

#include "summary.cuh"

template <int kLanes, int kPerThread>
__device__ int first_held() {
  return threadIdx.x / kLanes * (kLanes * kPerThread) + threadIdx.x % kLanes;
}

template <class Op, int kLanes, int kPerThread>
struct Held {
  float values[kPerThread];
  int count;  // of the whole team
  int first = first_held<kLanes, kPerThread>();

  // Calls work(k) for each value that this thread has. Only a row's last stretch is ragged, so
  // most threads need no tests.
  template <class Work>
  __device__ void for_each(Work work) const {
    if ((kPerThread - 1) * kLanes < count - first) {
#pragma unroll
      for (int k = 0; k < kPerThread; ++k) work(k);
    } else {
#pragma unroll
      for (int k = 0; k < kPerThread - 1; ++k) {
        if (k * kLanes < count - first) work(k);
      }
    }
  }

  __device__ Held(const float* x, int count) : count(count) {
    x += first;
    for_each([&](int k) { values[k] = x[k * kLanes]; });
  }

  // Steps 1 and 2. A pass over registers costs no memory traffic, so there is no need to be online.
  __device__ Summary<Op> summarise() const {
    float combined = Op::kNothing;
    for_each([&](int k) { combined = Op::combine(combined, values[k]); });
    Summary<Op> all = {static_cast<float>(count), team_combine<Op>(combined), 0};

    const float centre = all.centre();
    float spread = 0;
    for_each([&](int k) { spread += Op::term(values[k] - centre); });
    all.spread = team_combine<Sum>(spread);
    return all;
  }

  // Step 3. column(k, col) gives layer norm's weight and bias for value k, which is in column col.
  template <class Columns>
  __device__ void store(Op op, Summary<Op> row, const Columns& column, float* y) const {
    const float centre = row.centre(), scale = op.scale(row.spread, row.count);
    y += first;
    for_each([&](int k) {
      y[k * kLanes] = op.output(values[k] - centre, scale, column(k, first + k * kLanes));
    });
  }
};

// The weights and biases in registers too, loaded ahead of time. It is for Held::store.
template <class Op, int kLanes, int kPerThread>
struct HeldColumns {
  typename Op::Column columns[kPerThread];

  __device__ HeldColumns(Op op, int count, int first_col = 0) {
    const int first = first_held<kLanes, kPerThread>();
    for (int k = 0; k < kPerThread; ++k) {
      columns[k] = op.column(first_col + min(first + k * kLanes, count - 1));
    }
  }
  __device__ typename Op::Column operator()(int k, int /*col*/) const { return columns[k]; }
};
