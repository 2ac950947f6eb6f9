// cp.async.bulk.tensor, and which tensor maps the driver accepts.
#include "../../../common/ptx/tensor_map.cuh"
#include "matrix_data.cuh"
#include "record.cuh"

constexpr int kTensorWords = 8192, kTileWords = 1024;

struct Copy {
  const char* name;
  CUtensorMapDataType type;
  u32 element_bytes;
  u32 rank;
  cuuint64_t sizes[5], strides[4];
  u32 box[5];
  int corner[5];
  int swizzle = 0, fill = 0;
  u32 steps[5] = {1, 1, 1, 1, 1};
  u32 tile_offset = 0;
  int interleave = 0;
};

enum Action { kLoad, kMulticast, kStore, kAdd, kMaximum };

#define COPY(rank, place)                                                                        \
  if (action == kLoad) {                                                                         \
    ISSUE("cp.async.bulk.tensor." rank                                                           \
          ".shared::cluster.global.mbarrier::complete_tx::bytes"                                 \
          " [%0], [%1, " place "], [%2];");                                                      \
  } else if (action == kMulticast) {                                                             \
    ISSUE("cp.async.bulk.tensor." rank                                                           \
          ".shared::cluster.global.tile.mbarrier::complete_tx::bytes"                            \
          ".multicast::cluster [%0], [%1, " place "], [%2], 3;");                                \
  } else if (action == kStore) {                                                                 \
    ISSUE("cp.async.bulk.tensor." rank ".global.shared::cta.bulk_group [%1, " place "], [%0];"); \
  } else if (action == kAdd) {                                                                   \
    ISSUE("cp.reduce.async.bulk.tensor." rank ".global.shared::cta.add.bulk_group [%1, " place   \
          "], [%0];");                                                                           \
  } else {                                                                                       \
    ISSUE("cp.reduce.async.bulk.tensor." rank ".global.shared::cta.max.bulk_group [%1, " place   \
          "], [%0];");                                                                           \
  }
#define ISSUE(text)                                                                             \
  asm volatile(text ::"r"(box), "l"(&map), "r"(full), "r"(copy.corner[0]), "r"(copy.corner[1]), \
               "r"(copy.corner[2]), "r"(copy.corner[3]), "r"(copy.corner[4])                    \
               : "memory")

// Two blocks form a cluster. The first copies, and each then saves its whole tile.
__global__ void run_copy(const __grid_constant__ CUtensorMap map, Copy copy, Action action,
                         u32 bytes, u32* tiles) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) u32 tile[kTileWords];
  __shared__ u64 barrier;
  const auto box = static_cast<u32>(__cvta_generic_to_shared(tile)) + copy.tile_offset;
  const auto full = static_cast<u32>(__cvta_generic_to_shared(&barrier));
  const bool receives = action == kMulticast || (action == kLoad && blockIdx.x == 0);
  u32* saved = tiles + blockIdx.x * kTileWords;
  for (int i = threadIdx.x; i < kTileWords; i += blockDim.x) tile[i] = saved[i];
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full) : "memory");
  asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (threadIdx.x == 0 && receives) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full), "r"(bytes)
                 : "memory");
  }
  if (threadIdx.x == 0 && blockIdx.x == 0) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their asm.
    switch (copy.rank) {
      case 1:
        COPY("1d", "{%3}") break;
      case 2:
        COPY("2d", "{%3, %4}") break;
      case 3:
        COPY("3d", "{%3, %4, %5}") break;
      default:
        COPY("5d", "{%3, %4, %5, %6, %7}")
    }
    // NOLINTEND(bugprone-branch-clone)
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  }
  // The limit turns a wrong count of bytes into a wrong result, where a GPU would hang.
  u32 arrived = !receives;
  for (int tries = 0; !arrived && tries < 100000; ++tries) {
    asm volatile(
        "{.reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.b32 %0, 1, 0, "
        "p;}"
        : "=r"(arrived)
        : "r"(full)
        : "memory");
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  for (int i = threadIdx.x; i < kTileWords; i += blockDim.x)
    saved[i] = arrived ? tile[i] : ~tile[i];
#endif
}

