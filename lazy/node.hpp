// The one node of every expression tree. Algorithms on trees live outside it.
#pragma once

#include <lazuli/lazy/expression_base.hpp>
#include <lazuli/lazy/extents.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/tuple.hpp>

namespace lazuli::detail {

namespace hana = boost::hana;

template <Operation Op, Function F = Function{}>
struct Tag {
  static constexpr Operation operation = Op;
  static constexpr Function function = F;
};

template <Rank R, class E, class W>
auto part_of(const E& e, const W& window);

// The children are nodes, then at most one Region, Number, Triangle or Window. A node holds them
// by value, and a Region shares its buffer, so a tree never dangles.
template <class Op, Element T, Rank R, class... Children>
class Node : public ExpressionBase<Node<Op, T, R, Children...>, T, R> {
 public:
  using Tag = Op;

  template <class... Given>
  explicit Node(const Extent& extent, Given&&... children)
      : extent_(extent), children_(std::forward<Given>(children)...) {}

  Node(const Node&) = default;
  Node(Node&&) noexcept = default;
  ~Node() = default;
  Node& operator=(const Node&) = delete;       // lazuli: only an array or a view can be assigned to
  void operator=(const auto&) const = delete;  // lazuli: only an array or a view can be assigned to

  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] const hana::tuple<Children...>& children() const { return children_; }

  template <Rank PartRank, class W>
  [[nodiscard]] auto part(const W& window) const {
    return part_of<PartRank>(*this, window);
  }

 private:
  Extent extent_;
  hana::tuple<Children...> children_;
};

// Subtrees are moved where they can be: each copy of a leaf costs two atomic operations.
template <Operation Op, Element T, Rank R, Function F = Function{}, class... Children>
auto make_node(const Extent& extent, Children&&... children) {
  return Node<Tag<Op, F>, T, R, Plain<Children>...>(extent, std::forward<Children>(children)...);
}

template <Element T, Rank R>
auto make_leaf(const Region& region) {
  return make_node<Operation::operand, T, R>(
      R == Rank::scalar ? scalar_extent(region) : region.extent(), region);
}

// An array or a view becomes a leaf; a formula is a tree already.
template <Expression E>
decltype(auto) tree_of(E&& e) {
  if constexpr (Stored<E>) {
    return make_leaf<ValueOf<E>, rank_of<E>>(e.region());
  } else {
    return std::forward<E>(e);
  }
}

template <class E>
using Tree = Plain<decltype(tree_of(std::declval<E>()))>;

// A number takes the precision of the elements `T` that it meets.
template <Element T, Numeric N>
auto make_number(const N& number, const Extent& extent) {
  using Rounded = std::conditional_t<is_complex_v<N>, std::complex<Real<T>>, Real<T>>;
  return make_node<Operation::number, Rounded, Rank::scalar>(extent,
                                                             Number(static_cast<Rounded>(number)));
}

}  // namespace lazuli::detail
