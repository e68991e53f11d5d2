// A slice moves from a value towards the factors of its product.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/block/huge.hpp>

namespace lazuli::detail {
namespace {

// A block of its rows would be dense, or would need all of a solve.
bool resists_slicing(Expr factor) {
  return (factor.is(Operation::wrap) && !triangle_by_positions(factor)) ||
         factor.is(Operation::batch_inverse) || kind_of(factor) != FactorKind::dense;
}

class Slicer {
 public:
  Slicer(Slice slice, HugeProducts& huge) : slice_(slice), huge_(huge) {}

  // What is small is computed whole, once, unless its rows come from the same block of the product.
  std::optional<Expr> rows_of(Expr x) {
    if (x.rank() == Rank::scalar) {
      return x;
    }
    return remembered(known_, x, [&] {
      std::optional<Expr> rows = huge_.depends_on_one(x) ? from_children(x) : std::nullopt;
      if (!rows && !huge_.is_huge(x)) {
        rows = part_of(x, x.rank(), {shape_of(x), slice_.top}).with_serial(slice_.serial);
      }
      return rows;
    });
  }

 private:
  [[nodiscard]] Shape shape_of(Expr x) const {
    return {slice_.count, x.shape().cols, x.shape().count};
  }

  // The same node and flip, on these children.
  [[nodiscard]] Expr rebuilt(Expr x, std::vector<Expr> children) const {
    const Shape shape = x.flip().transposed ? shape_of(x).transposed() : shape_of(x);
    const Parameter parameter = x.is(Operation::matmul) ? Symmetries{} : x->parameter;
    return x
        .make({x->operation, x->type, x->rank, shape, std::move(children), parameter, x->working})
        .flipped(x.flip());
  }

  // The rows of x come from those of this child, under that flip, and from all of the others.
  std::optional<Expr> with_rows_of(Expr x, std::size_t child, Flip flip = {}) {
    const std::optional<Expr> rows = rows_of(x[child].flipped(flip));
    std::vector<Expr> children = x->children;
    if (!rows || (children.size() == 2 && huge_.is_huge(x[1 - child]))) {
      return std::nullopt;
    }
    children[child] = rows->flipped(flip);
    return rebuilt(x, std::move(children));
  }

  std::optional<Expr> elementwise(Expr x) {
    std::vector<Expr> children;
    for (const Expr child : x->children) {
      const std::optional<Expr> rows = rows_of(child);
      if (!rows) {
        return std::nullopt;
      }
      children.push_back(*rows);
    }
    return rebuilt(x, std::move(children));
  }

  std::optional<Expr> from_children(Expr x) {
    const Flip orientation{.transposed = x.flip().transposed};
    if (x.is(Role::pointwise)) {
      return elementwise(x);
    }
    if (x.is(Operation::stored)) {
      return with_rows_of(x, 0, orientation);
    }
    if (repeated_column(x)) {
      return with_rows_of(x, 0, {.transposed = repeated_column(x) != x[0]});
    }
    if (x.is(Operation::distances)) {
      return with_rows_of(x, orientation.transposed ? 1 : 0);
    }
    if (const std::size_t side = orientation.transposed ? 1 : 0;
        pairs_lines(x) && !resists_slicing(x[side])) {
      return with_rows_of(x, side, orientation);
    }
    if (const std::optional<Expr> masked = triangle_by_positions(x)) {
      return rows_of(*masked);
    }
    std::optional<RowReduction> reduction = as_row_reduction(x);
    const std::optional<Expr> terms = reduction ? rows_of(reduction->terms) : std::nullopt;
    if (!reduction || !terms) {
      return std::nullopt;
    }
    reduction->terms = *terms;
    return reduction->node().flipped(x.flip());
  }

  Slice slice_;
  HugeProducts& huge_;
  std::map<Expr, std::optional<Expr>> known_;
};

}  // namespace

std::optional<Expr> rows_of(Expr x, Slice slice, HugeProducts& huge) {
  return Slicer(slice, huge).rows_of(x);
}

}  // namespace lazuli::detail
