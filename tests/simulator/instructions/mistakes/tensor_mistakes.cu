// Small tensor core kernels that are right unless the argument names a mistake to make.
#include <mma.h>

#include <algorithm>

#include "../../../../common/ptx/tensor_map.cuh"
#include "../record.cuh"

enum Mistake {
  kNone,
  kUnwrittenRow,
  kUnwrittenDepth,
  kPartOfWarp,
  kLaneAddress,
  kOddStride,
  kPastMatrix,
  kNoLoadWait,
  kNoProductWait,
  kEarlyRefill,
  kNoStoreWait,
  kPastOperand,
  kBlankMap,
  kMisalignedBox,
  kNoProductFence,
  kUnfencedOperand,
  kUnfencedStore,
  kEarlyFence,
  kRaggedBulkCopy,
};
const std::vector<std::string> kNames = {
    "none",
    "unwritten-row",
    "unwritten-depth",
    "part-of-warp",
    "lane-address",
    "odd-stride",
    "past-matrix",
    "no-load-wait",
    "no-product-wait",
    "early-refill",
    "no-store-wait",
    "past-operand",
    "blank-map",
    "misaligned-box",
    "no-product-fence",
    "unfenced-operand",
    "unfenced-store",
    "early-fence",
    "ragged-bulk-copy",
};

// Multiplies 5 x 16 ones by 16 x 16 ones. The other rows of A are never written, which is harmless.
__global__ void ragged_wmma(const half* ones, float* out, Mistake mistake) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half a[16][16];
  __shared__ __align__(32) float c[16][16];
  const int lane = threadIdx.x;
  if (lane < (mistake == kUnwrittenDepth ? 15 : 16)) {
    for (int row = 0; row < 5; ++row) a[row][lane] = ones[lane];
  }
  __syncwarp();
  if (mistake == kPartOfWarp && lane >= 16) return;
  fragment<matrix_a, 16, 16, 16, half, row_major> a_part;
  fragment<matrix_b, 16, 16, 16, half, row_major> b_part;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  load_matrix_sync(a_part, &a[0][0], 16);
  const int start = mistake == kLaneAddress  ? 16 * lane
                    : mistake == kPastMatrix ? 64 * 64 - 128
                                             : 0;
  load_matrix_sync(b_part, ones + start, mistake == kOddStride ? 17 : 16);
  mma_sync(sums, a_part, b_part, sums);
  store_matrix_sync(&c[0][0], sums, 16, mem_row_major);
  __syncwarp();
  if (lane < (mistake == kUnwrittenRow ? 6 : 5)) out[lane] = c[lane][lane];
}

__device__ u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void fence_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Loads a box of 64 x 64 ones, multiplies it by itself, and stores it back.
__global__ void hopper_pipeline(const __grid_constant__ CUtensorMap map, float* out,
                                Mistake mistake) {
  __shared__ __align__(1024) half box[64][64];
  __shared__ u64 barrier;
  const u32 tile = shared_address(box), full = shared_address(&barrier);
  const bool leads = threadIdx.x == 0;
  if (leads) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full) : "memory");
  __syncthreads();
  if (leads) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 8192;" ::"r"(full) : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{0, 0}], [%2];" ::"r"(tile + (mistake == kMisalignedBox ? 64 : 0)),
        "l"(&map), "r"(full)
        : "memory");
  }
  if (mistake != kNoLoadWait) {
    asm volatile(
        "{.reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra "
        "again;}" ::"r"(full)
        : "memory");
  }

  if (mistake != kNoLoadWait) box[threadIdx.x % 64][threadIdx.x / 64] = 1;
  if (mistake != kUnfencedOperand) fence_proxy();
  __syncthreads();

  const u64 stride = mistake == kPastOperand ? 2048 : 1024;
  const u64 descriptor = (tile & 0x3ffff) / 16 | stride / 16 << 32 | 1ULL << 62;
  float sums[4] = {};
  if (mistake != kNoProductFence) asm volatile("wgmma.fence.sync.aligned;");
  for (int step = 0; step < 2; ++step) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(descriptor + 2 * step));
    asm volatile("wgmma.commit_group.sync.aligned;");
  }
  asm volatile("wgmma.wait_group.sync.aligned 1;" : "+f"(sums[0])::"memory");
  if (mistake == kNoProductWait) out[threadIdx.x] = sums[0];
  if (mistake == kEarlyRefill && leads) box[0][16] = 2;
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sums[0])::"memory");
  out[threadIdx.x] = sums[0];

  // The leader's wait speaks for the whole warpgroup.
  if (leads) {
    box[63][0] = 3;
    if (mistake != kUnfencedStore) fence_proxy();
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1];" ::"l"(&map),
        "r"(tile)
        : "memory");
    asm volatile("cp.async.bulk.commit_group;");
    if (mistake != kNoStoreWait) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    box[1][0] = 4;
  }
}

// Here one thread fences for all. That is enough, provided that it comes after the barrier.
__global__ void bulk_store(float* out, Mistake mistake) {
  __shared__ __align__(16) float values[64];
  values[threadIdx.x] = threadIdx.x;
  if (threadIdx.x == 0 && mistake == kEarlyFence) fence_proxy();
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (mistake != kEarlyFence) fence_proxy();
  const u32 bytes = mistake == kRaggedBulkCopy ? 252 : 256;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out),
               "r"(shared_address(values)), "r"(bytes)
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

CUtensorMap map_of(void* matrix) {
  const cuuint64_t sizes[] = {64, 64}, strides[] = {128};
  const u32 box[] = {64, 64}, steps[] = {1, 1};
  CUtensorMap map{};
  ptx::find_tensor_map_encoder()(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, strides,
                                 box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                 CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

int main(int argc, char** argv) {
  const auto name = std::find(kNames.begin(), kNames.end(), argc == 2 ? argv[1] : "");
  if (name == kNames.end()) return 2;
  const auto mistake = static_cast<Mistake>(name - kNames.begin());
  const DeviceArray<half> ones(std::vector<half>(64 * 64, half(1.0F)));
  const DeviceArray<float> small(32), large(128);
  bulk_store<<<1, 64>>>(large.data(), mistake);
  finish_kernel();
  ragged_wmma<<<1, 32>>>(ones.data(), small.data(), mistake);
  finish_kernel();
  hopper_pipeline<<<1, 128>>>(mistake == kBlankMap ? CUtensorMap{} : map_of(ones.data()),
                              large.data(), mistake);
  finish_kernel();
  const std::vector<float> sums = large.read();
  std::printf("%g, and %td sums of 32\n", small.read()[4],
              std::count(sums.begin(), sums.end(), 32.0F));
}
