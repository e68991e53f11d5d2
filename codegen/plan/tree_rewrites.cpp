#include <lazuli/codegen/plan/tree_rewrites.hpp>

#include <algorithm>
#include <functional>

namespace lazuli::detail {
namespace {

bool hides_structure(const Statement& statement, NodeId id) {
  const ScheduleNode& part = statement[id];
  if (part.operation != Operation::part || part.rank != Rank::matrix) {
    return false;
  }
  const NodeId whole = part.child[0];
  const Window& window = *statement.argument<const Window*>(id);
  const bool is_structured = is_wrapper(statement[whole].operation) ||
                             is_diagonal(statement.schedule().structure_of(whole));
  return is_structured && window.shape == statement.shape_of(whole) &&
         window.shape.rows == window.shape.cols && window.row_step == 1 && window.col_step == 1;
}

// Only such a sum is taken apart, so elementwise arithmetic keeps its written form.
bool is_sum_with_product(const Statement& statement, NodeId id) {
  const ScheduleNode& node = statement[id];
  if (!node.is_sum() || statement[node.child[0]].rank != statement[node.child[1]].rank) {
    return false;
  }
  return std::ranges::any_of(node.children(), [&](NodeId child) {
    return statement.schedule().is_product_term(child) || is_sum_with_product(statement, child);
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
  const ScheduleNode& node = statement[sum.node];
  collect_summands(statement, {node.child[0], sum.negated}, summands);
  collect_summands(statement, {node.child[1], sum.negated != node.is(Function::subtract)},
                   summands);
}

// From left to right, in nodes like the root.
NodeId sum_of(std::span<const Summand> summands, Statement& statement) {
  const auto applied = [&](Function function, std::initializer_list<NodeId> operands) {
    ScheduleNode node = statement.root();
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

// Multiplies out one factor of a product, with some of its neighbours on one side.
class Distribution {
 public:
  Distribution(Statement statement, NodeId product)
      : statement_(std::move(statement)), product_(product), term_(statement_.term_of(product)) {}

  // `sum` is the first or the last of the factors from `first` to `last`.
  Statement applied(std::size_t sum, std::size_t first, std::size_t last) && {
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
    statement_.replace(product_, term_.negated ? applied(Function::negate, {result}) : result);
    return std::move(statement_);
  }

 private:
  NodeId multiplied_out(NodeId id, std::vector<NodeId> run, std::size_t position) {
    if (is_sum_with_product(statement_, id)) {
      const ScheduleNode sum = statement_[id];
      return applied(sum.function, {multiplied_out(sum.child[0], run, position),
                                    multiplied_out(sum.child[1], run, position)});
    }
    run[position] = id;
    std::ranges::transform(run, run.begin(),
                           [&](NodeId factor) { return statement_.clone(factor); });
    const bool is_one_matrix = run.size() == 2 && statement_[run[1 - position]].rank == rank_;
    if (is_one_matrix && statement_.schedule().structure_of(id) == Structure::identity) {
      return run[1 - position];
    }
    return product_of(run);
  }

  NodeId product_of(const std::vector<NodeId>& factors) {
    NodeId left = factors.front();
    for (std::size_t k = 1; k < factors.size(); ++k) {
      ScheduleNode node = node_over(Operation::product, {left, factors[k]});
      node.rank = k + 1 == factors.size() ? rank_ : Rank::matrix;
      left = statement_.add(node,
                            {statement_.shape_of(left).rows, statement_.shape_of(factors[k]).cols});
    }
    return left;
  }

  NodeId applied(Function function, const std::vector<NodeId>& operands) {
    ScheduleNode node = node_over(Operation::apply, operands);
    node.function = function;
    node.working = node.type;
    return statement_.add(node, statement_.shape_of(operands.back()));
  }

  [[nodiscard]] ScheduleNode node_over(Operation operation,
                                       const std::vector<NodeId>& children) const {
    const ElementType precision = statement_[product_].type;
    ScheduleNode node{.operation = operation, .type = real_type(precision), .rank = rank_};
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

void add_distributions(const Statement& statement, NodeId product, std::vector<Statement>& found) {
  const Term term = statement.term_of(product);
  if (!term.merged || !is_blas_type(statement[product].type)) {
    return;
  }
  const auto only_scales = [&](const Factor& factor) {
    return is_diagonal(statement.schedule().structure_of(factor.node));
  };
  for (std::size_t sum = 0; sum < term.factors.size(); ++sum) {
    if (!is_sum_with_product(statement, term.factors[sum].node)) {
      continue;
    }
    for (std::size_t end = 0; end < term.factors.size(); ++end) {
      const auto others = end < sum ? std::span(term.factors).subspan(end, sum - end)
                                    : std::span(term.factors).subspan(sum + 1, end - sum);
      if (!std::ranges::all_of(others, only_scales)) {
        found.push_back(
            Distribution(statement, product).applied(sum, std::min(sum, end), std::max(sum, end)));
      }
    }
  }
}

}  // namespace

void restore_whole_factors(Statement& statement) {
  for (const NodeId id : statement.nodes_in_use()) {
    if (hides_structure(statement, id)) {
      ScheduleNode whole = statement[statement[id].child[0]];
      whole.flip = whole.flip * statement[id].flip;
      statement.replace(id, statement.add(whole, statement.shape_of(id)));
    }
  }
}

void add_products_last(Statement& statement) {
  const Schedule schedule = statement.schedule();
  std::vector<Summand> summands;
  collect_summands(statement, {schedule.root, false}, summands);
  const auto is_product = [&](Summand summand) { return schedule.is_product_term(summand.node); };
  const auto can_move = [&](Summand summand) {
    return statement[summand.node].type == statement.root().type &&
           !(is_product(summand) && statement.reads_destination(summand.node));
  };
  // Products with vectors are cheap to store, and often share a kernel with their sum.
  if (summands.size() > 2 && statement.root().rank == Rank::matrix &&
      statement.reads_destination(schedule.root) && std::ranges::all_of(summands, can_move)) {
    std::ranges::stable_partition(summands, std::not_fn(is_product));
    statement.replace(schedule.root, sum_of(summands, statement));
  }
}

std::vector<Statement> distributions_of(const Statement& statement) {
  std::vector<Statement> found;
  for (const NodeId id : statement.nodes_in_use()) {
    if (statement[id].operation == Operation::product) {
      add_distributions(statement, id, found);
    }
  }
  return found;
}

}  // namespace lazuli::detail
