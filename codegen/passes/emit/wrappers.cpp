// How a loop reads a wrapper's elements.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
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

Value emit_wrapper(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const auto& [kind, form, rows] = x.get<Wrapper>();
  const Flip flip{.transposed = x.flip().transposed};
  if (kind.is_mask()) {
    const Value element =
        loop.through([flip](const ArrayRef& array) { return array.flipped(flip); },
                     [&] { return emit_element(x[0], loop, emitter); });
    return triangle_of(element, form.half, form.shape, flip, loop);
  }
  StructuredRef matrix = emitter.emit_structured(x);
  matrix.flip = flip;
  if (kind.mirrors()) {
    return emit_mirrored(matrix, loop);
  }
  const Value element = loop.load(stored_part(matrix, loop));
  return kind.fill == MatrixKind::triangular
             ? triangle_of(element, form.half, form.shape, flip, loop)
             : element;
}

}  // namespace lazuli::detail
