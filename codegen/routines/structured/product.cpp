#include <lazuli/codegen/routines/structured/product.hpp>

#include <lazuli/codegen/routines/sparse/product.hpp>
#include <lazuli/codegen/skeletons/structured/tuning.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

constexpr std::string_view has_no_routine = "the vendor has no routine for these operands";

bool is_blas_column(const ArrayRef& ref) {
  return ref.is_plain() && ref.shape().cols == 1 && as_blas_vector(ref);
}

// Our kernel needs a reason only where the vendor's routine could do the work.
std::optional<std::string_view> reason_unless(bool vendor_can, Routine routine, const Work& work,
                                              const PlanData& plan) {
  return vendor_can ? reason_for_own_kernel(routine, work, plan.planning) : has_no_routine;
}

void add_mapped(MappedProduct call, const StructuredRef& a, PlanData& plan) {
  const Rank rank = call.y.shape().cols == 1 ? Rank::column : Rank::matrix;
  const Routine routine = routine_of(a.kind, rank);
  // BLAS multiplies by a triangle in place, without coefficients.
  const bool vendor_can =
      call.a.as_blas(call.type) && is_blas_column(call.x) && is_blas_column(call.y) &&
      (a.kind.fill != MatrixKind::triangular || (call.alpha.is_one() && call.beta.is_zero()));
  auto reason = reason_unless(vendor_can, routine, {call.type, a.shape()}, plan);
  if (a.kind.scheme != StorageScheme::band &&
      (a.shape().rows != a.shape().cols || call.x.lookup || call.stored_type != call.type ||
       call.y.shape().cols > most_columns_for_a_triangle(call.type))) {
    call.sweep = Sweep::panels;
    reason = "cuBLAS is slower at this shape, or needs a dense copy";
  } else if (reason) {
    call.sweep = a.kind.scheme == StorageScheme::band ? Sweep::strips : Sweep::tiles;
  }
  plan.add({routine, reason.value_or("")}, call);
}

}  // namespace

void plan_structured_product(const Coefficient& alpha, const StructuredRef& a, ArrayRef x,
                             const Coefficient& beta, const ArrayRef& y, PlanData& plan) {
  if (!x.lookup && (x.type != y.type || x.conjugated)) {
    x = copy_to_temporary(x, y.type, plan);
  }
  if (a.kind.scheme == StorageScheme::sparse) {
    return plan_sparse_product(alpha, a, x, beta, y, plan);
  }
  const bool widens = a.kind.scheme == StorageScheme::dense && a.storage.type == real_type(y.type);
  const StructuredRef matrix = widens ? a : a.converted(y.type, plan);
  add_mapped({y.type, matrix.storage.type, matrix.mapped(), x, y, alpha, beta}, matrix, plan);
}

void plan_substitution(const StructuredRef& a, const ArrayRef& x, PlanData& plan) {
  const StructuredRef matrix = a.converted(x.type, plan);
  Substitution call{x.type, matrix.mapped(), x};
  const auto reason = reason_unless(call.a.as_blas(x.type) && is_blas_column(x), Routine::solve,
                                    {x.type, a.shape()}, plan);
  call.by = reason ? Provider::own : Provider::vendor;
  plan.add({Routine::solve, reason.value_or("")}, call);
}

}  // namespace lazuli::detail
