#include "api/graph.h"

#include <algorithm>
#include <set>

#include "api/graph_memory.h"

namespace cudasim::runtime {
namespace {

// A node's handle leads to the graph that it is in.
using NodeOwners = Handles<cudaGraphNode_t, Graph, cudaErrorInvalidValue>;
using NodeList = std::vector<cudaGraphNode_t>;

// Fails if the dependencies form a cycle.
NodeList running_order(const Graph& graph) {
  std::map<cudaGraphNode_t, NodeList> dependents;
  std::map<cudaGraphNode_t, size_t> awaited;
  std::set<cudaGraphNode_t> ready;
  for (const auto& [handle, node] : graph.nodes) {
    for (cudaGraphNode_t earlier : node.dependencies) dependents[earlier].push_back(handle);
    awaited[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
  }
  NodeList order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (cudaGraphNode_t later : dependents[order.back()]) {
      if (--awaited[later] == 0) ready.insert(later);
    }
  }
  require(order.size() == graph.nodes.size());
  return order;
}

// With no array to fill, a listing call asks only for the length.
void list_into(const NodeList& list, cudaGraphNode_t* array, size_t* length) {
  if (array == nullptr) {
    output(length) = list.size();
    return;
  }
  std::fill_n(array, output(length), nullptr);
  *length = std::min(*length, list.size());
  std::copy_n(list.begin(), *length, array);
}

template <class Test>
NodeList nodes_where(const Graph& graph, Test test) {
  NodeList list;
  for (const auto& [handle, node] : graph.nodes) {
    if (test(node)) list.push_back(handle);
  }
  return list;
}

bool depends_on(const Node& node, cudaGraphNode_t earlier) {
  return std::count(node.dependencies.begin(), node.dependencies.end(), earlier) != 0;
}

cudaGraphNodeType type_of(const Operation& operation) {
  // A prefetch and a library call stand for kernels.
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<decltype(operation.action)>> kTypes =
      {cudaGraphNodeTypeEmpty,     cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy,
       cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,     cudaGraphNodeTypeEventRecord,
       cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree,
       cudaGraphNodeTypeKernel,    cudaGraphNodeTypeKernel,   cudaGraphNodeTypeGraph};
  return kTypes.at(operation.action.index());
}

// The types of the nodes, and their dependencies by position.
std::vector<std::vector<long>> shape_of(const Graph& graph) {
  std::map<cudaGraphNode_t, long> position;
  for (const auto& [handle, node] : graph.nodes) position.emplace(handle, position.size());
  std::vector<std::vector<long>> shape;
  for (const auto& [handle, node] : graph.nodes) {
    shape.push_back({type_of(node.operation)});
    for (cudaGraphNode_t earlier : node.dependencies) shape.back().push_back(position[earlier]);
  }
  return shape;
}

}  // namespace

Node& node_in(Graph& graph, cudaGraphNode_t node) {
  require(graph.nodes.contains(node));
  return graph.nodes[node];
}

Node& node_of(cudaGraphNode_t node) { return node_in(*NodeOwners::get(node), node); }

cudaGraphNode_t add_node(cudaGraph_t handle, std::span<const cudaGraphNode_t> dependencies,
                         Operation operation) {
  const std::shared_ptr<Graph>& graph = Graphs::get(handle);
  for (cudaGraphNode_t earlier : dependencies) node_in(*graph, earlier);
  if (!operation.added_at) operation.added_at = std::make_shared<CallStack>(CallStack::here());
  cudaGraphNode_t node = NodeOwners::add(graph);
  graph->nodes[node] = {std::move(operation), {dependencies.begin(), dependencies.end()}};
  return node;
}

void add_node_after(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                    size_t count, Operation operation) {
  require(node != nullptr && (after != nullptr || count == 0));
  *node = add_node(graph, {after, count}, std::move(operation));
}

void forbid_if_it_has_memory_nodes(const Graph& graph) {
  for (const auto& [handle, node] : graph.nodes) {
    require(!node.operation.as<queue::Allocate>() && !node.operation.as<queue::Free>(),
            cudaErrorNotSupported);
  }
}

void destroy_graph(cudaGraph_t graph) {
  for (const auto& [handle, node] : Graphs::get(graph)->nodes) NodeOwners::remove(handle);
  Graphs::remove(graph);
}

Operation graph_operation(const Graph& graph) {
  auto nodes = std::make_shared<std::vector<queue::GraphNode>>();
  std::map<cudaGraphNode_t, size_t> positions;
  for (cudaGraphNode_t handle : running_order(graph)) {
    const Node& node = graph.nodes.at(handle);
    positions[handle] = nodes->size();
    queue::GraphNode& added = nodes->emplace_back();
    if (node.enabled) added.operation = node.operation;
    for (cudaGraphNode_t earlier : node.dependencies) {
      added.dependencies.push_back(positions.at(earlier));
    }
  }
  return {queue::Graph{std::move(nodes)}};
}

CUDA_API cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call([&] {
    require(graph != nullptr && flags == 0);
    *graph = Graphs::add(std::make_shared<Graph>());
  });
}

