// What direct runs and graphs have in common.
#pragma once

#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {

Context& context_of(Device gpu);

// cuSOLVER runs the iterations of eigh and svd from there.
bool is_steered_by_the_host(const StepData& step);

// These need the context's device to be current, and its lock.
void reserve_for(const Stretch& stretch, Context& context, Workspace& workspace);
void queue(const Stretch& stretch, Queueing on);

}  // namespace lazuli::detail::cuda_backend
