// BLAS's level 2, each routine as one statement. For real elements, he is sy and geru is ger.
#pragma once

#include "arguments.hpp"

namespace shim {

template <class T>
struct LevelTwo {
  using Number = const T&;
  using Real = const detail::Real<T>&;

  static void gemv(Flag op, Size m, Size n, Number alpha, const T* a, Size lda, const T* x,
                   Size incx, Number beta, T* y, Size incy) {
    with_op(op, MatrixArgument(a, m, n, lda).view,
            [&](const auto& A) { multiply(alpha, A, x, incx, beta, y, incy); });
  }

  static void gbmv(Flag op, Size m, Size n, Size kl, Size ku, Number alpha, const T* a, Size lda,
                   const T* x, Size incx, Number beta, T* y, Size incy) {
    with_op(op, gbmat(MatrixArgument(a, kl + 1 + ku, n, lda).view, m, kl, ku),
            [&](const auto& A) { multiply(alpha, A, x, incx, beta, y, incy); });
  }

  static void hemv(Flag uplo, Size n, Number alpha, const T* a, Size lda, const T* x, Size incx,
                   Number beta, T* y, Size incy) {
    multiply(alpha, hermat(MatrixArgument(a, n, n, lda).view, triangle(uplo)), x, incx, beta, y,
             incy);
  }

  static void hbmv(Flag uplo, Size n, Size k, Number alpha, const T* a, Size lda, const T* x,
                   Size incx, Number beta, T* y, Size incy) {
    multiply(alpha, hbmat(MatrixArgument(a, k + 1, n, lda).view, triangle(uplo)), x, incx, beta, y,
             incy);
  }

  static void hpmv(Flag uplo, Size n, Number alpha, const T* ap, const T* x, Size incx, Number beta,
                   T* y, Size incy) {
    multiply(alpha, hpmat(packed(ap, n).view, triangle(uplo)), x, incx, beta, y, incy);
  }

  // Each of these is a product or a solve.
  enum class Action : std::uint8_t { multiply, solve };

  template <Action Act>
  static void tr(Flag uplo, Flag op, Flag diag, Size n, const T* a, Size lda, T* x, Size incx) {
    in_place<Act>(op, trimat(MatrixArgument(a, n, n, lda).view, triangle(uplo), diagonal(diag)), x,
                  incx);
  }

  template <Action Act>
  static void tb(Flag uplo, Flag op, Flag diag, Size n, Size k, const T* a, Size lda, T* x,
                 Size incx) {
    in_place<Act>(op, tbmat(MatrixArgument(a, k + 1, n, lda).view, triangle(uplo), diagonal(diag)),
                  x, incx);
  }

  template <Action Act>
  static void tp(Flag uplo, Flag op, Flag diag, Size n, const T* ap, T* x, Size incx) {
    in_place<Act>(op, tpmat(packed(ap, n).view, triangle(uplo), diagonal(diag)), x, incx);
  }

  static constexpr auto trmv = tr<Action::multiply>;
  static constexpr auto tbmv = tb<Action::multiply>;
  static constexpr auto tpmv = tp<Action::multiply>;
  static constexpr auto trsv = tr<Action::solve>;
  static constexpr auto tbsv = tb<Action::solve>;
  static constexpr auto tpsv = tp<Action::solve>;

  static void geru(Size m, Size n, Number alpha, const T* x, Size incx, const T* y, Size incy, T* a,
                   Size lda) {
    MatrixArgument(a, m, n, lda).view +=
        alpha * VectorArgument(x, m, incx).view * VectorArgument(y, n, incy).view.t();
  }

  static void gerc(Size m, Size n, Number alpha, const T* x, Size incx, const T* y, Size incy, T* a,
                   Size lda) {
    MatrixArgument(a, m, n, lda).view +=
        alpha * VectorArgument(x, m, incx).view * VectorArgument(y, n, incy).view.h();
  }

  static void her(Flag uplo, Size n, Real alpha, const T* x, Size incx, T* a, Size lda) {
    rank_one(hermat(MatrixArgument(a, n, n, lda).view, triangle(uplo)), alpha, x, incx);
  }

  static void hpr(Flag uplo, Size n, Real alpha, const T* x, Size incx, T* ap) {
    rank_one(hpmat(packed(ap, n).view, triangle(uplo)), alpha, x, incx);
  }

  static void her2(Flag uplo, Size n, Number alpha, const T* x, Size incx, const T* y, Size incy,
                   T* a, Size lda) {
    rank_two(hermat(MatrixArgument(a, n, n, lda).view, triangle(uplo)), alpha, x, incx, y, incy);
  }

  static void hpr2(Flag uplo, Size n, Number alpha, const T* x, Size incx, const T* y, Size incy,
                   T* ap) {
    rank_two(hpmat(packed(ap, n).view, triangle(uplo)), alpha, x, incx, y, incy);
  }

 private:
  static void multiply(T alpha, const auto& A, const T* x, int incx, T beta, T* y, int incy) {
    // Over no columns, BLAS does not even apply beta.
    const VectorArgument result(y, A.rows(), incy);
    result.view = alpha * A * VectorArgument(x, A.cols(), incx).view +
                  (A.cols() == 0 ? T{1} : beta) * result.view;
  }

  template <Action Act>
  static void in_place(char op, const auto& triangular, T* x, int incx) {
    const VectorArgument vector(x, triangular.rows(), incx);
    with_op(op, triangular, [&](const auto& A) {
      if constexpr (Act == Action::solve) {
        vector.view = solve(A, vector.view);
      } else {
        vector.view = A * vector.view;
      }
    });
  }

  // With an alpha of 0, BLAS leaves even the diagonal's imaginary part.
  static void rank_one(const auto& A, Real alpha, const T* x, int incx) {
    const VectorArgument u(x, A.rows(), incx);
    if (alpha != 0) {
      A += alpha * u.view * u.view.h();
    }
  }

  static void rank_two(const auto& A, T alpha, const T* x, int incx, const T* y, int incy) {
    const VectorArgument u(x, A.rows(), incx);
    const VectorArgument v(y, A.rows(), incy);
    const auto half = alpha * u.view * v.view.h();
    if (alpha != T{0}) {
      A += half + half.h();
    }
  }
};

}  // namespace shim
