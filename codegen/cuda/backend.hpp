// Runs a plan's calls with cuBLAS, cuFFT and generated kernels.
#pragma once

#include <lazuli/codegen/plan/bindings.hpp>

#include <functional>
#include <memory>

namespace lazuli::detail::cuda_backend {

// A plan's steps with their kernels, on one GPU.
struct Loaded;

// Compiles the kernels that no cache has.
std::shared_ptr<const Loaded> load(const std::vector<StepData>& steps, Device device);

// Queues the steps on the current stream.
void run(const Loaded& plan, const Bindings& bindings);

struct Recorded {
  const Loaded& plan;
  Bindings bindings;
};

// Makes one CUDA graph of them all, and returns what launches it on the current stream. The plans
// and the memory that is bound must outlive that.
std::function<void()> make_graph(std::span<const Recorded> runs);

void release_caches();

}  // namespace lazuli::detail::cuda_backend
