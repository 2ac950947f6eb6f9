// overlapped (sm_90): a kernel starts while those before it still run, and fetches its weights.
#pragma once

#include "../../common/ptx/hopper_launch.cuh"
#include "../../common/ptx/prefetch.cuh"
#include "stages.cuh"

// Asks for this warp's two rows to be brought into L2, a line of 128 bytes at a time.
template <class Weight>
__device__ void prefetch_rows(const Matrix<Weight>& matrix) {
  constexpr int kLine = 128 / sizeof(Weight);
  if (first_row() >= matrix.rows) return;
  for (int i = kLine * (threadIdx.x % 32); i < 2 * matrix.columns; i += kLine * 32) {
    prefetch_to_l2(matrix.row(first_row()) + i);
  }
}

template <Stage kStage, class Weight>
__global__ void BOUNDS_OF(kStage) overlapped(Job<Weight> job, int layer) {
  // Nothing writes the weights, so it is safe to touch them early. All else must wait.
  if (kStage == kQkv) prefetch_rows(job.model.qkv.of_layer(layer));
  if (kStage == kOut) prefetch_rows(job.model.out.of_layer(layer));
  if (kStage == kGateUp) prefetch_rows(job.model.gate_up.of_layer(layer));
  if (kStage == kDown) prefetch_rows(job.model.down.of_layer(layer));
  ptx::wait_for_previous_kernel();
  ptx::let_next_kernel_start();
  run_stage<kStage>(job, layer);
}

template <class Weight>
void overlapped_step(const Job<Weight>& job, cudaStream_t stream) {
  const auto launch_early = [&](void (*kernel)(Job<Weight>, int), unsigned blocks, int layer,
                                unsigned threads = kBlock) {
    ptx::Launch how = {blocks, threads};
    how.stream = stream;
    how.early = true;
    CHECK(ptx::launch(kernel, how, job, layer));
  };
  const Shape& s = job.model.shape;
  overlapped<kEmbed><<<blocks_for(s.width, kBlock), kBlock, 0, stream>>>(job, 0);
  for (int layer = 0; layer < s.layers; ++layer) {
    launch_early(overlapped<kQkv>, blocks_for_rows(s.qkv_size()), layer);
    launch_early(overlapped<kAttend>, s.heads, layer, kLargeBlock);
    launch_early(overlapped<kOut>, blocks_for_rows(s.width), layer);
    launch_early(overlapped<kGateUp>, blocks_for_rows(2 * s.hidden), layer);
    launch_early(overlapped<kDown>, blocks_for_rows(s.width), layer);
  }
  launch_early(overlapped<kLogits>, blocks_for_rows(s.vocabulary), 0);
  launch_early(overlapped<kChoose>, 1, 0, kLargeBlock);
}
