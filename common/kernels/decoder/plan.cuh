// How the one-launch decoder divides its work, its shared memory and its workspace.
#pragma once

#include "../block.cuh"
#include "../launch.cuh"
#include "model.cuh"

namespace decoder {

// These compute. The loader is in one more warp, after them.
constexpr int kWarps = 16, kThreads = 32 * kWarps;
constexpr int kPageBytes = 16384, kHalfPage = kPageBytes / 2;
constexpr int kLeastSlots = 2;

// Rows up to so many times 128 long can be held in registers.
constexpr int kHeldSteps = 6, kHeldDownSteps = 12;

// What a block reports of its part of a head's keys: a weighted sum of values, then the largest
// score, and the sum of the weights three times over to make four words.
constexpr int kSummaryWords = 4;
// So many parts are collected in one trip to L2.
constexpr int kPartsTogether = 4;
// A warp takes this many bytes of keys at a time, and as many of values.
constexpr int kKeyBatchBytes = 2048;
// So many query heads of a group can share one reading of their keys.
constexpr int kMostSharers = 8;

// How a matrix is cut up. Each block takes a run of its pairs of rows, and deals them to its warps.
// A page holds some whole pairs; or, if they are too long, a piece of each row of one.
struct Cut {
  int pairs_per_block, blocks_with_more;  // The first few blocks take one pair more.
  int pairs_per_page, pages_per_pair;     // One of these is 1.
  float per_page;                         // 1 / pairs_per_page, to save dividing
  bool is_held;                           // whether the block's rows fit in its warps' registers
  int second_row_at;                      // in bytes from the first

  __device__ int first_pair() const {
    return blockIdx.x * pairs_per_block + min(static_cast<int>(blockIdx.x), blocks_with_more);
  }
  __device__ int pairs() const {
    return pairs_per_block + (static_cast<int>(blockIdx.x) < blocks_with_more);
  }
  // pair / pairs_per_page
  __device__ int group_of(int pair) const {
    return static_cast<int>((static_cast<float>(pair) + 0.5f) * per_page);
  }
};

struct Plan {
  int blocks;
  Cut qkv, out, gate_up, down, output;
  int lanes_per_key;  // 16 or 32, each with four elements
  int least_span;     // fewer keys are not worth a block of their own
  int most_sharers;   // heads that may read their keys together

  // Shared memory, in bytes from its start. The pages come first.
  int slots, pages_in_flight;
  int input_at, residual_at, barriers_at, shared_bytes;

  // The mailboxes, in words from the start of a layer's. The queries, keys and values come first.
  int parts_at, attended_at, hidden_at, result_at, layer_words;
  int candidates_at, token_words;  // after the last layer's

