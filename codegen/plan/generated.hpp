#pragma once

#include <lazuli/codegen/kernels/printer.hpp>
#include <lazuli/codegen/plan/calls.hpp>

namespace lazuli::detail {

// The kernel that runs a call on a GPU, unless a vendor library does.
inline std::optional<KernelText> generated_kernel(const Call& call) {
  if (const auto* pass = std::get_if<Pass>(&call)) {
    return print(pass->kernel);
  }
  const auto* spmv = std::get_if<Spmv>(&call);
  return spmv != nullptr && spmv->kernel ? std::optional(print(*spmv->kernel)) : std::nullopt;
}

}  // namespace lazuli::detail
