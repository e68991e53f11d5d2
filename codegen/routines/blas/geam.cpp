#include <lazuli/codegen/routines/blas/geam.hpp>

#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail {

Work geam_work(const std::vector<ScaledArray>& terms, const ArrayRef& target) {
  const auto by_layout = [](const ArrayRef& ref) {
    return ref.layout() == row_major ? ref.transposed() : ref;
  };
  const auto is_aligned = [&](const ArrayRef& ref) {
    return ref.alignment == widest_access &&
           by_layout(ref).strided.col_stride * size_of(ref.type) % widest_access == 0;
  };
  Work work{
      .type = target.type, .shape = by_layout(target).shape(), .is_aligned = is_aligned(target)};
  for (const ScaledArray& term : terms) {
    work.is_aligned = work.is_aligned && is_aligned(term.ref);
  }
  return work;
}

std::optional<Geam> as_geam(std::vector<ScaledArray> terms, ArrayRef target) {
  if (!is_blas_type(target.type)) {
    return std::nullopt;
  }
  // (A + B)' = A' + B'
  if (!as_blas_output(target)) {
    target = target.transposed();
    for (ScaledArray& term : terms) {
      term.ref = term.ref.transposed();
    }
  }

  const auto as_input = [&](const ArrayRef& ref) {
    // A conjugated vector passes as the adjoint of a row, and geam cannot transpose that in place.
    const bool transposes_in_place = ref.conjugated && ref.coincides_with(target);
    return ref.type == target.type && !transposes_in_place ? as_blas_input(ref) : std::nullopt;
  };
  const bool has_b = terms.size() == 2;
  const auto c = as_blas_output(target);
  const auto a = as_input(terms.front().ref);
  // cuBLAS checks B even where beta is 0, and C always passes.
  const auto b = has_b ? as_input(terms.back().ref) : c;
  if (!a || !b || !c) {
    return std::nullopt;
  }

  return Geam{.type = target.type,
              .m = target.shape().rows,
              .n = target.shape().cols,
              .alpha = terms.front().coefficient,
              .a = *a,
              .beta = has_b ? terms.back().coefficient : Coefficient{0},
              .b = *b,
              .c = *c};
}

}  // namespace lazuli::detail
