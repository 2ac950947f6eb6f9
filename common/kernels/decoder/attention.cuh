// Attention for one query, inside the one-launch decoder. A head's keys are split among a few
// blocks, which deal them to their warps in batches.
#pragma once

#include "../../ptx/exp2.cuh"
#include "mailbox.cuh"
#include "ring.cuh"

namespace decoder {

// Lower than any score, but finite, so that a warp with no keys does not make a NaN.
constexpr float kNoScore = -1e30f;

// One part of the keys, for `head` and the heads that share them with it. Block b does task b, and
// more only if there are fewer blocks than heads.
struct Task {
  int number, head, kv_head, part, first_key, keys;

  __device__ Task(const Shape& shape, const Step& step, int number)
      : number(number),
        head(number / step.split.parts * step.split.sharers),
        kv_head(head / shape.group()),
        part(number % step.split.parts),
        first_key(part * step.split.span),
        keys(min(step.split.span, step.position + 1 - first_key)) {}
};

constexpr int kBatchesPerPage = kHalfPage / kKeyBatchBytes;

// A page holds keys, and in its upper half their values. The newest come by mail instead.
__device__ inline void load_cache(const Shape& shape, const Step& step, const Task& task, int layer,
                                  Loader& loader) {
  const Sequence& text = step.sequence;
  const int keys_per_page = kBatchesPerPage * step.plan.keys_per_batch();
  const int end = task.first_key + task.keys;
#pragma unroll 1
  for (int key = task.first_key; key < end; key += keys_per_page) {
    const size_t at = cache_index(shape, text.capacity, layer, task.kv_head, key);
    const int keys = min(keys_per_page, min(end, step.position) - key);
    loader.load(text.keys + at, text.values + at, keys * shape.head_size * sizeof(float),
                ptx::evict_normal_policy());
  }
}

// An online softmax over some of the keys. Scores are kept as powers of 2.
struct Part {
  float largest = kNoScore, total = 0;
  float4 sum = {};
};

// One warp's keys. `fresh` holds the newest key, the newest value, and the queries.
template <int kLanesPerKey, bool kShared>
__device__ inline Part attend_in_warp(const Shape& shape, const Step& step, const Task& task,
                                      int warp, const float4* fresh, Reader& reader) {
  constexpr int kTurns = kKeyBatchBytes / (32 * sizeof(float4)), kKeysPerTurn = 32 / kLanesPerKey;
  constexpr int kBatch = kTurns * kKeysPerTurn;
  // Lanes and keys beyond the end repeat the last, and count for nothing.
  const int quads = shape.head_size / 4, quad = min(lane_index() % kLanesPerKey, quads - 1);
  const float scale = lane_index() % kLanesPerKey < quads ? step.score_scale : 0;
  const int newest = step.position - task.first_key;
  Part part;
  const int warps = kShared ? step.split.warps_per_head : kWarps, sharer = warp / warps;
  const int first_batch = kShared ? warp % warps : warp;
  if (first_batch * kBatch >= task.keys || (kShared && sharer >= step.split.sharers)) return part;
  const float4 query = fresh[(kShared ? 2 + sharer : 2) * quads + quad];
#pragma unroll 1
  for (int batch = first_batch; batch * kBatch < task.keys; batch += warps) {
    const int page = batch / kBatchesPerPage, first = batch * kBatch + lane_index() / kLanesPerKey;
    const auto* keys = reinterpret_cast<const float4*>(reader.open(page));
    float scores[kTurns];
    float4 values[kTurns];
#pragma unroll
    for (int i = 0; i < kTurns; ++i) {
      const int key = min(first + i * kKeysPerTurn, task.keys - 1);
      const float4* cached = keys + key % (kBatchesPerPage * kBatch) * quads;
      const float4* place = (key == newest ? fresh : cached) + quad;
      scores[i] = scale * dot4(query, *place, 0);
      values[i] = place[key == newest ? quads : kHalfPage / 16];
    }
#pragma unroll
    for (int lanes = kLanesPerKey / 2; lanes > 0; lanes /= 2) {
#pragma unroll
      for (int i = 0; i < kTurns; ++i) scores[i] += __shfl_xor_sync(~0u, scores[i], lanes);
    }
    float largest = part.largest;
#pragma unroll
    for (int i = 0; i < kTurns; ++i) largest = fmaxf(largest, scores[i]);
    if (kLanesPerKey == 16) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, 16));
    const float shrink = ptx::exp2(part.largest - largest);
    part = {largest, part.total * shrink, scaled(shrink, part.sum)};
#pragma unroll
    for (int i = 0; i < kTurns; ++i) {
      const float weight =
          first + i * kKeysPerTurn < task.keys ? ptx::exp2(scores[i] - largest) : 0;
      part.total += weight;
      part.sum = plus_scaled(part.sum, weight, values[i]);
    }
  }
  if (kLanesPerKey == 16) {
    part.total += __shfl_xor_sync(~0u, part.total, 16);
    part.sum.x += __shfl_xor_sync(~0u, part.sum.x, 16);
    part.sum.y += __shfl_xor_sync(~0u, part.sum.y, 16);
    part.sum.z += __shfl_xor_sync(~0u, part.sum.z, 16);
    part.sum.w += __shfl_xor_sync(~0u, part.sum.w, 16);
  }
  return part;
}

