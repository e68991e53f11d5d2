#include <lazuli/codegen/routines/solver/svd.hpp>

#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/solver/guards.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/routines/solver/polar.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/vendor_guards.cuh>
#include <lazuli/codegen/target/spectra.hpp>

namespace lazuli::detail {
namespace {

// The vendor's QR or `eigh`, in place. It returns the reflectors' scales or the values.
ArrayRef add_call(Method method, const ArrayRef& a, const ArrayRef& info, PlanData& plan) {
  const auto [m, n, count] = a.shape();
  ArrayRef vector = plan.temporary(method == Method::qr ? a.type : real_type(a.type), {n, 1});
  plan.add({Routine::svd}, Factorise{method, a.type, m, n, as_blas_output(a).value(), info,
                                     plan.workspace(), vector});
  return vector;
}

Factors householder(const ArrayRef& a, PlanData& plan) {
  return {Method::qr, a, add_call(Method::qr, a, plan.temporary(ElementType::index, {1, 1}), plan)};
}

// It reports its own failures.
SvdFactors by_jacobi(const ArrayRef& a, const ArrayRef& info, PlanData& plan) {
  fill(info, 0, plan);
  const Factors factors = factorise_members(Method::svd, a, plan);
  return {factors.left, factors.vector.value(), factors.right.value()};
}

// A = Q*R = (Q*U)*s*V.h(), so the SVD of a tall matrix comes from that of its R.
struct ReducedByQr {
  ReducedByQr(const ArrayRef& a, PlanData& plan)
      : qr{Method::qr, a}, r(plan.temporary(a.type, {a.shape().cols, a.shape().cols})) {
    const Guards guards = add_guards({Method::qr, Factorisation::Use::kept}, a, plan);
    qr = householder(a, plan);
    undo(guards, qr, plan);
    LoopBuilder loop(r.shape());
    loop.close(triangle_of(loop.load(a.part({r.shape()})), {upper}, r.shape(), {}, loop), r, plan);
  }

  // u = Q*of_r
  void multiply_by_q(const ArrayRef& of_r, const ArrayRef& u, PlanData& plan) const {
    const auto [m, n, count] = u.shape();
    copy(of_r, u.part({r.shape()}), plan);
    fill(u.part({{m - n, n}, n}), 0, plan);
    reflect(qr, Op::none, u, plan);
  }

