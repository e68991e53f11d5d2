// Work on bands and sparse matrices that leaves their zeros out.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/structured/product.hpp>

#include <algorithm>

namespace lazuli::detail {

// A wrapper as it is stored, or a formula of bands in band storage.
StructuredRef Lowering::compacted(NodeId id) {
  const bool is_formula_of_bands =
      !statement_[id].is_mostly_zeros() && statement_.is_mostly_zeros(id);
  return is_formula_of_bands ? stored_band(id) : structured(id);
}

// Each diagonal is a part of the formula, and lies in a row of its own.
StructuredRef Lowering::stored_band(NodeId id) {
  BandShape form = statement_.band_of(id).value();
  const std::optional<Triangle> triangle = statement_.triangle_of(id);
  form.half.triangle = triangle.value_or(lower);
  const Shape shape = form.shape;
  const ArrayRef storage = plan_.temporary(computed_type(statement_[id].type),
                                           {form.below + 1 + form.above, shape.cols}, row_major);
  for (Index below = -form.above; below <= form.below; ++below) {
    Window diagonal{.shape = {},
                    .top = std::max<Index>(below, 0),
                    .left = std::max<Index>(-below, 0),
                    .shear = 1};
    diagonal.shape = {std::min(shape.rows - diagonal.top, shape.cols - diagonal.left), 1};
    if (diagonal.shape.rows > 0) {
      LoopBuilder loop(diagonal.shape, {Routine::fused});
      const Value value = loop.through([&](const ArrayRef& ref) { return ref.part(diagonal); },
                                       [&] { return emit(id, loop); });
      const Window row{diagonal.shape.transposed(), form.above + below, diagonal.left};
      loop.close(value, storage.part(row).transposed(), plan_);
    }
  }
  const bool is_triangular = triangle && shape.rows == shape.cols;
  return {{StorageScheme::band, is_triangular ? MatrixKind::triangular : MatrixKind::general},
          form,
          storage};
}

// sum(A, per_row) = A*ones, and norm(A) is that of the stored elements.
std::optional<Value> Lowering::emit_over_nonzeros(NodeId reduction, Reducer reducer, double weight,
                                                  LoopBuilder& loop) {
  const TreeNode& node = statement_[reduction];
  const NodeId matrix = node.child[0];
  const auto reduce_to = statement_.keep_of(reduction);
  const bool is_whole_norm = reducer == Reducer::norm && reduce_to == ReduceTo::scalar;
  if (!statement_.is_mostly_zeros(matrix) || is_integer(statement_[matrix].type) ||
      (reducer != Reducer::sum && !is_whole_norm)) {
    return std::nullopt;
  }
  const auto row_sums = [&] {
    const StructuredRef a =
        compacted(matrix).flipped({.transposed = reduce_to == ReduceTo::per_col});
    const ArrayRef each = plan_.temporary(node.working, {1, 1});
    LoopBuilder filling({1, 1}, {Routine::fused});
    filling.close(filling.builder.number({weight}, node.working), each, plan_);
    ArrayRef sums = plan_.temporary(node.working, {a.shape().rows, 1});
    plan_structured_product({1}, a, each.repeated_over({a.shape().cols, 1}), {0}, sums, plan_);
    return sums;
  };
  const auto stored_elements = [&] {
    const StructuredRef a = compacted(matrix);
    if (a.kind.scheme == StorageScheme::sparse) {
      return ArrayRef{a.storage.address, a.storage.type,
                      tight({a.sparsity.nonzeros, 1}, col_major)};
    }
    const bool stores_all = !a.kind.mirrors() && a.form.half.diag == Diag::stored;
    return (stores_all ? a : stored_band(matrix)).diagonals();
  };
  const ArrayRef terms = is_whole_norm ? stored_elements() : row_sums();
  if (reduce_to != ReduceTo::scalar) {
    return loop.load(terms.flipped({.transposed = node.flip.transposed}));
  }
  if (terms.shape().empty()) {
    return loop.builder.number({0}, node.type);
  }
  return emit_fold(
      {.label = {Routine::reduce},
       .reducer = reducer,
       .terms = terms.shape(),
       .reduce_to = ReduceTo::scalar,
       .result = {1, 1},
       .type = node.working,
       .emit_term = [&](LoopBuilder& inner) { return std::vector{inner.load(terms)}; }},
      loop);
}

}  // namespace lazuli::detail
