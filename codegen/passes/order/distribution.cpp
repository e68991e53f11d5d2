#include <lazuli/codegen/passes/order/distribution.hpp>

#include <lazuli/codegen/passes/simplify/range.hpp>

#include <algorithm>
#include <map>

namespace lazuli::detail {
namespace {

// Only such a factor is taken apart, so elementwise arithmetic keeps its written form. A band or a
// sparse matrix counts as a product, because a sum would make it dense.
bool encloses_product(const FlatTree& schedule, NodeId id) {
  return std::ranges::any_of(schedule.linear_operands(id), [&](NodeId operand) {
    return schedule.is_product_term(operand) || schedule[operand].is_mostly_zeros() ||
           schedule.factor_kind_of(operand) == FactorKind::inverse ||
           encloses_product(schedule, operand);
  });
}

// Multiplies out one factor of a product, with some of its neighbours on one side.
class Distribution {
 public:
  Distribution(Statement statement, NodeId product)
      : statement_(std::move(statement)), product_(product), term_(statement_.term_of(product)) {}

  // `sum` is the first or the last of the factors from `first` to `last`.
  Statement applied(std::size_t sum, std::size_t first, std::size_t last,
                    std::optional<NodeId> diagonal) && {
    std::vector<NodeId> factors;
    std::ranges::transform(term_.factors, std::back_inserter(factors), &Factor::node);
    const auto begin = factors.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = factors.begin() + static_cast<std::ptrdiff_t>(last) + 1;
    rank_ = last - first + 1 == factors.size() ? statement_[product_].rank : Rank::matrix;
    *begin = multiplied_out(factors[sum], {begin, end}, sum - first);
    factors.erase(begin + 1, end);

    rank_ = statement_[product_].rank;
    NodeId result = product_of(factors);
    // The coefficients stay outside the sum.
    for (const NodeId coefficient : term_.coefficients()) {
      result = applied(Function::scale, {coefficient, result});
    }
    result = term_.negated ? applied(Function::negate, {result}) : result;
    if (diagonal) {
      rank_ = statement_[*diagonal].rank;
      result = diagonal_of(result, statement_[*diagonal], statement_.shape_of(*diagonal));
    }
    statement_.replace(diagonal.value_or(product_), result);
    return std::move(statement_);
  }

 private:
  // The same linear function, of other operands.
  template <class Map>
  NodeId with_operands(NodeId id, const Map& map, std::optional<NodeId> coefficient = {}) {
    const TreeNode node = statement_[id];
    std::vector<NodeId> operands;
    for (const NodeId child : node.children()) {
      operands.push_back(statement_[child].rank == Rank::scalar ? coefficient.value_or(child)
                                                                : map(child));
    }
    return applied(node.function, operands);
  }

  // A coefficient is about to leave its factor, so another may have to take a share of it. Returns
  // what is then left of it.
  std::optional<NodeId> share_coefficient(NodeId id, std::vector<NodeId>& run,
                                          std::size_t position) {
    const std::span<NodeId> others =
        position == 0 ? std::span(run).subspan(1) : std::span(run).first(position);
    const auto taker = smallest_dense(statement_, others);
    if (!taker || !risky_coefficient(statement_, id)) {
      return std::nullopt;
    }
    const Shares shares = shared_with(others[*taker], id, statement_);
    others[*taker] = shares.factor;
    return shares.coefficient;
  }

  NodeId multiplied_out(NodeId id, std::vector<NodeId> run, std::size_t position) {
    const FlatTree schedule = statement_.schedule();
    if (encloses_product(schedule, schedule.core_of(id))) {
      const std::optional<NodeId> coefficient = share_coefficient(id, run, position);
      return with_operands(
          id, [&](NodeId part) { return multiplied_out(part, run, position); }, coefficient);
    }
    run[position] = id;
    std::ranges::transform(run, run.begin(),
                           [&](NodeId factor) { return statement_.clone(factor); });
    const bool is_one_matrix = run.size() == 2 && statement_[run[1 - position]].rank == rank_;
    if (is_one_matrix && statement_.schedule().factor_kind_of(id) == FactorKind::identity) {
      return run[1 - position];
    }
    return product_of(run);
  }

