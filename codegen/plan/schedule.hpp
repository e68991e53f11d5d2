// What the type of an expression tells the planner: its normal form, cut into routines.
// lazy/ computes this at compile time, once for each expression type.
#pragma once

#include <lazuli/codegen/kernels/element_functions.hpp>
#include <lazuli/codegen/kernels/reducer.hpp>
#include <lazuli/codegen/plan/routine.hpp>
#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace lazuli::detail {

enum class Operation : std::uint8_t {
  operand,     // the Region in `slot`
  number,      // the Number in `slot`
  drawn_seed,  // the same, but each replay of a capture moves it on
  generate,    // `generator` of the children, with the Shape in `slot`
  transpose,   // not in the normal form
  conjugate,   // not in the normal form

  // Pointwise. A scalar child is repeated.
  apply,  // `function` of the children
  call,   // `user` of the children
  cast,

  // Views: the child's elements under other indices.
  part,     // its Window in `slot`
  reshape,  // to the Shape in `slot`
  each_row,
  each_col,

  reduce,  // `reducer` of the child, with the Keep in `slot`
  product,
  product_diagonal,  // of the child, with that Window in `slot`
  diagmat,
  hstack,
  vstack,
  spmat,  // the symmetric matrix packed in the child, by the Triangle in `slot`
  pack,   // the child's Triangle in `slot`
  dft,
  idft,
};

constexpr bool is_pointwise(Operation operation) {
  return Operation::apply <= operation && operation <= Operation::cast;
}

constexpr bool is_view(Operation operation) {
  return Operation::part <= operation && operation <= Operation::each_col;
}

// With their children.
enum class Generator : std::uint8_t {
  constant,  // the number
  identity,
  linspace,  // the first and last numbers
  uniform,   // the seed
  normal,    // the seed
};

// What is known of a factor's zeros.
enum class Structure : std::uint8_t { dense, diagonal, identity };

struct Flip {
  bool transposed = false;
  bool conjugated = false;
};

using NodeId = std::size_t;

struct ScheduleNode {
  Operation operation{};
  Function function{};
  Reducer reducer{};
  Generator generator{};
  ElementType type{};
  ElementType working{};  // what `function` or `user` computes in
  Rank rank{};
  Flip flip = {};  // what is left to apply to the result, once all that can has sunk to the leaves
  std::optional<Routine> routine = {};  // set where a routine ends and its result is stored
  const UserFunction* user = nullptr;
  std::size_t slot = 0;
  std::size_t child_count = 0;
  std::array<NodeId, most_operands> child{};

  [[nodiscard]] constexpr bool is(Function f) const {
    return operation == Operation::apply && function == f;
  }
  [[nodiscard]] constexpr bool is_sum() const {
    return is(Function::add) || is(Function::subtract);
  }
  [[nodiscard]] constexpr Structure structure() const {
    if (operation == Operation::generate && generator == Generator::identity) {
      return Structure::identity;
    }
    return operation == Operation::diagmat ? Structure::diagonal : Structure::dense;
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

  [[nodiscard]] constexpr int dense_factors(NodeId term) const {
    const ScheduleNode& core = nodes[core_of(term)];
    if (core.operation == Operation::product) {
      return dense_factors(core.child[0]) + dense_factors(core.child[1]);
    }
    return core.structure() == Structure::dense ? 1 : 0;
  }

  // Whether a pass computes its elements one by one, so that they need never be stored.
  [[nodiscard]] constexpr bool is_formula(NodeId id) const {
    const Operation operation = nodes[id].operation;
    if (operation == Operation::part || operation == Operation::reshape) {
      return is_formula(nodes[id].child[0]);
    }
    if (operation == Operation::product) {
      return dense_factors(id) < 2;  // the others only scale it
    }
    return is_pointwise(operation) || is_view(operation) || operation == Operation::generate ||
           operation == Operation::diagmat;
  }

  [[nodiscard]] constexpr bool is_product_term(NodeId id) const {
    return nodes[core_of(id)].operation == Operation::product && !is_formula(core_of(id)) &&
           nodes[id].rank != Rank::scalar;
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
