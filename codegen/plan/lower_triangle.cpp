// Targets of which one triangle is written: any formula by a pass, and rank-k updates by BLAS.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/masks.hpp>
#include <lazuli/codegen/plan/triangle_blas.hpp>

namespace lazuli::detail {

void Lowering::compute_triangle(NodeId id, const Place& target) {
  const bool is_destination = id == statement_.schedule().root;
  if (is_destination && try_rank_k(id, target)) {
    return plan_.note(Rewrite::Kind::symmetry, "one triangle is updated in place");
  }
  OpenPass pass(target.shape(), {Routine::pack}, id);
  pass.triangle = target.held.value().triangle;
  Value value = emit(id, pass);
  if (is_destination && statement_.written_fill() == Fill::hermitian &&
      is_complex(pass.builder.type_of(value))) {
    value = with_real_diagonal(value, target.shape(), pass);
  }
  pass.close(value, target, plan_);
}

// The beta for which the term is beta times the destination.
std::optional<Coefficient> Lowering::multiple_of(const Place& target, NodeId id) {
  const Term term = statement_.term_of(id);
  if (statement_.vanishes(term)) {
    return Coefficient{0};
  }
  const NodeId first = term.factors.front().node;
  const ScheduleNode& node = statement_[first];
  if (term.factors.size() != 1 || !term.scalars.empty() ||
      !node.is(statement_.written_fill().value()) || node.wrapping.scheme != Scheme::dense ||
      statement_[node.child[0]].operation != Operation::operand) {
    return std::nullopt;
  }
  const auto [storage, half] = storage_of(first);
  return half == target.held && !storage.conjugated && storage.coincides_with(target)
             ? term.merged
             : std::nullopt;
}

// alpha*A*A' + beta*C, with a chain that is symmetric or with A*B' + B*A' for A*A'
bool Lowering::try_rank_k(NodeId id, const Place& target) {
  if (target.packed || target.held.value().diag == Diag::unit || !is_blas_type(target.type)) {
    return false;
  }
  const ScheduleNode& root = statement_[id];
  const std::span<const NodeId> summands = statement_.schedule().linear_operands(id);
  const std::array signs{1.0, root.is(Function::subtract) ? -1.0 : 1.0};
  NodeId update = id;
  double sign = 1;
  Coefficient beta{0};
  for (std::size_t k = 0; k < 2 && summands.size() == 2 && update == id; ++k) {
    if (const auto old = multiple_of(target, summands[k])) {
      beta = *old;
      beta.constant *= signs.at(k);
      update = summands[1 - k];
      sign = signs.at(1 - k);
    }
  }

  const auto of_sum = symmetry_of_sum(update);
  const NodeId term = of_sum ? statement_[update].child[0] : update;
  const Multiplication* product = plain_multiplication(term);
  if (product == nullptr) {
    return false;
  }
  const auto symmetry = of_sum ? of_sum : product->symmetry;
  const Fill fill = symmetry == Symmetry::hermitian ? Fill::hermitian : Fill::symmetric;
  // A pass is faster for a few columns. syrk is slow for very many, where a temporary is small.
  const bool is_fastest = !reason_to_fuse_outer(term, target.held.value().triangle) &&
                          product->a.shape.cols <= target.shape().rows;
  if (!symmetry || (is_complex(target.type) && statement_.written_fill() != fill) ||
      (!is_fastest && plan_.planning.kernels == Kernels::fastest)) {
    return false;
  }
  Product call = placed(*product);
  call.alpha.constant *= sign;
  call.beta = beta;
  call.target = target;
  return plan_syrk(call, of_sum ? Update::rank_2k : Update::product, *symmetry, plan_);
}

}  // namespace lazuli::detail
