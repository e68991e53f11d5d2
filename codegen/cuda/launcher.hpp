// Runs every generated kernel.
#pragma once

#include <lazuli/codegen/cuda/context.hpp>

namespace lazuli::detail::cuda_backend {

// A launch whose kernel is loaded, and whose arguments are laid out as far as the plan fixes them.
class ReadyLaunch {
 public:
  ReadyLaunch(const Launch& launch, std::shared_ptr<const Kernel> kernel);

  // Gets the memory that it needs.
  void reserve(const Bindings& bindings, Workspace& workspace) const;
  void run(const Bindings& bindings, Context& context, const Workspace& workspace,
           cudaStream_t stream) const;

 private:
  std::shared_ptr<const Kernel> kernel_;
  Grid grid_;
  std::vector<std::byte> arguments_;
  std::vector<Index> starts_;  // of each argument
  std::vector<Field> late_;    // those that a run fills in, with their offsets in the whole
};

}  // namespace lazuli::detail::cuda_backend