CUDA_API cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { destroy_graph(graph); });
}

CUDA_API cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return call([&] {
    const Graph& graph = *Graphs::get(original);
    forbid_if_it_has_memory_nodes(graph);
    output(clone) = Graphs::add(std::make_shared<Graph>());
    std::map<cudaGraphNode_t, cudaGraphNode_t> copies;
    for (const auto& [handle, node] : graph.nodes)
      copies[handle] = add_node(*clone, {}, node.operation);
    for (const auto& [handle, node] : graph.nodes) {
      Node& copy = node_of(copies[handle]);
      copy.cloned_from = handle;
      for (cudaGraphNode_t earlier : node.dependencies)
        copy.dependencies.push_back(copies[earlier]);
    }
  });
}

CUDA_API cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* copy, cudaGraphNode_t original,
                                              cudaGraph_t clone) {
  return call([&] {
    const NodeList copies = nodes_where(
        *Graphs::get(clone), [&](const Node& node) { return node.cloned_from == original; });
    require(original != nullptr && !copies.empty());
    output(copy) = copies[0];
  });
}

CUDA_API cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return call([&] {
    Graph& graph = *NodeOwners::get(handle);
    forbid_if_it_has_memory_nodes(graph);
    graph.nodes.erase(handle);
    for (auto& [other, node] : graph.nodes) std::erase(node.dependencies, handle);
    NodeOwners::remove(handle);
  });
}

CUDA_API cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call([&] { output(type) = type_of(node_of(node).operation); });
}

CUDA_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&] {
    list_into(nodes_where(*Graphs::get(graph), [](const Node&) { return true; }), nodes, count);
  });
}

CUDA_API cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* roots,
                                           size_t* count) {
  return call([&] {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    list_into(nodes_where(*Graphs::get(graph), is_root), roots, count);
  });
}

// CUDA 13 added a parameter to these five. Every edge here is of the default kind, all zeros,
// which orders at least as much as any other.
#if CUDART_VERSION >= 13000
#define EDGE_DATA_IN const cudaGraphEdgeData*,
#define EDGE_DATA_OUT cudaGraphEdgeData *edge_data,
#define CLEAR_EDGE_DATA(count) \
  if (edge_data != nullptr) std::fill_n(edge_data, count, cudaGraphEdgeData{})
#else
#define EDGE_DATA_IN
#define EDGE_DATA_OUT
#define CLEAR_EDGE_DATA(count)
#endif

CUDA_API cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from,
                                       cudaGraphNode_t* to, EDGE_DATA_OUT size_t* count) {
  return call([&] {
    NodeList starts, ends;
    for (const auto& [handle, node] : Graphs::get(graph)->nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), handle);
    }
    require((from == nullptr) == (to == nullptr));
    list_into(starts, from, count);
    list_into(ends, to, count);
    CLEAR_EDGE_DATA(*count);
  });
}

