// Chooses the storage in which a matrix is factorised.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

// Whether it is a band, a sparse or a packed matrix, or elementwise work on one.
bool holds_compact_matrix(Expr x) {
  return (x.is(Operation::wrap) && x.get<Wrapper>().kind.scheme != StorageScheme::dense) ||
         (is_formula(x) && std::ranges::any_of(x->children, holds_compact_matrix));
}

// A kept factorisation says for itself how it is stored. A GPU may still make the band dense.
bool stays_a_band(Expr matrix, const Factorisation& how, const Machine& machine) {
  if (how.use == Factorisation::Use::kept) {
    return how.scheme == StorageScheme::band;
  }
  const std::optional<Bandwidth> band = matrix.band();
  const Index order = matrix.shape().rows;
  return band && how.method <= Method::lu &&
         (!machine.is_gpu() || order >= least_order_for_partitions) &&
         is_worth_factorising_as_a_band(order, band->below, band->above);
}

// Whether it is a wrapper whose storage has each element that the method reads.
bool is_read_as_stored(Expr matrix, Method method) {
  const Wrapper* wrapper = matrix.flip() == Flip{} ? wrapper_of(matrix) : nullptr;
  return wrapper != nullptr && wrapper->kind.scheme == StorageScheme::band &&
         (wrapper->kind.fill == MatrixKind::general ||
          (method == Method::cholesky && wrapper->form.half == Triangular{lower}));
}

}  // namespace

Expr with_matrix_to_factorise(Expr x, Grouper& grouper) {
  const Expr matrix = x[0];
  Factorisation how = x.get<Factorisation>();
  if (matrix.rank() == Rank::batch) {
    return x.with_children({grouper.as_array(matrix)});
  }
  if (how.method < Method::cholesky) {
    const bool is_structured =
        how.method == Method::triangular && (matrix.is(Operation::wrap) || is_mostly_zeros(matrix));
    return x.with_children(
        {is_structured ? grouper.as_structured(matrix) : grouper.as_array(matrix)});
  }
  if (stays_a_band(matrix, how, grouper.planning.machine)) {
    how.scheme = StorageScheme::band;
    const Expr band = is_read_as_stored(matrix, how.method) ? matrix : in_band_storage(matrix);
    return x.make({x->operation, x->type, x->rank, x->shape, {grouper.as_structured(band)}, how});
  }
  if (holds_compact_matrix(matrix)) {
    check_solver_size(routine_of(how.method), matrix.shape(),
                      "a dense copy of a sparse, banded or packed matrix");
  }
  return x.with_children({grouper.as_loop(matrix)});  // which writes the array that is factorised
}

}  // namespace lazuli::detail
