// What the type of an expression tells the planner: its normal form, cut into routines.
// lazy/ computes this at compile time, once for each expression type.
#pragma once

#include <lazuli/codegen/kernels/element_functions.hpp>
#include <lazuli/codegen/plan/routine.hpp>
#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace lazuli::detail {

enum class Operation : std::uint8_t {
  operand,      // the Region in `slot`
  number,       // the Number in `slot`
  elementwise,  // `function` of the children; a scalar child is repeated
  transpose,    // not in the normal form
  conjugate,    // not in the normal form
  product,
  spmat,  // the symmetric matrix packed in the child, by the Triangle in `slot`
  pack,   // the child's Triangle in `slot`
  part,   // the child's Window in `slot`
  dft,
  idft,
};

struct Flip {
  bool transposed = false;
  bool conjugated = false;
};

using NodeId = std::size_t;

struct ScheduleNode {
  Operation operation{};
  Function function{};
  ElementType type{};
  Rank rank{};
  Flip flip;  // applied to the operation's result; never set on elementwise nodes or products
  std::optional<Routine> routine;  // set where a routine ends and its result is stored
  std::size_t slot = 0;
  std::size_t child_count = 0;
  std::array<NodeId, 2> child{};

  [[nodiscard]] constexpr bool is(Function f) const {
    return operation == Operation::elementwise && function == f;
  }
  [[nodiscard]] constexpr bool is_sum() const {
    return is(Function::add) || is(Function::subtract);
  }
  [[nodiscard]] constexpr std::span<const NodeId> children() const {
    return {child.data(), child_count};
  }
};

struct Schedule {
  std::span<const ScheduleNode> nodes;
  NodeId root = 0;

  constexpr const ScheduleNode& operator[](NodeId id) const { return nodes[id]; }

  // What a term is once its signs and coefficients are peeled off.
  [[nodiscard]] constexpr NodeId core_of(NodeId id) const {
    while (nodes[id].is(Function::scale) || nodes[id].is(Function::negate)) {
      id = nodes[id].children().back();
    }
    return id;
  }

  [[nodiscard]] constexpr bool is_product_term(NodeId id) const {
    return nodes[core_of(id)].operation == Operation::product && nodes[id].rank != Rank::scalar;
  }

  // For alpha*A*B + C in either order, the side that has the product.
  [[nodiscard]] constexpr std::optional<std::size_t> product_side(NodeId id) const {
    const ScheduleNode& sum = nodes[id];
    if (!sum.is_sum() || nodes[sum.child[0]].rank != nodes[sum.child[1]].rank) {
      return std::nullopt;
    }
    if (is_product_term(sum.child[1])) {
      return 1;
    }
    return is_product_term(sum.child[0]) ? std::optional<std::size_t>(0) : std::nullopt;
  }
};

}  // namespace lazuli::detail
