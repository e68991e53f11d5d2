#include <lazuli/codegen/passes/differentiate/arrays.hpp>

namespace lazuli::detail::calculus {
namespace {

Symbol node_of(Operation operation, Expr child, Rank rank, Shape shape) {
  return child.make({operation, child->type, rank, shape, {child}});
}

// x is the diagonal that the window describes.
Symbol placed_on_a_slant(Symbol x, const Window& window, Expr whole) {
  const auto [rows, cols, count] = whole.shape();
  if (whole.rank() == Rank::matrix && rows == cols && window == diagonal_window(whole.shape())) {
    return diagonal_matrix(part(x, Rank::column, {x.shape()}));
  }
  const Expr first_column = part(whole, x.rank(), {{rows, 1}});
  const Symbol column = placed(x, {window.shape, window.top, 0, window.row_step}, first_column);
  const Symbol down = positions(whole, Dimension::rows) - window.top;
  const Symbol across = positions(whole, Dimension::cols) - window.left;
  return where(across * window.row_step == down * window.shear,
               spread_over(whole, ReduceTo::per_row, column), 0);
}

}  // namespace

Symbol filled(Symbol x, Expr like) {
  if (x.rank() == like.rank()) {
    return x;
  }
  GraphNode ones{Operation::constant, precision_of(x), like.rank(), like.shape(), {}, 1.0};
  return x * like.make(std::move(ones));
}

Symbol oriented(Symbol vector, Expr like) {
  const bool is_transposed = is_vector(vector.rank()) && is_vector(like.rank())
                                 ? vector.rank() != like.rank()
                                 : vector.shape().rows != like.shape().rows;
  return is_transposed ? vector.t() : vector;
}

Symbol held(Symbol x) { return node_of(Operation::stop_gradient, x, x.rank(), x.shape()); }

Symbol counting(Index size, Expr neighbour) { return positions_beside(neighbour, size); }

Symbol positions(Expr like, Dimension dimension) {
  const Shape shape = like.shape();
  const Symbol line = counting(extent_along(dimension, shape), like);
  if (dimension == Dimension::members) {
    return node_of(Operation::each_member, line, Rank::batch, shape);
  }
  return spread(line, dimension == Dimension::rows ? per_row : per_col,
                std::min(like.rank(), Rank::matrix), {shape.rows, shape.cols});
}

Symbol reduced(Reducer reducer, Symbol terms, ReduceTo to) {
  const auto [rows, cols, count] = terms.shape();
  const bool is_batch = terms.rank() == Rank::batch;
  const ElementType type = computed_type(terms->type);
  if (to == ReduceTo::scalar) {
    return reduction_of({terms}, {reducer, to}, type, is_batch ? Rank::column : Rank::scalar,
                        {count, 1});
  }
  return reduction_of({terms}, {reducer, to}, type, is_batch ? Rank::batch : Rank::column,
                      {to == ReduceTo::per_row ? rows : cols, 1, count});
}

Symbol spread_over(Expr terms, ReduceTo to, Symbol results) {
  if (results.rank() == Rank::scalar) {
    return results;
  }
  if (to == ReduceTo::scalar) {
    return node_of(Operation::each_member, results, Rank::batch, terms.shape());
  }
  return spread(results, to == ReduceTo::per_row ? per_row : per_col, terms.rank(), terms.shape());
}

Symbol part(Symbol x, Rank rank, const Window& window) {
  const Shape shape{window.shape.rows, window.shape.cols, x.shape().count};
  const bool is_whole = shape == x.shape() && rank == x.rank() && window == Window{window.shape};
  const Expr whole = x;
  return is_whole ? whole : whole.make({Operation::part, x->type, rank, shape, {x}, window});
}

Symbol reversed(Symbol x, Dimension dimension) {
  const Shape shape{x.shape().rows, x.shape().cols};
  return part(x, x.rank(),
              dimension == Dimension::rows ? upside_down_window(shape)
                                           : upside_down_window(shape.transposed()).transposed());
}

Symbol shifted(Symbol x, Dimension dimension, Index offset) {
  Remap remap{x.shape()};
  remap.along(dimension).offset = offset;
  return remapped(x, x.rank(), remap);
}

Symbol resized(Symbol x, Shape shape) {
  const bool is_cut = shape.rows <= x.shape().rows && shape.cols <= x.shape().cols;
  return is_cut ? part(x, x.rank(), {{shape.rows, shape.cols}})
                : Symbol(remapped(x, x.rank(), {shape}));
}

Symbol placed(Symbol x, const Window& window, Expr whole) {
  if (x.rank() == Rank::scalar) {
    x = filled(x, part(whole, Rank::matrix, {{1, 1}}));
  }
  if (window.shear != 0) {
    return placed_on_a_slant(x, window, whole);
  }
  std::vector<Symbol> hits;
  const auto map_along = [&](Dimension dimension, Index first, Index step) {
    const Index size = extent_along(dimension, window.shape);
    if (step < 0) {
      x = reversed(x, dimension);
      first += (size - 1) * step;
    }
    step = size > 1 ? std::abs(step) : 1;
    if (step > 1) {
      hits.push_back(mod(positions(whole, dimension) - first, step) == 0);
    }
    return AxisMap{-first, Edge::zero, step};
  };
  const Remap remap{whole.shape(), map_along(Dimension::rows, window.top, window.row_step),
                    map_along(Dimension::cols, window.left, window.col_step)};
  x = x.shape() == whole.shape() ? part(x, whole.rank(), {window.shape})
                                 : Symbol(remapped(x, whole.rank(), remap));
  for (const Symbol hit : hits) {
    x = where(hit, x, 0);
  }
  return x;
}

Symbol in_shape(Symbol x, Rank rank, Shape shape) {
  if (x.rank() == rank && x.shape() == shape) {
    return x;
  }
  if (x.rank() == Rank::batch) {
    const auto [rows, cols, count] = x.shape();
    const Shape joined =
        shape.rows == rows && rank == Rank::matrix ? shape : Shape{rows * cols, count};
    return in_shape(node_of(Operation::joined_members, x, Rank::matrix, joined), rank, shape);
  }
  if (rank == Rank::batch) {
    const Symbol wide = in_shape(x, Rank::matrix, {shape.rows, shape.cols * shape.count});
    return node_of(Operation::as_members, wide, rank, shape);
  }
  return x.shape() == shape ? part(x, rank, {shape}) : node_of(Operation::reshape, x, rank, shape);
}

Symbol picked(Symbol x, Symbol indices, Dimension dimension, Indices kind) {
  Picking lines{x.shape(), dimension, kind};
  size_along(dimension, lines.shape) = indices.shape().size();
  // Only an array is 0 beyond its edges.
  const Expr source = kind == Indices::trusted ? in_memory(x) : x.expr();
  return source.make({Operation::pick,
                      source->type,
                      x.rank(),
                      lines.shape,
                      {source, dimension == Dimension::cols ? indices.t() : indices},
                      lines});
}

Symbol summed_by(Symbol x, Symbol labels, Dimension dimension, Index bins, Indices kind) {
  GraphNode sums{Operation::constant, computed_type(x->type), x.rank(), x.shape(), {}, 0.0};
  size_along(dimension, sums.shape) = bins;
  const Expr zeros = x.expr().make(sums);
  sums.operation = Operation::scatter;
  sums.children = {x.rank() == Rank::batch ? stored_node(zeros, zeros->type) : zeros, labels, x};
  sums.parameter = Picking{x.shape(), dimension, kind, Combine::add};
  return zeros.make(std::move(sums));
}

Symbol product(Symbol a, Symbol b) {
  const bool is_short = a->type == ElementType::bfloat16 || b->type == ElementType::bfloat16;
  ElementType precision = precision_of(is_integer(a->type) ? b : a);
  if (is_short && precision_of(a) == precision_of(b)) {
    precision = ElementType::bfloat16;
    a = cast_to(precision, a);
    b = cast_to(precision, b);
  }
  if (a.rank() != Rank::batch && b.rank() != Rank::batch) {
    return product_of(Operation::product, precision, {a, b}, Brackets{{0}});
  }
  const Shape shape{a.shape().rows, b.shape().cols,
                    (a.rank() == Rank::batch ? a : b).shape().count};
  const std::vector<Expr> factors{a, b};
  return a.expr().make(
      {Operation::batch_product, product_type(precision, factors), Rank::batch, shape, factors});
}

}  // namespace lazuli::detail::calculus
