// The one node of every expression tree. Algorithms on trees live outside it.
#pragma once

#include <lazuli/lazy/argument_checks.hpp>
#include <lazuli/lazy/expression_base.hpp>
#include <lazuli/lazy/extents.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>

#include <algorithm>

namespace lazuli::detail {

namespace hana = boost::hana;

// `Detail` is what else the operation's TreeNode needs, such as its Function or its Reducer.
template <Operation Op, auto Detail = nullptr, ElementType Working = ElementType{}>
struct Tag {
  static constexpr Operation operation = Op;
  static constexpr auto detail = Detail;
  static constexpr ElementType working = Working;
};

// The tag of eye(), which has no type of its own.
using OpenIdentity = Tag<Operation::generate, Generator::identity, ElementType::boolean>;

// Who gives way when types meet: the strongest operand decides the precision. Masks, indices and
// eye() have none of their own, and nor do formulas of them and numbers.
enum class Strength : std::uint8_t { integer, number, adopted, scalar, array };

// For an expression, or any other child of a node.
template <class X>
constexpr Strength strength_of() {
  if constexpr (requires { X::strength; }) {
    return X::strength;
  } else if constexpr (Expression<X>) {
    const Strength own = X::rank == Rank::scalar ? Strength::scalar : Strength::array;
    return FloatingElement<typename X::value_type> ? own : Strength::integer;
  } else {
    return Strength::integer;
  }
}

template <Rank R, class E, class W>
auto part_of(const E& e, const W& window);

// The children are nodes, then at most one of the things that an Argument holds. A node holds them
// by value, and a Region shares its buffer, so a tree never dangles.
template <class Op, Element T, Rank R, class... Children>
class Node : public ExpressionBase<Node<Op, T, R, Children...>, T, R> {
 public:
  using Tag = Op;
  static constexpr Strength strength = [] {
    constexpr Strength most = strength_of<ExpressionBase<Node, T, R>>();
    constexpr bool names_its_type =
        Op::operation == Operation::operand || Op::operation == Operation::cast ||
        (std::same_as<Children, SparseOperand> || ...) ||
        (Op::operation == Operation::generate && !std::same_as<Op, OpenIdentity>);
    return names_its_type
               ? most
               : std::min(most, std::max({Strength::adopted, strength_of<Children>()...}));
  }();

  template <class... Given>
  explicit Node(const Extent& extent, Given&&... children)
      : extent_(extent), children_(std::forward<Given>(children)...) {}

  Node(const Node&) = default;
  Node(Node&&) noexcept = default;
  ~Node() = default;
  Node& operator=(const Node&) = delete;       // lazuli: only an array or a view can be assigned to
  void operator=(const auto&) const = delete;  // lazuli: only an array or a view can be assigned to

  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] const hana::basic_tuple<Children...>& children() const { return children_; }

  template <Rank PartRank, class W>
  [[nodiscard]] auto part(const W& window) const {
    return part_of<PartRank>(*this, window);
  }

 private:
  Extent extent_;
  hana::basic_tuple<Children...> children_;
};

// Subtrees are moved where they can be: each copy of a leaf costs two atomic operations.
template <class Op, Element T, Rank R, class... Children>
auto make_node(const Extent& extent, Children&&... children) {
  return Node<Op, T, R, Plain<Children>...>(extent, std::forward<Children>(children)...);
}

template <Element T, Rank R>
auto make_leaf(const Region& region) {
  return make_node<Tag<Operation::operand>, T, R>(
      R == Rank::scalar ? scalar_extent(region) : region.extent(), region);
}

// An array or a view becomes a leaf. A formula is a tree already, or holds one.
template <Expression E>
decltype(auto) tree_of(E&& e) {
  if constexpr (Stored<E>) {
    return make_leaf<ValueOf<E>, rank_of<E>>(e.region());
  } else if constexpr (requires { e.tree(); }) {
    return e.tree();
  } else {
    return std::forward<E>(e);
  }
}

template <class E>
using Tree = Plain<decltype(tree_of(std::declval<E>()))>;

// A number takes the precision of the elements that it meets.
template <ElementType Meets, Numeric N>
auto make_number(const N& number) {
  using Rounded = TypeOf<is_complex_v<N> ? complex_type(Meets) : real_type(computed_type(Meets))>;
  return make_node<Tag<Operation::number>, Rounded, Rank::scalar>(
      {{1, 1}}, widen(static_cast<Rounded>(number)));
}

}  // namespace lazuli::detail
