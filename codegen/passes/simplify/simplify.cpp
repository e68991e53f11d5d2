#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail {

Expr with_flat_products(Expr x, Order order) {
  x = rewritten_from_root(x, [&](Expr node) { return kept_in_range(node, order); });
  return rewritten_from_root(x, [&](Expr node) { return flattened(node, order); });
}

Graph simplify(Graph graph, Order order) {
  Definiteness definiteness(graph);
  Factorisations factorisations(graph, definiteness);
  Overflows overflows;
  for (Store& store : graph.stores) {
    Expr& x = store.value;
    x = rewritten_from_root(x, without_zero_term);
    x = rewritten_from_root(x, whole_factor);
    x = rewritten_from_leaves(x, mirrored_sparse);
    if (order == Order::cheapest) {
      x = rewritten_from_root(x, inverse_of_triangles);
      x = with_products_last(graph, store);
    }
    x = with_flat_products(x, order);
    if (const Expr written = x; order == Order::cheapest) {
      x = rewritten_from_leaves(x, kron_times_vector);
      if (x != written) {
        graph.note(Rewrite::Kind::structure, "a Kronecker product is applied a factor at a time");
        x = with_flat_products(x, order);
      }
    }
    x = rewritten_from_leaves(x, kron_by_elements);
    x = rewritten_from_leaves(x, [&](Expr node) { return overflows.guard(node); });
    x = rewritten_from_leaves(x,
                              [&](Expr node) { return with_stored_operands(node, graph, store); });
    for (const auto rule : {with_index_check, as_stencil, down_columns}) {
      x = rewritten_from_leaves(x, rule);
    }
    x = rewritten_from_leaves(x, [&](Expr node) { return factorisations.for_solve(node); });
    x = rewritten_from_leaves(x, [&](Expr node) { return factorisations.for_determinant(node); });
    x = rewritten_from_leaves(x, over_nonzeros);
    x = with_guarded_batches(x);
    if (order == Order::cheapest) {
      definiteness.note(store);
    }
  }
  return graph;
}

}  // namespace lazuli::detail
