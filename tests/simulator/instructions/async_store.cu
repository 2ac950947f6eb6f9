// st.async: stores into the shared memory of any block of a cluster, counted by its mbarrier.
#include "matrix_data.cuh"

constexpr int kBlocks = 4, kThreads = 32, kWordsEach = 8;

#define STORE(type, values, offset)                                                                \
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes." type " [%0 + " offset \
               "], " values ", [%1];" ::"r"(slot),                                                 \
               "r"(remote_full), "r"(mine[0]), "r"(mine[1]), "r"(mine[2]), "r"(mine[3]),           \
               "l"(u64{mine[4]} << 32 | mine[5])                                                   \
               : "memory")

// Each thread sends its words to the same thread of a block that depends on its lane.
__global__ void exchange(const u32* in, u32* out, u32* ranks) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(16) u32 slots[kThreads][kWordsEach];
  __shared__ u64 barrier;
  const auto full = static_cast<u32>(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full) : "memory");
  asm volatile(
      "fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::
          : "memory");
  const u32 first = (blockIdx.x * kThreads + threadIdx.x) * kWordsEach,
            rank = (blockIdx.x + threadIdx.x) % kBlocks;
  const u32* mine = in + first;
  u32 slot = static_cast<u32>(__cvta_generic_to_shared(slots[threadIdx.x])), remote_full = full;
  asm("mapa.shared::cluster.u32 %0, %0, %2; mapa.shared::cluster.u32 %1, %1, %2;"
      : "+r"(slot), "+r"(remote_full)
      : "r"(rank));
  STORE("v4.b32", "{%2, %3, %4, %5}", "0");
  STORE("b64", "%6", "16");
  STORE("b32", "%3", "24");
  STORE("u32", "%5", "28");
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full),
                 "r"(u32{sizeof slots})
                 : "memory");
  }
  asm volatile(
      "{.reg .pred p; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%0], 0; "
      "@!p bra again;}" ::"r"(full)
      : "memory");
  for (int i = 0; i < kWordsEach; ++i) out[first + i] = slots[threadIdx.x][i];
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(ranks[first / 4]) : "r"(slot));
  asm("getctarank.u64 %0, %1;" : "=r"(ranks[first / 4 + 1]) : "l"(&barrier));
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

int main(int argc, char** argv) {
  const Record record(argc, argv);
  constexpr int kWords = kBlocks * kThreads * kWordsEach;
  const DeviceArray<u32> in(random_words(kWords, 1)), out(kWords), ranks(kWords / 4);
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {kBlocks, 1, 1};
  const cudaLaunchConfig_t config{kBlocks, kThreads, 0, nullptr, &cluster, 1};
  check(cudaLaunchKernelEx(&config, exchange, in.data(), out.data(), ranks.data()));
  finish_kernel();
  record.add("st.async", out.read());
  record.add("getctarank", ranks.read());
}
