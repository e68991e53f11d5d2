#include <lazuli/codegen/plan/geam.hpp>

#include <lazuli/codegen/plan/blas_arguments.hpp>

namespace lazuli::detail {

Work geam_work(const std::vector<ScaledPlace>& terms, const Place& target) {
  const auto by_grain = [](const Place& place) {
    return place.grain() == row_major ? place.transposed() : place;
  };
  const auto is_aligned = [&](const Place& place) {
    return place.alignment == widest_access &&
           by_grain(place).strided.col_stride * size_of(place.type) % widest_access == 0;
  };
  Work work{
      .type = target.type, .shape = by_grain(target).shape(), .is_aligned = is_aligned(target)};
  for (const ScaledPlace& term : terms) {
    work.is_aligned = work.is_aligned && is_aligned(term.place);
  }
  return work;
}

bool plan_geam(std::vector<ScaledPlace> terms, Place target, PlanData& plan) {
  if (!is_blas_type(target.type)) {
    return false;
  }
  // (A + B)' = A' + B'
  if (!as_blas_output(target)) {
    target = target.transposed();
    for (ScaledPlace& term : terms) {
      term.place = term.place.transposed();
    }
  }

  const auto as_input = [&](const Place& place) {
    // A conjugated vector passes as the adjoint of a row, and geam cannot turn that in place.
    const bool turns_in_place = place.conjugated && place.coincides_with(target);
    return place.type == target.type && !turns_in_place ? as_blas_input(place) : std::nullopt;
  };
  const bool has_b = terms.size() == 2;
  const auto c = as_blas_output(target);
  const auto a = as_input(terms.front().place);
  // cuBLAS checks B even where beta is 0, and C always passes.
  const auto b = has_b ? as_input(terms.back().place) : c;
  if (!a || !b || !c) {
    return false;
  }

  const Geam call{.type = target.type,
                  .m = target.shape().rows,
                  .n = target.shape().cols,
                  .alpha = terms.front().coefficient,
                  .a = *a,
                  .beta = has_b ? terms.back().coefficient : Coefficient{0},
                  .b = *b,
                  .c = *c};
  plan.steps.push_back({{Routine::geam}, call, {target}, {}});
  for (const ScaledPlace& term : terms) {
    plan.steps.back().inputs.push_back(term.place);
  }
  return true;
}

}  // namespace lazuli::detail
