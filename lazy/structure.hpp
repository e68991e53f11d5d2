// Matrices with structure. A wrapper declares what its storage is, and copies nothing. Packed and
// band storage are those of BLAS. Elements outside the declared triangle or band, a unit diagonal
// and the imaginary part of a Hermitian diagonal are never used.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/shaping.hpp>
#include <lazuli/lazy/shifts.hpp>
#include <lazuli/lazy/writable.hpp>

namespace lazuli {
namespace detail {

template <StorageScheme S, MatrixKind F, Expression E>
auto make_wrapper(const E& storage, const BandShape& form) {
  return make_node<Tag<Operation::wrap, StorageKind{S, F}>, ValueOf<E>, Rank::matrix>(
      reshaped_extent(storage.extent(), form.shape), tree_of(storage), form);
}

// `E` is as the caller passed it, so that a const array gives a wrapper that is only read.
template <StorageScheme S, MatrixKind F, Expression E>
auto wrap_triangle(const Plain<E>& storage, const BandShape& form) {
  if constexpr (Writable<E>) {
    return WritableFormula(make_wrapper<S, F>(storage, form));
  } else {
    return make_wrapper<S, F>(storage, form);
  }
}

template <MatrixKind F, Expression E>
auto wrap_dense(std::string_view name, const Plain<E>& matrix, Triangular half) {
  static_assert(MatrixExpression<E>, "lazuli: trimat, symmat and hermat take a matrix");
  return wrap_triangle<StorageScheme::dense, F, E>(
      matrix, dense_form(name, F, matrix.extent().shape, half));
}

template <MatrixKind F, Expression E>
auto wrap_packed(std::string_view name, const Plain<E>& packed, Triangular half) {
  static_assert(
      VectorExpression<E>,
      "lazuli: spmat, hpmat and tpmat take a packed vector; make one with pack(A, upper)");
  return wrap_triangle<StorageScheme::packed, F, E>(packed,
                                                    packed_form(name, packed.extent().shape, half));
}

template <MatrixKind F, Expression E>
auto wrap_band(const E& diagonals, const BandShape& form) {
  static_assert(MatrixExpression<E>,
                "lazuli: a band is stored in a matrix, with one row for each diagonal");
  return make_wrapper<StorageScheme::band, F>(diagonals, form);
}

template <BatchExpression E>
auto triangle_of_members(const E& members, Triangle triangle, Diag diag) {
  const auto [rows, cols, count] = known("trimat", members.extent().shape);
  const Index inwards = triangle == lower ? 1 : -1;
  const auto depth = each_col(inwards * positions(rows)) - each_row(inwards * positions(cols));
  return where(depth >= 0, where(depth >= (diag == Diag::unit ? 1 : 0), members, true), false);
}

}  // namespace detail

// One triangle of a matrix of any shape, or of each member of a batch, and zeros.
template <Expression E>
[[nodiscard]] auto trimat(E&& matrix, Triangle triangle, Diag diag = Diag::stored) {
  if constexpr (BatchExpression<E>) {
    return detail::triangle_of_members(matrix, triangle, diag);
  } else {
    return detail::wrap_dense<detail::MatrixKind::triangular, E>("trimat", matrix,
                                                                 {triangle, diag});
  }
}

// The symmetric matrix that has this triangle.
template <Expression E>
[[nodiscard]] auto symmat(E&& square, Triangle triangle) {
  return detail::wrap_dense<detail::MatrixKind::symmetric, E>("symmat", square, {triangle});
}

// The Hermitian matrix that has this triangle.
template <Expression E>
[[nodiscard]] auto hermat(E&& square, Triangle triangle) {
  return detail::wrap_dense<detail::MatrixKind::hermitian, E>("hermat", square, {triangle});
}

// The same three, of a triangle whose n(n+1)/2 elements are packed in a vector, column by column.
template <Expression E>
[[nodiscard]] auto tpmat(E&& packed, Triangle triangle, Diag diag = Diag::stored) {
  return detail::wrap_packed<detail::MatrixKind::triangular, E>("tpmat", packed, {triangle, diag});
}

template <Expression E>
[[nodiscard]] auto spmat(E&& packed, Triangle triangle) {
  return detail::wrap_packed<detail::MatrixKind::symmetric, E>("spmat", packed, {triangle});
}

template <Expression E>
[[nodiscard]] auto hpmat(E&& packed, Triangle triangle) {
  return detail::wrap_packed<detail::MatrixKind::hermitian, E>("hpmat", packed, {triangle});
}

// The same three, of a band whose diagonals are the rows of a matrix. Each element keeps its
// column, and the main diagonal is the last row of an upper band and the first of a lower one.
template <Expression E>
[[nodiscard]] auto tbmat(const E& diagonals, Triangle triangle, Diag diag = Diag::stored) {
  return detail::wrap_band<detail::MatrixKind::triangular>(
      diagonals, detail::band_form("tbmat", diagonals.extent().shape, {triangle, diag}));
}

template <Expression E>
[[nodiscard]] auto sbmat(const E& diagonals, Triangle triangle) {
  return detail::wrap_band<detail::MatrixKind::symmetric>(
      diagonals, detail::band_form("sbmat", diagonals.extent().shape, {triangle}));
}

template <Expression E>
[[nodiscard]] auto hbmat(const E& diagonals, Triangle triangle) {
  return detail::wrap_band<detail::MatrixKind::hermitian>(
      diagonals, detail::band_form("hbmat", diagonals.extent().shape, {triangle}));
}

// The matrix of `rows` rows whose element (i, j) is diagonals(above + i - j, j), in a band of so
// many diagonals below and above the main one.
template <Expression E>
[[nodiscard]] auto gbmat(const E& diagonals, Index rows, Index below, Index above) {
  return detail::wrap_band<detail::MatrixKind::general>(
      diagonals, detail::general_band_form(diagonals.extent().shape, rows, below, above));
}

// The square matrix with these three diagonals, of n - 1, n and n - 1 elements.
template <Expression B, Expression M, Expression A>
[[nodiscard]] auto tridiag(const B& below, const M& main, const A& above) {
  using detail::all_elements;
  static_assert(VectorExpression<B> && VectorExpression<M> && VectorExpression<A>,
                "lazuli: tridiag takes three vectors; for a constant diagonal write c*ones<T>(n)");
  detail::check_tridiagonal(below.size(), main.size(), above.size());
  const Index gap = main.size() - below.size();
  return gbmat(detail::transpose(hstack(pad(all_elements(above), gap, 0), all_elements(main),
                                        pad(all_elements(below), 0, gap))),
               main.size(), 1, 1);
}

// Declares a matrix Hermitian and positive definite, so that it is solved by Cholesky.
template <Expression E>
[[nodiscard]] auto spd(const E& square) {
  static_assert(MatrixExpression<E> || BatchExpression<E>, "lazuli: spd takes a matrix or a batch");
  detail::check_square("spd", square.extent().shape);
  return detail::make_node<detail::Tag<detail::Operation::spd>, typename E::value_type, E::rank>(
      square.extent(), detail::tree_of(square));
}

// The square matrix with `diagonal` on its diagonal. A product with it is a scaling.
template <Expression E>
[[nodiscard]] auto diagmat(const E& diagonal) {
  static_assert(VectorExpression<E>, "lazuli: diagmat takes a vector, such as A.diag()");
  return detail::make_node<detail::Tag<detail::Operation::diagmat>, typename E::value_type,
                           Rank::matrix>(
      detail::reshaped_extent(diagonal.extent(), {diagonal.size(), diagonal.size()}),
      detail::tree_of(diagonal));
}

// One triangle of a square matrix, as the vector that spmat, hpmat and tpmat take.
template <Expression E>
[[nodiscard]] auto pack(const E& square, Triangle triangle) {
  static_assert(MatrixExpression<E>,
                "lazuli: pack takes a square matrix, not a vector or a scalar");
  return detail::make_node<detail::Tag<detail::Operation::pack>, typename E::value_type,
                           Rank::column>(detail::pack_extent(square.extent()),
                                         detail::tree_of(square), triangle);
}

}  // namespace lazuli
