// One token in one launch, with one block on each SM and no barrier across the grid.
#pragma once

#include "../../ptx/elect.cuh"
#include "attention.cuh"
#include "products.cuh"
#include "sampling.cuh"

namespace decoder {

// Calls body(task) for each of this block's tasks in attention. It has one at most, unless the GPU
// is small, so the first is worked out only once.
template <class Body>
__device__ inline void for_each_task(const Shape& shape, const Step& step, Task task, Body body) {
#pragma unroll 1
  while (task.head < shape.heads) {
    body(task);
    if (shape.heads <= step.plan.blocks) break;
    task = Task(shape, step, task.number + step.plan.blocks);
  }
}

// The loader's whole life: every page that the block will read, in order.
template <class Weight>
__device__ inline void load_pages(const Model<Weight>& model, const Step& step, char* memory) {
  const Plan& plan = step.plan;
  const Task first_task(model.shape, step, blockIdx.x);
  Loader loader(memory, plan);
#pragma unroll 1
  for (int layer = 0; layer < model.shape.layers; ++layer) {
    load_rows(model.qkv.of_layer(layer), plan.qkv, loader);
    for_each_task(model.shape, step, first_task,
                  [&](const Task& task) { load_cache(model.shape, step, task, layer, loader); });
    load_rows(model.out.of_layer(layer), plan.out, loader);
    load_rows(model.gate_up.of_layer(layer), plan.gate_up, loader);
    load_rows(model.down.of_layer(layer), plan.down, loader);
  }
  load_rows(model.output, plan.output, loader);
}

// The stages, as the computing threads go through them. Where a warp has two results, its first
// lane takes one and its second lane the other.
template <class Weight>
class Stages {
 public:
  __device__ Stages(const Model<Weight>& model, const Step& step, char* memory, int warp)
      : model_(model),
        step_(step),
        warp_(warp),
        token_(step.sequence.tokens[step.position]),
        input_(reinterpret_cast<float*>(memory + step.plan.input_at)),
        residual_(reinterpret_cast<float*>(memory + step.plan.residual_at)),
        mail_(step.mail),
        reader_(memory, step.plan),
        first_task_(model.shape, step, blockIdx.x),
        first_destination_(destination_of(2 * (step.plan.qkv.first_pair() + warp))) {
    // A block adds to the same elements of x all the way through, so it keeps them.
    const Cut& cut = step.plan.out;
    for (int i = threadIdx.x; i < 2 * cut.pairs(); i += kThreads) {
      residual_[i] = model.embedding.at(token_, 2 * cut.first_pair() + i);
    }
  }

  __device__ void project_qkv(int layer) {
    const size_t cache_at = cache_index(shape(), step_.sequence.capacity, layer, 0, 0);
    const auto finish = [&](int pair, int row, float2 y) {
      const Destination to = pair == warp_ ? first_destination_ : destination_of(row);
      const float turned = y.x * to.turn.x + y.y * to.turn.y;
      if (lane_index() >= 2) return;
      post(mail_ + row + lane_index(), turned);
      if (to.cached) to.cached[cache_at] = turned;
    };
    multiply<true, kHeldSteps>(
        model_.qkv.of_layer(layer), plan().qkv, warp_, input_, shape().epsilon, reader_,
        [&] { collect_layer_input(layer); }, finish);
  }

  __device__ void attend_to_cache() {
    for_each_task(shape(), step_, first_task_, [&](const Task& task) {
      const bool shared = step_.split.sharers > 1;
      if (plan().lanes_per_key == 16) {
        if (!shared) return attend<16, false>(shape(), step_, task, warp_, mail_, input_, reader_);
        attend<16, true>(shape(), step_, task, warp_, mail_, input_, reader_);
      } else {
        if (!shared) return attend<32, false>(shape(), step_, task, warp_, mail_, input_, reader_);
        attend<32, true>(shape(), step_, task, warp_, mail_, input_, reader_);
      }
    });
  }

  __device__ void project_out(int layer) {
    add_product<kHeldSteps>(model_.out.of_layer(layer), plan().out, mail_ + plan().attended_at,
                            [&] { collect_heads(shape(), step_, mail_, input_); });
  }

  __device__ void project_gate_up(int layer) {
    const auto finish = [&](int, int row, float2 y) {
      const float hidden = __fdividef(y.x * y.y, 1 + __expf(-y.x));
      if (lane_index() == 0) post(mail_ + plan().hidden_at + row / 2, hidden);
    };
    multiply<true, kHeldSteps>(
        model_.gate_up.of_layer(layer), plan().gate_up, warp_, input_, shape().epsilon, reader_,
        [&] { collect_x(mail_ + plan().attended_at, 2 * layer + 1); }, finish);
  }

  __device__ void project_down(int layer) {
    add_product<kHeldDownSteps>(
        model_.down.of_layer(layer), plan().down, mail_ + plan().result_at,
        [&] { collect_vector(mail_ + plan().hidden_at, shape().hidden, input_); });
    mail_ += plan().layer_words;
  }

