// Reads a graph's nodes back, changes them, and draws the graph.
#include "../programs/support.cuh"

void count_call(void* calls) { ++*static_cast<int*>(calls); }

int main() {
  int* value = zeros<int>(1);
  int first_calls = 0, second_calls = 0;
  cudaGraph_t graph;
  cudaGraphNode_t fill, host, record;
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) OK(cudaEventCreate(&event));
  cudaMemsetParams fill_with = {value, 0, 7, sizeof(int), 1, 1};
  cudaHostNodeParams to_call = {count_call, &first_calls};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fill_with));
  OK(cudaGraphAddHostNode(&host, graph, &fill, 1, &to_call));
  OK(cudaGraphAddEventRecordNode(&record, graph, &host, 1, events[0]));
  OK(cudaGraphDebugDotPrint(graph, "/dev/stdout", 0));

  cudaGraphExec_t executable;
  cudaGraphInstantiateParams how = {};
  OK(cudaGraphInstantiateWithParams(&executable, graph, &how));
  fill_with = {}, to_call = {};
  OK(cudaGraphMemsetNodeGetParams(fill, &fill_with));
  OK(cudaGraphHostNodeGetParams(host, &to_call));
  fill_with.value *= 6;
  to_call.userData = &second_calls;
  OK(cudaGraphExecMemsetNodeSetParams(executable, fill, &fill_with));
  OK(cudaGraphExecHostNodeSetParams(executable, host, &to_call));
  OK(cudaGraphExecEventRecordNodeSetEvent(executable, record, events[1]));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaEventSynchronize(events[1]));
  printf("calls %d and %d, ", first_calls, second_calls);

  int result = 0, device = -1;
  char bus[16];
  OK(cudaMemcpy(&result, value, sizeof result, cudaMemcpyDefault));
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 1));
  OK(cudaDeviceGetByPCIBusId(&device, bus));
  printf("value %d, device %d\n", result, device);
}
