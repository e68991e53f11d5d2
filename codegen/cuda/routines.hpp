// Two functions for each call of a plan: `reserve` gets what it needs, and `run` queues it.
#pragma once

#include <lazuli/codegen/cuda/context.hpp>
#include <lazuli/codegen/plan/bindings.hpp>

namespace lazuli::detail::cuda_backend {

struct Launch {
  Context& context;
  const Bindings& bindings;
  const Kernel* kernel;  // null for a vendor's routine
};

inline void reserve(const Copy& /*call*/, Context& /*context*/) {}
inline void reserve(const Pass& /*call*/, Context& /*context*/) {}
inline void reserve(const Geam& /*call*/, Context& context) { context.blas.get(); }
inline void reserve(const Gemm& /*call*/, Context& context) { context.blas.get(); }
inline void reserve(const Gemv& /*call*/, Context& context) { context.blas.get(); }
inline void reserve(const Dot& /*call*/, Context& context) { context.blas.get(); }
void reserve(const Spmv& call, Context& context);
void reserve(const Fft& call, Context& context);

void run(const Geam& call, const Launch& launch);
void run(const Gemm& call, const Launch& launch);
void run(const Gemv& call, const Launch& launch);
void run(const Dot& call, const Launch& launch);
void run(const Spmv& call, const Launch& launch);
void run(const Fft& call, const Launch& launch);
void run(const Pass& call, const Launch& launch);

void run_cublas_spmv(const Spmv& call, const Launch& launch);

}  // namespace lazuli::detail::cuda_backend
