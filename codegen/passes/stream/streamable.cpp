#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/stream/streamable.hpp>
#include <lazuli/codegen/target/streaming.hpp>

namespace lazuli::detail {
namespace {

bool suits_the_kernel(Expr x) {
  return pairs_lines(x) && can_stream(x->type, x[0].shape().cols) &&
         std::ranges::all_of(x->children, [&](Expr factor) { return is_plain_factor(factor, x); });
}

// A division would take longer than a 16-bit product does, and float has digits to spare.
Expr without_division(Expr x) {
  if (!x.is(Function::divide) || !is_half(x->type) || !is_ordinary_number(x[1])) {
    return x;
  }
  constexpr ElementType single = ElementType::float32;
  return applied(Function::multiply, x->type,
                 {applied(Function::divide, single, {scalar_beside(x, 1, single), x[1]}), x[0]});
}

class ProductFinder {
 public:
  explicit ProductFinder(Shape shape) : shape_(shape) {}

  // Nothing, unless x has the product.
  std::optional<Expr> with_element(Expr x) {
    return x.shape() != shape_ ? std::nullopt : remembered(known_, x, [&] { return rebuilt(x); });
  }

  std::optional<Expr> product;

 private:
  std::optional<Expr> rebuilt(Expr x) {
    if (suits_the_kernel(x) && !product) {
      product = x;
      return x.make({Operation::streamed_element, x->type, x.rank(), shape_});
    }
    if (x.is(Operation::stored)) {
      return with_element(x[0].flipped(x.flip()));
    }
    if (const std::optional<Expr> masked = triangle_by_positions(x)) {
      return with_element(*masked);
    }
    const auto has_it = [&](Expr child) { return with_element(child).has_value(); };
    if (!x.is(Role::pointwise) || std::ranges::none_of(x->children, has_it)) {
      return std::nullopt;
    }
    // Another kernel must not take this formula for its epilogue.
    return without_division(map_children(x, [&](Expr child) {
      const bool has_own_kernel = is_product_term(child) ||
                                  (child.rank() != Rank::scalar && child->facts.ends_in_reduction);
      return with_element(child).value_or(
          has_own_kernel ? stored_node(child, computed_type(child->type)) : child);
    }));
  }

  Shape shape_;
  std::map<Expr, std::optional<Expr>> known_;
};

}  // namespace

std::optional<Streamable> as_streamable(Expr matrix) {
  const Shape shape = matrix.shape();
  if (shape.empty() || std::min(shape.rows, shape.cols) < 2 ||
      shape.cols > std::numeric_limits<int>::max() || is_complex(matrix->type)) {
    return std::nullopt;
  }
  ProductFinder finder(shape);
  const std::optional<Expr> formula = finder.with_element(matrix);
  return formula && is_short_enough_to_stream(*formula)
             ? std::optional(Streamable{*formula, finder.product.value()})
             : std::nullopt;
}

Expr streamed_node(const Streamable& matrix, Streaming streaming, ElementType type, Index cols,
                   std::optional<Expr> second) {
  const Expr product = matrix.product;
  const bool is_distance = product.is(Operation::distances);
  const std::optional<Expr> masked = with_mask_outermost(matrix.formula);
  streaming.factor_type = product->type;
  streaming.pairing = is_distance ? Function::subtract : Function::multiply;
  streaming.is_masked = masked.has_value();
  std::vector children{masked.value_or(matrix.formula), product[0],
                       product[1].flipped({.transposed = !is_distance})};
  if (product.flip().transposed) {
    std::swap(children[1], children[2]);
  }
  if (second) {
    children.push_back(*second);
  }
  const auto [rows, all_cols, count] = product.shape();
  const Rank unless_batch = cols == 1 ? Rank::column : Rank::matrix;
  return product.make({Operation::streamed,
                       type,
                       product.rank() == Rank::batch ? Rank::batch : unless_batch,
                       {rows, cols, count},
                       std::move(children),
                       std::move(streaming)});
}

}  // namespace lazuli::detail
