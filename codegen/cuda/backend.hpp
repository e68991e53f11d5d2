// Runs a plan's calls with cuBLAS, cuSOLVER, cuFFT and generated kernels.
#pragma once

#include <lazuli/codegen/steps/bindings.hpp>
#include <lazuli/codegen/target/machine.hpp>

#include <functional>
#include <memory>

namespace lazuli::detail::cuda_backend {

class ReadyLaunch;

// The launches of each step. It has none if the vendor's routine is all that it needs.
using Loaded = std::vector<std::vector<std::shared_ptr<const ReadyLaunch>>>;

const Machine& machine_of(Device gpu);

// Compiles the kernels that no cache has.
Loaded load(std::span<const StepData> steps, Device gpu);

// Some of cuBLASLt's algorithms turn NaN into 0 in relu. This runs each BiasedGemm on NaN to choose
// one that does not, and returns whether all have one.
bool choose_algorithms(std::span<StepData> steps, Device gpu);

// Steps that the host does not wait between.
struct Stretch {
  std::span<const StepData> steps;
  std::span<const Loaded::value_type> kernels;
  Bindings bindings;
};

// Gets the memory that they need beyond their temporaries, which `run` would otherwise do.
void reserve(Device gpu, const Stretch& stretch);
// Queues them on the current stream.
void run(Device gpu, const Stretch& stretch);

// Makes one CUDA graph of them all, and returns what launches it on the current stream. The kernels
// and the memory that is bound must outlive that. It is empty if a graph cannot hold them.
std::function<void(Index times)> make_graph(Device gpu, std::span<const Stretch> stretches);

// Every rank calls these together. The first joins their GPUs by NCCL, or else warns.
void connect(const Communicator& group, Device device);
void disconnect(const Communicator& group);

}  // namespace lazuli::detail::cuda_backend