  // diag(A*B + C) = diag(A*B) + diag(C), in nodes like `cut`
  NodeId diagonal_of(NodeId id, TreeNode cut, Shape shape) {
    const FlatTree schedule = statement_.schedule();
    if (encloses_product(schedule, id)) {
      return with_operands(id, [&](NodeId part) { return diagonal_of(part, cut, shape); });
    }
    cut.operation = schedule.is_product_term(id) ? Operation::product_diagonal : Operation::part;
    cut.type = schedule[id].type;
    cut.child[0] = id;
    return statement_.add(cut, shape);
  }

  NodeId product_of(const std::vector<NodeId>& factors) {
    NodeId left = factors.front();
    for (std::size_t k = 1; k < factors.size(); ++k) {
      TreeNode node = node_over(Operation::product, {left, factors[k]});
      node.rank = k + 1 == factors.size() ? rank_ : Rank::matrix;
      left = statement_.add(node,
                            {statement_.shape_of(left).rows, statement_.shape_of(factors[k]).cols});
    }
    return left;
  }

  NodeId applied(Function function, const std::vector<NodeId>& operands) {
    TreeNode node = node_over(Operation::apply, operands);
    node.function = function;
    node.working = node.type;
    return statement_.add(
        node,
        statement_.shape_of(statement_[operands.front()].rank == Rank::scalar ? operands.back()
                                                                              : operands.front()));
  }

  [[nodiscard]] TreeNode node_over(Operation operation, const std::vector<NodeId>& children) const {
    const ElementType precision = statement_[product_].type;
    TreeNode node{.operation = operation, .type = real_type(precision), .rank = rank_};
    for (const NodeId child : children) {
      node.type = is_complex(statement_[child].type) ? complex_type(precision) : node.type;
      node.child[node.child_count++] = child;
    }
    return node;
  }

  Statement statement_;
  NodeId product_;
  Term term_;
  Rank rank_ = Rank::matrix;  // of the nodes that are being made
};

// `diagonal` is the node that takes the product's diagonal, if only that is wanted.
void add_distributions(const Statement& statement, NodeId product, std::optional<NodeId> diagonal,
                       std::vector<Statement>& found) {
  const Term term = statement.term_of(product);
  if (!term.merged || !is_blas_type(statement[product].type) ||
      (diagonal && statement[*diagonal].flip.conjugated)) {
    return;
  }
  const auto only_scales = [&](const Factor& factor) {
    return is_diagonal(statement.schedule().factor_kind_of(factor.node));
  };
  for (std::size_t sum = 0; sum < term.factors.size(); ++sum) {
    if (!encloses_product(statement.schedule(), term.factors[sum].node)) {
      continue;
    }
    for (std::size_t end = 0; end < term.factors.size(); ++end) {
      const auto others = end < sum ? std::span(term.factors).subspan(end, sum - end)
                                    : std::span(term.factors).subspan(sum + 1, end - sum);
      if (!std::ranges::all_of(others, only_scales)) {
        found.push_back(Distribution(statement, product)
                            .applied(sum, std::min(sum, end), std::max(sum, end), diagonal));
        keep_in_range(found.back(), Order::cheapest);  // the terms' coefficients are inside now
      }
    }
  }
}

}  // namespace

std::vector<Statement> distributions_of(const Statement& statement) {
  std::vector<Statement> found;
  std::map<NodeId, std::optional<NodeId>> diagonals;
  for (const NodeId id : statement.nodes_in_use()) {
    if (statement[id].operation == Operation::product_diagonal) {
      diagonals[statement[id].child[0]] = id;
    } else if (statement[id].operation == Operation::product) {
      add_distributions(statement, id, diagonals[id], found);
    }
  }
  return found;
}

}  // namespace lazuli::detail
