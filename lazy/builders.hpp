// Makes nodes from trees, with the type and rank rules of each operation.
#pragma once

#include <lazuli/lazy/node.hpp>

namespace lazuli::detail {

// Complex if either side is, in the precision of the array.
template <class A, class B>
struct Mixed {
  using Left = ValueOf<A>;
  using Right = ValueOf<B>;
  static_assert(std::same_as<Real<Left>, Real<Right>> ||
                    (rank_of<A> == Rank::scalar) != (rank_of<B> == Rank::scalar),
                "lazuli: float and double operands do not mix; give both the same precision");

  using Precision = Real<std::conditional_t<rank_of<A> == Rank::scalar, Right, Left>>;
  using Type = std::conditional_t<is_complex_v<Left> || is_complex_v<Right>,
                                  std::complex<Precision>, Precision>;
};

template <Function F, class A>
auto apply(A&& a) {
  return make_node<Operation::elementwise, ValueOf<A>, rank_of<A>, F>(a.extent(),
                                                                      std::forward<A>(a));
}

template <Function F, class A, class B>
auto apply(A&& a, B&& b) {
  constexpr Rank left = rank_of<A>;
  constexpr Rank right = rank_of<B>;
  static_assert(left == right || left == Rank::scalar || right == Rank::scalar,
                "lazuli: an elementwise operation needs two matrices, two columns or two rows; "
                "transpose a vector with .t()");
  constexpr Rank rank = left == Rank::scalar ? right : left;
  return make_node<Operation::elementwise, typename Mixed<A, B>::Type, rank, F>(
      elementwise_extent(F, a.extent(), left, b.extent(), right), std::forward<A>(a),
      std::forward<B>(b));
}

template <Rank R, class A, class B>
auto make_product(A&& a, B&& b) {
  return make_node<Operation::product, typename Mixed<A, B>::Type, R>(
      product_extent(a.extent(), b.extent()), std::forward<A>(a), std::forward<B>(b));
}

constexpr Rank product_rank(Rank left, Rank right) {
  if (left == Rank::row) {
    return right == Rank::column ? Rank::scalar : Rank::row;
  }
  return right == Rank::column ? Rank::column : Rank::matrix;
}

// In a product, the more scalar-like side, or else the left, is the coefficient.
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
auto multiply(A&& a, B&& b) {
  constexpr int lead = scalar_likeness<Plain<A>>() - scalar_likeness<Plain<B>>();
  if constexpr (lead >= 0 && rank_of<A> == Rank::scalar) {
    return detail::apply<Function::scale>(std::forward<A>(a), std::forward<B>(b));
  } else if constexpr (lead < 0) {
    return detail::apply<Function::scale>(std::forward<B>(b), std::forward<A>(a));
  } else {
    static_assert((rank_of<A> == Rank::column) == (rank_of<B> == Rank::row),
                  "lazuli: these ranks have no matrix product; write A*x, x.t()*A, x.t()*y, "
                  "x*y.t(), or x % y for the elementwise product");
    return make_product<product_rank(rank_of<A>, rank_of<B>)>(std::forward<A>(a),
                                                              std::forward<B>(b));
  }
}

// The two sides of an operator, of which one may be a number. Function::scale stands for `*`.
template <Function F, class L, class R>
auto combine(L&& a, R&& b) {
  if constexpr (Numeric<L>) {
    const auto number = make_number<ValueOf<R>>(a, {{1, 1}, b.device()});
    return combine<F>(number, std::forward<R>(b));
  } else if constexpr (Numeric<R>) {
    const auto number = make_number<ValueOf<L>>(b, {{1, 1}, a.device()});
    return combine<F>(std::forward<L>(a), number);
  } else if constexpr (F == Function::scale) {
    return multiply(tree_of(std::forward<L>(a)), tree_of(std::forward<R>(b)));
  } else {
    return detail::apply<F>(tree_of(std::forward<L>(a)), tree_of(std::forward<R>(b)));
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
