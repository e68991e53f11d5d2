#include <lazuli/codegen/passes/simplify/tree_rewrites.hpp>

#include <algorithm>
#include <functional>

namespace lazuli::detail {
namespace {

bool hides_structure(const Statement& statement, NodeId id) {
  const TreeNode& part = statement[id];
  if (part.operation != Operation::part || part.rank != Rank::matrix) {
    return false;
  }
  const NodeId whole = part.child[0];
  const Window& window = *statement.argument<const Window*>(id);
  const bool is_structured =
      statement[whole].is_wrapper() || is_diagonal(statement.schedule().factor_kind_of(whole));
  return is_structured && window.shape == statement.shape_of(whole) &&
         window.shape.rows == window.shape.cols && window.row_step == 1 && window.col_step == 1;
}

bool is_sum_with_product(const Statement& statement, NodeId id) {
  const TreeNode& node = statement[id];
  return node.is_sum() &&
         std::ranges::any_of(statement.schedule().linear_operands(id), [&](NodeId child) {
           return statement.schedule().is_product_term(child) ||
                  is_sum_with_product(statement, child);
         });
}

struct Summand {
  NodeId node;
  bool negated;
};

void collect_summands(const Statement& statement, Summand sum, std::vector<Summand>& summands) {
  if (!is_sum_with_product(statement, sum.node)) {
    return summands.push_back(sum);
  }
  const TreeNode& node = statement[sum.node];
  collect_summands(statement, {node.child[0], sum.negated}, summands);
  collect_summands(statement, {node.child[1], sum.negated != node.is(Function::subtract)},
                   summands);
}

// From left to right, in nodes like the root.
NodeId sum_of(std::span<const Summand> summands, Statement& statement) {
  const auto applied = [&](Function function, std::initializer_list<NodeId> operands) {
    TreeNode node = statement.root();
    node.function = function;
    node.child_count = operands.size();
    std::ranges::copy(operands, node.child.begin());
    return statement.add(node, statement.shape_of(statement.schedule().root));
  };
  const Summand& first = summands.front();
  NodeId sum = first.negated ? applied(Function::negate, {first.node}) : first.node;
  for (const Summand& next : summands.subspan(1)) {
    sum = applied(next.negated ? Function::subtract : Function::add, {sum, next.node});
  }
  return sum;
}

// Each of them needs no factorisation.
bool are_triangular(const Statement& statement, const Term& term, ElementType type) {
  return std::ranges::all_of(term.factors, [&](const Factor& factor) {
    const Shape shape = statement.shape_of(factor.node);
    return shape.rows == shape.cols && statement[factor.node].type == type &&
           (statement.triangle_of(factor.node) ||
            is_diagonal(statement.schedule().factor_kind_of(factor.node)));
  });
}

// The inverses of the factors, each in a node like `inverse`, in the order that its flip asks for.
NodeId product_of_inverses(TreeNode inverse, const Term& term, Statement& statement) {
  const Shape shape = statement.shape_of(term.factors.front().node);
  inverse.is_definite = false;
  std::optional<NodeId> result;
  for (const Factor& factor : term.factors) {
    inverse.child[0] = factor.node;
    NodeId next = statement.add(inverse, shape);
    if (result) {
      TreeNode product{.operation = Operation::product,
                       .type = inverse.type,
                       .rank = Rank::matrix,
                       .child_count = 2,
                       .child = {next, *result}};
      if (inverse.flip.transposed) {
        std::swap(product.child[0], product.child[1]);
      }
      next = statement.add(product, shape);
    }
    result = next;
  }
  return result.value();
}

}  // namespace

void restore_whole_factors(Statement& statement) {
  for (const NodeId id : statement.nodes_in_use()) {
    if (hides_structure(statement, id)) {
      TreeNode whole = statement[statement[id].child[0]];
      whole.flip = whole.flip * statement[id].flip;
      statement.replace(id, statement.add(whole, statement.shape_of(id)));
    }
  }
}

void add_products_last(Statement& statement) {
  const FlatTree schedule = statement.schedule();
  std::vector<Summand> summands;
  collect_summands(statement, {schedule.root, false}, summands);
  const auto is_product = [&](Summand summand) { return schedule.is_product_term(summand.node); };
  const auto can_move = [&](Summand summand) {
    return statement[summand.node].type == statement.root().type &&
           !(is_product(summand) && statement.reads_destination(summand.node));
  };
  // Two other terms would be added to each other, which is not as written. Products with vectors
  // are cheap to store, and often share a kernel with their sum.
  if (summands.size() > 2 && std::ranges::count_if(summands, std::not_fn(is_product)) == 1 &&
      statement.root().rank == Rank::matrix && !statement.written_fill() &&
      statement.reads_destination(schedule.root) && std::ranges::all_of(summands, can_move)) {
    const auto other = std::ranges::find_if_not(summands, is_product);
    std::rotate(summands.begin(), other, other + 1);
    statement.replace(schedule.root, sum_of(summands, statement));
  }
}

void invert_triangular_factors(Statement& statement) {
  for (const NodeId id : statement.nodes_in_use()) {
    const TreeNode inverse = statement[id];
    if (statement.schedule().factor_kind_of(id) != FactorKind::inverse ||
        inverse.operation != Operation::inverse) {
      continue;
    }
    const Term term = statement.term_of(inverse.child[0]);
    if (term.factors.size() > 1 && term.coefficients().empty() && !term.negated &&
        are_triangular(statement, term, inverse.type)) {
      statement.replace(id, product_of_inverses(inverse, term, statement));
    }
  }
}

}  // namespace lazuli::detail
