// One function for each call of a plan.
#pragma once

#include <lazuli/codegen/plan/bindings.hpp>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings);
void run(const Geam& call, const Bindings& bindings);
void run(const Gemm& call, const Bindings& bindings);
void run(const Gemv& call, const Bindings& bindings);
void run(const Dot& call, const Bindings& bindings);
void run(const Spmv& call, const Bindings& bindings);
void run(const Fft& call, const Bindings& bindings);
void run(const Pass& call, const Bindings& bindings);

void check_length(const Fft& call);
void forget_fft_plans();

}  // namespace lazuli::detail::cpu_backend
