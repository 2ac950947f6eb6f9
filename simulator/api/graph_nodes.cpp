// Adds each kind of node to a graph, and changes nodes afterwards.
#include "api/copy.h"
#include "api/graph.h"
#include "api/graph_memory.h"
#include "api/launch.h"

namespace cudasim::runtime {
namespace {

void replace(Node& node, Operation operation) {
  require(node.operation.action.index() == operation.action.index());
  operation.added_at = std::make_shared<CallStack>(CallStack::here());
  node.operation = std::move(operation);
}

Node& executable_node(cudaGraphExec_t executable, cudaGraphNode_t node) {
  return node_in(*ExecutableGraphs::get(executable), node);
}

Operation operation_for(const cudaKernelNodeParams* given) {
  const cudaKernelNodeParams& kernel = output(given);
  if (kernel.extra != nullptr) {
    fail_unsupported("a kernel node whose arguments are in `extra`", "use `kernelParams`.");
  }
  return kernel_operation({kernel.func, kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes},
                          kernel.kernelParams);
}

Operation operation_for(const cudaMemsetParams* given) {
  const cudaMemsetParams& fill = output(given);
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  return fill_operation({fill.dst, fill.pitch}, {fill.width * fill.elementSize, fill.height},
                        fill.value, fill.elementSize);
}

Operation operation_for(const cudaHostNodeParams* given) {
  return host_operation(output(given).fn, output(given).userData);
}

Operation operation_for(const cudaMemcpy3DParms* given) { return copy_operation(output(given)); }

Operation child_operation(cudaGraph_t child) {
  forbid_if_it_has_memory_nodes(*Graphs::get(child));
  return graph_operation(*Graphs::get(child));
}

#if CUDART_VERSION >= 12020
Operation operation_of_any_type(cudaGraph_t graph, cudaGraphNodeParams& given) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel: {
      const cudaKernelNodeParamsV2& it = given.kernel;
      const cudaKernelNodeParams kernel = {it.func,           it.gridDim,      it.blockDim,
                                           it.sharedMemBytes, it.kernelParams, it.extra};
      return operation_for(&kernel);
    }
    case cudaGraphNodeTypeMemset: {
      const cudaMemsetParamsV2& it = given.memset;
      const cudaMemsetParams fill = {it.dst,         it.pitch, it.value,
                                     it.elementSize, it.width, it.height};
      return operation_for(&fill);
    }
    case cudaGraphNodeTypeMemcpy:
      return copy_operation(given.memcpy.copyParams);
    case cudaGraphNodeTypeHost:
      return host_operation(given.host.fn, given.host.userData);
    case cudaGraphNodeTypeGraph:
      return child_operation(given.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return {};
    case cudaGraphNodeTypeWaitEvent:
      return wait_operation(given.eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return record_operation(given.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: {
      Operation operation =
          graph_allocation(graph, given.alloc.bytesize, given.alloc.poolProps.location.id);
      given.alloc.dptr = operation.as<queue::Allocate>()->owner.get();
      return operation;
    }
    case cudaGraphNodeTypeMemFree:
      return graph_free(graph, given.free.dptr);
    default:
      fail_unsupported("conditional and semaphore nodes are not simulated",
                       "decide on the host which graph to launch.");
  }
}

// A node that allocates or frees cannot be changed.
Operation replacement_of_any_type(cudaGraphNodeParams& given) {
  require(given.type != cudaGraphNodeTypeMemAlloc && given.type != cudaGraphNodeTypeMemFree,
          cudaErrorNotSupported);
  return operation_of_any_type(nullptr, given);
}
#endif

}  // namespace

// The calls that add a node of one kind, change it, and change it in an executable graph.
#define NODE_CALLS(Kind, Parameters)                                                        \
  CUDA_API cudaError_t cudaGraphAdd##Kind##Node(cudaGraphNode_t* node, cudaGraph_t graph,   \
                                                const cudaGraphNode_t* after, size_t count, \
                                                const Parameters* given) {                  \
    return call([&] { add_node_after(node, graph, after, count, operation_for(given)); });  \
  }                                                                                         \
  CUDA_API cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node,                 \
                                                      const Parameters* given) {            \
    return call([&] { replace(node_of(node), operation_for(given)); });                     \
  }                                                                                         \
  CUDA_API cudaError_t cudaGraphExec##Kind##NodeSetParams(                                  \
      cudaGraphExec_t executable, cudaGraphNode_t node, const Parameters* given) {          \
    return call([&] { replace(executable_node(executable, node), operation_for(given)); }); \
  }

NODE_CALLS(Kernel, cudaKernelNodeParams)
NODE_CALLS(Memcpy, cudaMemcpy3DParms)
NODE_CALLS(Memset, cudaMemsetParams)
NODE_CALLS(Host, cudaHostNodeParams)

