// The kernels that run a plan's calls on a GPU, where no vendor library does.
#pragma once

#include <lazuli/codegen/kernels/printer.hpp>
#include <lazuli/codegen/plan/calls.hpp>

namespace lazuli::detail {

Accessor accessor_for(const Place& place);
// The same, but a packed input is mirrored unless the stage keeps to its triangle.
Accessor accessor_in(const Stage& stage, const Place& place);

KernelStage kernel_of(const Stage& stage);
PassKernel kernel_of(const Pass& pass);

std::optional<KernelText> generated_kernel(const Call& call);

}  // namespace lazuli::detail
