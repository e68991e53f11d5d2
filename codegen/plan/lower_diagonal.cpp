// Diagonal matrices, which are never stored, and the diagonals of products.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/masks.hpp>
#include <lazuli/codegen/plan/passes.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

Value spread(const Emit& vector, Axis varying, Shape shape, OpenPass& pass) {
  return pass.through([=](const Place& place) { return place.spread(varying, shape); },
                      [&] { return vector(pass); });
}

}  // namespace

Lowering::Multiplicand Lowering::identity(Index order, ElementType type) {
  const Emit one = [type](OpenPass& pass) { return pass.builder.number({1}, type); };
  return {{order, order}, type, one, Structure::identity};
}

Lowering::Multiplicand Lowering::multiplicand(NodeId id, Root root) {
  const ScheduleNode& node = statement_[id];
  Multiplicand factor{statement_.shape_of(id), node.type, id,
                      statement_.schedule().structure_of(id)};
  if (factor.structure == Structure::identity) {
    factor.source = identity(0, node.type).source;
  } else if (factor.structure == Structure::inverse) {
    factor.source = inverse_at(id, root);
  } else if (node.operation == Operation::diagmat) {
    factor.source = [this, vector = node.child[0]](OpenPass& pass) { return emit(vector, pass); };
  } else if (factor.structure == Structure::diagonal && node.operation != Operation::inverse) {
    factor.source = [this, id](OpenPass& pass) {
      return pass.through(&Place::diagonal, [&] { return emit(id, pass); });
    };
  } else if (factor.structure == Structure::diagonal) {
    factor.source = [inverse = inverse_at(id, root)](OpenPass& pass) {
      const Place divisors = inverse.factors.left.flipped({.conjugated = inverse.flip.conjugated});
      return unless_failed(inverse.factors.failed, pass.load(divisors), pass);
    };
    factor.divides = true;
  }
  return factor;
}

// As a column.
Place Lowering::stored_diagonal(NodeId id) {
  const ScheduleNode& node = statement_[id];
  if (node.operation == Operation::diagmat) {
    return stored(node.child[0]).as_column();
  }
  const Multiplicand matrix = multiplicand(id);
  Place column = plan_.temporary(node.type, {matrix.shape.rows, 1});
  OpenPass pass(column.shape(), {Routine::fused});
  const Emit diagonal = [&](OpenPass& into) { return emit_diagonal(matrix, into); };
  pass.close(spread(diagonal, per_row, column.shape(), pass), column, plan_);
  return column;
}

Value Lowering::emit_diagonal(const Multiplicand& factor, OpenPass& pass) {
  const Value value = std::get<Emit>(factor.source)(pass);
  return factor.divides ? pass.builder.apply(Function::divide, factor.type,
                                             {pass.builder.number({1}, factor.type), value})
                        : value;
}

// diagmat(d)[i, j] = i == j ? d[i] : 0
Value Lowering::emit_diagonal_matrix(const Multiplicand& factor, OpenPass& pass) {
  const Emit diagonal = [&](OpenPass& into) { return emit_diagonal(factor, into); };
  const Value element = spread(diagonal, per_row, factor.shape, pass);
  return where_position(Function::equal, element, pass.builder.number({0}, factor.type),
                        factor.shape, {}, pass);
}

// IA = A, diagmat(c) diagmat(d) = diagmat(c % d), and diagmat(d) A = each_col(d) % A
Lowering::Multiplicand Lowering::scaled(const Multiplication& product) {
  if (product.a.structure == Structure::identity || product.b.structure == Structure::identity) {
    return product.b.structure == Structure::identity ? product.a : product.b;
  }
  plan_.note(Rewrite::Kind::scaling, "a diagonal factor scales rows or columns");
  const bool stays_diagonal = product.a.structure == product.b.structure;
  const auto emit_scaled = [this, product, stays_diagonal](OpenPass& pass) {
    const auto side = [&](const Multiplicand& factor, Axis varying, bool as_divisor) {
      if (factor.structure == Structure::dense) {
        return emit(factor, pass);
      }
      const Emit diagonal = [&](OpenPass& into) {
        return as_divisor ? std::get<Emit>(factor.source)(into) : emit_diagonal(factor, into);
      };
      return stays_diagonal ? diagonal(pass) : spread(diagonal, varying, product.shape(), pass);
    };
    const bool left_divides = product.a.divides && !product.b.divides;
    std::vector operands{side(product.a, per_row, left_divides),
                         side(product.b, per_col, product.b.divides)};
    if (left_divides) {
      std::swap(operands.front(), operands.back());
    }
    const bool divides = left_divides || product.b.divides;
    return pass.builder.apply(divides ? Function::divide : Function::multiply, product.type,
                              operands);
  };
  return {product.shape(), product.type, emit_scaled,
          stays_diagonal ? Structure::diagonal : Structure::dense};
}

// diag(AB) = sum(A % B', per_row)
Fold Lowering::diagonal_fold(const Multiplication& product, Shape result) {
  const Shape terms{result.size(), product.a.shape.cols};
  const auto cut = [terms](const Place& place) { return place.part({terms}); };
  const auto emit_term = [this, &product, cut](OpenPass& pass) {
    const auto turned = [&](const Place& place) { return cut(place.transposed()); };
    return std::vector{pass.through(cut, [&] { return emit(product.a, pass); }),
                       pass.through(turned, [&] { return emit(product.b, pass); })};
  };
  return {.label = {Routine::reduce},
          .reducer = Reducer::sum,
          .terms = terms,
          .keep = Keep::rows,
          .result = result,
          .type = computed_type(product.type),
          .emit_term = emit_term};
}

}  // namespace lazuli::detail