  // Returns the best token that this thread saw.
  __device__ Candidate project_logits() {
    const Sequence& text = step_.sequence;
    Candidate best;
    const auto finish = [&](int, int row, float2 y) {
      const int token = row + lane_index();
      if (lane_index() >= 2 || token >= shape().vocabulary) return;
      const float logit = step_.logits[token] = mine_of(y);
      best =
          better(best, {score(logit, token, step_.position, text.temperature, text.seed), token});
    };
    multiply<true, 0>(
        model_.output, plan().output, warp_, input_, shape().epsilon, reader_,
        [&] { collect_x(last_result(), 2 * shape().layers); }, finish);
    return best;
  }

 private:
  // What a lane does with a pair of queries, keys or values. It is the same in every layer.
  struct Destination {
    float2 turn;    // this lane's row of the rotation
    float* cached;  // in the first layer; null for a query
  };

  __device__ const Shape& shape() const { return model_.shape; }
  __device__ const Plan& plan() const { return step_.plan; }
  __device__ static float mine_of(float2 y) { return lane_index() == 0 ? y.x : y.y; }
  __device__ const float* last_result() const {
    return mail_ - plan().layer_words + plan().result_at;
  }

  __device__ Destination destination_of(int row) const {
    const Shape& s = shape();
    const Sequence& text = step_.sequence;
    const int element = row % s.head_size, kv_head = row / s.head_size - s.heads;
    const bool is_value = kv_head >= s.kv_heads;
    const float2 turn =
        is_value ? float2{1, 0} : model_.turns[(step_.position * s.head_size + element) / 2];
    Destination to = {lane_index() == 0 ? float2{turn.x, -turn.y} : float2{turn.y, turn.x},
                      nullptr};
    if (kv_head >= 0) {
      to.cached = (is_value ? text.values : text.keys) + element + lane_index() % 2 +
                  cache_index(s, text.capacity, 0, kv_head - is_value * s.kv_heads, step_.position);
    }
    return to;
  }

  __device__ void collect_x(const float* from, int norm) {
    collect_for_norm([&](int at) { return collect(from + at); },
                     model_.gains + norm * shape().width, shape().width, input_);
  }

  __device__ void collect_layer_input(int layer) {
    if (layer > 0) return collect_x(last_result(), 2 * layer);
    const auto embedded = [&](int at) {
      const auto* four =
          reinterpret_cast<const FourWeights<Weight>*>(model_.embedding.row(token_) + at);
      return scaled(model_.embedding.scale(token_), widen4(*four));
    };
    collect_for_norm(embedded, model_.gains, shape().width, input_);
  }

  // x += matrix * input, and the new x is posted.
  template <int kSteps, class Fill>
  __device__ void add_product(const Matrix<Weight>& matrix, const Cut& cut, float* to, Fill fill) {
    multiply<false, kSteps>(
        matrix, cut, warp_, input_, 0, reader_, fill, [&](int pair, int row, float2 y) {
          if (lane_index() >= 2) return;
          post(to + row + lane_index(), residual_[2 * pair + lane_index()] += mine_of(y));
        });
  }

  const Model<Weight>& model_;
  const Step& step_;
  int warp_, token_;
  float *input_, *residual_;
  float* mail_;  // this layer's
  Reader reader_;
  Task first_task_;
  Destination first_destination_;
};

// Each block posts its best token, and the first takes the best of those.
__device__ inline void choose_token(const Step& step, Candidate mine) {
  const auto sync = [] { sync_computing_threads(); };
  float* candidates = step.mail + step.plan.candidates_at;
  mine = best_in_warps(mine, kWarps, sync);
  if (threadIdx.x < 4) {
    post(candidates + 4 * blockIdx.x + threadIdx.x,
         threadIdx.x == 0 ? mine.score : static_cast<float>(mine.token));
  }
  if (blockIdx.x != 0) return;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += kThreads) {
    const float4 other = collect(candidates + 4 * block);
    mine = better(mine, {other.x, static_cast<int>(other.y)});
  }
  mine = best_in_warps(mine, kWarps, sync);
  if (threadIdx.x == 0) step.sequence.tokens[step.position + 1] = mine.token;
}

template <class Weight>
__global__ void __launch_bounds__(kThreads + 32, 1)
    decode_step(const __grid_constant__ Model<Weight> model, const __grid_constant__ Step step) {
#if __CUDA_ARCH__ >= 900
  extern __shared__ __align__(128) char decoder_memory[];
  const int warp = warp_index();
  if (threadIdx.x == kThreads) make_ring(decoder_memory, step.plan);
  __syncthreads();

  if (warp < 0) {
    if (ptx::elect_one()) load_pages(model, step, decoder_memory);
    return;
  }
  Stages<Weight> stages(model, step, decoder_memory, warp);
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < step.plan.token_words / 4;
       i += gridDim.x * kThreads) {
    reinterpret_cast<uint4*>(step.next_mail)[i] = {kEmpty, kEmpty, kEmpty, kEmpty};
  }
#pragma unroll 1
  for (int layer = 0; layer < model.shape.layers; ++layer) {
    stages.project_qkv(layer);
    stages.attend_to_cache();
    stages.project_out(layer);
    stages.project_gate_up(layer);
    stages.project_down(layer);
  }
  choose_token(step, stages.project_logits());
#endif
}

}  // namespace decoder
