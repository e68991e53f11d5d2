#include <lazuli/codegen/routines/solver/tall.hpp>

#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/solver/cholesky_qr.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/spectra.hpp>

namespace lazuli::detail {
namespace {

// One block does it in less time than the vendor's routine takes to start.
Factors svd_of_triangle(Method method, const ArrayRef& square, PlanData& plan) {
  const ArrayRef non_finite = count_and_clear_non_finite(method, square, plan);
  Factors factors = factorise_members(Method::svd, square, plan);
  factors.method = method;
  factors.unchecked = {non_finite};
  return factors;
}

}  // namespace

TallQr tall_qr_call(const ArrayRef& a, const std::optional<ArrayRef>& b,
                    const std::optional<ArrayRef>& q, PlanData& plan) {
  const Index n = a.shape().cols;
  TallQr call{{},
              a,
              b,
              q,
              plan.temporary(a.type, {n + 1, n + (b ? b->shape().cols : 0)}),
              plan.temporary(ElementType::index, {1, 1})};
  tune(call, plan.planning.machine);
  call.room = plan.temporary(a.type, call.room.shape());
  return call;
}

Factors tall_qr(const ArrayRef& a, const std::optional<ArrayRef>& b,
                const std::optional<ArrayRef>& q, PlanData& plan) {
  const auto [m, n, count] = a.shape();
  TallQr call = tall_qr_call(a, b, q, plan);
  if (suits_gram(a.shape(), plan.planning)) {
    call.is_done = try_cholesky_qr(call, plan);
  }
  plan.add({Routine::qr, "one pass, where cuSOLVER takes one for each column"}, call);
  // A tree's sums are short, however many rows there are.
  Factors tested{
      .method = Method::qr, .left = call.r.part({{n + 1, n}}), .depth = std::min<Index>(m, 1024)};
  return {.method = Method::qr,
          .left = q.value_or(a),
          .right = call.r.part({{n, n}}),
          .unchecked = {call.non_finite},
          .may_be_singular = true,
          .dependent = dependent_column(tested, plan)};
}

// A = Q*R = (Q*U)*s*V'
Factors tall_svd(const Factorisation& how, const ArrayRef& a, const ArrayRef& work,
                 PlanData& plan) {
  const bool has_vectors = how.method == Method::svd;
  const Factors qr = tall_qr(a, {}, has_vectors ? std::optional(work) : std::nullopt, plan);
  const ArrayRef r = copy_to_temporary(qr.right.value(), a.type, plan);
  Factors factors =
      suits_jacobi(r.shape()) ? svd_of_triangle(how.method, r, plan) : factorise(how, r, r, plan);
  // R is not finite only if A's norm is not.
  const ArrayRef non_finite = factors.unchecked.non_finite.value();
  LoopBuilder both(non_finite.shape(), {Routine::check});
  both.close(
      both.builder.apply(Function::add, non_finite.type,
                         {both.load(non_finite), both.load(qr.unchecked.non_finite.value())}),
      non_finite, plan);
  if (has_vectors) {
    const ArrayRef of_r = std::exchange(factors.left, plan.temporary(a.type, a.shape()));
    multiply(work, of_r, factors.left, plan);
  }
  return factors;
}

ArrayRef tall_least_squares(const ArrayRef& a, const ArrayRef& b, PlanData& plan) {
  Factors qr = tall_qr(a, b, {}, plan);
  check(qr, Need::inverse, plan);
  const Index n = a.shape().cols;
  ArrayRef x = qr.right.value().part({{n, b.shape().cols}, 0, n});
  LoopBuilder spoiling(x.shape());
  spoiling.close(unless_failed(qr.failed, spoiling.load(x), spoiling), x, plan);
  solve_triangular(qr.right.value(), {upper}, x, plan);
  return x;
}

}  // namespace lazuli::detail
