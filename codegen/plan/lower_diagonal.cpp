// Diagonal matrices, which are never stored, and the diagonals of products.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/passes.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// Repeats a vector as each_col or each_row does.
Value spread(const Emit& vector, Axis varying, Shape shape, OpenPass& pass) {
  const auto view = [=](const Place& place) {
    return place.as_column().flipped({.transposed = varying == per_col}).repeated_over(shape);
  };
  return pass.through(view, [&] { return vector(pass); });
}

}  // namespace

Lowering::Multiplicand Lowering::multiplicand(NodeId id) {
  const ScheduleNode& node = statement_[id];
  Multiplicand factor{statement_.shape_of(id), node.type, id, node.structure()};
  if (factor.structure == Structure::identity) {
    factor.source = [type = node.type](OpenPass& pass) { return pass.builder.number({1}, type); };
  } else if (factor.structure == Structure::diagonal) {
    factor.source = [this, vector = node.child[0]](OpenPass& pass) { return emit(vector, pass); };
  }
  return factor;
}

// diagmat(d)[i, j] = i == j ? d[i] : 0
Value Lowering::emit_diagonal_matrix(const Multiplicand& factor, OpenPass& pass) {
  const Value is_off = pass.load(Place::counter(factor.shape, 0, 1, -1));
  const Value element = spread(std::get<Emit>(factor.source), per_row, factor.shape, pass);
  const Value is_on = pass.builder.apply(Function::equal, ElementType::index,
                                         {is_off, pass.builder.number({0}, ElementType::index)});
  return pass.builder.apply(Function::where, factor.type,
                            {is_on, element, pass.builder.number({0}, factor.type)});
}

// IA = A, diagmat(c) diagmat(d) = diagmat(c % d), and diagmat(d) A = each_col(d) % A
Lowering::Multiplicand Lowering::scaled(const Multiplication& product) {
  if (product.a.structure == Structure::identity || product.b.structure == Structure::identity) {
    return product.a.structure == Structure::identity ? product.b : product.a;
  }
  const bool is_diagonal = product.a.structure == product.b.structure;
  const auto emit_scaled = [this, product, is_diagonal](OpenPass& pass) {
    const auto side = [&](const Multiplicand& factor, Axis varying) {
      if (factor.structure == Structure::dense) {
        return emit(factor, pass);
      }
      const Emit& vector = std::get<Emit>(factor.source);
      return is_diagonal ? vector(pass) : spread(vector, varying, product.shape(), pass);
    };
    return pass.builder.apply(Function::multiply, product.type,
                              {side(product.a, per_row), side(product.b, per_col)});
  };
  return {product.shape(), product.type, emit_scaled,
          is_diagonal ? Structure::diagonal : Structure::dense};
}

// diag(AB) = sum(A % B', per_row)
Fold Lowering::diagonal_fold(const Multiplication& product, Shape result) {
  const Shape terms{result.size(), product.a.shape.cols};
  const auto cut = [this, terms](const Place& place) {
    if (place.shape() == terms) {
      return place;
    }
    return (place.packed ? copy_to_temporary(place, place.type, plan_) : place).part({terms});
  };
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