  Factors qr;  // in A's place
  ArrayRef r;
};

SvdFactors by_qr(const ArrayRef& a, const ArrayRef& info, PlanData& plan) {
  const ReducedByQr reduced(a, plan);
  const SvdFactors of_r = plan_svd(reduced.r, info, plan);
  const ArrayRef u = plan.temporary(a.type, a.shape());
  reduced.multiply_by_q(of_r.u, u, plan);
  return {u, of_r.values, of_r.v};
}

// For a tall matrix gesvd would begin with a QR of its own, whose columns cannot be scaled.
void add_long_gesvd(Factorise call, PlanData& plan) {
  call.workspace = plan.workspace();
  if (call.m <= 2 * call.n) {
    separate_columns(call.a.array, plan);
    return plan.add({Routine::svd}, call);
  }
  const ReducedByQr reduced(call.a.array, plan);
  Factorise of_r = call;
  of_r.m = call.n;
  of_r.a = as_blas_output(reduced.r).value();
  if (call.u) {
    of_r.u = plan.temporary(call.type, reduced.r.shape());
  }
  add_gesvd(of_r, plan);
  if (call.u && of_r.u) {
    reduced.multiply_by_q(*of_r.u, *call.u, plan);
  }
}

// A*V = U*s. The smaller a value is, the more its column leans towards those before it, and the
// less that matters to A. So a QR factorisation mends the columns, and replaces those of noise.
ArrayRef left_vectors(const ArrayRef& a, const ArrayRef& v, PlanData& plan) {
  const ElementType type = a.type;
  const ArrayRef columns = plan.temporary(type, a.shape());
  multiply(a, v, columns, plan);
  // This is below the rounding errors, and keeps cuSOLVER's reflectors from underflowing.
  add_number(is_double_precision(type) ? 0x1p-58 : 0x1p-29, columns.diagonal(), plan);
  const Factors qr = householder(columns, plan);
  ArrayRef u = plan.temporary(type, a.shape());
  fill(u, 0, plan);
  // A reflector may reverse its column, which R's diagonal shows.
  LoopBuilder loop(u.diagonal().shape());
  StageBuilder& with = loop.builder;
  const Value pivot = loop.load(columns.diagonal());
  const Value is_zero = with.apply(Function::equal, type, {pivot, with.number({0}, type)});
  const Value phase =
      with.apply(Function::divide, type, {pivot, with.apply(Function::abs, type, {pivot})});
  loop.close(with.apply(Function::where, type, {is_zero, with.number({1}, type), phase}),
             u.diagonal(), plan);
  reflect(qr, Op::none, u, plan);
  return u;
}

enum class Eigenvalues : bool { singular_values, their_squares };

// From a Hermitian matrix whose eigenvectors are V.
SvdFactors by_eigh(const ArrayRef& a, const ArrayRef& hermitian, Eigenvalues are,
                   const ArrayRef& info, PlanData& plan) {
  const Index n = a.shape().cols;
  add_number(device::eigh_shift, hermitian.diagonal(), plan);
  const ArrayRef shifted = add_call(Method::eigh, hermitian, info, plan)
                               .part({.shape = {n, 1}, .top = n - 1, .row_step = -1});
  const ElementType type = shifted.type;
  const ArrayRef values = plan.temporary(real_type(a.type), {n, 1});
  LoopBuilder loop(values.shape());
  StageBuilder& with = loop.builder;
  const Value own = with.apply(Function::subtract, type,
                               {loop.load(shifted), with.number({device::eigh_shift}, type)});
  const Value size = with.apply(Function::max, type, {own, with.number({0}, type)});
  loop.close(are == Eigenvalues::their_squares ? with.apply(Function::sqrt, type, {size}) : size,
             values, plan);
  const ArrayRef v = copy_to_temporary(
      hermitian.part({.shape = {n, n}, .left = n - 1, .col_step = -1}), a.type, plan);
  return {left_vectors(a, v, plan), values, v};
}

// Squaring loses half the digits of a double, which leaves those of a float.
ArrayRef gram_in_double(const ArrayRef& a, PlanData& plan) {
  const ArrayRef wide = copy_to_temporary(a, in_precision(ElementType::float64, a.type), plan);
  ArrayRef gram = plan.temporary(wide.type, {a.shape().cols, a.shape().cols});
  multiply(wide.flipped(adjoining), wide, gram, plan);
  return gram;
}

}  // namespace

// The vendor takes the members one by one in any case.
void add_gesvd(const Factorise& call, PlanData& plan) {
  if (call.m < least_rows_to_separate || call.n == 0) {
    return plan.add({Routine::svd}, call);
  }
  for (Index member = 0; member < call.count(); ++member) {
    add_long_gesvd(call.members(member, 1), plan);
  }
}

SvdFactors plan_svd(const ArrayRef& a, const ArrayRef& info, PlanData& plan) {
  switch (fastest_svd(a.type, a.shape(), plan.planning)) {
    case SvdMethod::jacobi:
      return by_jacobi(a, info, plan);
    case SvdMethod::qr:
      return by_qr(a, info, plan);
    case SvdMethod::gram:
      return by_eigh(a, gram_in_double(a, plan), Eigenvalues::their_squares, info, plan);
    case SvdMethod::polar:
      break;
  }
  return by_eigh(a, hermitian_polar_factor(a, plan), Eigenvalues::singular_values, info, plan);
}

}  // namespace lazuli::detail
