// Shallow products and tables of distances, which a loop computes in its registers.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/passes/rows.hpp>

namespace lazuli::detail {

namespace {

// Another kernel computes these anyway, and may round them differently.
std::set<Expr> products_needed_whole(const std::vector<Expr>& roots) {
  std::set<Expr> whole;
  const auto add = [&](Expr reader) {
    for (const Expr product : products_in(reader)) {
      whole.insert({product, product.flipped(transposing)});
    }
  };
  std::ranges::for_each(roots, add);
  for (const Expr x : nodes_of(roots)) {
    const bool sums =
        x.is(Operation::reduce) || (x.is(Operation::matmul) && x.rank() != Rank::matrix);
    if (!sums && !x.is(Role::pointwise)) {
      std::ranges::for_each(x->children, add);
    }
  }
  return whole;
}

bool is_needed_whole(Expr product, const Grouper& grouper) {
  std::optional<std::set<Expr>>& whole = grouper.products_needed_whole;
  if (!whole) {
    whole = products_needed_whole(grouper.roots);
  }
  return whole->contains(product);
}

}  // namespace

bool suits_pairs(Expr x, const Grouper& grouper) {
  const Planning& planning = grouper.planning;
  const bool is_product = x.is(Operation::matmul);
  if ((!is_product && !x.is(Operation::distances)) || planning.kernels == Kernels::vendor ||
      is_complex(x->type) || is_integer(x->type) ||
      !std::ranges::all_of(x->children, [&](Expr factor) { return is_plain_factor(factor, x); })) {
    return false;
  }
  const Index depth = x[0].shape().cols;
  if (!planning.machine.is_gpu()) {
    return !is_product && depth > 0;
  }
  return is_product ? !is_half(x->type) && is_product_faster_in_pairs(x->type, x.shape(), depth) &&
                          !is_needed_whole(x, grouper)
                    : are_distances_faster_in_pairs(x.shape(), depth);
}

Expr pairs_in_loop(Expr x, Grouper& grouper) {
  const bool is_product = x.is(Operation::matmul);
  const auto points = [&](Expr factor) {
    return grouper.as_array(cast_to(computed_type(x->type), factor));
  };
  const Expr a = points(x[0]);
  const Expr b = points(x[1]).flipped({.transposed = is_product});
  return x.make({Operation::pairwise, x->type, x.rank(), x.shape(),
                 x.flip().transposed ? std::vector{b, a} : std::vector{a, b},
                 is_product ? Function::multiply : Function::subtract});
}

}  // namespace lazuli::detail
