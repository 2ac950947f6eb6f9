// Variant "fastest": whichever kernel suits this shape and this card.
#pragma once

#include <functional>
#include <string>

#include "../06-matmul/tuned.cuh"
#include "../23-tensor-cores/target.cuh"
#include "fused_mma_sync.cuh"
#include "fused_wgmma.cuh"

namespace fastest {

// How to compute one shape of product. Make it once, and run it for any number of products.
struct Plan {
  std::string description;
  std::function<void(FloatMatrix a, FloatMatrix b, FloatMatrix c)> multiply;
};

// A rough time in microseconds on an H100, for a kernel that takes `step_us` for 64 of k.
inline double estimate_us(int m, int n, int k, double step_us) {
  constexpr double kLaunchesUs = 18, kRowUs = 0.0004, kTileEndUs = 6, kBytesPerUs = 2.7e6;
  const double split_bytes = 8.0 * m * k + 12.0 * k * n;  // B is read twice.
  const int tiles = ceil_div(m, fused_wgmma::kTile) * ceil_div(n, fused_wgmma::kTile);
  const double tile_us = ceil_div(k, kBox) * step_us + kTileEndUs;
  return kLaunchesUs + m * kRowUs + split_bytes / kBytesPerUs +
         ceil_div(tiles, sm_count()) * tile_us;
}

// The A100, H100 and B200 families. On other cards, FP16 products with FP32 sums run at only two
// to four times the rate of the CUDA cores, and we need three of them.
inline bool has_fast_tensor_cores() {
  const int card = compute_capability();
  return card == 80 || card / 10 == 9 || card / 10 == 10;
}

inline Plan choose_plan(int m, int n, int k) {
  const sgemm::Plan plain = sgemm::choose_plan(m, n, k);
  if (why_not(Target::kWgmma).empty()) {
    if (estimate_us(m, n, k, 0.95) < plain.estimated_us) return {"wgmma", fused_wgmma::multiply};
  } else if (why_not(Target::kMmaSync).empty() && has_fast_tensor_cores()) {
    if (estimate_us(m, n, k, 3) < plain.estimated_us) return {"mma-sync", fused_mma_sync::multiply};
  }
  return {"CUDA cores", [plain](FloatMatrix a, FloatMatrix b, FloatMatrix c) {
            static Scratch<float> scratch;
            sgemm::multiply(plain, a.data, b.data, c.data, scratch.reserve(plain.scratch_size));
          }};
}

}  // namespace fastest