  __host__ __device__ int keys_per_batch() const { return lanes_per_key == 16 ? 8 : 4; }
};

// Makes room for each head's keys to be split among so many blocks.
inline void lay_out_mail(Plan& plan, const Shape& shape, int splits) {
  constexpr int kLine = 32;
  const int part_words = shape.head_size + kSummaryWords;
  plan.parts_at = round_up(shape.qkv_size(), kLine);
  plan.attended_at = round_up(plan.parts_at + shape.heads * splits * part_words, kLine);
  plan.hidden_at = round_up(plan.attended_at + shape.width, kLine);
  plan.result_at = round_up(plan.hidden_at + shape.hidden, kLine);
  plan.layer_words = round_up(plan.result_at + shape.width, kLine);
  plan.candidates_at = shape.layers * plan.layer_words;
  plan.token_words = round_up(plan.candidates_at + 4 * plan.blocks, kLine);
}

inline int most_splits(const Plan& plan, const Shape& shape, int sharers) {
  return std::max(1, plan.blocks * sharers / shape.heads);
}

template <class Weight>
Cut cut_matrix(const Matrix<Weight>& matrix, const Plan& plan, int held_steps) {
  const int row_bytes = matrix.columns * sizeof(Weight), pairs = matrix.rows / 2;
  Cut cut = {};
  cut.pairs_per_block = pairs / plan.blocks;
  cut.blocks_with_more = pairs % plan.blocks;
  cut.pairs_per_page = std::max(1, kHalfPage / row_bytes);
  cut.pages_per_pair = ceil_div(row_bytes, kHalfPage);
  cut.per_page = 1.0f / static_cast<float>(cut.pairs_per_page);
  cut.second_row_at = std::min(row_bytes, kHalfPage);
  cut.is_held = matrix.columns <= 128 * held_steps &&
                ceil_div(pairs, plan.blocks) <= std::min(kWarps, plan.slots * cut.pairs_per_page);
  return cut;
}

// `slots` is under kLeastSlots if there is too little shared memory.
template <class Weight>
Plan make_plan(const Model<Weight>& model, int sms, int shared_limit) {
  const Shape& shape = model.shape;
  Plan plan = {};
  const int most_rows = std::max({shape.qkv_size(), 2 * shape.hidden, shape.vocabulary});
  plan.blocks = std::min(sms, ceil_div(most_rows, 2 * kWarps));
  plan.lanes_per_key = shape.head_size <= 64 ? 16 : 32;
  plan.least_span = shape.q_size() > 1024 ? 128 : 64;  // Every block reads every part.
  plan.most_sharers = std::min(shape.group(), kMostSharers);
  lay_out_mail(plan, shape, most_splits(plan, shape, plan.most_sharers));

  const int attention_words =
      (plan.most_sharers + 2) * shape.head_size + kWarps * (2 + 4 * plan.lanes_per_key);
  const int input_bytes =
      4 * std::max({shape.width + kThreads, shape.hidden, shape.q_size(), attention_words});
  const int residual_bytes = 8 * ceil_div(shape.width / 2, plan.blocks);
  constexpr int kBarrierBytes = 16;
  plan.slots = (shared_limit - input_bytes - residual_bytes) / (kPageBytes + kBarrierBytes);
  // Three keep memory busiest. With 8-bit weights it has time to spare, and two let the mail
  // through.
  plan.pages_in_flight = std::min(plan.slots, sizeof(Weight) == 1 ? 2 : 3);
  plan.input_at = plan.slots * kPageBytes;
  plan.residual_at = plan.input_at + input_bytes;
  plan.barriers_at = plan.residual_at + residual_bytes;
  plan.shared_bytes = plan.barriers_at + plan.slots * kBarrierBytes;

  plan.qkv = cut_matrix(model.qkv, plan, kHeldSteps);
  plan.out = cut_matrix(model.out, plan, kHeldSteps);
  plan.gate_up = cut_matrix(model.gate_up, plan, kHeldSteps);
  plan.down = cut_matrix(model.down, plan, kHeldDownSteps);
  plan.output = cut_matrix(model.output, plan, 0);
  return plan;
}

// How attention's work is dealt out. A block takes a span of the keys, for some heads of a group.
struct Split {
  int sharers, warps_per_head;  // of one block
  int parts, span;              // that a head's keys are cut into, and the keys in each
};

// More parts mean fewer keys for each block, but more to collect.
inline Split split_for(const Plan& plan, const Shape& shape, int keys, int sharers) {
  int parts = ceil_div(keys, plan.least_span);
  if (parts > kPartsTogether) {
    parts = round_up(ceil_div(keys, kWarps * plan.keys_per_batch()), kPartsTogether);
  }
  parts = std::min(parts, most_splits(plan, shape, sharers));
  constexpr int kLongSpan = 512;  // From here on, the keys take longer than another trip to L2.
  if (parts > kPartsTogether && keys / parts < kLongSpan) parts -= parts % kPartsTogether;
  const int span = round_up(ceil_div(keys, parts), plan.keys_per_batch());
  return {sharers, kWarps / sharers, ceil_div(keys, span), span};
}

// Heads that read their keys apart can use up L2's bandwidth. Sharing makes for more parts, so it
// pays only in a long text.
inline Split split_keys(const Plan& plan, const Shape& shape, int keys) {
  constexpr int kLeastSpan = 256, kSpanPerPart = 40;  // measured on an H100
  for (int sharers = plan.most_sharers; sharers > 1; --sharers) {
    if (shape.group() % sharers != 0) continue;
    const Split split = split_for(plan, shape, keys, sharers);
    if (split.span >= std::max(kLeastSpan, kSpanPerPart * split.parts)) return split;
  }
  return split_for(plan, shape, keys, 1);
}

// All that one launch needs besides the model.
struct Step {
  Plan plan;
  Sequence sequence;
  int position;
  Split split;
  float score_scale;  // from a dot product to a power of 2
  float* logits;
  float* mail;       // empty when the launch starts
  float* next_mail;  // to be emptied for the next launch
};

__device__ inline int lane_index() { return threadIdx.x % 32; }
// The first threads collect the mail, so the work is dealt from the last warp down. The loader's is
// -1.
__device__ inline int warp_index() { return kWarps - 1 - warp_in_block(); }
// __syncthreads(), without the loader's warp.
__device__ inline void sync_computing_threads() {
  asm volatile("bar.sync 1, %0;" ::"n"(kThreads) : "memory");
}

}  // namespace decoder
