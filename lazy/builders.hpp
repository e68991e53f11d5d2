// Makes nodes from trees, with the type and rank rules of each operation.
#pragma once

#include <lazuli/lazy/node.hpp>

namespace lazuli::detail {

// Complex if either side is, in the precision of the array.
template <class A, class B>
struct Mixed {
  using Left = typename A::value_type;
  using Right = typename B::value_type;
  static_assert(std::same_as<Real<Left>, Real<Right>> ||
                    (A::rank == Rank::scalar) != (B::rank == Rank::scalar),
                "lazuli: float and double operands do not mix; give both the same precision");

  using Precision = Real<std::conditional_t<A::rank == Rank::scalar, Right, Left>>;
  using Type = std::conditional_t<is_complex_v<Left> || is_complex_v<Right>,
                                  std::complex<Precision>, Precision>;
};

template <Function F, class A>
auto apply(const A& a) {
  return Node<Elementwise<F>, typename A::value_type, A::rank, A>(a.extent(), a);
}

template <Function F, class A, class B>
auto apply(const A& a, const B& b) {
  static_assert(A::rank == B::rank || A::rank == Rank::scalar || B::rank == Rank::scalar,
                "lazuli: an elementwise operation needs two matrices, two columns or two rows; "
                "transpose a vector with .t()");
  constexpr Rank rank = A::rank == Rank::scalar ? B::rank : A::rank;
  return Node<Elementwise<F>, typename Mixed<A, B>::Type, rank, A, B>(
      elementwise_extent(F, a.extent(), A::rank, b.extent(), B::rank), a, b);
}

template <Rank R, class A, class B>
auto make_product(const A& a, const B& b) {
  return make_node<Operation::product, typename Mixed<A, B>::Type, R>(
      product_extent(a.extent(), b.extent()), a, b);
}

constexpr Rank product_rank(Rank left, Rank right) {
  if (left == Rank::row) {
    return right == Rank::column ? Rank::scalar : Rank::row;
  }
  return right == Rank::column ? Rank::column : Rank::matrix;
}

// In a product, the more scalar-like side is the coefficient, whose 0 drops the other side.
template <class A>
constexpr int scalar_likeness() {
  if (A::rank != Rank::scalar) {
    return 0;
  }
  if (A::Tag::operation == Operation::number) {
    return 3;
  }
  return A::Tag::operation == Operation::operand ? 2 : 1;
}

template <class A, class B>
auto multiply(const A& a, const B& b) {
  if constexpr (scalar_likeness<A>() > scalar_likeness<B>()) {
    return detail::apply<Function::scale>(a, b);
  } else if constexpr (scalar_likeness<A>() < scalar_likeness<B>()) {
    return detail::apply<Function::scale>(b, a);
  } else if constexpr (A::rank == Rank::scalar) {
    return detail::apply<Function::multiply>(a, b);
  } else {
    static_assert((A::rank == Rank::column) == (B::rank == Rank::row),
                  "lazuli: these ranks have no matrix product; write A*x, x.t()*A, x.t()*y, "
                  "x*y.t(), or x % y for the elementwise product");
    return make_product<product_rank(A::rank, B::rank)>(a, b);
  }
}

template <Expression E>
auto transpose(const E& e) {
  return make_node<Operation::transpose, typename E::value_type, transposed(E::rank)>(
      transposed_extent(e.extent()), tree_of(e));
}

template <Expression E>
auto conjugate(const E& e) {
  return make_node<Operation::conjugate, typename E::value_type, E::rank>(e.extent(), tree_of(e));
}

}  // namespace lazuli::detail
