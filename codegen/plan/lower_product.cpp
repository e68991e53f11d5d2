// alpha*A*B*... + C, in any order of terms and coefficients, ends in one BLAS call.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/passes.hpp>

#include <limits>
#include <utility>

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
      statement_[statement_.schedule().core_of(product_id)].type != target.type ||
      last_multiplication(product_id).is_scaling() ||
      reason_to_fold(last_multiplication(product_id))) {
    return compute_in_one_pass(id, target, {Routine::fused}, spare_room(target));
  }

  Product product = placed(last_multiplication(product_id));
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
  if (term.factors.size() != 1 || statement_[first].operation != Operation::operand) {
    compute(id, target);
    return {1};
  }
  const Place addend = stored(first);
  if (term.scalars.empty() && term.merged && !addend.conjugated && addend.coincides_with(target)) {
    return *term.merged;
  }
  compute_sum(id, target);
  return {1};
}

// The factors that take part: an identity drops out, as long as two others are left.
std::pair<std::vector<Lowering::Multiplicand>, std::vector<Link>> Lowering::chain_of(
    const Term& term) {
  std::vector<Multiplicand> factors;
  std::vector<Link> links;
  std::size_t kept = term.factors.size();
  int depth = std::numeric_limits<int>::max();
  for (const Factor& written : term.factors) {
    const Multiplicand factor = multiplicand(written, term);
    depth = std::min(depth, written.depth);
    if (factor.structure == Structure::identity && kept > 2) {
      --kept;
    } else {
      factors.push_back(factor);
      links.push_back(
          {factor.shape, factor.structure, std::exchange(depth, std::numeric_limits<int>::max())});
    }
  }
  return {factors, links};
}

// Plans all of a term but its last multiplication.
const Lowering::Multiplication& Lowering::last_multiplication(NodeId id, Wanted wanted) {
  const NodeId core = statement_.schedule().core_of(id);
  if (const auto known = last_multiplications_.find(id); known != last_multiplications_.end()) {
    return known->second;
  }
  const Term term = statement_.term_of(id);
  const auto chain = chain_of(term);
  const std::vector<Multiplicand>& factors = chain.first;
  const ChainOrder order(chain.second, plan_.planning.order, wanted);
  const auto multiply = [&](const auto& self, std::size_t first,
                            std::size_t last) -> Multiplication {
    const auto half = [&](std::size_t from, std::size_t to) {
      return from == to ? factors[from] : inner_result(self(self, from, to));
    };
    const std::size_t middle = order.middle(first, last);
    Multiplication product{};
    product.a = half(first, middle);
    product.b = half(middle + 1, last);
    product.type = in_precision(statement_[core].type,
                                is_complex(product.a.type) ? product.a.type : product.b.type);
    return product;
  };
  Multiplication product = multiply(multiply, 0, factors.size() - 1);
  product.alpha = term.merged.value_or(Coefficient{term.negated ? -1.0 : 1.0});
  return last_multiplications_.emplace(id, std::move(product)).first->second;
}

// Where a term's numbers cannot be merged, each factor is scaled as it was written.
Lowering::Multiplicand Lowering::multiplicand(const Factor& factor, const Term& term) {
  const Shape shape = statement_.shape_of(factor.node);
  if (term.merged || factor.numbers.empty()) {
    return multiplicand(factor.node);
  }
  const Place unscaled = stored(factor.node);
  const ElementType precision = is_integer(unscaled.type) ? ElementType::float64 : unscaled.type;
  StageBuilder pass(shape);
  Value value = pass.load(unscaled);
  for (const NodeId number : factor.numbers) {
    value = pass.multiply(statement_.number(number), precision, value);
  }
  const Place result = plan_.temporary(pass.type_of(value), shape, unscaled.grain());
  pass.store(value, result);
  plan_pass({Routine::fused}, {shape, pass.stage()}, plan_);
  return {shape, result.type, result};
}

Lowering::Multiplicand Lowering::inner_result(const Multiplication& product) {
  if (product.is_scaling()) {
    return scaled(product);
  }
  if (const auto reason = reason_to_fold(product)) {
    const Place result = stored_fold(fold_of(product, *reason));
    return {product.shape(), result.type, result};
  }
  Product call = placed(product);
  call.target = plan_.temporary(product.type, product.shape());
  plan_product(call, plan_);
  return {product.shape(), product.type, call.target};
}

Place Lowering::placed(const Multiplicand& factor) {
  if (const auto* id = std::get_if<NodeId>(&factor.source)) {
    return stored(*id);
  }
  if (const auto* place = std::get_if<Place>(&factor.source)) {
    return *place;
  }
  Place room = plan_.temporary(factor.type, factor.shape);
  OpenPass pass(factor.shape, {Routine::fused});
  pass.close(emit(factor, pass), room, plan_);
  return room;
}

// The caller fills in the target.
Product Lowering::placed(const Multiplication& product) {
  Product call{};
  call.alpha = product.alpha;
  call.a = placed(product.a);
  call.b = placed(product.b);
  call.beta.constant = 0;
  return call;
}

// The pass applies the coefficients that BLAS cannot be given.
Value Lowering::emit_product(NodeId id, OpenPass& pass) {
  const ElementType type = statement_[id].type;
  const Term term = statement_.term_of(id);
  const Multiplication& last = last_multiplication(id);

  Value value = 0;
  Coefficient left_to_apply = last.alpha;
  if (last.is_scaling()) {
    value = pass.builder.convert(emit(scaled(last), pass), computed_type(type));
  } else if (reason_to_fuse_outer(term)) {
    value = emit_outer(last, pass);
  } else if (const auto reason = reason_to_fold_into(pass, last)) {
    value = emit_fold(fold_of(last, *reason), pass);
  } else {
    Product call = placed(last);
    call.target = room_for(computed_type(type), last.shape(), pass.spare());
    // dot takes no coefficient.
    (statement_[id].rank == Rank::scalar ? call.alpha : left_to_apply) = Coefficient{};
    plan_product(call, plan_);
    value = pass.load(call.target);
  }
  return with_coefficients(id, left_to_apply, value, pass);
}

Value Lowering::emit_product_diagonal(NodeId id, OpenPass& pass) {
  const ElementType type = statement_[id].type;
  const NodeId product = statement_[id].child[0];
  const Term term = statement_.term_of(product);
  if (statement_.vanishes(term)) {
    return pass.builder.number({0}, type);
  }
  const Multiplication& last = last_multiplication(product, Wanted::diagonal);
  const Value sums = emit_fold(diagonal_fold(last, statement_.shape_of(id)), pass);
  return unless_dropped(term, type, with_coefficients(product, last.alpha, sums, pass), pass);
}

Value Lowering::with_coefficients(NodeId term, const Coefficient& alpha, Value value,
                                  OpenPass& pass) {
  const ElementType type = statement_[term].type;
  value = pass.builder.multiply(alpha, type, value);
  for (const NodeId scalar : statement_.term_of(term).scalars) {
    value = pass.builder.apply(Function::scale, type, {emit(scalar, pass), value});
  }
  return value;
}

}  // namespace lazuli::detail