// The whole block does one task, and posts its parts. `scratch` is shared memory. A short text has
// no sharers, and no time to spare for the sums that they need.
template <int kLanesPerKey, bool kShared>
__device__ inline void attend(const Shape& shape, const Step& step, const Task& task, int warp,
                              float* mail, float* scratch, Reader& reader) {
  constexpr int kBatch = kKeyBatchBytes / (kLanesPerKey * sizeof(float4)), kRow = 4 * kLanesPerKey;
  const int size = shape.head_size, quads = size / 4;
  const int sharers = kShared ? step.split.sharers : 1;
  float* largest = scratch;
  float* totals = largest + kWarps;
  float* sums = totals + kWarps;
  auto* fresh = reinterpret_cast<float4*>(sums + kWarps * kRow);

  const int batches = (task.keys + kBatch - 1) / kBatch;
  if (warp < batches) reader.open_early(kShared ? 0 : warp / kBatchesPerPage);
  const int which = threadIdx.x / 32;  // A warp each for the key, the value and the queries.
  if (which < 2 + sharers && lane_index() < quads) {
    const int kv_at = shape.q_size() + which * shape.kv_size() + task.kv_head * size;
    const int at = which < 2 ? kv_at : (task.head + which - 2) * size;
    fresh[which * quads + lane_index()] = collect(mail + at + 4 * lane_index());
  }
  sync_computing_threads();

  const Part part = attend_in_warp<kLanesPerKey, kShared>(shape, step, task, warp, fresh, reader);
  if (lane_index() == 0) largest[warp] = part.largest, totals[warp] = part.total;
  if (lane_index() < kLanesPerKey)
    reinterpret_cast<float4*>(sums + warp * kRow)[lane_index()] = part.sum;
  // A page is reused only when every warp has left it, so those with no more keys cannot wait here.
  const int pages = (batches + kBatchesPerPage - 1) / kBatchesPerPage;
  if (pages > step.plan.slots) reader.go_to(pages);
  sync_computing_threads();

  const int words = size + kSummaryWords;
#pragma unroll 1
  for (int i = threadIdx.x; i < sharers * words; i += kThreads) {
    // The words after the head's elements are the summary, which is worked out in the same way.
    const int sharer = kShared ? i / words : 0, word = i - sharer * words;
    const float* terms = word < size ? sums + word : totals;
    const int stride = word < size ? kRow : 1;
    float maxima[kWarps], most = kNoScore, sum[2] = {};
#pragma unroll
    for (int w = 0; w < kWarps; w += 4) {
      const float4 four = *reinterpret_cast<const float4*>(largest + w);
      maxima[w] = four.x, maxima[w + 1] = four.y, maxima[w + 2] = four.z, maxima[w + 3] = four.w;
      for (int j = w; kShared && j < w + 4; ++j) {
        const unsigned warps = step.split.warps_per_head;
        if (j - sharer * warps >= warps) maxima[j] = kNoScore;  // another head's warp
      }
      most =
          fmaxf(most, fmaxf(fmaxf(maxima[w], maxima[w + 1]), fmaxf(maxima[w + 2], maxima[w + 3])));
    }
#pragma unroll
    for (int w = 0; w < kWarps; ++w) sum[w % 2] += ptx::exp2(maxima[w] - most) * terms[w * stride];
    const int report = kShared ? (task.head + sharer) * step.split.parts + task.part : task.number;
    post(mail + step.plan.parts_at + report * words + word, word == size ? most : sum[0] + sum[1]);
    if (!kShared) break;
  }
  reader.end_stage(pages);
  sync_computing_threads();  // The scratch memory is free again.
}

// Collects every head's parts, and merges them into `input`.
__device__ inline void collect_heads(const Shape& shape, const Step& step, const float* mail,
                                     float* input) {
  const int size = shape.head_size, words = size + kSummaryWords;
#pragma unroll 1
  for (int at = 4 * threadIdx.x; at < shape.q_size(); at += 4 * kThreads) {
    const int head = at / size;
    const float* reports = mail + step.plan.parts_at + head * step.split.parts * words;
    Part merged;
#pragma unroll 1
    for (int first = 0; first < step.split.parts; first += kPartsTogether) {
      const float* places[2 * kPartsTogether];
      float4 got[2 * kPartsTogether];
#pragma unroll
      for (int i = 0; i < kPartsTogether; ++i) {
        const float* report = reports + (first + i) * words;
        places[2 * i] = first + i < step.split.parts ? report + at - head * size : nullptr;
        places[2 * i + 1] = first + i < step.split.parts ? report + size : nullptr;
      }
      collect(got, places);
      float largest = merged.largest;
#pragma unroll
      for (int i = 0; i < kPartsTogether; ++i) {
        if (first + i >= step.split.parts) got[2 * i + 1].x = kNoScore;
        largest = fmaxf(largest, got[2 * i + 1].x);
      }
      const float shrink = ptx::exp2(merged.largest - largest);
      merged = {largest, shrink * merged.total, scaled(shrink, merged.sum)};
#pragma unroll
      for (int i = 0; i < kPartsTogether; ++i) {
        const float weight = ptx::exp2(got[2 * i + 1].x - largest);
        merged.total += weight * got[2 * i + 1].y;
        merged.sum = plus_scaled(merged.sum, weight, got[2 * i]);
      }
    }
    *reinterpret_cast<float4*>(input + at) = scaled(__fdividef(1, merged.total), merged.sum);
  }
}

}  // namespace decoder