CUresult encode(CUtensorMap* map, const Copy& copy, void* tensor) {
  return ptx::find_tensor_map_encoder()(
      map, copy.type, copy.rank, tensor, copy.sizes, copy.strides, copy.box, copy.steps,
      CUtensorMapInterleave(copy.interleave), CUtensorMapSwizzle(copy.swizzle),
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(copy.fill));
}

void run(const Record& record, const Copy& copy, Action action) {
  std::vector<u32> words = random_words(kTensorWords, 1);
  // Some words lie midway between two tf32 values.
  for (int i = 0; i < kTensorWords; i += 7) words[i] = (words[i] & ~0x1fffU) | 0x1000;
  const DeviceArray<u32> tensor(words), tiles(random_words(2 * kTileWords, 2));
  CUtensorMap map;
  if (encode(&map, copy, tensor.data()) != CUDA_SUCCESS) check(cudaErrorInvalidValue);
  u32 bytes = copy.element_bytes * copy.box[0];  // the innermost step is ignored
  for (u32 i = 1; i < copy.rank; ++i) bytes *= (copy.box[i] + copy.steps[i] - 1) / copy.steps[i];
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, 64, 0, nullptr, &cluster, 1};
  check(cudaLaunchKernelEx(&config, run_copy, map, copy, action, bytes, tiles.data()));
  finish_kernel();
  const char* const names[] = {"load ", "multicast ", "store ", "add ", "maximum "};
  record.add(names[action] + std::string(copy.name),
             action <= kMulticast ? tiles.read() : tensor.read());
}

constexpr auto kU8 = CU_TENSOR_MAP_DATA_TYPE_UINT8, kS32 = CU_TENSOR_MAP_DATA_TYPE_INT32;
constexpr auto kF16 = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, kBf16 = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
constexpr auto kF32 = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, kF64 = CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
constexpr auto kTf32 = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
               kF32Ftz = CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ;

// Starts from a valid map and changes one thing at a time.
void record_validation(const Record& record) {
  const DeviceArray<u32> tensor(kTensorWords);
  const Copy valid{"", kF16, 2, 3, {64, 8, 4, 1, 1}, {128, 1024, 4096, 4096}, {16, 4, 2, 1, 1}, {}};
  const auto attempt = [&](const char* name, void (*change)(Copy&, char*&)) {
    Copy copy = valid;
    char* address = reinterpret_cast<char*>(tensor.data());
    change(copy, address);
    CUtensorMap map;
    record.add(name, std::vector<u32>(1, encode(&map, copy, address)));
  };
#define TRY(...)                  \
  attempt("encode " #__VA_ARGS__, \
          []([[maybe_unused]] Copy& c, [[maybe_unused]] char*& address) { __VA_ARGS__; })
  TRY(c.rank = 0);
  TRY(c.rank = 1);
  TRY(c.rank = 5);
  TRY(c.rank = 6);
  TRY(address += 8);
  TRY(address += 16);
  TRY(address = nullptr);
  TRY(c.sizes[1] = 0);
  TRY(c.sizes[2] = 1ULL << 32);
  TRY(c.sizes[2] = (1ULL << 32) + 1);
  TRY(c.strides[0] = 136);
  TRY(c.strides[0] = 16);
  TRY(c.strides[0] = 0);
  TRY(c.strides[1] = 1ULL << 40);
  TRY(c.box[0] = 4);
  TRY(c.box[1] = 0);
  TRY(c.box[1] = 256);
  TRY(c.box[1] = 257);
  TRY(c.box[0] = 256, c.box[1] = 227);
  TRY(c.box[0] = 256, c.box[1] = 228);
  TRY(c.box[0] = 256, c.box[1] = 229);
  TRY(c.box[0] = 256, c.box[1] = 256, c.steps[1] = 2);
  TRY(c.steps[0] = 0);
  TRY(c.steps[1] = 8);
  TRY(c.steps[1] = 9);
  TRY(c.swizzle = 1);
  TRY(c.swizzle = 1, c.box[0] = 24);
  TRY(c.swizzle = 3, c.box[0] = 72);
  TRY(c.swizzle = 4);
  TRY(c.fill = 1);
  TRY(c.fill = 1, c.type = kS32);
  TRY(c.fill = 2);
  TRY(c.type = CUtensorMapDataType(13));
  TRY(c.interleave = 1);
  TRY(c.interleave = 1, c.rank = 2);
  TRY(c.interleave = 1, c.box[0] = 4);
  TRY(c.interleave = 2);
  TRY(c.interleave = 2, c.swizzle = 1);
  TRY(c.interleave = 2, c.swizzle = 1, address += 16);
}

