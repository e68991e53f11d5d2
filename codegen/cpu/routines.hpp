// One function for each call of a plan.
#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings);

// A call that is only for a GPU has no such function.
#define LAZULI_RUN(C) void run(const C& call, const Bindings& bindings);
LAZULI_CALLS(LAZULI_RUN)
#undef LAZULI_RUN

}  // namespace lazuli::detail::cpu_backend
