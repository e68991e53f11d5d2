// The indices of a sparse matrix as operands of the language.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>
#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/scans.hpp>
#include <lazuli/selections.hpp>

namespace lazuli::detail {

// A negative int comes out as one of 2^31 or more.
inline auto indices_in(const Region& words) {
  return apply<Function::key_of_word>(VectorView<const float>(words));
}

template <Expression E>
Region words_of(const E& indices) {
  return evaluate(apply<Function::word_of_key>(indices));
}

// x[idx], where no index is out of range.
template <Expression E, Expression I>
auto picked(const E& x, const I& idx) {
  return pick_lines<Dimension::rows>(x, idx, Indices::trusted);
}

Index longest_row_of(const Region& starts);
// It finds the longest row and the longest column.
SharedSparse measured(const CsrArrays& arrays);

// Calls make(values) with the view of a column of any type that a Sparse takes.
template <class Make>
Region with_view_of(const Region& values, const Make& make) {
  return with_blas_type(values.type(), [&]<class T>(T /*zero*/) {
    return evaluate(make(VectorView<const T>(values)));
  });
}

}  // namespace lazuli::detail
