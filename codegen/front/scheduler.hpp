// Cuts a normal form into routines at compile time, for lowers_to. The planner decides for itself,
// with the shapes in hand, and a test holds the two together.
#pragma once

#include <lazuli/codegen/front/flat_tree.hpp>

namespace lazuli::detail {

class Scheduler {
 public:
  constexpr explicit Scheduler(std::span<TreeNode> nodes) : nodes_(nodes), tree_{nodes} {}

  // Makes `id` the end of a routine, and schedules what that routine reads.
  constexpr void end_routine_at(NodeId id) { nodes_[id].routine = schedule(id); }

 private:
  struct Factors {
    int count = 0;
    std::optional<StorageKind> structured;  // of the last wrapper
    Rank first = Rank::scalar;
  };

  // Calls visit(factor) from left to right, and schedules the coefficients between them.
  // clang needs it defined before its callers.
  template <class Visit>
  constexpr void for_each_factor(NodeId id, const Visit& visit) {
    const TreeNode& node = nodes_[id];
    if (node.is(Function::scale)) {
      fuse(node.child[0]);
      for_each_factor(node.child[1], visit);
    } else if (node.is(Function::negate) || node.operation == Operation::product) {
      for (const NodeId child : node.children()) {
        for_each_factor(child, visit);
      }
    } else {
      visit(id);
    }
  }

  constexpr Routine schedule(NodeId id) {
    using enum Operation;
    const TreeNode& node = nodes_[id];
    const Operation operation = node.operation;
    if (operation == operand) {
      const bool transposes = node.flip.transposed && node.rank == Rank::matrix;
      return transposes || node.flip.conjugated ? Routine::geam : Routine::copy;
    }
    if (operation == part || operation == reshape) {
      fuse(id);
      return tree_.is_formula(id) ? Routine::fused : Routine::copy;
    }
    if (operation == into) {
      end_routine_at(node.child[0]);
      return Routine::pack;
    }
    if (entry_of(operation).inputs != Inputs::none) {
      schedule_inputs(node);
      return entry_of(operation).routine;
    }
    if (const std::optional<Routine> routine = routine_on_formulas(node)) {
      fuse_children(node);
      return *routine;
    }
    return schedule_arithmetic(id);
  }

  constexpr void schedule_inputs(const TreeNode& node) {
    const OperationEntry& entry = entry_of(node.operation);
    for (const NodeId child : node.children()) {
      if (entry.routine == Routine::stack) {
        end_routine_at(child);
      } else if (entry.routine == Routine::batch || entry.inputs == Inputs::formulas ||
                 entry.inputs == Inputs::own) {
        fuse(child);
      } else {
        store(child);
      }
    }
  }

  static constexpr std::optional<Routine> routine_on_formulas(const TreeNode& node) {
    using enum Operation;
    const Operation operation = node.operation;
    if (operation == wrap) {
      return node.kind.scheme == StorageScheme::dense ? Routine::fused : Routine::unpack;
    }
    if (operation == inverse || operation == kept_inverse) {
      return Routine::solve;
    }
    if (operation == piece) {
      return routine_of(node.made.method);
    }
    return is_determinant(operation) ? std::optional(Routine::det) : std::nullopt;
  }

  constexpr Routine schedule_arithmetic(NodeId id) {
    const TreeNode& node = nodes_[id];
    if (tree_.is_product_term(id) || (node.operation == Operation::product &&
                                      node.rank == Rank::scalar && !is_inner_product(id))) {
      return schedule_product(id);
    }
    if (const auto side = tree_.product_side(id)) {
      const NodeId addend = node.child[1 - *side];
      if (nodes_[tree_.core_of(addend)].operation == Operation::operand) {
        fuse(addend);  // beta*C, which is part of the product's call
      } else {
        end_routine_at(addend);
      }
      return schedule_product(node.child[*side]);
    }
    if (ends_in_reduction(id)) {
      schedule_reductions(id);
      return Routine::reduce;
    }
    fuse_children(node);
    const bool is_geam = node.is_sum()
                             ? is_scaled_array(node.child[0]) && is_scaled_array(node.child[1])
                             : is_scaled_array(id);
    return is_geam ? Routine::geam : Routine::fused;
  }

