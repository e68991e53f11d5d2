// Targets of which one triangle is written: any formula by a pass, and rank-k updates by BLAS.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/blas/triangles.hpp>
#include <lazuli/codegen/steps/masks.hpp>

namespace lazuli::detail {

void Lowering::compute_triangle(NodeId id, const ArrayRef& target) {
  const bool is_destination = id == statement_.schedule().root;
  if (is_destination && try_rank_k(id, target)) {
    return plan_.note(Rewrite::Kind::symmetry, "one triangle is updated in place");
  }
  LoopBuilder loop(target.shape(), {Routine::pack}, id);
  loop.triangle = target.write_mask.value().triangle;
  Value value = emit(id, loop);
  if (is_destination && statement_.written_fill() == MatrixKind::hermitian &&
      is_complex(loop.builder.type_of(value))) {
    value = with_real_diagonal(value, target.shape(), loop);
  }
  loop.close(value, target, plan_);
}

// The beta for which the term is beta times the destination.
std::optional<Coefficient> Lowering::multiple_of(const ArrayRef& target, NodeId id) {
  const Term term = statement_.term_of(id);
  if (statement_.vanishes(term)) {
    return Coefficient{0};
  }
  const NodeId first = term.factors.front().node;
  const TreeNode& node = statement_[first];
  if (term.factors.size() != 1 || !term.scalars.empty() ||
      !node.is(statement_.written_fill().value()) || node.kind.scheme != StorageScheme::dense ||
      statement_[node.child[0]].operation != Operation::operand) {
    return std::nullopt;
  }
  const auto [storage, half] = storage_of(first);
  return half == target.write_mask && !storage.conjugated && storage.coincides_with(target)
             ? term.merged
             : std::nullopt;
}

// alpha*A*A' + beta*C, with a chain that is symmetric or with A*B' + B*A' for A*A'
bool Lowering::try_rank_k(NodeId id, const ArrayRef& target) {
  if (target.packed || target.write_mask.value().diag == Diag::unit || !is_blas_type(target.type)) {
    return false;
  }
  const TreeNode& root = statement_[id];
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
  const MatrixKind fill =
      symmetry == Symmetry::hermitian ? MatrixKind::hermitian : MatrixKind::symmetric;
  // A pass is faster for a few columns. syrk is slow for very many, where a temporary is small.
  const bool is_fastest = !reason_to_fuse_outer(term, target.write_mask.value().triangle) &&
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
