#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <Eigen/SparseCore>

namespace lazuli::detail::cpu_backend {
namespace {

// Each row goes to one thread, so their number does not change a result.
template <class Stored, class T>
void multiply_sparse(const SparseProduct& call, const Bindings& bindings) {
  const auto [starts, cols, values] = bindings.rows_of(call);
  const Shape shape = call.sparsity.shape;
  const Eigen::Map<const Eigen::SparseMatrix<Stored, Eigen::RowMajor>> a(
      shape.rows, shape.cols, call.sparsity.nonzeros, starts, cols,
      static_cast<const Stored*>(values));
  // conj(A)*x = conj(A*conj(x))
  const auto conjugate_if_asked = [&](DenseVector<T>& vector) {
    if (call.flip.conjugated) {
      vector = vector.conjugate();
    }
  };
  DenseVector<T> x;
  DenseVector<T> product(shape.rows);
  for (Index column = 0; column < call.x.shape().cols; ++column) {
    x = gathered_column<T>(call.x, column, bindings);
    conjugate_if_asked(x);
    parallel_ranges(shape.rows, 2 * call.sparsity.nonzeros, [&](Index first, Index last) {
      product.segment(first, last - first).noalias() = a.middleRows(first, last - first) * x;
    });
    conjugate_if_asked(product);
    update(column_of<T>(call.y, column, bindings), bindings.value<T>(call.alpha), product,
           bindings.value<T>(call.beta));
  }
}

}  // namespace

void run(const SparseProduct& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    call.stored_type == call.type ? multiply_sparse<T, T>(call, bindings)
                                  : multiply_sparse<Real<T>, T>(call, bindings);
  });
}

}  // namespace lazuli::detail::cpu_backend
