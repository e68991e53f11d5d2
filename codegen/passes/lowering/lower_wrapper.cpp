// Where a wrapper's elements are, and how a pass reads them.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/masks.hpp>

namespace lazuli::detail {

StructuredRef Lowering::structured(NodeId wrapper) {
  const TreeNode& node = statement_[wrapper];
  const BandShape form = statement_.form_of(wrapper);
  if (node.kind.scheme != StorageScheme::sparse) {
    return {node.kind, form, stored(node.child[0]), node.flip};
  }
  return {node.kind,
          form,
          {{BufferKind::operand, statement_.first_equal_sparse(wrapper)}, node.type, {}},
          node.flip,
          statement_.argument<const SparseOperand*>(wrapper)->matrix->sparsity()};
}

// Of a dense one, after its flip.
std::pair<ArrayRef, Triangular> Lowering::storage_of(NodeId wrapper) {
  const StructuredRef matrix = structured(wrapper);
  Triangular half = matrix.form.half;
  half.triangle = matrix.flip.transposed ? opposite(half.triangle) : half.triangle;
  return {matrix.storage.flipped(matrix.flip), half};
}

namespace {

// Whatever it has outside the stored triangle is left to the caller to mask.
ArrayRef stored_part(const StructuredRef& matrix, const LoopBuilder& loop) {
  if (matrix.kind.scheme == StorageScheme::dense) {
    return matrix.storage.flipped(matrix.flip);
  }
  // A whole packed matrix is read patch by patch, at the speed of memory.
  const bool is_whole = matrix.kind.scheme == StorageScheme::packed && !loop.has_views() &&
                        loop.builder.shape() == matrix.shape();
  return is_whole ? matrix.storage.as_packed(matrix.form.half.triangle) : matrix.looked_up();
}

Value emit_mirrored(const StructuredRef& matrix, LoopBuilder& loop) {
  const Shape shape = matrix.form.shape;
  const Triangle stored = matrix.form.half.triangle;
  const bool conjugates =
      matrix.kind.fill == MatrixKind::hermitian && is_complex(matrix.storage.type);
  const ArrayRef part = stored_part(matrix, loop);
  const auto own = [&] { return loop.load(part); };
  const auto image = [&] { return loop.load(part.flipped({true, conjugates})); };
  const auto either = [&] {
    if (part.packed && !conjugates) {
      return own();
    }
    if (const auto only = loop.only_triangle()) {
      return (only == stored) != matrix.flip.transposed ? own() : image();
    }
    const Value first = own();
    return where_position(holds(stored), first, image(), shape, matrix.flip, loop);
  };
  return conjugates ? with_real_diagonal(either(), shape, loop) : either();
}

}  // namespace

// Without its conjugation.
Value Lowering::emit_wrapper(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const BandShape form = statement_.form_of(id);
  const Flip turn{.transposed = node.flip.transposed};
  if (node.kind.is_mask()) {
    const Value element = loop.through([turn](const ArrayRef& ref) { return ref.flipped(turn); },
                                       [&] { return emit(node.child[0], loop); });
    return triangle_of(element, form.half, form.shape, turn, loop);
  }
  StructuredRef matrix = structured(id);
  matrix.flip = turn;
  if (node.kind.mirrors()) {
    return emit_mirrored(matrix, loop);
  }
  const Value element = loop.load(stored_part(matrix, loop));
  return node.is(MatrixKind::triangular) ? triangle_of(element, form.half, form.shape, turn, loop)
                                         : element;
}

}  // namespace lazuli::detail
