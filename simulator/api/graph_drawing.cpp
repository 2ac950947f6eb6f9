// A graph's nodes and dependencies, in Graphviz's language.
#include <fstream>
#include <iomanip>

#include "api/graph.h"

namespace cudasim::runtime {

// The flags ask for details of each kind of node, and there is only a name to give.
CUDA_API cudaError_t cudaGraphDebugDotPrint(cudaGraph_t handle, const char* path,
                                            unsigned /*flags*/) {
  return call([&] {
    const Graph& graph = *Graphs::get(handle);
    require(path != nullptr);
    std::ofstream file(path);
    file << "digraph dot {\n";
    for (const auto& [later, node] : graph.nodes) {
      file << "  node" << later << " [label=" << std::quoted(node.operation.name()) << "];\n";
      for (cudaGraphNode_t earlier : node.dependencies) {
        file << "  node" << earlier << " -> node" << later << ";\n";
      }
    }
    file << "}\n";
    file.close();
    require(file.good(), cudaErrorOperatingSystem);
  });
}

}  // namespace cudasim::runtime
