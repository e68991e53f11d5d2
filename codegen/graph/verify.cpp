#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

bool has_shape(Expr x, Shape shape) {
  return x.shape().rows == shape.rows && x.shape().cols == shape.cols;
}

bool factors_fit(Expr x, std::span<const Expr> factors) {
  const auto clash = [](Expr left, Expr right) { return left.shape().cols != right.shape().rows; };
  return factors.size() >= 2 && std::ranges::adjacent_find(factors, clash) == factors.end() &&
         has_shape(x, {factors.front().shape().rows, factors.back().shape().cols});
}

bool is_sound(Expr x) {
  using enum Operation;
  const std::span children(x->children);
  if (x.is(transpose) || x.is(conjugate) || x.is(spd) || x.is(into) || !x.shape().is_known()) {
    return false;
  }
  if (x.is(product) || x.is(matmul) || x.is(outer_product) || x.is(batch_product)) {
    return factors_fit(x, children);
  }
  if (x.is(product_call)) {
    return children.size() >= 2 && factors_fit(x, children.first(2));
  }
  if (x.is(Role::pointwise) || x.is(stored)) {
    return !children.empty() && std::ranges::all_of(children, [&](Expr child) {
      return child.rank() == Rank::scalar || has_shape(child, x.shape());
    });
  }
  return x.is(Role::leaf) ? children.empty() : !x.is(Role::view) || children.size() == 1;
}

}  // namespace

void verify(const Graph& graph) {
  for (const Store& store : graph.stores) {
    for (const Expr x : nodes_of({&store.value, 1})) {
      if (!is_sound(x)) {
        throw Error(text("[plan] internal error: a ", x.shape(), ' ', entry_of(x->operation).name,
                         " does not fit its children in\n", graph));
      }
    }
  }
}

}  // namespace lazuli::detail
