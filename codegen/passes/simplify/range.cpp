#include <lazuli/codegen/passes/simplify/range.hpp>

#include <map>

namespace lazuli::detail {
namespace {

// Makes nodes that compute in one precision.
class NodeMaker {
 public:
  NodeMaker(Statement& statement, ElementType precision)
      : statement_(statement), precision_(precision) {}

  NodeId apply(Function function, std::initializer_list<NodeId> operands) {
    const NodeId last = *std::rbegin(operands);
    TreeNode node{.operation = Operation::apply,
                  .function = function,
                  .working = real_type(precision_),
                  .rank = statement_[last].rank};
    for (const NodeId operand : operands) {
      node.working = is_complex(statement_[operand].type) ? complex_type(precision_) : node.working;
      node.child[node.child_count++] = operand;
    }
    node.type = yielded(entry_of(function).yield, node.working);
    return statement_.add(node, statement_.shape_of(last));
  }

  NodeId size_of(NodeId id) { return apply(Function::abs, {statement_.clone(id)}); }

  // A batch takes two reductions, because the first gives a value for each member.
  NodeId largest_of(NodeId id) {
    const bool is_batch = statement_[id].rank == Rank::batch;
    const NodeId largest = statement_.add({.operation = Operation::reduce,
                                           .reducer = Reducer::max,
                                           .type = real_type(precision_),
                                           .working = real_type(computed_type(precision_)),
                                           .rank = is_batch ? Rank::column : Rank::scalar,
                                           .child_count = 1,
                                           .child = {id}},
                                          {statement_.shape_of(id).count, 1});
    return is_batch ? largest_of(largest) : largest;
  }

  NodeId is_nonzero(NodeId scalar) {
    return statement_.add({.operation = Operation::cast,
                           .type = ElementType::boolean,
                           .child_count = 1,
                           .child = {statement_.clone(scalar)}},
                          {1, 1});
  }

  // The node's value, under a new number, so that the old one can be replaced.
  NodeId renumbered(NodeId id) {
    return statement_.add(TreeNode(statement_[id]), statement_.shape_of(id));
  }

 private:
  Statement& statement_;
  ElementType precision_;
};

bool has_structure(const Statement& statement, NodeId id) {
  return statement[id].is_wrapper() || statement.is_mostly_zeros(id) ||
         statement[id].operation == Operation::batch_inverse ||
         statement.schedule().factor_kind_of(id) == FactorKind::inverse;
}

// A coefficient that stands on a factor of a product, or on some of its factors.
class InnerCoefficient {
 public:
  // `whole` is the product, or the node that takes its diagonal.
  InnerCoefficient(Statement& statement, NodeId scaling, NodeId product, NodeId whole)
      : statement_(statement), scaling_(scaling), product_(product), whole_(whole) {}

  // In a matrix product. Returns whether it has changed anything.
  bool settle(Order order) {
    const Term term = statement_.term_of(product_);
    const bool is_number = statement_[coefficient_].operation == Operation::number;
    // Products of float16 are summed in float, but a longer chain stores one as float16 again.
    const bool is_narrow = precision_ == ElementType::float16;
    const bool may_move = is_narrow ? term.factors.size() == 2 : is_number && term.merged;
    if (order == Order::cheapest && may_move) {
      return false;
    }
    const NodeId scaled = statement_.schedule().core_of(scaling_);
    const std::optional<NodeId> other = smallest_other(term);
    const bool can_share = other.has_value() && !is_narrow;
    if (has_structure(statement_, scaled) && !is_narrow) {
      return can_share && share_with(other.value());
    }
    if (is_number || order == Order::as_written) {
      return pin();
    }
    // A matrix that meets a vector is scaled as it is read, and any other has to be copied.
    const bool is_dear = statement_.schedule().is_product_term(scaled) ||
                         (statement_[product_].rank == Rank::matrix &&
                          size_of(scaled) > 2 * size_of(other.value_or(scaled)));
    if (can_share && is_dear) {
      return share_with(other.value());
    }
    return pin_its_binade();
  }

  // A product of batches multiplies its factors as they are written. So there a coefficient is
  // taken outside, where that is safe or where it hides a structure.
  bool settle_in_batch(Order order, NodeId other) {
    const bool is_ordinary = !risky_coefficient(statement_, scaling_);
    const bool is_narrow = precision_ == ElementType::float16;
    if (!has_structure(statement_, statement_.schedule().core_of(scaling_))) {
      return is_ordinary && order == Order::cheapest && !is_narrow && move_outside(coefficient_);
    }
    if (is_ordinary || !smallest_dense(statement_, {&other, 1})) {
      return !is_narrow && move_outside(coefficient_);
    }
    return !is_narrow && share_with(other);
  }

 private:
  [[nodiscard]] Index size_of(NodeId id) const { return statement_.shape_of(id).size(); }

  [[nodiscard]] std::optional<NodeId> smallest_other(const Term& term) const {
    const std::vector<Factor> own = statement_.term_of(scaling_).factors;
    std::vector<NodeId> others;
    for (const Factor& factor : term.factors) {
      if (std::ranges::count(own, factor.node, &Factor::node) == 0) {
        others.push_back(factor.node);
      }
    }
    const auto position = smallest_dense(statement_, others);
    return position ? std::optional(others[*position]) : std::nullopt;
  }

  void scale_whole_by(NodeId coefficient) {
    if (statement_[whole_].flip.conjugated && whole_ != product_) {
      coefficient = make_.apply(Function::conj, {coefficient});
    }
    statement_.replace(whole_,
                       make_.apply(Function::scale, {coefficient, make_.renumbered(whole_)}));
  }

