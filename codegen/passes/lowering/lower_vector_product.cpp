// Products that are elementwise work: a column times a row, and, with a sum after it, any product
// whose result is a vector or a scalar.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

bool Lowering::is_formula(const Multiplicand& factor) const {
  const auto* id = std::get_if<NodeId>(&factor.source);
  return id != nullptr ? statement_.schedule().is_formula(*id)
                       : std::holds_alternative<Emit>(factor.source);
}

Value Lowering::emit(const Multiplicand& factor, LoopBuilder& loop) {
  if (is_diagonal(factor.structure)) {
    return emit_diagonal_matrix(factor, loop);
  }
  if (const auto* formula = std::get_if<Emit>(&factor.source)) {
    return (*formula)(loop);
  }
  return is_formula(factor) ? emit(std::get<NodeId>(factor.source), loop)
                            : loop.load(placed(factor));
}

// `only` is the triangle that a pass writes, if it writes no more.
std::optional<std::string_view> Lowering::reason_to_fuse_outer(NodeId term,
                                                               std::optional<Triangle> only) {
  if (statement_[term].rank != Rank::matrix || statement_.vanishes(statement_.term_of(term))) {
    return std::nullopt;
  }
  const Multiplication& product = last_multiplication(statement_.schedule().core_of(term));
  const Index columns = product.a.shape.cols;
  constexpr Index most_columns_in_registers = 4;
  if (product.is_solve() || product.is_scaling() || side_read_as_stored(product) ||
      columns > (only ? most_columns_in_registers : 1)) {
    return std::nullopt;
  }
  return only
             ? "only a triangle is computed"
             : reason_for_own_kernel(Routine::ger, {product.type, product.shape()}, plan_.planning);
}

// AB = A[:, 0] B[0, :] + A[:, 1] B[1, :] + ...
Value Lowering::emit_outer(const Multiplication& product, LoopBuilder& loop) {
  const ArrayRef a = placed(product.a);
  const ArrayRef b = placed(product.b);
  const auto term = [&](Index k) {
    const auto spread = [&](const ArrayRef& line) {
      return loop.load(line.repeated_over(product.shape()));
    };
    return loop.builder.apply(
        Function::multiply, product.type,
        {spread(a.part(col_window(a.shape(), k))), spread(b.part(row_window(b.shape(), k)))});
  };
  Value sum = term(0);
  for (Index k = 1; k < a.shape().cols; ++k) {
    sum = loop.builder.apply(Function::add, product.type, {sum, term(k)});
  }
  return sum;
}

std::optional<std::string_view> Lowering::reason_to_fold(const Multiplication& product) const {
  const Shape shape = product.shape();
  if ((shape.rows != 1 && shape.cols != 1) || side_read_as_stored(product)) {
    return std::nullopt;
  }
  if (is_half(product.type)) {
    return "cuBLAS has no gemv or dot for 16-bit elements";
  }
  const Multiplicand& matrix = shape.rows == 1 ? product.b : product.a;
  if (is_formula(matrix) || (shape.size() == 1 && is_formula(product.a))) {
    return "a factor is computed as it is used, and never stored";
  }
  if (matrix.type != product.type) {
    return "a factor is converted as it is read";
  }
  return reason_for_own_kernel(shape.size() == 1 ? Routine::reduce : Routine::gemv,
                               {product.type, matrix.shape}, plan_.planning);
}

std::optional<std::string_view> Lowering::reason_to_fold_into(const LoopBuilder& loop,
                                                              const Multiplication& product) {
  if (const auto reason = reason_to_fold(product)) {
    return reason;
  }
  const Shape shape = product.shape();
  if ((shape.rows != 1 && shape.cols != 1) || side_read_as_stored(product)) {
    return std::nullopt;
  }
  const ArrayRef matrix = placed(shape.rows == 1 ? product.b : product.a);
  const Work work{.type = product.type,
                  .shape = matrix.shape(),
                  .is_transposed = (matrix.layout() == row_major) == (shape.cols == 1),
                  .saves_a_kernel = loop.can_take(fold_of(product, {}))};
  return reason_for_own_kernel(Routine::gemv, work, plan_.planning);
}

// A*x sums each row of A % each_row(x), and x'*A each column of A % each_col(x).
Fold Lowering::fold_of(const Multiplication& product, std::string_view reason) {
  const Shape result = product.shape();
  const bool is_on_right = result.rows == 1;
  const Multiplicand& matrix = is_on_right ? product.b : product.a;
  const Multiplicand& vector = is_on_right ? product.a : product.b;
  const auto emit_term = [this, &product, &matrix, &vector](LoopBuilder& terms) {
    // A vector's formula is worth storing if each of its elements is used more than once.
    const Value along = terms.through(&ArrayRef::transposed, [&] {
      return product.shape().size() == 1 ? emit(vector, terms) : terms.load(placed(vector));
    });
    return std::vector{emit(matrix, terms), along};
  };
  return {.label = {result.size() == 1 ? Routine::reduce : Routine::gemv, reason},
          .reducer = Reducer::sum,
          .terms = matrix.shape,
          .reduce_to = is_on_right ? ReduceTo::per_col : ReduceTo::per_row,
          .result = result,
          .type = computed_type(product.type),
          .emit_term = emit_term};
}

}  // namespace lazuli::detail
