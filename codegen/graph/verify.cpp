#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <map>

namespace lazuli::detail {
namespace {

// Most parameters say little that the operation and the shape do not.
std::string name_of(Expr x, const std::map<RegionId, std::size_t>& operands) {
  const std::string_view operation = entry_of(x->operation).name;
  if (const auto* function = std::get_if<Function>(&x->parameter)) {
    return text(x.is(Operation::sampled) ? "sampled_" : "", entry_of(*function).name);
  }
  if (const auto* reduction = std::get_if<Reduction>(&x->parameter)) {
    return std::string(entry_of(reduction->reducer).name);
  }
  if (const auto* load = std::get_if<Load>(&x->parameter)) {
    return text("in", operands.at(load->region), load->version > 0 ? text('.', load->version) : "");
  }
  if (const auto* factorisation = std::get_if<Factorisation>(&x->parameter)) {
    return text(operation, '_', routine_of(factorisation->method));
  }
  const auto* constant = std::get_if<double>(&x->parameter);
  return constant != nullptr ? text(*constant) : std::string(operation);
}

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
  if (x.is(product) || x.is(matmul) || x.is(outer_product) || x.is(tiled_product) ||
      x.is(batch_product)) {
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

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  std::map<Expr, std::size_t> numbers;
  std::map<RegionId, std::size_t> operands;
  const auto use_of = [&](Expr x) {
    return text('%', numbers.at(x.unflipped()), x.flip().conjugated ? "*" : "",
                x.flip().transposed ? "'" : "");
  };
  for (const Expr x : nodes_of(graph)) {
    numbers.emplace(x, numbers.size());
    if (const auto* load = std::get_if<Load>(&x->parameter)) {
      operands.emplace(load->region, operands.size());
    }
    out << use_of(x) << " = " << name_of(x, operands);
    for (const Expr child : x->children) {
      out << ' ' << use_of(child);
    }
    out << text(" : ", x.shape(), '\n');
  }
  for (const Store& store : graph.stores) {
    out << text("dst", store.assignment, " <- ", use_of(store.value), '\n');
  }
  return out;
}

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
