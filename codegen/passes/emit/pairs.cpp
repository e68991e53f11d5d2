// Emits the formulas whose element (i, j) comes from row i of one array and line j of another.
#include <lazuli/codegen/passes/emit/emitter.hpp>

namespace lazuli::detail {

// AB = A[:, 0] B[0, :] + A[:, 1] B[1, :] + ...
Value emit_outer_product(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const ArrayRef a = emitter.emit_array(x[0]);
  const ArrayRef b = emitter.emit_array(x[1]);
  const auto product = [&](Index k) {
    const auto repeated = [&](const ArrayRef& line) {
      return loop.load(line.repeated_over(x->shape).flipped({.transposed = x.flip().transposed}));
    };
    return loop.builder.apply(
        Function::multiply, x->type,
        {repeated(a.part(col_window(a.shape(), k))), repeated(b.part(row_window(b.shape(), k)))});
  };
  Value sum = product(0);
  for (Index k = 1; k < a.shape().cols; ++k) {
    sum = loop.builder.apply(Function::add, x->type, {sum, product(k)});
  }
  return sum;
}

Value emit_pairwise(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const bool is_transposed = x.flip().transposed;
  const ArrayRef of_rows = emitter.emit_array(x[is_transposed ? 1 : 0]);
  return loop.builder.pairwise(x.get<Function>(), of_rows,
                               emitter.emit_array(x[is_transposed ? 0 : 1]));
}

}  // namespace lazuli::detail
