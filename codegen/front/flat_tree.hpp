// An expression's type as plain data. lazy/ computes it at compile time, once for each type. It
// serves lowers_to and the key of the plan cache, and the planner makes its graph from it.
#pragma once

#include <lazuli/codegen/element/reducer.hpp>
#include <lazuli/codegen/front/routine.hpp>
#include <lazuli/core/indexing.hpp>
#include <lazuli/core/sorting.hpp>
#include <lazuli/core/transform.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace lazuli::detail {

// What the user wrote, where the node is not quite that.
enum class Origin : std::uint8_t {
  written,
  cut,    // a product, of which only a part is left
  solve,  // an inverse that stands for solve(A, .)
};

// What a decomposition leaves.
enum class FactorPart : std::uint8_t {
  left,        // LAPACK's factors in one array, the eigenvectors, or U
  vector,      // the row swaps, the reflectors' scales, or the values
  right,       // V, or the R beside an explicit Q
  dependent,   // the column that makes the matrix singular, as one Index
  row_scales,  // what LU has divided the rows by: a column in their first order, and one in their
               // last
  pivots,      // of a batch's LU, with the signs of their exchanges
};

struct PieceOf {
  Method method{};
  FactorPart piece{};
  StorageScheme scheme = StorageScheme::dense;  // of the factors

  bool operator==(const PieceOf&) const = default;
};

// With their children.
enum class Generator : std::uint8_t {
  constant,  // the number
  identity,
  position,  // down its column
  bits,      // the seed, for 63 random bits
  linspace,  // the first and last numbers
  uniform,   // the seed
  normal,    // the seed
};

// How a factor is applied. The inverse of a diagonal matrix is diagonal.
enum class FactorKind : std::uint8_t { dense, inverse, diagonal, identity };

constexpr bool is_diagonal(FactorKind structure) { return structure >= FactorKind::diagonal; }

struct Flip {
  bool transposed = false;
  bool conjugated = false;

  // One after the other.
  constexpr Flip operator*(Flip other) const {
    return {transposed != other.transposed, conjugated != other.conjugated};
  }

  // The same for a Hermitian matrix, whose transpose is its conjugate, without transposing it.
  [[nodiscard]] constexpr Flip on_hermitian() const {
    return {.conjugated = conjugated != transposed};
  }

  bool operator==(const Flip&) const = default;
};

inline constexpr Flip transposing{.transposed = true};
inline constexpr Flip adjoining{.transposed = true, .conjugated = true};

inline constexpr std::array<Flip, 4> all_flips{{{}, transposing, {.conjugated = true}, adjoining}};

// How much of a flip of its result an operation can pass on to its children. A function with a
// branch cut does not commute with conjugation.
constexpr Flip sinking(Operation operation, Function function, Flip whole) {
  using enum Function;
  const Commutes commutes = entry_of(operation).commutes;
  const bool is_arithmetic = operation == Operation::apply &&
                             (function == add || function == subtract || function == negate ||
                              function == scale || function == multiply || function == divide);
  return {whole.transposed && (commutes == Commutes::transposition || commutes == Commutes::both),
          whole.conjugated &&
              (commutes == Commutes::conjugation || commutes == Commutes::both || is_arithmetic)};
}

// conj(A) = A for a real A, and s' = s
constexpr Flip effective(Flip whole, Rank rank, ElementType type) {
  return {whole.transposed && rank != Rank::scalar, whole.conjugated && is_complex(type)};
}

using NodeId = std::size_t;

struct TreeNode {
  Operation operation{};
  Function function{};
  Reducer reducer{};
  Generator generator{};
  Origin origin{};
  Transform transform{};
  PieceOf made = {};
  StorageKind kind = {};
  ElementType type{};
  ElementType working{};  // what `function` or `user` computes in
  Rank rank{};
  Flip flip = {};  // what is left to apply to the result, once all that can has sunk to the leaves
  bool is_definite = false;             // spd() says so
  std::optional<Routine> routine = {};  // set where a routine ends and its result is stored
  const UserFunction* user = nullptr;
  std::size_t slot = 0;
  std::size_t child_count = 0;
  std::array<NodeId, most_operands> child{};

  [[nodiscard]] constexpr bool is(Function f) const {
    return operation == Operation::apply && function == f;
  }
  [[nodiscard]] constexpr bool is_wrapper() const { return operation == Operation::wrap; }
  [[nodiscard]] constexpr bool is(MatrixKind fill) const {
    return is_wrapper() && kind.fill == fill;
  }
  [[nodiscard]] constexpr bool is_mostly_zeros() const {
    return is_wrapper() && kind.is_mostly_zeros();
  }
  [[nodiscard]] constexpr bool is_sum() const {
    return is(Function::add) || is(Function::subtract);
  }
  [[nodiscard]] constexpr std::span<const NodeId> children() const {
    return {child.data(), child_count};
  }
};

struct FlatTree {
  std::span<const TreeNode> nodes;
  NodeId root = 0;

