// Two functions for each call that a vendor's library runs: `reserve` gets what it needs, and `run`
// queues it.
#pragma once

#include <lazuli/codegen/cuda/launcher.hpp>

namespace lazuli::detail::cuda_backend {

// Where a step is queued.
struct Queueing {
  Context& context;
  Workspace& workspace;
  cudaStream_t stream;
  const Bindings& bindings;
  std::span<const std::shared_ptr<const ReadyLaunch>> launches = {};  // the step's own

  void launch(std::size_t k) const { launches[k]->run(bindings, context, workspace, stream); }
};

template <class C>
concept BlasCall = TypeList<Geam, Gemm, Gemv, Dot, Syrk, Trmm, Trsm, MappedProduct, Substitution,
                            BatchGemm, BiasedGemm>::has<C>;
template <class C>
concept SolverCall = TypeList<Getrs, Ormqr>::has<C>;

void reserve_cublas(Context& context, Workspace& workspace);
void reserve_cusolver(ElementType type, Context& context, Workspace& workspace);

inline void reserve(const Copy& /*call*/, const Queueing& /*on*/) {}
inline void reserve(const Collective& /*call*/, const Queueing& /*on*/) {}
inline void reserve(const Sort& /*call*/, const Queueing& /*on*/) {}
void reserve(const BlasCall auto& /*call*/, const Queueing& on) {
  reserve_cublas(on.context, on.workspace);
}
void reserve(const SolverCall auto& call, const Queueing& on) {
  reserve_cusolver(call.type, on.context, on.workspace);
}
inline void reserve(const Factorise& call, const Queueing& on) {
  call.pointers ? reserve_cublas(on.context, on.workspace)
                : reserve_cusolver(call.type, on.context, on.workspace);
}
void reserve(const BatchSolve& call, const Queueing& on);
void reserve(const SparseProduct& call, const Queueing& on);
void reserve(const Fft& call, const Queueing& on);

void run(const Copy& call, const Queueing& on);

// A call that is only ever a kernel has no such function.
#define LAZULI_RUN(C) void run(const C& call, const Queueing& on);
LAZULI_CALLS(LAZULI_RUN)
#undef LAZULI_RUN

void run(const Factorise& call, const Bindings& bindings, SolverHandle& solver,
         cudaStream_t stream);
// LU, for a call with pointers.
void factorise_members(const Factorise& call, const Queueing& on);

Index sort_workspace_bytes(const Sort& call);
Index solver_workspace_bytes(const Call& call, const SolverHandle& solver);

// What direct runs and graphs have in common.
Context& context_of(Device gpu);

// cuSOLVER runs the iterations of eigh and svd from there.
bool is_steered_by_the_host(const StepData& step);

// These need the context's device to be current, and its lock.
void reserve_for(const Stretch& stretch, Context& context, Workspace& workspace);
void queue(const Stretch& stretch, Queueing on);

}  // namespace lazuli::detail::cuda_backend
