#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

void plan_thin_product(const Coefficient& alpha, const ThinFactors& factors,
                       const Coefficient& beta, const ArrayRef& target, PlanData& plan) {
  constexpr Label label{Routine::gemm,
                        "one pass over a tall matrix, where cuBLAS leaves most of each tile idle"};
  const auto& [a, b, symmetry] = factors;
  const auto [m, n, count] = target.shape();
  const Index depth = a.shape().cols;
  const ElementType type = target.type;
  if (!is_thin(depth)) {
    const auto stages = symmetry ? std::vector{b.as_stage(type)}
                                 : std::vector{a.transposed().as_stage(type), b.as_stage(type)};
    return plan.add(
        label, ThinProduct{type, m, n, depth, stages, symmetry, std::nullopt, target, alpha, beta});
  }
  if (m < n) {  // WX = (X'W')'
    return plan_thin_product(alpha, {b.transposed(), a.transposed(), {}}, beta, target.transposed(),
                             plan);
  }
  ArrayRef w = b.in_memory(type, plan);
  if (w.conjugated) {
    w = copy_to_temporary(w, type, plan);
  }
  plan.add(label, ThinProduct{
                      type, depth, n, m, {a.as_stage(type)}, std::nullopt, w, target, alpha, beta});
}

}  // namespace lazuli::detail
