#include <lazuli/codegen/routines/solver/thin_qr.hpp>

#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

Factors qr_of_a_copy(const ArrayRef& a, ElementType type, PlanData& plan) {
  const ArrayRef work = copy_to_temporary(a, type, plan);
  return factorise({Method::qr, Factorisation::Use::kept}, work, work, plan);
}

void write_triangle(Factors& qr, const ArrayRef& target, PlanData& plan) {
  check(qr, Need::factors, plan);
  LoopBuilder loop(target.shape());
  const Value stored = loop.load(qr.right.value_or(qr.left).part({target.shape()}));
  loop.close(unless_failed(qr.failed, triangle_of(stored, {upper}, target.shape(), {}, loop), loop),
             target, plan);
}

}  // namespace

// Q = Q*I
void form_q(const Factors& qr, const ArrayRef& target, PlanData& plan) {
  if (qr.right) {
    return copy(qr.left, target, plan);
  }
  const ArrayRef work =
      Inverse{qr, {}}.can_work_in(target) ? target : plan.temporary(target.type, target.shape());
  LoopBuilder loop(work.shape());
  loop.close(identity_element(work.shape(), work.type, loop), work, plan);
  reflect(qr, Op::none, work, plan);
  copy(work, target, plan);
}

void plan_thin_qr(const ArrayRef& a, const ArrayRef& target, PlanData& plan) {
  const auto [m, n, count] = a.shape();
  const ArrayRef q = target.part({{m, std::min(m, n)}});
  Factors qr = is_tall(target.type, a.shape(), 0, plan.planning)
                   ? tall_qr(as_type(a, target.type, plan), {}, q, plan)
                   : qr_of_a_copy(a, target.type, plan);
  write_triangle(qr, target.part({{std::min(m, n), n}, m}), plan);
  form_q(qr, q, plan);
}

void plan_reflected(const ArrayRef& a, const std::optional<ArrayRef>& b, const ArrayRef& target,
                    PlanData& plan) {
  const ElementType type = target.type;
  const auto [k, columns, count] = target.shape();
  const Index n = a.shape().cols;
  const Window beside{{k, columns - n}, 0, n};
  if (is_tall(type, a.shape(), columns - n, plan.planning)) {
    Factors qr = tall_qr(as_type(a, type, plan),
                         b ? std::optional(as_type(*b, type, plan)) : std::nullopt, {}, plan);
    qr.right = qr.right.value().part({target.shape()});
    return write_triangle(qr, target, plan);
  }
  Factors qr = qr_of_a_copy(a, type, plan);
  write_triangle(qr, target.part({{k, n}}), plan);
  if (b && qr.right) {
    multiply(qr.left.flipped(adjoining), as_type(*b, type, plan), target.part(beside), plan);
  } else if (b) {
    const ArrayRef work = copy_to_temporary(*b, type, plan);
    reflect(qr, Op::adjoint, work, plan);
    copy(work.part({beside.shape}), target.part(beside), plan);
  }
}

}  // namespace lazuli::detail
