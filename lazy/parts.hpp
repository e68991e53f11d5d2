// A block, row, column or diagonal of a formula moves down to its leaves, so that only that part
// is computed.
#pragma once

#include <lazuli/lazy/builders.hpp>
#include <lazuli/lazy/schedule.hpp>

#include <boost/hana/unpack.hpp>

namespace lazuli::detail {

// The most compact storage of any wrapper in a tree.
template <class Child>
inline constexpr StorageScheme scheme_in = StorageScheme::dense;
template <class Op, class T, Rank R, class... Children>
inline constexpr StorageScheme scheme_in<Node<Op, T, R, Children...>> = [] {
  if constexpr (Op::operation == Operation::wrap) {
    return Op::detail.scheme;
  } else {
    return std::max({StorageScheme::dense, scheme_in<Children>...});
  }
}();

// A part of a structured matrix is dense. That costs more than the whole product with a vector, and
// more than any product with a matrix that is mostly zeros.
template <class Product>
inline constexpr bool is_worth_cutting =
    scheme_in<Product> <=
    (Product::rank == Rank::matrix ? StorageScheme::packed : StorageScheme::dense);

// A product with a diagonal matrix is elementwise, and a part of that matrix is not diagonal.
template <class E>
constexpr bool is_dense_product() {
  if constexpr (E::Tag::operation == Operation::product) {
    return !flat_tree_of<E>.view().is_formula(flat_tree_of<E>.root);
  } else {
    return false;
  }
}

template <class E>
constexpr bool is_dense_inverse() {
  if constexpr (E::Tag::operation == Operation::inverse ||
                E::Tag::operation == Operation::kept_inverse) {
    return !flat_tree_of<E>.view().is_formula(flat_tree_of<E>.root);
  } else {
    return false;
  }
}

// f(A, s)[w] = f(A[w], s)
template <Rank R, class E, class W>
auto part_of_pointwise(const E& e, const W& window) {
  const auto cut = [&]<class Child>(const Child& child) {
    if constexpr (Child::rank == Rank::scalar) {
      return child;
    } else {
      return part_of<R>(child, window);
    }
  };
  return hana::unpack(e.children(), [&](const auto&... children) {
    return make_node<typename E::Tag, typename E::value_type, R>(
        reshaped_extent(e.extent(), window.shape), cut(children)...);
  });
}

// A'[i, j] = A[j, i]'
template <Rank R, class A>
auto part_of_transpose(const A& a, const Rectangle& window) {
  return transpose(part_of<transposed(R)>(a, window.transposed()));
}

// diag(A') = diag(A)
template <Rank R, class A>
auto part_of_transpose(const A& a, const Diagonal& window) {
  return part_of<R>(a, window);
}

// The ranks of the two factors that give a part of this rank.
constexpr Rank left_rank(Rank part) { return part == Rank::row ? part : Rank::matrix; }
constexpr Rank right_rank(Rank part) { return part == Rank::column ? part : Rank::matrix; }

// (AB)[i, j] = A[i, :] B[:, j]
template <Rank R, class E>
auto part_of_product(const E& product, const Rectangle& window) {
  const auto& a = hana::at_c<0>(product.children());
  const auto& b = hana::at_c<1>(product.children());
  const Index inner = inner_size(a.extent().shape, b.extent().shape);
  const Shape whole = [&] {
    if constexpr (E::Tag::detail == Origin::cut) {
      return hana::at_c<2>(product.children());
    } else {
      return product.extent().shape.completed_by(window.shape);
    }
  }();
  return make_product<R>(part_of<left_rank(R)>(a, window.across(inner)),
                         part_of<right_rank(R)>(b, window.down(inner)), whole);
}

// inv(A)[i, j] = I[i, :] inv(A) I[:, j], which is a solve
template <Rank R, class E>
auto part_of_inverse(const E& inverse, const Rectangle& window) {
  const auto identity = [](Index n) {
    return make_generator<Generator::identity, ValueOf<E>, Rank::matrix>({n, n});
  };
  const Shape whole = inverse.extent().shape;
  return make_product<R>(
      make_product<left_rank(R)>(
          part_of<left_rank(R)>(identity(whole.rows), window.across(whole.rows)), inverse, Shape{}),
      part_of<right_rank(R)>(identity(whole.cols), window.down(whole.cols)), Shape{});
}

template <Rank R, class E, class W>
auto part_of(const E& e, const W& window) {
  using T = typename E::value_type;
  constexpr Operation operation = E::Tag::operation;
  const auto& first = hana::at_c<0>(e.children());
  if constexpr (operation == Operation::operand) {
    return make_leaf<T, R>(first.part(window));
  } else if constexpr (BatchExpression<E>) {
    const Shape shape{window.shape.rows, window.shape.cols, e.count()};
    return make_node<Tag<Operation::part>, T, R>(reshaped_extent(e.extent(), shape), e,
                                                 Window(window));
  } else if constexpr (is_pointwise(operation) && E::rank != Rank::scalar) {
    return part_of_pointwise<R>(e, window);
  } else if constexpr (operation == Operation::spd) {
    return part_of<R>(first, window);
  } else if constexpr (operation == Operation::conjugate) {
    return conjugate(part_of<R>(first, window));
  } else if constexpr (operation == Operation::transpose) {
    return part_of_transpose<R>(first, window);
  } else if constexpr (is_dense_product<E>() && std::same_as<W, Diagonal>) {
    return make_node<Tag<Operation::product_diagonal>, T, R>(
        reshaped_extent(e.extent(), window.shape), e, Window(window));
  } else if constexpr (is_dense_product<E>() && is_worth_cutting<E>) {
    return part_of_product<R>(e, window);
  } else if constexpr (is_dense_inverse<E>() && std::same_as<W, Rectangle>) {
    return part_of_inverse<R>(e, window);
  } else {
    // The planner cuts a formula. Of anything else, it computes the whole.
    return make_node<Tag<Operation::part>, T, R>(reshaped_extent(e.extent(), window.shape), e,
                                                 Window(window));
  }
}

}  // namespace lazuli::detail
