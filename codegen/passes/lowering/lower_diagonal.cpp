// Diagonal matrices, which are never stored, and the diagonals of products.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/masks.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

Value spread(const Emit& vector, Axis varying, Shape shape, LoopBuilder& loop) {
  return loop.through([=](const ArrayRef& ref) { return ref.spread(varying, shape); },
                      [&] { return vector(loop); });
}

}  // namespace

Lowering::Multiplicand Lowering::identity(Index order, ElementType type) {
  const Emit one = [type](LoopBuilder& loop) { return loop.builder.number({1}, type); };
  return {{order, order}, type, one, FactorKind::identity};
}

Lowering::Multiplicand Lowering::multiplicand(NodeId id, Root root) {
  const TreeNode& node = statement_[id];
  Multiplicand factor{statement_.shape_of(id), node.type, id,
                      statement_.schedule().factor_kind_of(id)};
  if (factor.structure == FactorKind::identity) {
    factor.source = identity(0, node.type).source;
  } else if (factor.structure == FactorKind::inverse) {
    factor.source = inverse_at(id, root);
  } else if (node.operation == Operation::diagmat) {
    factor.source = [this, vector = node.child[0]](LoopBuilder& loop) {
      return emit(vector, loop);
    };
  } else if (factor.structure == FactorKind::diagonal && node.operation != Operation::inverse) {
    factor.source = [this, id](LoopBuilder& loop) {
      return loop.through(&ArrayRef::diagonal, [&] { return emit(id, loop); });
    };
  } else if (factor.structure == FactorKind::diagonal) {
    factor.source = [inverse = inverse_at(id, root)](LoopBuilder& loop) {
      const ArrayRef divisors =
          inverse.factors.left.flipped({.conjugated = inverse.flip.conjugated});
      return unless_failed(inverse.factors.failed, loop.load(divisors), loop);
    };
    factor.divides = true;
  }
  return factor;
}

// As a column.
ArrayRef Lowering::stored_diagonal(NodeId id) {
  const TreeNode& node = statement_[id];
  if (node.operation == Operation::diagmat) {
    return stored(node.child[0]).as_column();
  }
  const Multiplicand matrix = multiplicand(id);
  ArrayRef column = plan_.temporary(node.type, {matrix.shape.rows, 1});
  LoopBuilder loop(column.shape(), {Routine::fused});
  const Emit diagonal = [&](LoopBuilder& into) { return emit_diagonal(matrix, into); };
  loop.close(spread(diagonal, per_row, column.shape(), loop), column, plan_);
  return column;
}

Value Lowering::emit_diagonal(const Multiplicand& factor, LoopBuilder& loop) {
  const Value value = std::get<Emit>(factor.source)(loop);
  return factor.divides ? loop.builder.apply(Function::divide, factor.type,
                                             {loop.builder.number({1}, factor.type), value})
                        : value;
}

// diagmat(d)[i, j] = i == j ? d[i] : 0
Value Lowering::emit_diagonal_matrix(const Multiplicand& factor, LoopBuilder& loop) {
  const Emit diagonal = [&](LoopBuilder& into) { return emit_diagonal(factor, into); };
  const Value element = spread(diagonal, per_row, factor.shape, loop);
  return where_position(Function::equal, element, loop.builder.number({0}, factor.type),
                        factor.shape, {}, loop);
}

// IA = A, diagmat(c) diagmat(d) = diagmat(c % d), and diagmat(d) A = each_col(d) % A
Lowering::Multiplicand Lowering::scaled(const Multiplication& product) {
  if (product.a.structure == FactorKind::identity || product.b.structure == FactorKind::identity) {
    return product.b.structure == FactorKind::identity ? product.a : product.b;
  }
  plan_.note(Rewrite::Kind::scaling, "a diagonal factor scales rows or columns");
  const bool stays_diagonal = product.a.structure == product.b.structure;
  const auto emit_scaled = [this, product, stays_diagonal](LoopBuilder& loop) {
    const auto side = [&](const Multiplicand& factor, Axis varying, bool as_divisor) {
      if (factor.structure == FactorKind::dense) {
        return emit(factor, loop);
      }
      const Emit diagonal = [&](LoopBuilder& into) {
        return as_divisor ? std::get<Emit>(factor.source)(into) : emit_diagonal(factor, into);
      };
      return stays_diagonal ? diagonal(loop) : spread(diagonal, varying, product.shape(), loop);
    };
    const bool left_divides = product.a.divides && !product.b.divides;
    std::vector operands{side(product.a, per_row, left_divides),
                         side(product.b, per_col, product.b.divides)};
    if (left_divides) {
      std::swap(operands.front(), operands.back());
    }
    const bool divides = left_divides || product.b.divides;
    return loop.builder.apply(divides ? Function::divide : Function::multiply, product.type,
                              operands);
  };
  return {product.shape(), product.type, emit_scaled,
          stays_diagonal ? FactorKind::diagonal : FactorKind::dense};
}

// diag(AB) = sum(A % B', per_row)
Fold Lowering::diagonal_fold(const Multiplication& product, Shape result) {
  const Shape terms{result.size(), product.a.shape.cols};
  const auto cut = [terms](const ArrayRef& ref) { return ref.part({terms}); };
  const auto emit_term = [this, &product, cut](LoopBuilder& loop) {
    const auto turned = [&](const ArrayRef& ref) { return cut(ref.transposed()); };
    return std::vector{loop.through(cut, [&] { return emit(product.a, loop); }),
                       loop.through(turned, [&] { return emit(product.b, loop); })};
  };
  return {.label = {Routine::reduce},
          .reducer = Reducer::sum,
          .terms = terms,
          .reduce_to = ReduceTo::per_row,
          .result = result,
          .type = computed_type(product.type),
          .emit_term = emit_term};
}

}  // namespace lazuli::detail
