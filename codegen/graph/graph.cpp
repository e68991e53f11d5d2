#include <lazuli/codegen/graph/graph.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>

namespace lazuli::detail {

void Graph::note(Rewrite::Kind kind, std::string detail) {
  find_or_append(rewrites, {kind, std::move(detail)});
}

bool Graph::passes_value_on(const Store& store) const {
  const Assignment& assignment = job[store.assignment];
  return assignment.forwarding == Forwarding::allowed && !store.into &&
         store.value->type == assignment.destination->type();
}

bool Graph::reads_destination(const Store& store, Expr x) const {
  return std::ranges::any_of(loads_in(x), [&](const Load& load) {
    return !store.temporary && aliases->is_written_by(store.assignment, load.region);
  });
}

std::vector<Expr> nodes_of(std::span<const Expr> roots) {
  std::vector<Expr> nodes;
  std::set<Expr> seen;
  const auto visit = [&](const auto& self, Expr x) -> void {
    if (seen.insert(x.unflipped()).second) {
      for (const Expr child : x->children) {
        self(self, child);
      }
      nodes.push_back(x.unflipped());
    }
  };
  for (const Expr root : roots) {
    visit(visit, root);
  }
  return nodes;
}

std::set<Load> loads_in(Expr root) {
  std::set<Load> loads;
  for (const Expr x : nodes_of({&root, 1})) {
    if (x.is(Operation::operand)) {
      loads.insert(x.get<Load>());
    }
  }
  return loads;
}

std::vector<Expr> roots_of(const Graph& graph) {
  std::vector<Expr> roots;
  std::ranges::transform(graph.stores, std::back_inserter(roots), &Store::value);
  return roots;
}

std::vector<Expr> nodes_of(const Graph& graph) { return nodes_of(roots_of(graph)); }

Expr rewritten_from_root(Expr root, const Rule& rule) {
  Visits visits;
  const std::function<Expr(Expr)> rewritten = [&](Expr x) {
    return visits.result_of(x, [&] {
      while (const std::optional<Expr> other = rule(x.unflipped())) {
        x = x.replaced_by(*other);
      }
      return map_children(x, rewritten);
    });
  };
  return rewritten(root);
}

Expr rewritten_from_leaves(Expr root, const Rule& rule) {
  Visits visits;
  const std::function<Expr(Expr)> rewritten = [&](Expr x) {
    return visits.result_of(x, [&] {
      x = map_children(x, rewritten);
      const std::optional<Expr> other = rule(x.unflipped());
      return other ? x.replaced_by(*other) : x;
    });
  };
  return rewritten(root);
}

}  // namespace lazuli::detail
