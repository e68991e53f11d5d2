// An operand is the variable, or another view of some of its elements.
#include <lazuli/codegen/passes/differentiate/rules.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail::calculus {
namespace {

struct Place {
  Index row = 0;
  Index col = 0;

  [[nodiscard]] bool is_in(Shape shape) const {
    return 0 <= row && row < shape.rows && 0 <= col && col < shape.cols;
  }
};

// That of the element which lies so far from the first, if one does.
std::optional<Place> place_at(Index offset, const Strided& array) {
  Index rest = offset - array.lowest_offset();
  const auto steps_along = [&](Index size, Index stride) {
    const Index steps = size > 1 ? std::min(rest / std::abs(stride), size - 1) : 0;
    rest -= steps * std::abs(stride);
    return stride < 0 ? size - 1 - steps : steps;
  };
  Place place;
  if (std::abs(array.row_stride) > std::abs(array.col_stride)) {
    place.row = steps_along(array.shape.rows, array.row_stride);
    place.col = steps_along(array.shape.cols, array.col_stride);
  } else {
    place.col = steps_along(array.shape.cols, array.col_stride);
    place.row = steps_along(array.shape.rows, array.row_stride);
  }
  return rest == 0 && place.is_in(array.shape) ? std::optional(place) : std::nullopt;
}

// The window of `outer` that `inner` is, where that starts so far from it.
std::optional<Window> window_of(const Strided& inner, const Strided& outer, Index offset) {
  const auto [rows, cols, count] = inner.shape;
  if (overlaps_itself(outer) || count != outer.shape.count ||
      (count > 1 && inner.batch_stride != outer.batch_stride)) {
    return std::nullopt;
  }
  const auto first = place_at(offset, outer);
  const auto below = rows > 1 ? place_at(offset + inner.row_stride, outer) : first;
  const auto beside = cols > 1 ? place_at(offset + inner.col_stride, outer) : first;
  if (!first || !below || !beside || beside->row != first->row) {
    return std::nullopt;
  }
  const Window window{{rows, cols},
                      first->row,
                      first->col,
                      rows > 1 ? below->row - first->row : 1,
                      cols > 1 ? beside->col - first->col : 1,
                      below->col - first->col};
  const Place last{window.top + (rows - 1) * window.row_step,
                   window.left + (cols - 1) * window.col_step + (rows - 1) * window.shear};
  const bool is_regular =
      window.row_step != 0 && window.col_step != 0 && (window.shear == 0 || cols == 1);
  return is_regular && last.is_in(outer.shape) ? std::optional(window) : std::nullopt;
}

// Those of its elements in one column, where the first has this one.
Symbol addresses_of(Expr array, const Strided& strided, Index first) {
  const auto [rows, cols, count] = strided.shape;
  const Symbol k = counting(strided.shape.size(), array);
  return first + strided.row_stride * mod(k, rows) +
         strided.col_stride * mod(quotient(k, rows), cols) +
         strided.batch_stride * quotient(k, rows * cols);
}

}  // namespace

bool Variable::moves(Expr value) {
  value = value.unflipped();
  if (is_integer(value->type) || value.shape().empty() || value.is(Operation::stop_gradient)) {
    return false;
  }
  if (value.is(Operation::operand)) {
    return overlap_of(region_of(value), region_of(x_)) != Overlap::none;
  }
  return remembered(moves_, value, [&] {
    return std::ranges::any_of(value->children, [&](Expr child) { return moves(child); });
  });
}

Symbol Variable::share_of(Expr operand, Symbol adjoint) const {
  const Strided& own = region_of(operand).strided();
  const Strided& whole = region_of(x_).strided();
  const Index bytes = region_of(operand).address() - region_of(x_).address();
  if (operand->type != x_->type || bytes % size_of(x_->type) != 0) {
    throw Error("[grad] f reads the memory of x as elements of another type");
  }
  if (operand.get<Load>() == x_.get<Load>()) {
    return in_shape(adjoint, x_.rank(), x_.shape());
  }
  const Index offset = bytes / size_of(x_->type);
  const bool are_alike = (operand.rank() == Rank::batch) == (x_.rank() == Rank::batch);
  for (const Flip flip : are_alike ? std::vector{Flip{}, transposing} : std::vector<Flip>{}) {
    const Strided seen = flip.transposed ? own.transposed() : own;
    if (const auto window = window_of(seen, whole, offset)) {
      return placed(adjoint.expr().flipped(flip), *window, x_);
    }
    if (const auto window = window_of(whole, seen, -offset)) {
      return part(adjoint.expr().flipped(flip), x_.rank(), *window);
    }
  }
  // The adjoints gather at their addresses, where the variable's elements then find them.
  const Index start = -whole.lowest_offset();
  const Index span = 1 + (whole.shape.rows - 1) * std::abs(whole.row_stride) +
                     (whole.shape.cols - 1) * std::abs(whole.col_stride) +
                     (whole.shape.count - 1) * whole.batch_stride;
  const Symbol memory =
      summed_by(flattened(adjoint), addresses_of(x_, own, start + offset), Dimension::rows, span);
  return in_shape(picked(memory, addresses_of(x_, whole, start), Dimension::rows), x_.rank(),
                  x_.shape());
}

}  // namespace lazuli::detail::calculus
