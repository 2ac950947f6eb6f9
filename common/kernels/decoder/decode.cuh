// The tuned decoder (sm_90): a launch for each token, whose blocks never stop loading weights.
#pragma once

#include "../../ptx/hopper_launch.cuh"
#include "step.cuh"

namespace decoder {

// Plans for the current GPU. cudaErrorNotSupported means that the kernel was compiled for a card
// before sm_90, or that there is too little shared memory for this shape.
template <class Weight>
cudaError_t plan_decoding(const Model<Weight>& model, Plan* plan) {
  if (why_unsupported(model.shape)) return cudaErrorInvalidValue;
  int sms = 0, shared_limit = 0;
  cudaFuncAttributes compiled;
  RETURN_IF_FAILED(get_attribute(cudaDevAttrMultiProcessorCount, &sms));
  RETURN_IF_FAILED(get_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, &shared_limit));
  RETURN_IF_FAILED(cudaFuncGetAttributes(&compiled, decode_step<Weight>));
  shared_limit -= round_up(static_cast<int>(compiled.sharedSizeBytes), 128);
  *plan = make_plan(model, sms, shared_limit);
  if (compiled.ptxVersion < 90 || plan->slots < kLeastSlots) return cudaErrorNotSupported;
  return allow_shared_bytes(decode_step<Weight>, shared_limit);
}

// Two sets of mailboxes: a launch uses one, and empties the other for the next.
inline size_t workspace_bytes(const Plan& plan) { return 2 * sizeof(float) * plan.token_words; }

// Runs `count` steps from position `first`. Each writes a row of `logits`, and the next token.
template <class Weight>
cudaError_t decode(const Model<Weight>& model, const Plan& plan, const Sequence& sequence,
                   int first, int count, float* logits, void* workspace, cudaStream_t stream) {
  if (first < 0 || count < 0 || count > sequence.capacity - first) return cudaErrorInvalidValue;
  ptx::Launch how = {dim3(plan.blocks), kThreads + 32, static_cast<size_t>(plan.shared_bytes)};
  how.stream = stream;
  how.cooperative = true;

  Step step = {};
  step.plan = plan;
  // Every mailbox has to be emptied, so there are no more than these steps need.
  int parts = 1;
  for (int keys = first + 1; keys <= first + count; ++keys) {
    parts = std::max(parts, split_keys(plan, model.shape, keys).parts);
  }
  lay_out_mail(step.plan, model.shape, parts);
  RETURN_IF_FAILED(cudaMemsetAsync(workspace, 0xFF, workspace_bytes(step.plan) / 2, stream));
  step.sequence = sequence;
  step.score_scale = 1 / (std::log(2.0f) * std::sqrt(static_cast<float>(model.shape.head_size)));
  step.mail = static_cast<float*>(workspace);
  step.next_mail = step.mail + step.plan.token_words;
  for (int i = 0; i < count; ++i) {
    step.position = first + i;
    step.logits = logits + static_cast<size_t>(i) * model.shape.vocabulary;
    step.split = split_keys(plan, model.shape, step.position + 1);
    RETURN_IF_FAILED(ptx::launch(decode_step<Weight>, how, model, step));
    std::swap(step.mail, step.next_mail);
  }
  return cudaSuccess;
}

}  // namespace decoder
