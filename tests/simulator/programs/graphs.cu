// A graph captured from two streams, and one built node by node and then changed.
#include "support.cuh"

constexpr int kCount = 70;

__global__ void scale_and_add(int* data, int factor, int term) {
  data[threadIdx.x] = (data[threadIdx.x] * factor + term) % 100003;
}

__global__ void subtract(const int* a, const int* b, int* out) {
  out[threadIdx.x] = a[threadIdx.x] - b[threadIdx.x];
}

void print_first(void* values) { printf("the host node sees %d\n", *static_cast<int*>(values)); }

cudaGraph_t capture(cudaStream_t stream, int* data, int* pinned, int factor) {
  cudaStream_t side;
  cudaEvent_t fork, join;
  OK(cudaStreamCreate(&side));
  OK(cudaEventCreate(&fork));
  OK(cudaEventCreate(&join));
  int* copy = fresh<int>(kCount);
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMemcpyAsync(copy, data, kCount * sizeof(int), cudaMemcpyDeviceToDevice, stream));
  OK(cudaEventRecord(fork, stream));
  OK(cudaStreamWaitEvent(side, fork));
  scale_and_add<<<1, kCount, 0, stream>>>(data, factor, 1);
  scale_and_add<<<1, kCount, 0, side>>>(copy, 2, 5);
  OK(cudaEventRecord(join, side));
  OK(cudaStreamWaitEvent(stream, join));
  subtract<<<1, kCount, 0, stream>>>(data, copy, data);
  OK(cudaMemcpyAsync(pinned, data, sizeof(int), cudaMemcpyDeviceToHost, stream));
  OK(cudaLaunchHostFunc(stream, print_first, pinned));
  cudaGraph_t graph;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void captured(cudaStream_t stream) {
  int *data = scrambled<int>(kCount, 100), *pinned;
  OK(cudaMallocHost(&pinned, sizeof(int)));
  cudaGraph_t graph = capture(stream, data, pinned, 7);
  print_hash("a capture runs nothing", data, kCount);
  size_t nodes = 0, roots = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  printf("%zu nodes, %zu root\n", nodes, roots);

  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, stream));
  cudaGraphExecUpdateResultInfo outcome;
  OK(cudaStreamSynchronize(stream));
  OK(cudaGraphExecUpdate(executable, capture(stream, data, pinned, 11), &outcome));
  OK(cudaGraphLaunch(executable, stream));
  print_hash("after three launches", data, kCount);
  OK(cudaGraphExecDestroy(executable));
}

void built(cudaStream_t stream) {
  int *data = fresh<int>(kCount), factor = 3, term = 4;
  static int host[kCount];
  cudaGraph_t graph, clone;
  cudaGraphNode_t fill, kernel, copy;
  OK(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams filling = {data, 0, 1234, sizeof(int), kCount, 1};
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  void* arguments[] = {&data, &factor, &term};
  cudaKernelNodeParams launch = {
      reinterpret_cast<void*>(scale_and_add), 1, kCount, 0, arguments, nullptr};
  OK(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, host, data, sizeof host,
                              cudaMemcpyDeviceToHost));
  factor = 10;  // the node has its own copy

  const auto run = [&](const char* name, cudaGraphExec_t executable) {
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    printf("%s: %d\n", name, host[kCount - 1]);
  };
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  run("as built", executable);
  OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  run("with a new argument", executable);
  OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
  run("without the kernel", executable);
  OK(cudaGraphKernelNodeGetParams(kernel, &launch));
  printf("the graph still has factor %d\n", *static_cast<int*>(launch.kernelParams[1]));
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphInstantiate(&executable, clone));
  run("cloned", executable);
}

void with_its_own_memory(cudaStream_t stream) {
  int *data = scrambled<int>(kCount, 100), *temporary;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  OK(cudaMallocAsync(&temporary, kCount * sizeof(int), stream));
  OK(cudaMemsetAsync(temporary, 1, kCount * sizeof(int), stream));
  subtract<<<1, kCount, 0, stream>>>(data, temporary, data);
  OK(cudaFreeAsync(temporary, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, stream));
  print_hash("with a temporary", data, kCount);
  OK(cudaGraphExecDestroy(executable));
}

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  captured(stream);
  built(stream);
  with_its_own_memory(stream);
}