  constexpr const TreeNode& operator[](NodeId id) const { return nodes[id]; }

  // What a term is once its signs and coefficients are peeled off.
  [[nodiscard]] constexpr NodeId core_of(NodeId id) const {
    while (nodes[id].is(Function::scale) || nodes[id].is(Function::negate)) {
      id = nodes[id].children().back();
    }
    return id;
  }

  // The scalar that it multiplies or divides by. Only a rewrite makes an elementwise product with
  // one, for a coefficient that has to stay where it is.
  [[nodiscard]] constexpr std::optional<NodeId> coefficient_of(NodeId id) const {
    const TreeNode& node = nodes[id];
    const NodeId child = node.child[node.is(Function::divide) ? 1 : 0];
    const bool may_have_one =
        node.is(Function::scale) || node.is(Function::multiply) || node.is(Function::divide);
    return may_have_one && nodes[child].rank == Rank::scalar ? std::optional(child) : std::nullopt;
  }

  // The arrays that it adds, negates, scales or divides by a scalar; else none.
  [[nodiscard]] constexpr std::span<const NodeId> linear_operands(NodeId id) const {
    const TreeNode& node = nodes[id];
    const auto is_array = [&](NodeId child) { return nodes[child].rank != Rank::scalar; };
    if (!is_array(id)) {
      return {};
    }
    if (node.is(Function::negate) || coefficient_of(id)) {
      return node.is(Function::divide) ? node.children().first(1) : node.children().last(1);
    }
    return node.children().first(
        node.is_sum() && is_array(node.child[0]) && is_array(node.child[1]) ? 2 : 0);
  }

  // The operands from which the node inherits its structure.
  [[nodiscard]] constexpr std::span<const NodeId> structural_operands(NodeId id) const {
    return nodes[id].operation == Operation::product ? nodes[id].children() : linear_operands(id);
  }

  [[nodiscard]] constexpr FactorKind factor_kind_of(NodeId id) const {
    const TreeNode& node = nodes[id];
    if (node.operation == Operation::generate) {
      return node.generator == Generator::identity ? FactorKind::identity : FactorKind::dense;
    }
    if (node.operation == Operation::diagmat) {
      return FactorKind::diagonal;
    }
    if (node.operation == Operation::inverse) {
      return std::max(FactorKind::inverse, factor_kind_of(node.child[0]));
    }
    if (node.operation == Operation::kept_inverse) {
      return FactorKind::inverse;
    }
    const std::span<const NodeId> operands = structural_operands(id);
    bool all_diagonal = !operands.empty();
    for (const NodeId operand : operands) {
      all_diagonal = all_diagonal && is_diagonal(factor_kind_of(operand));
    }
    return all_diagonal ? FactorKind::diagonal : FactorKind::dense;
  }

  [[nodiscard]] constexpr int count_factors(NodeId term, FactorKind structure) const {
    const TreeNode& core = nodes[core_of(term)];
    if (core.operation == Operation::product) {
      return count_factors(core.child[0], structure) + count_factors(core.child[1], structure);
    }
    return factor_kind_of(core_of(term)) == structure ? 1 : 0;
  }

  // Whether a loop computes its elements one by one, so that they need never be stored.
  [[nodiscard]] constexpr bool is_formula(NodeId id) const {
    const Operation operation = nodes[id].operation;
    if (operation == Operation::part || operation == Operation::reshape) {
      return is_formula(nodes[id].child[0]);
    }
    if (operation == Operation::product) {
      // The other factors only scale.
      return count_factors(id, FactorKind::dense) < 2 &&
             count_factors(id, FactorKind::inverse) == 0;
    }
    return is_pointwise(operation) || is_view(operation) ||
           entry_of(operation).role == Role::formula || is_diagonal(factor_kind_of(id));
  }

  [[nodiscard]] constexpr bool is_product_term(NodeId id) const {
    return nodes[core_of(id)].operation == Operation::product && !is_formula(core_of(id)) &&
           nodes[id].rank != Rank::scalar;
  }

  // For alpha*A*B + C in either order, the side that has the product.
  [[nodiscard]] constexpr std::optional<std::size_t> product_side(NodeId id) const {
    const TreeNode& sum = nodes[id];
    if (!sum.is_sum() || nodes[sum.child[0]].rank != nodes[sum.child[1]].rank) {
      return std::nullopt;
    }
    if (is_product_term(sum.child[1])) {
      return 1;
    }
    return is_product_term(sum.child[0]) ? std::optional<std::size_t>(0) : std::nullopt;
  }
};

// Which factor of a product is meant.
enum class Side : std::uint8_t { left, right };

constexpr Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }

enum class Symmetry : std::uint8_t { symmetric, hermitian };

constexpr Rank product_rank(Rank left, Rank right) {
  if (left == Rank::row) {
    return right == Rank::column ? Rank::scalar : Rank::row;
  }
  return right == Rank::column ? Rank::column : Rank::matrix;
}

}  // namespace lazuli::detail
