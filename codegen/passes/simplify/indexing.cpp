// Rules for indices, Kronecker products and convolutions of matrices.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

// The largest of what stray_index gives for them, which is 0 if all are in range.
Expr stray_among(Expr indices, Index size) {
  constexpr ElementType type = ElementType::index;
  return reduced_to_a_scalar(
      applied(Function::stray_index, type,
              {indices, scalar_beside(indices, static_cast<double>(size), type)}),
      {Reducer::max, ReduceTo::scalar, {Routine::check}});
}

Expr reshaped(Expr x, Rank rank, Shape shape) {
  return x.make({Operation::reshape, x->type, rank, shape, {x}});
}

// kron(A, B)*x = vec(B*X*A'), where X is x cut into columns.
Expr by_two_products(Expr kron, Expr x, ElementType type) {
  const Expr a = kron[0].flipped(kron.flip());
  const Expr b = kron[1].flipped(kron.flip());
  const Expr columns = reshaped(x, Rank::matrix, {b.shape().cols, a.shape().cols});
  const Expr product =
      product_of(Operation::product, type, {b, columns, a.flipped(transposing)}, Brackets{{1, 0}});
  return reshaped(product, Rank::column, {kron.shape().rows, 1});
}

}  // namespace

std::optional<Expr> with_index_check(Expr x) {
  if ((!x.is(Operation::pick) && !x.is(Operation::scatter)) ||
      x.get<Picking>().indices == Indices::trusted) {
    return std::nullopt;
  }
  std::vector<Expr> children = x->children;
  children.push_back(stray_among(x[1], extent_along(x.get<Picking>().dimension, x[0].shape())));
  return x.with_children(std::move(children));
}

std::optional<Expr> with_stored_operands(Expr x, const Graph& graph, const Store& store) {
  if (!x.is(Operation::scatter) && !x.is(Operation::search)) {
    return std::nullopt;
  }
  std::vector<Expr> children = x->children;
  for (Expr& child : std::span(children).subspan(1)) {
    const bool is_at_risk = x.is(Operation::scatter) && x[0].is(Operation::operand) &&
                            graph.reads_destination(store, child);
    if (child.is(Operation::operand) && is_at_risk) {
      child = child.make({Operation::cast, child->type, child.rank(), child.shape(), {child}});
    }
    // A product or a transform is no formula yet, but a later pass may make it one.
    if (!is_in_memory(child) && (is_at_risk || x.is(Operation::search))) {
      child = stored_node(child, child->type);
    }
  }
  return x.with_children(std::move(children));
}

std::optional<Expr> kron_times_vector(Expr x) {
  if (!x.is(Operation::product) || x.get<Brackets>().bind) {
    return std::nullopt;
  }
  const auto is_plain_factor = [&](Expr factor) {
    return factor.rank() == Rank::matrix && real_type(factor->type) == real_type(x->type);
  };
  for (const Flip flip : {Flip{}, transposing}) {
    std::vector<Expr> factors = x.flipped(flip)->children;
    const Expr vector = factors.back();
    const Expr kron = factors[factors.size() - 2];
    if (vector.rank() == Rank::column && kron.is(Operation::kron) &&
        std::ranges::all_of(kron->children, is_plain_factor)) {
      Expr result = by_two_products(kron, vector, x->type);
      for (std::size_t k = factors.size() - 2; k-- > 0;) {
        result = product_of(Operation::product, x->type, {factors[k], result}, Brackets{{0}});
      }
      return result.flipped(flip);
    }
  }
  return std::nullopt;
}

std::optional<Expr> kron_by_elements(Expr x) {
  if (!x.is(Operation::kron)) {
    return std::nullopt;
  }
  const Shape block = x[1].shape();
  const Remap stretched{x.shape(), {0, Edge::wrap, block.rows}, {0, Edge::wrap, block.cols}};
  const Remap tiled{x.shape(), {0, Edge::wrap}, {0, Edge::wrap}};
  return applied(Function::multiply, x->type,
                 {remapped(x[0], x.rank(), stretched), remapped(x[1], x.rank(), tiled)});
}

std::optional<Expr> as_stencil(Expr x) {
  if (!x.is(Operation::convolve2)) {
    return std::nullopt;
  }
  const std::size_t taps = x[1].shape().size() <= x[0].shape().size() ? 1 : 0;
  if (x[taps].shape().size() > most_taps_for_a_stencil) {
    return std::nullopt;
  }
  return x.make({Operation::tap_sum,
                 x->type,
                 x.rank(),
                 x.shape(),
                 {in_memory(x[1 - taps]), in_memory(x[taps])},
                 x->parameter});
}

}  // namespace lazuli::detail
