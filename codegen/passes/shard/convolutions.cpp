// Convolutions that are no stencils. A long result needs a halo, as a stencil does. A short one,
// such as the gradient for the taps, is a sum over the lines of two long operands.
#include <lazuli/codegen/passes/shard/sharder.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail::sharding {
namespace {

bool has_a_split_operand(Expr x, Placements& placements) {
  return std::ranges::any_of(
      x->children, [&](Expr child) { return placements.split_dimension_of(child).has_value(); });
}

Expr as_column(Expr vector) { return vector.flipped({.transposed = vector.rank() == Rank::row}); }

// The longer operand comes first.
Expr plane_convolution(Expr like, Rank rank, Expr a, Expr b, const Remap& kept) {
  if (a.shape().size() < b.shape().size()) {
    std::swap(a, b);
  }
  return like.make({Operation::convolve2, like->type, rank, kept.shape, {a, b}, kept});
}

std::optional<Expr> as_plane_convolution(Expr x, Placements& placements) {
  const Expr full = x.is(Operation::part) ? x[0] : x;
  if ((!x.is(Operation::convolve) && !full.is(Operation::convolve2)) || x.shape().empty() ||
      full.flip() != Flip{} || !has_a_split_operand(full, placements)) {
    return std::nullopt;
  }
  if (x.is(Operation::convolve)) {
    return plane_convolution(x, Rank::column, as_column(x[0]), as_column(x[1]),
                             {{x.shape().size(), 1}})
        .flipped({.transposed = x.rank() == Rank::row});
  }
  Remap kept = full.get<Remap>();
  if (x.is(Operation::part)) {
    const auto& [shape, top, left, row_step, col_step, shear] = x.get<Window>();
    if (row_step != 1 || col_step != 1 || shear != 0 || x.rank() != full.rank()) {
      return std::nullopt;
    }
    kept = {shape, {kept.down.offset + top}, {kept.across.offset + left}};
  }
  return plane_convolution(x, x.rank(), full[0], full[1], kept);
}

}  // namespace

Expr with_plane_convolutions(Expr value, Placements& placements) {
  return rewritten_from_leaves(value, [&](Expr x) { return as_plane_convolution(x, placements); });
}

Expr in_its_fastest_form(Expr convolution) {
  const Expr a = convolution[0];
  const Expr b = convolution[1];
  if (a.shape().cols > 1 || b.shape().cols > 1) {
    return as_stencil(convolution).value_or(convolution);
  }
  const Shape full{a.shape().rows + b.shape().rows - 1, 1};
  return part_of(a.make({Operation::convolve, convolution->type, Rank::column, full, {a, b}}),
                 convolution.rank(), {convolution.shape(), convolution.get<Remap>().down.offset});
}

// Line i of the result is the sum over k of a[i + offset - k]*b[k].
Expr convolved_over_ranks(Expr x, Dimension dimension, Sharder& sharder) {
  Remap kept = x.get<Remap>();
  Index& offset = kept.along(dimension).offset;
  const Index lines = extent_along(dimension, x.shape());
  const std::vector<Run> of_b = runs_at_hand(x[1], dimension, sharder);
  std::vector<Run> of_a;
  Starts counts{0};
  for (const Run run : of_b) {
    of_a.push_back(run.count > 0 ? Run{offset + 1 - run.end(), run.count + lines - 1} : Run{});
    counts.push_back(counts.back() + run.count);
  }
  Expr a = lines_wanted(x[0], dimension, of_a, sharder);
  const Expr b = lines_wanted(x[1], dimension, of_b, sharder);
  if (!sharder.has_lines(counts)) {
    Shape padded = a.shape();
    size_along(dimension, padded) = lines;
    a = remapped(a, a.rank(), {padded});
  }
  offset = extent_along(dimension, b.shape()) - 1;
  const Expr own =
      x.make({Operation::convolve2, computed_type(x->type), x.rank(), x.shape(), {a, b}, kept});
  return finished_result(x, {sharder.combined(Passing::sum, in_its_fastest_form(own), counts)});
}

}  // namespace lazuli::detail::sharding