  bool move_outside(NodeId coefficient) {
    statement_.replace(scaling_, statement_[scaling_].child[1]);
    if (statement_[product_].flip.conjugated) {
      coefficient = make_.apply(Function::conj, {coefficient});
    }
    scale_whole_by(coefficient);
    return true;
  }

  // An elementwise product is a factor like any other. A Scalar of 0 still has to drop the term.
  bool pin() {
    statement_.replace(
        scaling_, make_.apply(Function::multiply, {coefficient_, statement_[scaling_].child[1]}));
    if (statement_[coefficient_].operation != Operation::number) {
      scale_whole_by(make_.is_nonzero(coefficient_));
    }
    return true;
  }

  // Only its power of two stays, which rounds nothing. So s*X.t()*X is still exactly symmetric.
  bool pin_its_binade() {
    const auto binade = [&] {
      return make_.apply(Function::binade, {make_.size_of(coefficient_)});
    };
    statement_.replace(scaling_,
                       make_.apply(Function::multiply, {binade(), statement_[scaling_].child[1]}));
    scale_whole_by(make_.apply(Function::divide, {coefficient_, binade()}));
    return true;
  }

  bool share_with(NodeId factor) {
    const Shares shares = shared_with(make_.renumbered(factor), scaling_, statement_);
    statement_.replace(factor, shares.factor);
    return move_outside(shares.coefficient);
  }

  Statement& statement_;
  NodeId scaling_;
  NodeId product_;
  NodeId whole_;
  NodeId coefficient_ = statement_[scaling_].child[0];
  ElementType precision_ = real_type(statement_[product_].type);
  NodeMaker make_{statement_, precision_};
};

// Innermost first.
void find_scalings(const Statement& statement, NodeId id, std::vector<NodeId>& found) {
  const TreeNode& node = statement[id];
  if (node.operation == Operation::product) {
    find_scalings(statement, node.child[0], found);
  }
  if (node.is(Function::scale) || node.is(Function::negate) ||
      node.operation == Operation::product) {
    find_scalings(statement, node.children().back(), found);
  }
  if (node.is(Function::scale)) {
    found.push_back(id);
  }
}

bool settle_one_in_batch(Statement& statement, NodeId product, Order order) {
  for (const std::size_t side : {0, 1}) {
    const NodeId factor = statement[product].child[side];
    if (statement[factor].is(Function::negate)) {
      NodeMaker make(statement, real_type(statement[product].type));
      statement.replace(factor, statement[factor].child[0]);
      statement.replace(product, make.apply(Function::negate, {make.renumbered(product)}));
      return true;
    }
    if (statement[factor].is(Function::scale) &&
        InnerCoefficient(statement, factor, product, product)
            .settle_in_batch(order, statement[product].child[1 - side])) {
      return true;
    }
  }
  return false;
}

// Each change makes new nodes, which may need one too. So it makes only the first that it finds.
bool settle_one(Statement& statement, Order order) {
  std::map<NodeId, NodeId> diagonals;
  for (const NodeId id : statement.nodes_in_use()) {
    const Operation operation = statement[id].operation;
    std::vector<NodeId> scalings;
    if (operation == Operation::product_diagonal) {
      diagonals[statement[id].child[0]] = id;
    } else if (operation == Operation::product && !statement.vanishes(statement.term_of(id))) {
      find_scalings(statement, id, scalings);
    } else if (operation == Operation::batch_product &&
               !statement.vanishes(statement.term_with_members(id)) &&
               settle_one_in_batch(statement, id, order)) {
      return true;
    }
    const NodeId whole = diagonals.contains(id) ? diagonals[id] : id;
    if (std::ranges::any_of(scalings, [&](NodeId scaling) {
          return InnerCoefficient(statement, scaling, id, whole).settle(order);
        })) {
      return true;
    }
  }
  return false;
}

}  // namespace

void keep_in_range(Statement& statement, Order order) {
  while (settle_one(statement, order)) {
  }
}

std::optional<NodeId> risky_coefficient(const Statement& statement, NodeId id) {
  const std::optional<NodeId> coefficient = statement.schedule().coefficient_of(id);
  // The plan cache does not know the size of a number that has been pinned.
  const bool is_safe = !coefficient || (!statement[id].is(Function::multiply) &&
                                        is_ordinary(statement[*coefficient], statement.formula()));
  return is_safe ? std::nullopt : coefficient;
}

std::optional<std::size_t> smallest_dense(const Statement& statement,
                                          std::span<const NodeId> factors) {
  std::optional<std::size_t> best;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    const NodeId core = statement.schedule().core_of(factors[k]);
    if (!has_structure(statement, core) &&
        !is_diagonal(statement.schedule().factor_kind_of(core)) &&
        !statement.shape_of(core).empty() &&
        (!best || statement.shape_of(core).size() < statement.shape_of(factors[*best]).size())) {
      best = k;
    }
  }
  return best;
}

Shares shared_with(NodeId factor, NodeId scaling, Statement& statement) {
  const bool divides = statement[scaling].is(Function::divide);
  const NodeId coefficient = statement.schedule().coefficient_of(scaling).value();
  const ElementType own = statement[scaling].type;
  NodeMaker make(statement, is_integer(own) ? statement[factor].type : own);
  const auto share = [&] {
    return make.apply(divides ? Function::divisor_share : Function::early_share,
                      {make.size_of(coefficient), make.largest_of(make.size_of(factor))});
  };
  return {make.apply(Function::multiply, {share(), factor}),
          make.apply(divides ? Function::multiply : Function::divide, {coefficient, share()})};
}

}  // namespace lazuli::detail
