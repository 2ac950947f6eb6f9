// Top-p sampling draws only from the likeliest tokens, as many as it takes for their probabilities
// to add up to p. That needs no sorting. A token is one of them if the tokens likelier than it add
// up to less than p; if they do not, draw again from those alone.
#pragma once

#include "block.cuh"

// One block. It follows the step at `position`, whose choice it may replace.
__global__ void __launch_bounds__(1024)
    keep_top_p(const float* logits, int vocabulary, decoder::Sequence text, int position, float p) {
  int chosen = text.tokens[position + 1];
  float largest = -INFINITY;
  for (int token = threadIdx.x; token < vocabulary; token += blockDim.x) {
    largest = fmaxf(largest, logits[token]);
  }
  largest = block_max(largest);

  while (logits[chosen] < largest) {
    const float bar = logits[chosen];
    float likelier = 0, all = 0;
    Candidate next;
    for (int token = threadIdx.x; token < vocabulary; token += blockDim.x) {
      const float logit = logits[token], weight = expf((logit - largest) / text.temperature);
      all += weight;
      if (!(logit > bar)) continue;
      likelier += weight;
      const float score = decoder::score(logit, token, position, text.temperature, text.seed);
      if (score > next.score) next = {score, token};
    }
    if (block_sum(likelier) < p * block_sum(all)) break;
    chosen = best_in_block(next).token;
  }
  if (threadIdx.x == 0) text.tokens[position + 1] = chosen;
}
