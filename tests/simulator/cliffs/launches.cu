// Other ways to launch the same work, and to move its data.
#include <algorithm>
#include <cstdio>

#include "pair.cuh"

__global__ void add_one(const int* in, int* out) { out[global_index()] = in[global_index()] + 1; }

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  return stream;
}

// Each launch changes the next one's input, so that none is skipped as a repeat.
static void add_often(int* a, int* b, int count, int launches, cudaStream_t stream = nullptr) {
  for (int launch = 0; launch < launches; ++launch, std::swap(a, b))
    add_one<<<count / kThreads, kThreads, 0, stream>>>(a, b);
}

PAIR(in_place) {
  int* const a = zeros<int>(kElements);
  add_often(a, other ? a : zeros<int>(kElements), kElements, 4);
}

PAIR(managed_memory) {
  const auto make = other ? managed<int> : zeros<int>;
  add_often(make(kElements), make(kElements), kElements, 4);
}

PAIR(two_streams) {
  for (int half = 0; half < 2; ++half) {
    add_often(zeros<int>(kElements / 2), zeros<int>(kElements / 2), kElements / 2, 4,
              other ? new_stream() : nullptr);
  }
}

PAIR(pinned_chunks) {
  constexpr int kChunks = 16, kChunk = kElements / kChunks;
  std::vector<int> pageable(other ? 0 : kElements);
  int *host = pageable.data(), *const device = unwritten<int>(kElements);
  if (other) cudaMallocHost(&host, kElements * sizeof(int));
  allocated_bytes += kElements * sizeof(int);
  std::fill_n(host, kElements, 1);
  for (int first = 0; first < kElements; first += kChunk) {
    cudaStream_t stream = other ? new_stream() : nullptr;
    cudaMemcpyAsync(device + first, host + first, kChunk * sizeof(int), cudaMemcpyDefault, stream);
    add_often(device + first, device + first, kChunk, 2, stream);
    cudaMemcpyAsync(host + first, device + first, kChunk * sizeof(int), cudaMemcpyDefault, stream);
  }
  cudaDeviceSynchronize();
}

PAIR(managed_ping_pong) {
  constexpr int kCount = 1 << 14, kTurns = 500;
  std::vector<int> copy(kCount);
  int* const data = other ? managed<int>(kCount) : zeros<int>(kCount);
  int* const host = other ? data : copy.data();
  for (int turn = 0; turn < kTurns; ++turn) {
    add_often(data, data, kCount, 1);
    other ? cudaDeviceSynchronize()
          : cudaMemcpy(host, data, sizeof(int) * kCount, cudaMemcpyDefault);
    for (int i = 0; i < kCount; ++i) ++host[i];
    if (!other) cudaMemcpy(data, host, sizeof(int) * kCount, cudaMemcpyDefault);
  }
}

constexpr int kTinyLaunches = 10000;

