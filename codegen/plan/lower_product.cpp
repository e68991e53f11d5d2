// alpha*A*B*... + C, in any order of terms and coefficients, ends in one BLAS call.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/chain.hpp>
#include <lazuli/codegen/plan/providers.hpp>

namespace lazuli::detail {

void Lowering::compute_product(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  const auto side = statement_.schedule().product_side(id);
  const NodeId product_id = side ? node.child[*side] : id;
  const Term term = statement_.term_of(product_id);

  if (const auto reason = reason_to_fuse_outer(term)) {
    return compute_in_one_pass(id, target, {Routine::ger, *reason}, spare_room(target));
  }
  // A pass finishes the product where BLAS's alpha cannot. With alpha in device memory, cuBLAS
  // keeps the factors' NaN even if it is 0.
  if (statement_.vanishes(term) || !term.scalars.empty() || !term.merged ||
      statement_[statement_.schedule().core_of(product_id)].type != target.type) {
    return compute_in_one_pass(id, target, {Routine::fused}, spare_room(target));
  }

  Product product = last_product(term);
  product.target = target;
  if (side) {
    product.beta = prepare_addend(node.child[1 - *side], target);
    if (node.is(Function::subtract)) {
      (*side == 1 ? product.alpha : product.beta).constant *= -1;
    }
  }
  plan_product(product, plan_);
}

// Leaves the target so that the addend is beta times its contents, and returns beta.
Coefficient Lowering::prepare_addend(NodeId id, const Place& target) {
  const Term term = statement_.term_of(id);
  if (statement_.vanishes(term)) {
    return {0};
  }
  const NodeId first = term.factors.front().node;
  if (term.factors.size() == 1 && term.scalars.empty() &&
      statement_[first].operation == Operation::operand) {
    const Place addend = stored(first);
    if (term.merged && !addend.conjugated && addend.coincides_with(target)) {
      return *term.merged;
    }
  }
  compute(id, target);
  return {1};
}

// Plans all of a term but its last multiplication, whose target the caller fills in.
Product Lowering::last_product(const Term& term) {
  const auto& alpha = term.merged;
  std::vector<Place> factors;
  factors.reserve(term.factors.size());
  for (const Factor& factor : term.factors) {
    factors.push_back(alpha ? stored(factor.node) : scaled_as_written(factor));
  }
  const auto [a, b] = reduce_to_two_factors(factors, plan_);
  return {alpha.value_or(Coefficient{term.negated ? -1.0 : 1.0}), a, b, {0}, {}};
}

Place Lowering::scaled_as_written(const Factor& factor) {
  const Place unscaled = stored(factor.node);
  if (factor.numbers.empty()) {
    return unscaled;
  }
  PassBuilder pass;
  auto value = pass.load(unscaled);
  for (const NodeId number : factor.numbers) {
    value = pass.multiply(statement_.number(number), unscaled.type, value);
  }
  const Place scaled = plan_.temporary(pass.type_of(value), unscaled.shape(), unscaled.grain());
  pass.store(value, scaled, {Routine::fused}, plan_);
  return scaled;
}

// A column times a row is elementwise work on two repeated vectors.
std::optional<std::string_view> Lowering::reason_to_fuse_outer(const Term& term) const {
  const NodeId left = term.factors.front().node;
  if (term.factors.size() != 2 || statement_[left].rank != Rank::column) {
    return std::nullopt;
  }
  const Shape shape{statement_.shape_of(left).rows, statement_.shape_of(term.factors[1].node).cols};
  return reason_for_own_kernel(Routine::ger, statement_[left].type, shape, plan_.kernels);
}

}  // namespace lazuli::detail
