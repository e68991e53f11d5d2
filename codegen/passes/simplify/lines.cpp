// Work along the lines of a batch becomes that down the columns of one wide matrix.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail {
namespace {

Shape wide(Shape members) { return {members.rows, members.cols * members.count}; }

// The same work on the columns of the child's transpose, if it goes along rows.
std::optional<Expr> along_columns(Expr x) {
  GraphNode node = x.node();
  bool keeps_shape = false;
  if (auto* reduction = std::get_if<Reduction>(&node.parameter)) {
    if (std::exchange(reduction->to, ReduceTo::per_col) != ReduceTo::per_row) {
      return std::nullopt;
    }
    keeps_shape = x.is(Operation::reduce);
  } else if (auto* sorting = std::get_if<Sorting>(&node.parameter)) {
    if (std::exchange(sorting->lines, per_col) != per_row) {
      return std::nullopt;
    }
    keeps_shape = sorting->wanted == Sorted::bracket;
    sorting->shape = keeps_shape ? node.shape : node.shape.transposed();
  } else {
    Signals& signals = std::get<Spectrum>(node.parameter).signals;
    if (signals.axes == Axes::cols || (signals.axes == Axes::both && signals.shape.rows > 1)) {
      return std::nullopt;
    }
    signals = {signals.shape.transposed(), Axes::cols};
  }
  node.children = {x[0].flipped(transposing)};
  if (keeps_shape) {
    return x.make(std::move(node));
  }
  node.shape = node.shape.transposed();
  node.rank = transposed(node.rank);
  return x.make(std::move(node)).flipped(transposing);
}

Expr on_one_matrix(Expr x) {
  GraphNode node = x.node();
  Expr members = x[0];
  if (auto* spectrum = std::get_if<Spectrum>(&node.parameter)) {
    const Shape padded = spectrum->signals.shape;
    if (padded.cols != members.shape().cols) {
      members = remapped(members, Rank::batch, {padded});
    }
    const bool has_planes = spectrum->signals.axes == Axes::both && padded.cols > 1;
    spectrum->signals = {wide(padded), has_planes ? Axes::both : Axes::cols,
                         has_planes ? padded.count : 1};
  }
  // cuFFT needs an array, and anything else can read the members where they lie.
  const bool needs_an_array = x.is(Operation::transform) && !is_formula(members);
  node.children = {x.make({needs_an_array ? Operation::side_by_side : Operation::joined_members,
                           members->type,
                           Rank::matrix,
                           wide(members.shape()),
                           {members}})};
  node.rank = x.is(Operation::reduce) ? Rank::column : Rank::matrix;
  node.shape = x.is(Operation::reduce) ? Shape{x.shape().size(), 1} : wide(x.shape());
  if (auto* sorting = std::get_if<Sorting>(&node.parameter)) {
    sorting->shape = node.shape;
  }
  return x.make(
      {Operation::as_members, x->type, Rank::batch, x.shape(), {x.make(std::move(node))}});
}

}  // namespace

std::optional<Expr> down_columns(Expr x) {
  const bool has_lines = x.is(Operation::reduce) || x.is(Operation::scan) ||
                         x.is(Operation::sort) || x.is(Operation::transform);
  if (!has_lines || (x.rank() != Rank::batch && !x.is(Operation::sort))) {
    return std::nullopt;
  }
  const Expr by_columns = along_columns(x).value_or(x);
  return x.rank() == Rank::batch ? on_one_matrix(by_columns.unflipped()).flipped(by_columns.flip())
                                 : by_columns;
}

}  // namespace lazuli::detail