PAIR(graph_launches) {
  constexpr int kNodes = 100;
  int *const a = zeros<int>(kThreads), *const b = zeros<int>(kThreads);
  if (!other) return add_often(a, b, kThreads, kTinyLaunches);
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_often(a, b, kThreads, kNodes, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  for (int launch = 0; launch < kTinyLaunches / kNodes; ++launch) cudaGraphLaunch(ready, stream);
}

PAIR(events_between_streams) {
  int* const a = zeros<int>(kThreads);
  const cudaStream_t streams[] = {other ? new_stream() : nullptr, other ? new_stream() : nullptr};
  for (int launch = 0; launch < kTinyLaunches; ++launch) {
    add_often(a, a, kThreads, 1, streams[launch % 2]);
    if (!other) continue;
    cudaEvent_t done = nullptr;
    cudaEventCreate(&done);
    cudaEventRecord(done, streams[launch % 2]);
    cudaStreamWaitEvent(streams[1 - launch % 2], done);
  }
}

PAIR(stream_for_each_launch) {
  int* const a = zeros<int>(kTinyLaunches / 4 * kThreads);
  for (int launch = 0; launch < kTinyLaunches / 4; ++launch) {
    int* const own = a + launch * kThreads;
    add_often(own, own, kThreads, 1, other ? new_stream() : nullptr);
  }
}

PAIR(stream_ordered_allocations) {
  cudaStream_t stream = other ? new_stream() : nullptr;
  int* const in = zeros<int>(kThreads);
  for (int launch = 0; launch < kTinyLaunches; ++launch) {
    int* out = nullptr;
    other ? cudaMallocAsync(&out, kThreads * sizeof(int), stream)
          : cudaMalloc(&out, kThreads * sizeof(int));
    add_often(in, out, kThreads, 1, stream);
    other ? cudaFreeAsync(out, stream) : cudaFree(out);
  }
}

PAIR(tiny_async_copies) {
  constexpr int kCopies = 50000;
  std::vector<int> pageable(kCopies);
  int *host = pageable.data(), *const device = unwritten<int>(kCopies);
  if (other) cudaMallocHost(&host, kCopies * sizeof(int));
  std::fill_n(host, kCopies, 1);
  cudaStream_t stream = other ? new_stream() : nullptr;
  for (int i = 0; i < kCopies; ++i)
    cudaMemcpyAsync(device + i, host + i, sizeof(int), cudaMemcpyHostToDevice, stream);
}

PAIR(pitched_copies) {
  constexpr size_t kRow = 1000 * sizeof(int), kPitch = 1024 * sizeof(int), kRows = 4096;
  std::vector<char> host(kRow * kRows);
  allocated_bytes += host.size();
  char* const device = unwritten<char>(kPitch * kRows);
  const size_t pitch = other ? kPitch : kRow;
  for (int turn = 0; turn < 4; ++turn) {
    cudaMemcpy2D(device, pitch, host.data(), kRow, kRow, kRows, cudaMemcpyHostToDevice);
    cudaMemcpy2D(host.data(), kRow, device, pitch, kRow, kRows, cudaMemcpyDeviceToHost);
  }
}

PAIR(blocks_of_one_warp) {
  const int threads = other ? 32 : kThreads;
  add_one<<<kElements / threads, threads>>>(zeros<int>(kElements), unwritten<int>(kElements));
}

constexpr int kOrder = 512;

__global__ void square(const float* a, float* c) {
  const int row = global_index() / kOrder, column = global_index() % kOrder;
  float sum = 0;
  for (int k = 0; k < kOrder; ++k) sum += a[row * kOrder + k] * a[k * kOrder + column];
  c[global_index()] = sum;
}

PAIR(managed_product) {
  const auto make = other ? managed<float> : zeros<float>;
  square<<<kOrder * kOrder / kThreads, kThreads>>>(make(kOrder * kOrder), make(kOrder * kOrder));
}

__global__ void transpose_bits(const int* in, int* out) {
  constexpr int kSide = 2048;
  const int i = global_index();
  out[i % kSide * kSide + i / kSide] = in[i] + scrambled(i) % 2;
}

PAIR(stream_with_scattered_stores) {
  transpose_bits<<<kBlocks, kThreads, 0, other ? new_stream() : nullptr>>>(zeros<int>(kElements),
                                                                           zeros<int>(kElements));
}

PAIR(host_functions) {
  int* const a = zeros<int>(kThreads);
  cudaStream_t stream = new_stream();
  for (int launch = 0; launch < kTinyLaunches / 2; ++launch) {
    add_often(a, a, kThreads, 1, stream);
    if (other)
      cudaLaunchHostFunc(
          stream, [](void*) {}, nullptr);
  }
}

PAIR(many_managed_arrays) {
  for (int launch = 0; launch < kTinyLaunches / 2; ++launch) {
    int* const a = other ? managed<int>(kThreads) : zeros<int>(kThreads);
    add_often(a, a, kThreads, 1);
    cudaDeviceSynchronize();
  }
}

__global__ void divide(float* data, float by) { data[global_index()] /= by; }

PAIR(wrong_nans) { divide<<<kBlocks, kThreads>>>(zeros<float>(kElements), other ? 0 : 1); }

__global__ void add_and_print(int* data, int printers) {
  if (++data[global_index()] > 0 && threadIdx.x < printers) printf("%s", "");
}

PAIR(printf_in_each_block) { add_and_print<<<kBlocks, kThreads>>>(zeros<int>(kElements), other); }

PAIR(waits_among_many_streams) {
  constexpr int kStreams = 500;
  std::vector<cudaStream_t> streams(kStreams);
  if (other) std::generate(streams.begin(), streams.end(), new_stream);
  int* const a = zeros<int>(kThreads);
  for (int launch = 0; launch < kTinyLaunches / 2; ++launch) {
    add_often(a, a, kThreads, 1, streams[launch % kStreams]);
    cudaDeviceSynchronize();
  }
}

PAIR(many_readers_in_streams) {
  constexpr int kStreams = 256;
  std::vector<cudaStream_t> streams(kStreams);
  if (other) std::generate(streams.begin(), streams.end(), new_stream);
  int *const in = zeros<int>(kThreads), *const out = unwritten<int>(kTinyLaunches * kThreads);
  for (int launch = 0; launch < kTinyLaunches; ++launch)
    add_often(in, out + launch * kThreads, kThreads, 1, streams[launch % kStreams]);
}

PAIR(host_beside_a_copy) {
  constexpr int kSlot = 256, kSlots = 4000;
  std::vector<int> pageable(2 * kSlot);
  int *host = pageable.data(), *const device = unwritten<int>(kSlot);
  if (other) cudaMallocHost(&host, 2 * kSlot * sizeof(int));
  cudaStream_t stream = new_stream();
  for (int turn = 0; turn < kSlots; ++turn) {
    int* const slot = host + turn % 2 * kSlot;
    std::fill_n(slot, kSlot, turn);
    cudaStreamSynchronize(stream);
    cudaMemcpyAsync(device, slot, kSlot * sizeof(int), cudaMemcpyHostToDevice, stream);
    add_often(device, device, kSlot, 1, stream);
  }
}