CUDA_API cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                                  cudaKernelNodeParams* parameters) {
  return call([&] {
    Node& kept = node_of(node);
    output(parameters) = kernel_parameters_of(
        output(std::get_if<queue::Launch>(&kept.operation.action)), kept.arguments);
  });
}

CUDA_API cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node,
                                                  cudaMemsetParams* parameters) {
  return call([&] {
    const auto& [to, box, value, value_bytes] = output(node_of(node).operation.as<queue::Fill>());
    output(parameters) = {const_cast<void*>(to.start), to.row_pitch, value, value_bytes,
                          box.width / value_bytes,     box.height};
  });
}

CUDA_API cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node,
                                                cudaHostNodeParams* parameters) {
  return call([&] {
    const auto& host = output(node_of(node).operation.as<queue::HostFunction>());
    output(parameters) = {host.function, host.argument};
  });
}

CUDA_API cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                              const cudaGraphNode_t* after, size_t count, void* to,
                                              const void* from, size_t bytes, cudaMemcpyKind kind) {
  return call([&] {
    add_node_after(node, graph, after, count, copy_operation({to}, {from}, {bytes}, kind));
  });
}

CUDA_API cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to,
                                                    const void* from, size_t bytes,
                                                    cudaMemcpyKind kind) {
  return call([&] { replace(node_of(node), copy_operation({to}, {from}, {bytes}, kind)); });
}

CUDA_API cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable,
                                                        cudaGraphNode_t node, void* to,
                                                        const void* from, size_t bytes,
                                                        cudaMemcpyKind kind) {
  return call([&] {
    replace(executable_node(executable, node), copy_operation({to}, {from}, {bytes}, kind));
  });
}

CUDA_API cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                                    const cudaGraphNode_t* after, size_t count,
                                                    const void* symbol, const void* from,
                                                    size_t bytes, size_t offset,
                                                    cudaMemcpyKind kind) {
  return call([&] {
    add_node_after(node, graph, after, count,
                   to_symbol_operation(symbol, from, bytes, offset, kind));
  });
}

CUDA_API cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                                      const cudaGraphNode_t* after, size_t count,
                                                      void* to, const void* symbol, size_t bytes,
                                                      size_t offset, cudaMemcpyKind kind) {
  return call([&] {
    add_node_after(node, graph, after, count,
                   from_symbol_operation(to, symbol, bytes, offset, kind));
  });
}

CUDA_API cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                const cudaGraphNode_t* after, size_t count,
                                                cudaGraph_t child) {
  return call([&] { add_node_after(node, graph, after, count, child_operation(child)); });
}

CUDA_API cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable,
                                                          cudaGraphNode_t node, cudaGraph_t child) {
  return call([&] { replace(executable_node(executable, node), child_operation(child)); });
}

CUDA_API cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count) {
  return call([&] { add_node_after(node, graph, after, count, {}); });
}

#define EVENT_NODE_CALLS(Kind, operation_on)                                                     \
  CUDA_API cudaError_t cudaGraphAddEvent##Kind##Node(cudaGraphNode_t* node, cudaGraph_t graph,   \
                                                     const cudaGraphNode_t* after, size_t count, \
                                                     cudaEvent_t event) {                        \
    return call([&] { add_node_after(node, graph, after, count, operation_on(event)); });        \
  }                                                                                              \
  CUDA_API cudaError_t cudaGraphEvent##Kind##NodeSetEvent(cudaGraphNode_t node,                  \
                                                          cudaEvent_t event) {                   \
    return call([&] { replace(node_of(node), operation_on(event)); });                           \
  }                                                                                              \
  CUDA_API cudaError_t cudaGraphExecEvent##Kind##NodeSetEvent(                                   \
      cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {                     \
    return call([&] { replace(executable_node(executable, node), operation_on(event)); });       \
  }

EVENT_NODE_CALLS(Record, record_operation)
EVENT_NODE_CALLS(Wait, wait_operation)

#if CUDART_VERSION >= 12020
CUDA_API cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                      const cudaGraphNode_t* after,
#if CUDART_VERSION >= 13000
                                      const cudaGraphEdgeData* /*edge_data*/,
#endif
                                      size_t count, cudaGraphNodeParams* given) {
  return call([&] {
    add_node_after(node, graph, after, count, operation_of_any_type(graph, output(given)));
  });
}

CUDA_API cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return call([&] { replace(node_of(node), replacement_of_any_type(output(given))); });
}

CUDA_API cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                cudaGraphNodeParams* given) {
  return call(
      [&] { replace(executable_node(executable, node), replacement_of_any_type(output(given))); });
}
#endif

CUDA_API cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             unsigned enabled) {
  return call([&] { executable_node(executable, node).enabled = enabled != 0; });
}

CUDA_API cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             unsigned* enabled) {
  return call([&] { output(enabled) = executable_node(executable, node).enabled ? 1 : 0; });
}

}  // namespace cudasim::runtime
