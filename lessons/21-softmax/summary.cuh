// All that needs to be known of some of a row's values. Two summaries merge into one, so a row can
// be summarised a value at a time, or in parts by different blocks.
#pragma once

#include "team.cuh"

template <class Op>
struct Summary {
  float count = 0;
  float combined = Op::kNothing;  // the maximum, or the sum
  float spread = 0;               // about this summary's own centre

  __device__ float centre() const { return Op::centre(combined, count); }
  __device__ float spread_about(float new_centre) const {
    return Op::shifted(spread, count, centre() - new_centre);
  }
};

template <class Op>
__device__ Summary<Op> merge(Summary<Op> a, Summary<Op> b) {
  Summary<Op> both = {a.count + b.count, Op::combine(a.combined, b.combined), 0};
  both.spread = a.spread_about(both.centre()) + b.spread_about(both.centre());
  return both;
}

// Merges one summary from each thread of the team. Together they cover `count` values.
template <class Op>
__device__ Summary<Op> team_merge(Summary<Op> mine, float count) {
  Summary<Op> all = {count, team_combine<Op>(mine.combined), 0};
  all.spread = team_combine<Sum>(mine.spread_about(all.centre()));
  return all;
}

// Steps 1 and 2 in a single pass: each thread merges its values in, one at a time.
template <class Op>
__device__ Summary<Op> summarise_online(const float* x, int count) {
  Summary<Op> mine;
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const float combined = Op::combine(Op::kNothing, x[i]);
    mine = merge(mine, Summary<Op>{1, combined, Op::term(x[i] - combined)});
  }
  return team_merge(mine, count);
}
