// The form in which the planner sees a statement, or all those of a `fuse`.
#pragma once

#include <lazuli/codegen/front/plan.hpp>
#include <lazuli/codegen/graph/node.hpp>

#include <memory>
#include <set>

namespace lazuli::detail {

struct Store {
  enum class Route : std::uint8_t { direct, through_a_temporary };

  std::size_t assignment;
  Expr value;
  std::optional<Wrapper> into = {};  // if the destination is one
  Route route = Route::direct;
};

// A copy shares the nodes, so trying a rewrite costs little.
struct Graph {
  Job job;
  std::shared_ptr<NodePool> pool = std::make_shared<NodePool>();
  std::vector<Store> stores = {};  // in order
  std::vector<Rewrite> rewrites = {};
  std::set<Expr> shared = {};  // the stored values that are read more than once, after `group`

  void note(Rewrite::Kind kind, std::string detail);
  // Whether x loads elements that the store writes.
  [[nodiscard]] bool reads_destination(const Store& store, Expr x) const;
};

// Each node once, children first.
std::vector<Expr> nodes_of(std::span<const Expr> roots);

// The same node, with map(child) for each child in turn.
template <class Map>
Expr map_children(Expr x, const Map& map) {
  std::vector<Expr> children;
  children.reserve(x->children.size());
  for (const Expr child : x->children) {
    children.push_back(map(child));
  }
  return x.with_children(std::move(children));
}

// A rule takes a node without its flip, and gives another of the same value, or nothing.

// Applies the rule to a node for as long as it has an effect, and then to the children.
template <class Rule>
Expr rewritten_from_root(Expr x, const Rule& rule) {
  while (const std::optional<Expr> other = rule(x.unflipped())) {
    x = x.replaced_by(*other);
  }
  return map_children(x, [&](Expr child) { return rewritten_from_root(child, rule); });
}

// Applies the rule to the children, and then once to the node.
template <class Rule>
Expr rewritten_from_leaves(Expr x, const Rule& rule) {
  x = map_children(x, [&](Expr child) { return rewritten_from_leaves(child, rule); });
  const std::optional<Expr> other = rule(x.unflipped());
  return other ? x.replaced_by(*other) : x;
}

// One line for each node, and then one for each store.
std::ostream& operator<<(std::ostream& out, const Graph& graph);

// Throws an Error that names the first node whose children do not fit it.
void verify(const Graph& graph);

}  // namespace lazuli::detail
