// Runs a plan's calls with the BLAS, LAPACK and loops of our own.
#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings);

// A call that is only for a GPU has no such function.
#define LAZULI_RUN(C) void run(const C& call, const Bindings& bindings);
LAZULI_CALLS(LAZULI_RUN)
#undef LAZULI_RUN

// `code` is what the outcome of a member is added to.
void log_first_failure(std::span<const device::Outcome> outcomes, Index code,
                       const Bindings& bindings);

// Throws for steps that are past this back end's limits.
void check(const std::vector<StepData>& steps);

void run(std::span<const StepData> steps, const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
