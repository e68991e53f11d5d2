#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/text.hpp>

#include <map>

namespace lazuli::detail {
namespace {

// Most parameters say little that the operation and the shape do not.
std::string name_of(Expr x, const std::map<Slot, std::size_t>& operands) {
  const std::string_view operation = entry_of(x->operation).name;
  if (const auto* function = std::get_if<Function>(&x->parameter)) {
    return std::string(entry_of(*function).name);
  }
  if (const auto* reduction = std::get_if<Reduction>(&x->parameter)) {
    return std::string(entry_of(reduction->reducer).name);
  }
  if (const auto* load = std::get_if<Load>(&x->parameter)) {
    return text("in", operands.at(load->slot), load->version > 0 ? text('.', load->version) : "");
  }
  if (const auto* factorisation = std::get_if<Factorisation>(&x->parameter)) {
    return text(operation, '_', routine_of(factorisation->method));
  }
  const auto* constant = std::get_if<double>(&x->parameter);
  return constant != nullptr ? text(*constant) : std::string(operation);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  std::vector<Expr> roots;
  std::ranges::transform(graph.stores, std::back_inserter(roots), &Store::value);
  std::map<Expr, std::size_t> numbers;
  std::map<Slot, std::size_t> operands;
  const auto use_of = [&](Expr x) {
    return text('%', numbers.at(x.unflipped()), x.flip().conjugated ? "*" : "",
                x.flip().transposed ? "'" : "");
  };
  for (const Expr x : nodes_of(roots)) {
    numbers.emplace(x, numbers.size());
    if (const auto* load = std::get_if<Load>(&x->parameter)) {
      operands.emplace(load->slot, operands.size());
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

}  // namespace lazuli::detail
