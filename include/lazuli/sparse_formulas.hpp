// Turns a formula into a sparse matrix. Sums, products and Kronecker products make new patterns, so
// each has a routine. All else is computed at the positions where it may not be zero.
#pragma once

#include <lazuli/assembly/assembly.hpp>
#include <lazuli/lazy/evaluate.hpp>
#include <lazuli/lazy/parts.hpp>
#include <lazuli/vector.hpp>

namespace lazuli::detail {

using SparseTag = Tag<Operation::wrap, StorageKind{StorageScheme::sparse}>;
template <Element T>
using OwnedSparse = Node<SparseTag, T, Rank::matrix, SparseOperand>;
template <class X>
inline constexpr bool is_owned_sparse = false;
template <Element T>
inline constexpr bool is_owned_sparse<OwnedSparse<T>> = true;

// `values` is a column, if the matrix is the user's and they may change.
template <Element T, class... Values>
auto make_sparse(const SparseOperand& operand, const Values&... values) {
  return make_node<SparseTag, T, Rank::matrix>(operand.matrix->extent(), tree_of(values)...,
                                               operand);
}

inline SparseOperand lasting_operand(SharedSparse matrix) {
  const auto tenancy = std::make_shared<const Tenancy>();
  return {std::move(matrix), tenancy, tenancy->current()};
}

// What a node is to the assembly.
enum class Assembled : std::uint8_t {
  dense,  // or no matrix at all
  leaf,   // a sparse, banded or diagonal matrix
  by_element,
  sum,
  product,
  kron,
};

template <class X>
inline constexpr Assembled assembled_as = Assembled::dense;

template <class X>
constexpr bool is_diagonal_factor() {
  if constexpr (MatrixExpression<X>) {
    return is_diagonal(flat_tree_of<X>.view().factor_kind_of(flat_tree_of<X>.root));
  } else {
    return false;
  }
}

constexpr Assembled wrapper_assembled_as(StorageKind kind, int sparse_children) {
  if (kind.is_mostly_zeros()) {
    return Assembled::leaf;
  }
  return kind.is_mask() && sparse_children > 0 ? Assembled::by_element : Assembled::dense;
}

template <class Op, class T, class... Children>
inline constexpr Assembled assembled_as<Node<Op, T, Rank::matrix, Children...>> = [] {
  using enum Operation;
  constexpr Operation operation = Op::operation;
  constexpr int sparse = (int{assembled_as<Children> != Assembled::dense} + ...);
  if constexpr (operation == diagmat || operation == inverse || operation == generate) {
    return is_diagonal_factor<Node<Op, T, Rank::matrix, Children...>>() ? Assembled::leaf
                                                                        : Assembled::dense;
  } else if constexpr (operation == wrap) {
    return wrapper_assembled_as(Op::detail, sparse);
  } else if constexpr (operation == product && sparse == 2) {
    return (is_diagonal_factor<Children>() || ...) ? Assembled::by_element : Assembled::product;
  } else if constexpr (operation == kron && sparse > 0) {
    return Assembled::kron;
  } else if constexpr (operation == apply && sparse > 0) {
    const bool adds = Op::detail == Function::add || Op::detail == Function::subtract;
    const Assembled of_sum = sparse == 2 ? Assembled::sum : Assembled::dense;
    return adds ? of_sum : Assembled::by_element;
  } else {
    const bool keeps_positions = is_pointwise(operation) || operation == transpose ||
                                 operation == conjugate || operation == spd;
    return keeps_positions && sparse > 0 ? Assembled::by_element : Assembled::dense;
  }
}();

template <FloatingElement T, Expression E>
SharedSparse assemble(const E& e, Shape shape);

// The same formula, with a matrix of its own for each part that needs a routine.
template <class X>
auto with_parts_assembled(const X& x, Shape shape) {
  if constexpr (assembled_as<X> == Assembled::by_element) {
    const Shape whole = x.extent().shape.completed_by(shape);
    const Shape of_children =
        X::Tag::operation == Operation::transpose ? whole.transposed() : whole;
    return hana::unpack(x.children(), [&](const auto&... children) {
      return make_node<typename X::Tag, ValueOf<X>, X::rank>(
          x.extent(), with_parts_assembled(children, of_children)...);
    });
  } else if constexpr (assembled_as<X> >= Assembled::sum) {
    if constexpr (is_blas_type(element_type_of<ValueOf<X>>) && X::strength == Strength::array) {
      return make_sparse<ValueOf<X>>(
          lasting_operand(assemble<ValueOf<X>>(x, x.extent().shape.completed_by(shape))));
    } else {
      return x;
    }
  } else if constexpr (is_owned_sparse<X>) {
    return make_sparse<ValueOf<X>>(lasting_operand(assemble<ValueOf<X>>(x, shape)));
  } else {
    return x;
  }
}

template <FloatingElement T, Expression E>
SharedSparse assemble_by_element(const E& e, Shape shape) {
  const Positions positions = nonzero_positions(Flattened(e).formula(), shape, default_device());
  const auto stored = make_sparse<T>(lasting_operand(positions.matrix));
  Vector<T> values(positions.matrix->sparsity().nonzeros);
  const auto fill_at = [&](const auto& pattern) {
    const Shape column = values.extent().shape;
    values = make_node<Tag<Operation::entries>, T, Rank::column>(
        joined_extent("Sparse", column, pattern.extent(), e.extent()), pattern, e, column);
  };
  positions.order == row_major ? fill_at(stored) : fill_at(stored.t());
  return with_values(positions, values.region());
}

template <FloatingElement T, Expression E>
SharedSparse assemble(const E& e, Shape shape) {
  using Owned = OwnedSparse<T>;
  const auto& first = hana::at_c<0>(e.children());
  const auto whole = [](const auto& factor, Index size) {
    return assemble<T>(factor, factor.extent().shape.completed_by({size, size}));
  };
  if constexpr (std::same_as<E, Owned>) {
    first.require_current();
    return on_every_rank(first.matrix);
  } else if constexpr (std::same_as<E, Node<Tag<Operation::transpose>, T, Rank::matrix, Owned>>) {
    return transpose_of(*assemble<T>(first, shape.transposed()));
  } else if constexpr (assembled_as<E> == Assembled::sum) {
    return assemble_sum(*assemble<T>(first, shape), E::Tag::detail == Function::add ? 1 : -1,
                        *assemble<T>(hana::at_c<1>(e.children()), shape));
  } else if constexpr (assembled_as<E> >= Assembled::product) {
    const auto& second = hana::at_c<1>(e.children());
    const Index inner = inner_size(first.extent().shape, second.extent().shape);
    const auto routine = assembled_as<E> == Assembled::kron ? assemble_kron : assemble_product;
    return routine(*whole(first, inner), *whole(second, inner));
  } else {
    return assemble_by_element<T>(with_parts_assembled(e, shape), shape);
  }
}

}  // namespace lazuli::detail
