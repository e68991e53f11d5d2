#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <Eigen/SparseCore>

namespace lazuli::detail::cpu_backend {
namespace {

// Each row goes to one thread, so their number does not change a result.
template <class Stored, class T>
void multiply_sparse(const SparseProduct& call, const Bindings& bindings) {
  const auto [starts, cols] = bindings.pattern(call.rows);
  const Shape shape = call.a.shape();
  const Eigen::Map<const Eigen::SparseMatrix<Stored, Eigen::RowMajor>> a(
      shape.rows, shape.cols, call.rows.sparsity.nonzeros, starts, cols,
      bindings.pointer<Stored>(call.a));
  // conj(A)*x = conj(A*conj(x))
  const auto conjugate_if_asked = [&](DenseVector<T>& vector) {
    if (call.a.conjugated) {
      vector = vector.conjugate();
    }
  };
  DenseVector<T> x;
  DenseVector<T> product(shape.rows);
  for (Index column = 0; column < call.x.shape().cols; ++column) {
    x = gathered_column<T>(call.x, column, bindings);
    conjugate_if_asked(x);
    parallel_ranges(shape.rows, 2 * call.rows.sparsity.nonzeros, [&](Index first, Index last) {
      product.segment(first, last - first).noalias() = a.middleRows(first, last - first) * x;
    });
    conjugate_if_asked(product);
    update(column_of<T>(call.y, column, bindings), bindings.value<T>(call.alpha), product,
           bindings.value<T>(call.beta));
  }
}

template <class Stored, class T>
void substitute_sparse(const SparseSubstitution& call, const Bindings& bindings) {
  const device::CsrPattern pattern = bindings.pattern(call.rows);
  const Stored* const values = bindings.pointer<Stored>(call.values);
  const auto diagonal = column_of<Stored>(call.diagonal, 0, bindings);
  const auto [n, columns, count] = call.x.shape();
  parallel_ranges(columns, call.flops(), [&, n = n](Index first, Index last) {
    for (Index column = first; column < last; ++column) {
      const auto b = column_of<T>(call.b, column, bindings);
      auto x = column_of<T>(call.x, column, bindings);
      for (Index k = 0; k < n; ++k) {
        const Index i = call.triangle == lower ? k : n - 1 - k;
        T rest = b[i];
        for (int entry = pattern.starts[i]; entry < pattern.starts[i + 1]; ++entry) {
          const Index j = pattern.cols[entry];
          const bool is_solved = call.triangle == lower ? j < i : j > i;
          rest -= is_solved ? values[entry] * x[j] : T{};
        }
        x[i] = rest / diagonal[i];
      }
    }
  });
}

}  // namespace

void run(const SparseSubstitution& call, const Bindings& bindings) {
  with_blas_type(call.x.type, [&]<class T>(T /*zero*/) {
    call.values.type == call.x.type ? substitute_sparse<T, T>(call, bindings)
                                    : substitute_sparse<Real<T>, T>(call, bindings);
  });
}

void run(const SparseProduct& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    call.a.type == call.type ? multiply_sparse<T, T>(call, bindings)
                             : multiply_sparse<Real<T>, T>(call, bindings);
  });
}

}  // namespace lazuli::detail::cpu_backend
