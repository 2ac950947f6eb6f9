// Work in two streams that uses the same memory, with nothing to put it in order.
#include "mistake.cuh"

__global__ void add_to_all(int* values, int n, int amount) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] += amount;
}

cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  OK(cudaEventRecord(event, earlier));
  OK(cudaStreamWaitEvent(later, event));
}

template <bool kFixed>
bool no_event() {
  int *host, *values = fresh<int>(64);
  OK(cudaMallocHost(&host, 64 * sizeof(int)));
  for (int i = 0; i < 64; ++i) host[i] = i;
  cudaStream_t upload = new_stream(), compute = new_stream();
  OK(cudaMemcpyAsync(values, host, 64 * sizeof(int), cudaMemcpyHostToDevice, upload));
  if (kFixed) order(upload, compute);
  add_to_all<<<1, 64, 0, compute>>>(values, 64, 1);  // FINDING no_event: race
  return holds(values + 5, 6);
}

template <bool kFixed>
bool chunks_overlap() {
  int* values = zeros<int>(400);
  for (int first = 0; first < 300; first += 100) {
    const int n = kFixed ? 100 : 101;
    cudaStream_t stream = new_stream();
    add_to_all<<<1, 128, 0, stream>>>(values + first, n, 1);  // FINDING chunks_overlap: race
  }
  return holds(values + 100, 1);
}

// cudaMemset returns before it has run, and this kind of stream does not wait for the default one.
template <bool kFixed>
bool non_blocking() {
  cudaStream_t stream = new_stream(kFixed ? cudaStreamDefault : cudaStreamNonBlocking);
  int* values = zeros<int>(32);
  add_to_all<<<1, 32, 0, stream>>>(values, 32, 2);  // FINDING non_blocking: race
  finish();
  return holds(values, 2);
}

template <bool kFixed>
bool waits_for_wrong_stream() {
  int value = 0, *values = zeros<int>(32);
  cudaStream_t compute = new_stream(), download = new_stream();
  add_to_all<<<1, 32, 0, compute>>>(values, 32, 3);
  OK(cudaStreamSynchronize(kFixed ? compute : download));
  const cudaMemcpyKind out = cudaMemcpyDeviceToHost;
  cudaMemcpyAsync(&value, values, 4, out, download);  // FINDING waits_for_wrong_stream: race
  return value == 3;
}

// The columns interleave, so only a check of every byte can tell them apart.
__global__ void fill_column(short* matrix, int column, short value) {
  matrix[threadIdx.x * 2 + column] = value;
}

template <bool kFixed>
bool same_column() {
  int* pairs = fresh<int>(64);
  auto* matrix = reinterpret_cast<short*>(pairs);
  cudaStream_t first = new_stream(), second = new_stream();
  fill_column<<<1, 64, 0, first>>>(matrix, 0, 1);
  fill_column<<<1, 64, 0, second>>>(matrix, kFixed, 2);  // FINDING same_column: race
  return holds(pairs + 63, 0x20001);
}

// Atomics do not race with each other, and nor do stores of the same value.
__global__ void count(int* total, int* was_run) {
  atomicAdd(total, 1);
  *was_run = 1;
}

template <bool kFixed>
bool cleared_in_one_stream() {
  int *total = fresh<int>(1), *was_run = fresh<int>(1);
  cudaStream_t first = new_stream(), second = new_stream();
  OK(cudaMemsetAsync(total, 0, sizeof(int), kFixed ? nullptr : first));
  count<<<1, 32, 0, first>>>(total, was_run);
  count<<<1, 32, 0, second>>>(total, was_run);  // FINDING cleared_in_one_stream: race
  return holds(total, 64);
}

// Two launches of one executable graph are in order, whatever their streams.
template <bool kFixed>
bool two_graphs() {
  int* values = zeros<int>(32);
  cudaStream_t first = new_stream(), second = new_stream();
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  add_to_all<<<1, 32, 0, first>>>(values, 32, 1);
  OK(cudaStreamEndCapture(first, &graph));
  cudaGraphExec_t one, another;
  OK(cudaGraphInstantiate(&one, graph));
  OK(cudaGraphInstantiate(&another, graph));
  OK(cudaGraphLaunch(one, first));
  OK(cudaGraphLaunch(kFixed ? one : another, second));  // FINDING two_graphs: race
  return holds(values, 2);
}

int main(int argc, char** argv) {
  return run_mistake({MISTAKE(no_event), MISTAKE(chunks_overlap), MISTAKE(non_blocking),
                      MISTAKE(waits_for_wrong_stream), MISTAKE(same_column),
                      MISTAKE(cleared_in_one_stream), MISTAKE(two_graphs)},
                     argc, argv);
}