int main(int argc, char** argv) {
  const Record record(argc, argv);
  record_validation(record);
  const Copy both_ways[] = {
      {"1d", kU8, 1, 1, {1008}, {}, {256}, {880}},
      {"2d", kF32, 4, 2, {40, 30}, {176}, {12, 7}, {4, 5}},
      {"2d 32B", kF16, 2, 2, {96, 40}, {208}, {16, 20}, {8, 3}, 1},
      {"2d 64B", kF32, 4, 2, {48, 40}, {208}, {16, 20}, {4, 3}, 2},
      {"2d 128B", kF16, 2, 2, {96, 40}, {208}, {64, 20}, {8, 3}, 3},
      {"2d 128B past the edges", kF16, 2, 2, {88, 9}, {208}, {64, 16}, {64, 2}, 3},
      {"2d 128B ragged edge", kF16, 2, 2, {83, 9}, {208}, {64, 16}, {64, 2}, 3},
      {"2d 128B from row 3", kF16, 2, 2, {96, 40}, {208}, {64, 12}, {0, 0}, 3, 0, {1, 1}, 384},
      {"2d 128B short rows", kF16, 2, 2, {96, 40}, {208}, {16, 20}, {8, 3}, 3},
      {"2d outside", kF32, 4, 2, {40, 30}, {176}, {8, 8}, {400, 500}},
      {"3d", kF64, 8, 3, {10, 9, 8}, {96, 960}, {8, 3, 5}, {4, 7, 1}, 2},
      {"5d", kBf16, 2, 5, {16, 3, 4, 5, 3}, {32, 128, 512, 4096}, {8, 2, 3, 2, 2}, {8, 2, 0, 1, 1}},
      {"3d steps", kS32, 4, 3, {16, 20, 9}, {64, 1280}, {8, 7, 4}, {4, 15, 1}, 0, 0, {1, 3, 2}},
      {"tf32", kTf32, 4, 2, {40, 30}, {176}, {32, 30}, {0, 0}},
      {"f32 ftz", kF32Ftz, 4, 2, {40, 30}, {176}, {32, 30}, {0, 0}},
  };
  for (const Copy& copy : both_ways) {
    run(record, copy, kLoad);
    run(record, copy, kStore);
  }
  run(record, both_ways[5], kMulticast);
  for (const int i : {1, 5, 11, 12}) run(record, both_ways[i], kAdd);
  for (const int i : {5, 12}) run(record, both_ways[i], kMaximum);
  const Copy loads[] = {
      {"before the edges", kF32, 4, 2, {40, 30}, {176}, {16, 8}, {-4, -3}, 2},
      {"NaN fill f32", kF32, 4, 2, {37, 30}, {176}, {16, 8}, {32, 27}, 0, 1},
      {"NaN fill f16", kF16, 2, 2, {37, 30}, {176}, {16, 8}, {32, 27}, 0, 1},
      {"NaN fill f64", kF64, 8, 1, {5}, {}, {16}, {0}, 0, 1},
      {"inner step", kS32, 4, 2, {40, 30}, {176}, {16, 4}, {4, 2}, 0, 0, {2, 1}},
  };
  for (const Copy& copy : loads) run(record, copy, kLoad);
}
