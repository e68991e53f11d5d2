#pragma once

#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {

struct Loaded {
  struct Step {
    Routine routine;
    Call call;
    std::shared_ptr<const Kernel> kernel;
  };

  // These need the context's device to be current, and its lock.
  void reserve_in(Workspace& workspace) const;
  void queue(Launch launch) const;

  Context& context;
  std::vector<Step> steps;
};

}  // namespace lazuli::detail::cuda_backend
