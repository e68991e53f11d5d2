// Only finished plans are captured, with all their memory in place. So no user code runs while a
// stream is capturing, and a graph has no allocations.
#include <lazuli/codegen/cuda/routines.hpp>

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

class Graph {
 public:
  Graph(Device gpu, std::span<const Stretch> stretches)
      : context_(context_of(gpu)), workspace_(gpu) {
    const gpu::CurrentDevice current(context_.device);
    const auto lock = context_.lock_and_allocate([&] {
      for (const Stretch& stretch : stretches) {
        reserve_for(stretch, context_, workspace_);
      }
    });
    const OwnedGraph graph = captured([&](cudaStream_t stream) {
      for (const Stretch& stretch : stretches) {
        queue(stretch, {context_, workspace_, stream, stretch.bindings});
      }
    });
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get()), "cudaGraphInstantiate");
    executable_.reset(executable);
  }

  void launch() const {
    const gpu::CurrentDevice current(context_.device);
    for (const Scratch* scratch : {&workspace_.general, &workspace_.arrivals, &workspace_.blas}) {
      scratch->claim();
    }
    check(cudaGraphLaunch(executable_.get(), Queue::current(context_.device).lane().stream),
          "cudaGraphLaunch");
  }

 private:
  Context& context_;
  Workspace workspace_;
  OwnedExecutable executable_;
};

}  // namespace

std::function<void()> make_graph(Device gpu, std::span<const Stretch> stretches) {
  const auto needs_the_host = [](const Stretch& stretch) {
    return std::ranges::any_of(stretch.steps, is_steered_by_the_host);
  };
  if (std::ranges::any_of(stretches, needs_the_host)) {
    return {};
  }
  return [graph = std::make_shared<const Graph>(gpu, stretches)] { graph->launch(); };
}

}  // namespace lazuli::detail::cuda_backend
