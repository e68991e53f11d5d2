// Where a statement's matrices are known to have zeros.
#include <lazuli/codegen/passes/lowering/statement.hpp>

#include <algorithm>

namespace lazuli::detail {

BandShape Statement::form_of(NodeId wrapper) const {
  BandShape form = nodes_[wrapper].kind.scheme == StorageScheme::sparse
                       ? BandShape{}
                       : *argument<const BandShape*>(wrapper);
  form.shape = unflipped_shape_of(wrapper);
  return form;
}

std::optional<BandShape> Statement::band_of(NodeId id) const {
  const TreeNode& node = nodes_[id];
  BandShape band{shapes_[id]};
  if (is_diagonal(schedule().factor_kind_of(id))) {
    return band;
  }
  const bool keeps_zeros = node.operation == Operation::cast || node.is(Function::abs) ||
                           node.is(Function::real) || node.is(Function::imag) ||
                           (node.is_wrapper() && node.kind.is_mask());
  const auto operands = keeps_zeros ? node.children() : schedule().linear_operands(id);
  for (const NodeId operand : operands) {
    const std::optional<BandShape> own = band_of(operand);
    if (!own) {
      return std::nullopt;
    }
    band.below = std::max(band.below, own->below);
    band.above = std::max(band.above, own->above);
  }
  if (node.is_wrapper() && node.kind.scheme == StorageScheme::band) {
    const BandShape form = form_of(id);
    const Index mirrored = node.kind.mirrors() ? form.below + form.above : 0;
    band.below = std::max(form.below, mirrored);
    band.above = std::max(form.above, mirrored);
  } else if (operands.empty()) {
    return std::nullopt;
  } else if (node.is_wrapper()) {
    (form_of(id).half.triangle == upper ? band.below : band.above) = 0;
  }
  if (node.flip.transposed) {
    std::swap(band.below, band.above);
  }
  return band;
}

bool Statement::is_mostly_zeros(NodeId id) const {
  if (nodes_[id].is_mostly_zeros()) {
    return true;
  }
  // Such a formula is stored by one pass for each diagonal, which costs a launch.
  constexpr Index elements_worth_a_launch = 1 << 14;
  const std::optional<BandShape> band = band_of(id);
  if (!band || is_diagonal(schedule().factor_kind_of(id))) {
    return false;
  }
  const Shape shape = band->shape;
  const Index diagonals = band->below + 1 + band->above;
  return diagonals <= shape.rows / 4 && diagonals <= shape.size() / elements_worth_a_launch;
}

bool Statement::holds_compact_matrix(NodeId id) const {
  const TreeNode& node = nodes_[id];
  return (node.is_wrapper() && node.kind.scheme != StorageScheme::dense) ||
         (schedule().is_formula(id) && std::ranges::any_of(node.children(), [&](NodeId child) {
            return holds_compact_matrix(child);
          }));
}

double Statement::density_of(NodeId id) const {
  if (!is_mostly_zeros(id)) {
    return 1;
  }
  const std::optional<BandShape> band = band_of(id);
  const Index elements = band ? (band->below + 1 + band->above) * band->shape.cols
                              : argument<const SparseOperand*>(id)->matrix->sparsity().nonzeros;
  return std::min(1.0, static_cast<double>(elements) /
                           static_cast<double>(std::max<Index>(shapes_[id].size(), 1)));
}

std::optional<Triangle> Statement::triangle_of(NodeId id) const {
  if (nodes_[id].is(MatrixKind::triangular)) {
    const Triangle written = form_of(id).half.triangle;
    return nodes_[id].flip.transposed ? opposite(written) : written;
  }
  std::optional<Triangle> common;
  const FlatTree tree = schedule();
  for (const NodeId operand : tree.structural_operands(id)) {
    if (!is_diagonal(tree.factor_kind_of(operand))) {
      const std::optional<Triangle> own = triangle_of(operand);
      if (!own || (common && common != own)) {
        return std::nullopt;
      }
      common = own;
    }
  }
  return common;
}

}  // namespace lazuli::detail
