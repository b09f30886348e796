// A sequence of fused kernels as a CUDA graph, which spares the host a launch for each.
//
// A graph holds its kernels' addresses and numbers. Arrays that take turns, as in `u, v = v, u`, come back to
// the same few sets of addresses, so a sequence keeps a graph for each set. Whatever still differs is
// patched.
#include <algorithm>
#include <list>

#include "cuda/fused/launch.hpp"
#include "cuda/runtime/calls.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/memory.hpp"

namespace ambidex::cuda {
namespace {

using backend::Launch;

constexpr std::size_t most_graphs = 64;
constexpr std::ptrdiff_t most_graphs_of_sequence = 4;

/// Where each launch reads and writes, one after another.
std::vector<const void*> addresses_of(std::span<const Launch> launches) {
  std::vector<const void*> addresses;
  for (const Launch& launch : launches) {
    for (const backend::Stream& input : launch.inputs) addresses.push_back(input.data);
    for (const backend::Stream& output : launch.outputs) addresses.push_back(output.data);
    for (const backend::Table& table : launch.tables) addresses.push_back(table.data);
  }
  return addresses;
}

class Graph {
 public:
  explicit Graph(std::uint64_t sequence) : identity(sequence) {
    check(cudaGraphCreate(&graph_, 0), "a graph");
  }
  ~Graph() {
    if (executable_ != nullptr) cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Nothing has been launched if it throws.
  void run(std::span<const Launch> launches, std::vector<const void*> current) {
    const bool has_moved = current != addresses;
    addresses = std::move(current);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const auto same_bits = [](const ElementBits& a, const ElementBits& b) {
        return std::ranges::equal(a.bytes, b.bytes);
      };
      if (has_moved || !std::ranges::equal(launches[i].constants, nodes_[i].constants, same_bits))
        set_node(i, launches[i]);
    }
    if (executable_ == nullptr) check(cudaGraphInstantiate(&executable_, graph_, 0), "a graph");
    check(cudaGraphLaunch(executable_, context().stream), "a graph of fused kernels");
  }

  const std::uint64_t identity;
  std::vector<const void*> addresses;

 private:
  struct Node {
    cudaGraphNode_t handle = nullptr;
    std::vector<ElementBits> constants = {};
  };

  /// The kernels run one after another, so reductions share their workspace.
  void* workspace(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (workspaces_.empty() || workspaces_.back().bytes() < bytes) workspaces_.emplace_back(bytes);
    return workspaces_.back().data();
  }

  void set_node(std::size_t index, const Launch& launch) {
    const PreparedLaunch& prepared =
        prepare_launch(launch, [&](std::size_t bytes) { return workspace(bytes); });
    void* arguments = const_cast<std::int64_t*>(prepared.words.data());
    cudaKernelNodeParams parameters = {};
    parameters.func = prepared.kernel;
    parameters.gridDim = prepared.blocks;
    parameters.blockDim = prepared.threads;
    parameters.sharedMemBytes = static_cast<unsigned>(prepared.shared_bytes);
    parameters.kernelParams = &arguments;
    if (index < nodes_.size()) {
      check(cudaGraphExecKernelNodeSetParams(executable_, nodes_[index].handle, &parameters), "a graph");
    } else {
      const cudaGraphNode_t before = index > 0 ? nodes_.back().handle : nullptr;
      check(cudaGraphAddKernelNode(&nodes_.emplace_back().handle, graph_, index > 0 ? &before : nullptr,
                                   index > 0 ? 1 : 0, &parameters),
            "a graph");
    }
    nodes_[index].constants = launch.constants;
  }

  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
  std::vector<Node> nodes_;
  std::list<Scratch> workspaces_;
};

}  // namespace

void run_sequence(const backend::Sequence& sequence) {
  if (sequence.launches.size() == 1) return run_launch(sequence.launches.front());
  static std::list<Graph>& graphs = *new std::list<Graph>;  // The most recently used comes first.
  std::vector<const void*> addresses = addresses_of(sequence.launches);
  auto chosen = graphs.end();
  std::ptrdiff_t variants = 0;
  bool is_exact = false;
  for (auto graph = graphs.begin(); graph != graphs.end() && !is_exact; ++graph) {
    if (graph->identity != sequence.identity) continue;
    chosen = graph;
    ++variants;
    is_exact = graph->addresses == addresses;
  }
  if (is_exact || variants == most_graphs_of_sequence) {
    graphs.splice(graphs.begin(), graphs, chosen);
  } else {
    if (graphs.size() == most_graphs) graphs.pop_back();
    graphs.emplace_front(sequence.identity);
  }
  try {
    graphs.front().run(sequence.launches, std::move(addresses));
  } catch (...) {
    graphs.pop_front();  // It is only partly up to date.
    throw;
  }
}

}  // namespace ambidex::cuda
