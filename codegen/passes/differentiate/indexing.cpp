// The adjoints of the operations that move, repeat or pick elements.
#include <lazuli/codegen/passes/differentiate/rules.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail::calculus {
namespace {

// Along one dimension, where the source has so many elements.
Symbol mapped_back(Symbol g, const AxisMap& map, Dimension dimension, Index size) {
  const Index own = extent_along(dimension, g.shape());
  const bool is_inside = map.offset >= 0 && map.offset + own <= size;
  const bool rolls = map.edge == Edge::wrap && own == size;
  if (map.repeats == 1 && map.offset == 0 && own == size) {
    return g;
  }
  if (map.repeats == 1 && (map.edge == Edge::zero || is_inside || rolls)) {
    Remap back{g.shape()};
    size_along(dimension, back.shape) = size;
    back.along(dimension) = {-map.offset, rolls ? Edge::wrap : Edge::zero};
    return remapped(g, g.rank(), back);
  }
  // The same map tells where each line came from, with -1 for none.
  const Symbol sources = remapped(counting(size, g) + 1, Rank::column, {{own, 1}, map}) - 1;
  return summed_by(g, sources, dimension, size);
}

// The indices pick one element of each row.
Symbol back_along_rows(Symbol g, Expr source, Expr indices, Indices kind) {
  if (kind == Indices::checked) {  // a stray one has to be reported, even if no element is read
    const Picking each{indices.shape(), Dimension::rows};
    indices = indices.make({Operation::pick,
                            indices->type,
                            indices.rank(),
                            indices.shape(),
                            {counting(source.shape().cols, source), indices},
                            each});
  }
  const Symbol columns = positions(source, Dimension::cols);
  const Expr like = indices.rank() == Rank::batch ? source : columns.expr();
  return where(columns == spread_over(like, ReduceTo::per_row, indices),
               spread_over(source, ReduceTo::per_row, g), 0);
}

// There is an index for each element that is picked.
Symbol back_by_elements(Symbol g, Expr source, Symbol indices, Dimension dimension) {
  const auto [rows, cols, count] = source.shape();
  const auto along = [&](Dimension own) { return own == dimension ? indices : positions(g, own); };
  Symbol place = along(Dimension::rows) + rows * along(Dimension::cols);
  if (g.rank() == Rank::batch) {
    place = place + rows * cols * along(Dimension::members);
  }
  const Symbol is_inside = 0 <= indices && indices < extent_along(dimension, source.shape());
  return in_shape(summed_by(flattened(g), flattened(where(is_inside, place, -1)), Dimension::rows,
                            source.shape().size()),
                  source.rank(), source.shape());
}

}  // namespace

void through_part(Backward& back) {
  const Expr y = back.result;
  back.pass_moved(
      y[0], [&](Symbol g) { return placed(g, y.get<Window>(), y[0]); },
      y.shape() == y[0].shape() ? Gaps::none : Gaps::unpicked);
}

void through_reshape(Backward& back) {
  const Expr x = back.result[0];
  if (back.adjoint.value.rank() == Rank::scalar && !back.adjoint.usage) {
    return back.pass(x, back.adjoint);
  }
  back.pass_moved(x, [&](Symbol g) { return in_shape(g, x.rank(), x.shape()); });
}

void through_repetition(Backward& back) {
  const Expr y = back.result;
  const ReduceTo of_line = y.is(Operation::each_col) ? ReduceTo::per_row : ReduceTo::per_col;
  const ReduceTo to = y.is(Operation::each_member) ? ReduceTo::scalar : of_line;
  back.pass_moved(y[0], [&](Symbol g) { return oriented(reduced(Reducer::sum, g, to), y[0]); });
}

void through_remap(Backward& back) {
  const Expr x = back.result[0];
  const auto& remap = back.result.get<Remap>();
  const auto unmapped = [&](Symbol g) {
    const Symbol rows = mapped_back(g, remap.down, Dimension::rows, x.shape().rows);
    return mapped_back(rows, remap.across, Dimension::cols, x.shape().cols);
  };
  const bool keeps_all = remap.down.edge == Edge::wrap && remap.across.edge == Edge::wrap;
  back.pass_moved(x, unmapped, keeps_all ? Gaps::none : Gaps::unpicked);
}

void through_pick(Backward& back) {
  const Expr source = back.result[0];
  const Symbol indices = back.result[1];
  const auto& picking = back.result.get<Picking>();
  const Dimension dimension = picking.dimension;
  const Symbol line = dimension == Dimension::cols ? indices.t() : indices;
  const auto put_back = [&](Symbol g) {
    if (line.rank() != Rank::batch &&
        line.shape() == Shape{extent_along(dimension, g.shape()), 1}) {
      return summed_by(g, line, dimension, extent_along(dimension, source.shape()),
                       picking.indices);
    }
    return dimension == Dimension::cols && g.shape().cols == 1
               ? back_along_rows(g, source, indices, picking.indices)
               : back_by_elements(g, source, indices, dimension);
  };
  back.pass_moved(source, put_back, Gaps::unpicked);
}

// In a formula, it only ever adds to zeros.
void through_scatter(Backward& back) {
  const Expr y = back.result;
  const auto& picking = y.get<Picking>();
  back.pass_moved(y[2],
                  [&](Symbol g) { return picked(g, y[1], picking.dimension, picking.indices); });
}

void through_stack(Backward& back) {
  Window window{};
  for (const Expr piece : back.result->children) {
    window.shape = piece.shape();
    back.pass_moved(piece, [&](Symbol g) { return part(g, piece.rank(), window); });
    window.top += back.result.is(Operation::vstack) ? window.shape.rows : 0;
    window.left += back.result.is(Operation::hstack) ? window.shape.cols : 0;
  }
}

void through_kron(Backward& back) {
  back.pass(kron_by_elements(back.result).value(), back.adjoint);
}

}  // namespace lazuli::detail::calculus
