// Makes nodes from arrays, formulas and numbers, with the type and rank rules of each operation.
#pragma once

#include <lazuli/lazy/typing.hpp>

namespace lazuli::detail {

template <ElementType Meets, class X>
decltype(auto) as_tree(X&& x) {
  if constexpr (Numeric<X>) {
    return make_number<Meets>(x);
  } else {
    return tree_of(std::forward<X>(x));
  }
}

template <class Op, Element T, Rank R, class... Trees>
auto make_pointwise_of_trees(std::string_view name, Trees&&... trees) {
  return make_node<Op, T, R>(pointwise_extent(name, {{trees.extent(), rank_of<Trees>}...}),
                             std::forward<Trees>(trees)...);
}

// The function of `Op`, which computes in Op::working and yields a `Result`.
template <class Op, ElementType Result, class... Xs>
auto make_pointwise(std::string_view name, Xs&&... operands) {
  constexpr Common common = common_of<Xs...>();
  constexpr bool has_batch = ((kind_of<Plain<Xs>>().rank == Rank::batch) || ...);
  static_assert(!common.mixes_ranks || !has_batch,
                "lazuli: a vector does not say how it meets a batch; write each_member(v) for one "
                "element to each member, as in P/each_member(sum(P))");
  static_assert(!common.mixes_ranks || has_batch,
                "lazuli: an elementwise operation needs two matrices, two columns or two rows; "
                "transpose a vector with .t(), or repeat it with each_row or each_col");
  return make_pointwise_of_trees<Op, TypeOf<Result>, common.rank>(
      name, as_tree<Op::working>(std::forward<Xs>(operands))...);
}

template <Function F, class... Xs>
auto apply(Xs&&... operands) {
  constexpr FunctionEntry entry = entry_of(F);
  constexpr ElementType working = working_type<entry.domain, common_of<Xs...>().type>();
  return make_pointwise<Tag<Operation::apply, F, working>, yielded(entry.yield, working)>(
      entry.name, std::forward<Xs>(operands)...);
}

// A part of a product remembers the shape of the whole, for explain.
template <Rank R, class A, class B, class... Whole>
auto make_product(A&& a, B&& b, Whole... whole) {
  constexpr ElementType type = common_of<A, B>().type;
  static_assert(
      !is_integer(type),
      "lazuli: a matrix product needs floating-point elements; convert them with cast<T>(e)");
  constexpr Origin origin = sizeof...(Whole) == 0 ? Origin::written : Origin::cut;
  return make_node<Tag<Operation::product, origin>, TypeOf<type>, R>(
      product_extent(a.extent(), b.extent()), std::forward<A>(a), std::forward<B>(b), whole...);
}

// In a product, the more scalar-like side, or else the left, is the coefficient.
template <class X>
constexpr int scalar_likeness() {
  if constexpr (Numeric<X>) {
    return 3;
  } else if constexpr (rank_of<X> == Rank::scalar) {
    return Tree<X>::Tag::operation == Operation::operand ? 2 : 1;
  } else {
    return 0;
  }
}

// Whether it is each_member(v), or an elementwise formula of such and of scalars.
template <class X>
inline constexpr bool is_scalar_per_member = false;
template <class Op, class T, class... Children>
inline constexpr bool is_scalar_per_member<Node<Op, T, Rank::batch, Children...>> =
    Op::operation == Operation::each_member ||
    ((Op::operation == Operation::apply || Op::operation == Operation::cast) &&
     ((ScalarExpression<Children> || is_scalar_per_member<Children>) && ...));

template <class A, class B>
auto multiply_members(const A& a, const B& b) {
  constexpr ElementType type = common_of<A, B>().type;
  static_assert(A::rank != Rank::column && B::rank != Rank::row,
                "lazuli: these ranks have no matrix product; write Q*x or x.t()*Q");
  static_assert(
      !is_integer(type),
      "lazuli: a matrix product needs floating-point elements; convert them with cast<T>(e)");
  return make_node<Tag<Operation::batch_product>, TypeOf<type>, Rank::batch>(
      batch_product_extent({a.extent(), A::rank}, {b.extent(), B::rank}), a, b);
}

template <class A, class B>
auto multiply(A&& a, B&& b) {
  if constexpr (scalar_likeness<B>() > scalar_likeness<A>()) {
    return detail::apply<Function::scale>(std::forward<B>(b), std::forward<A>(a));
  } else if constexpr (scalar_likeness<A>() > 0) {
    return detail::apply<Function::scale>(std::forward<A>(a), std::forward<B>(b));
  } else if constexpr (is_scalar_per_member<Plain<A>> || is_scalar_per_member<Plain<B>>) {
    return detail::apply<Function::multiply>(std::forward<A>(a), std::forward<B>(b));
  } else if constexpr (BatchExpression<A> || BatchExpression<B>) {
    return multiply_members(tree_of(a), tree_of(b));
  } else {
    static_assert((rank_of<A> == Rank::column) == (rank_of<B> == Rank::row),
                  "lazuli: these ranks have no matrix product; write A*x, x.t()*A, x.t()*y, "
                  "x*y.t(), or x % y for the elementwise product");
    return make_product<product_rank(rank_of<A>, rank_of<B>)>(tree_of(std::forward<A>(a)),
                                                              tree_of(std::forward<B>(b)));
  }
}

template <Expression E>
auto transpose(const E& e) {
  return make_node<Tag<Operation::transpose>, typename E::value_type, transposed(E::rank)>(
      transposed_extent(e.extent()), tree_of(e));
}

template <Expression E>
auto conjugate(const E& e) {
  return make_node<Tag<Operation::conjugate>, typename E::value_type, E::rank>(e.extent(),
                                                                               tree_of(e));
}

template <Generator G, Element T, Rank R, class... Parameters>
auto make_generator(Shape shape, Parameters&&... parameters) {
  return make_node<Tag<Operation::generate, G>, T, R>(
      generated_extent(shape, element_type_of<T>), std::forward<Parameters>(parameters)..., shape);
}

template <Element T, Rank R, Numeric N>
auto make_constant(Shape shape, const N& number) {
  static_assert(is_complex_v<T> || !is_complex_v<N>,
                "lazuli: a complex number cannot be assigned to real elements; make the "
                "destination std::complex");
  return make_generator<Generator::constant, T, R>(shape, make_number<element_type_of<T>>(number));
}

}  // namespace lazuli::detail
