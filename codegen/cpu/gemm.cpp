#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {

// Eigen spreads a large product over the OpenMP threads by itself.
void run(const Gemm& call, const Bindings& bindings) {
  with_element_type(call.type, [&]<class T>(T /*zero*/) {
    const T alpha = bindings.value<T>(call.alpha);
    MatrixMap<T> c = map_of<T>(call.c, call.m, call.n, bindings);
    scale_by_beta(c, bindings.value<T>(call.beta));
    with_op(call.a.op, map_of<T>(call.a, call.m, call.k, bindings), [&](const auto& a) {
      with_op(call.b.op, map_of<T>(call.b, call.k, call.n, bindings),
              [&](const auto& b) { c.noalias() += alpha * a * b; });
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