  constexpr Routine schedule_product(NodeId term) {
    Factors factors;
    store_factors(term, factors);
    if (factors.count > 2) {
      return Routine::chain;
    }
    if (tree_.count_factors(term, FactorKind::inverse) > 0) {
      return Routine::solve;
    }
    const Rank rank = nodes_[term].rank;
    if (factors.structured) {
      return routine_of(*factors.structured, rank);
    }
    if (rank != Rank::matrix) {
      return Routine::gemv;
    }
    return factors.first == Rank::column ? Routine::ger : Routine::gemm;
  }

  // The reductions under `id` share a routine with the arithmetic that follows and feeds them.
  constexpr void schedule_reductions(NodeId id) {
    const TreeNode& node = nodes_[id];
    if (is_inner_product(id) || node.operation == Operation::product_diagonal) {
      return for_each_factor(is_inner_product(id) ? id : node.child[0],
                             [&](NodeId factor) { fuse(factor); });
    }
    for (const NodeId child : node.children()) {
      const bool follows = is_pointwise(node.operation) && nodes_[child].rank == node.rank;
      if (follows && ends_in_reduction(child)) {
        schedule_reductions(child);
      } else {
        fuse(child);
      }
    }
  }

  constexpr void store_factors(NodeId term, Factors& factors) {
    for_each_factor(term, [&](NodeId id) {
      factors.first = factors.count++ == 0 ? nodes_[id].rank : factors.first;
      if (nodes_[id].is_wrapper()) {
        factors.structured = nodes_[id].kind;
      }
      // A matrix that meets a vector is used once, so its formula need not be stored.
      const bool is_used_once =
          nodes_[term].rank != Rank::matrix && nodes_[id].rank == Rank::matrix;
      if (tree_.factor_kind_of(id) == FactorKind::inverse) {
        schedule(id);
      } else if (is_used_once || nodes_[id].is_wrapper() || is_diagonal(tree_.factor_kind_of(id))) {
        fuse(id);
      } else {
        store(id);
      }
    });
  }

  // The value has to be in memory. A view of something stored needs no routine of its own.
  constexpr void store(NodeId id) {
    const Operation operation = nodes_[id].operation;
    if (is_view(operation) && !tree_.is_formula(nodes_[id].child[0])) {
      fuse(id);
    } else if (operation != Operation::operand && operation != Operation::number &&
               operation != Operation::drawn_seed) {
      end_routine_at(id);
    }
  }

  // The value is computed inside a loop, apart from whatever is not elementwise.
  constexpr void fuse(NodeId id) {
    const TreeNode& node = nodes_[id];
    if (!(is_view(node.operation) || tree_.is_formula(id)) || is_sum_of_products(id) ||
        ends_in_reduction(id)) {
      return store(id);
    }
    fuse_children(node);
  }

  constexpr void fuse_children(const TreeNode& node) {
    for (const NodeId child : node.children()) {
      node.is_wrapper() && !node.kind.is_mask() ? store(child) : fuse(child);
    }
  }

  // A row times a column.
  [[nodiscard]] constexpr bool is_inner_product(NodeId id) const {
    const auto is_one_factor = [&](NodeId child) {
      return nodes_[tree_.core_of(child)].operation != Operation::product;
    };
    const TreeNode& node = nodes_[id];
    return node.operation == Operation::product && node.rank == Rank::scalar &&
           is_one_factor(node.child[0]) && is_one_factor(node.child[1]);
  }

  // Whether it is a reduction, or elementwise work on the results of one.
  [[nodiscard]] constexpr bool ends_in_reduction(NodeId id) const {
    const TreeNode& node = nodes_[id];
    bool found = node.operation == Operation::reduce ||
                 node.operation == Operation::product_diagonal || is_inner_product(id);
    for (const NodeId child : node.children()) {
      found = found || (is_pointwise(node.operation) && nodes_[child].rank == node.rank &&
                        ends_in_reduction(child));
    }
    return found;
  }

  [[nodiscard]] constexpr bool is_sum_of_products(NodeId id) const {
    const auto side = tree_.product_side(id);
    if (!side) {
      return false;
    }
    const NodeId addend = nodes_[id].child[1 - *side];
    return tree_.is_product_term(addend) || is_sum_of_products(addend);
  }

  [[nodiscard]] constexpr bool is_scaled_array(NodeId id) const {
    const NodeId core = tree_.core_of(id);
    return nodes_[core].rank != Rank::scalar && !tree_.is_formula(core);
  }

  std::span<TreeNode> nodes_;
  FlatTree tree_;
};

}  // namespace lazuli::detail
