// Only finished plans are captured, with all their memory in place. So no user code runs while a
// stream is capturing, and a graph has no allocations.
#include <lazuli/codegen/cuda/nccl.hpp>
#include <lazuli/codegen/cuda/routines.hpp>

#include <set>

namespace lazuli::detail::cuda_backend {

using gpu::check;

namespace {

template <auto Release>
struct Released {
  void operator()(auto* handle) const {
    gpu::check_release(Release(handle) == cudaSuccess, "a graph");
  }
};

using OwnedGraph = std::unique_ptr<CUgraph_st, Released<cudaGraphDestroy>>;
using OwnedExecutable = std::unique_ptr<CUgraphExec_st, Released<cudaGraphExecDestroy>>;

// The stream does not block, and the mode is relaxed, so other threads may go on with their work.
OwnedGraph captured(const std::function<void(cudaStream_t)>& fill) {
  const gpu::OwnedStream owner = gpu::make_unordered_stream();
  cudaStream_t stream = owner.get();
  const auto lock = gpu::lock_for_capture();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  std::exception_ptr failure;  // the capture has to be ended either way
  try {
    fill(stream);
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  OwnedGraph result(graph);
  if (failure) {
    static_cast<void>(cudaGetLastError());
    std::rethrow_exception(failure);
  }
  check(status, "cudaStreamEndCapture");
  return result;
}

OwnedExecutable instantiated(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "cudaGraphInstantiate");
  return OwnedExecutable(executable);
}

// CUDA refuses to nest a graph that allocates or branches, as a vendor's routine might.
bool can_be_nested(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "cudaGraphGetNodes");
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph, nodes.data(), &count), "cudaGraphGetNodes");
  return std::ranges::all_of(nodes, [](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(node, &type), "cudaGraphNodeGetType");
    return type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
           type == cudaGraphNodeTypeMemset;
  });
}

OwnedGraph repeated(cudaGraph_t once, Index times) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "cudaGraphCreate");
  OwnedGraph owner(graph);
  cudaGraphNode_t last = nullptr;
  for (Index turn = 0; turn < times; ++turn) {
    cudaGraphNode_t before = last;
    check(cudaGraphAddChildGraphNode(&last, graph, &before, turn > 0 ? 1 : 0, once),
          "cudaGraphAddChildGraphNode");
  }
  return owner;
}

using Connections = std::set<std::shared_ptr<const Nccl>>;

class Graph {
 public:
  Graph(Device gpu, std::span<const Stretch> stretches, Connections connections)
      : context_(context_of(gpu)), connections_(std::move(connections)), workspace_(gpu) {
    const gpu::CurrentDevice current(context_.device);
    const auto lock = context_.lock_and_allocate([&] {
      for (const Stretch& stretch : stretches) {
        reserve_for(stretch, context_, workspace_);
      }
    });
    graph_ = captured([&](cudaStream_t stream) {
      for (const Stretch& stretch : stretches) {
        queue(stretch, {context_, workspace_, stream, stretch.bindings});
      }
    });
    once_ = instantiated(graph_.get());
  }

  void launch(Index times) const {
    const gpu::CurrentDevice current(context_.device);
    for (const Scratch* scratch : {&workspace_.general, &workspace_.arrivals, &workspace_.blas}) {
      scratch->claim();
    }
    const auto queue_each = [&](const OwnedExecutable& executable, Index count) {
      for (Index turn = 0; turn < count; ++turn) {
        check(cudaGraphLaunch(executable.get(), Queue::current(context_.device).lane().stream),
              "cudaGraphLaunch");
      }
    };
    if (times < 4 * together || !connections_.empty() || !can_be_nested(graph_.get())) {
      return queue_each(once_, times);
    }
    // The single replays go first, and keep the GPU busy while the longer graph is made.
    const Index several = times / together - 1;
    queue_each(once_, times - several * together);
    std::call_once(is_repeated_,
                   [&] { repeated_ = instantiated(repeated(graph_.get(), together).get()); });
    queue_each(repeated_, several);
  }

 private:
  // The gap between two graphs is longer than that between the kernels of one.
  static constexpr Index together = 8;

  Context& context_;
  Connections connections_;  // NCCL cannot end one while a graph uses it
  Workspace workspace_;
  OwnedGraph graph_;
  OwnedExecutable once_;
  mutable std::once_flag is_repeated_;
  mutable OwnedExecutable repeated_;
};

}  // namespace

std::function<void(Index times)> make_graph(Device gpu, std::span<const Stretch> stretches) {
  Connections connections;
  for (const Stretch& stretch : stretches) {
    for (const StepData& step : stretch.steps) {
      if (const auto* call = std::get_if<Collective>(&step.call)) {
        connections.insert(Nccl::of(*call->group, gpu));
      }
      if (is_steered_by_the_host(step) || connections.contains(nullptr)) {
        return {};
      }
    }
  }
  return [graph = std::make_shared<const Graph>(gpu, stretches, connections)](Index times) {
    graph->launch(times);
  };
}

}  // namespace lazuli::detail::cuda_backend