CUDA_API cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* earlier,
                                                  EDGE_DATA_OUT size_t* count) {
  return call([&] {
    list_into(node_of(node).dependencies, earlier, count);
    CLEAR_EDGE_DATA(*count);
  });
}

CUDA_API cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* later,
                                                    EDGE_DATA_OUT size_t* count) {
  return call([&] {
    const auto follows = [&](const Node& other) { return depends_on(other, node); };
    list_into(nodes_where(*NodeOwners::get(node), follows), later, count);
    CLEAR_EDGE_DATA(*count);
  });
}

CUDA_API cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                              const cudaGraphNode_t* to,
                                              EDGE_DATA_IN size_t count) {
  return call([&] {
    Graph& graph = *Graphs::get(handle);
    require(count == 0 || (from != nullptr && to != nullptr));
    for (size_t i = 0; i < count; ++i) {
      Node& later = node_in(graph, to[i]);
      require(graph.nodes.contains(from[i]) && from[i] != to[i] && !depends_on(later, from[i]));
      later.dependencies.push_back(from[i]);
    }
  });
}

CUDA_API cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                                 const cudaGraphNode_t* to,
                                                 EDGE_DATA_IN size_t count) {
  return call([&] {
    Graph& graph = *Graphs::get(handle);
    require(count == 0 || (from != nullptr && to != nullptr));
    forbid_if_it_has_memory_nodes(graph);
    for (size_t i = 0; i < count; ++i) {
      require(std::erase(node_in(graph, to[i]).dependencies, from[i]) == 1);
    }
  });
}

CUDA_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t handle,
                                          unsigned long long flags) {
  return call([&] {
    Graph& graph = *Graphs::get(handle);
    running_order(graph);
    if (ExecutableGraphs::all().contains(graph.executable)) forbid_if_it_has_memory_nodes(graph);
    const auto copy = std::make_shared<Graph>(graph);
    copy->flags = flags;
    output(executable) = graph.executable = ExecutableGraphs::add(copy);
  });
}

CUDA_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                   unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

CUDA_API cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                    cudaGraphInstantiateParams* given) {
  if (given == nullptr) return call([] { fail(cudaErrorInvalidValue); });
  const cudaError_t error = cudaGraphInstantiate(executable, graph, given->flags);
  given->errNode_out = nullptr;
  given->result_out =
      error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return error;
}

CUDA_API cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  // An upload is an action, which the executable graph does not remember.
  return call([&] {
    output(flags) = ExecutableGraphs::get(executable)->flags & ~u64{cudaGraphInstantiateFlagUpload};
  });
}

CUDA_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t handle,
                                         cudaGraphExecUpdateResultInfo* outcome) {
  return call([&] {
    Graph& target = *ExecutableGraphs::get(executable);
    const Graph& source = *Graphs::get(handle);
    output(outcome) = {};
    if (shape_of(target) != shape_of(source)) {
      outcome->result = cudaGraphExecUpdateErrorTopologyChanged;
      fail(cudaErrorGraphExecUpdateFailure);
    }
    auto next = source.nodes.begin();
    for (auto& [node_handle, node] : target.nodes) node.operation = (next++)->second.operation;
  });
}

CUDA_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    ExecutableGraphs::get(executable);
    stream_of(stream);
  });
}

CUDA_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    const std::shared_ptr<Graph> graph = ExecutableGraphs::get(executable);
    Operation operation = graph_operation(*graph);
    check_graph_memory(*operation.as<queue::Graph>(),
                       (graph->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0);
    stream_of(stream).clock.join(graph->last_launch);
    submit(stream, std::move(operation));
    graph->last_launch = stream_of(stream).clock;
  });
}

CUDA_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&] { ExecutableGraphs::remove(executable); });
}

PER_THREAD_ALIAS(cudaGraphInstantiateWithParams, _ptsz);
PER_THREAD_ALIAS(cudaGraphUpload, _ptsz);
PER_THREAD_ALIAS(cudaGraphLaunch, _ptsz);

}  // namespace cudasim::runtime
