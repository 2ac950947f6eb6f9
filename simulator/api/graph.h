// Graphs: stored work, and the order that it must run in.
#pragma once

#include <span>

#include "api/stream.h"

namespace cudasim::runtime {

struct Node {
  Operation operation;
  std::vector<cudaGraphNode_t> dependencies;
  bool enabled = true;
  cudaGraphNode_t cloned_from = nullptr;
  std::vector<void*> arguments{};  // what cudaGraphKernelNodeGetParams last handed out
};

// An executable graph is a copy, whose nodes keep their handles.
struct Graph {
  std::map<cudaGraphNode_t, Node> nodes;  // handles grow, so this is the order of creation
  queue::VectorClock last_launch;         // launches of one executable graph never overlap
  unsigned long long flags = 0;           // that it was instantiated with
  cudaGraphExec_t executable = nullptr;   // the last that was made from it
};

using Graphs = Handles<cudaGraph_t, Graph, cudaErrorInvalidValue>;
using ExecutableGraphs = Handles<cudaGraphExec_t, Graph, cudaErrorInvalidValue>;

cudaGraphNode_t add_node(cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies,
                         Operation operation);
// The same with the arguments of a cudaGraphAdd call.
void add_node_after(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                    size_t count, Operation operation);
void destroy_graph(cudaGraph_t graph);

Node& node_of(cudaGraphNode_t node);
Node& node_in(Graph& graph, cudaGraphNode_t node);

// A graph that allocates or frees cannot be copied, and cannot lose a node or an edge.
void forbid_if_it_has_memory_nodes(const Graph& graph);

// Runs the nodes one at a time: of those that are ready, the one that was made first.
Operation graph_operation(const Graph& graph);

}  // namespace cudasim::runtime
