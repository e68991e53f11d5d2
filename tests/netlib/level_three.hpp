// BLAS's level 3, each routine as one statement.
#pragma once

#include "arguments.hpp"

namespace shim {

template <class T>
struct LevelThree {
  using Number = const T&;
  using Real = const detail::Real<T>&;

  static void gemm(Flag op_a, Flag op_b, Size m, Size n, Size k, Number alpha, const T* a, Size lda,
                   const T* b, Size ldb, Number beta, T* c, Size ldc) {
    const MatrixArgument C(c, m, n, ldc);
    with_op(op_a, operand(op_a, a, m, k, lda).view, [&](const auto& A) {
      with_op(op_b, operand(op_b, b, k, n, ldb).view,
              [&](const auto& B) { C.view = alpha * A * B + beta * C.view; });
    });
  }

  static void symm(Flag side, Flag uplo, Size m, Size n, Number alpha, const T* a, Size lda,
                   const T* b, Size ldb, Number beta, T* c, Size ldc) {
    multiply(side, alpha, symmat(square(side, m, n, a, lda).view, triangle(uplo)),
             MatrixArgument(b, m, n, ldb).view, beta, MatrixArgument(c, m, n, ldc).view);
  }

  static void hemm(Flag side, Flag uplo, Size m, Size n, Number alpha, const T* a, Size lda,
                   const T* b, Size ldb, Number beta, T* c, Size ldc) {
    multiply(side, alpha, hermat(square(side, m, n, a, lda).view, triangle(uplo)),
             MatrixArgument(b, m, n, ldb).view, beta, MatrixArgument(c, m, n, ldc).view);
  }

  static void trmm(Flag side, Flag uplo, Flag op, Flag diag, Size m, Size n, Number alpha,
                   const T* a, Size lda, T* b, Size ldb) {
    const MatrixArgument B(b, m, n, ldb);
    with_op(op, trimat(square(side, m, n, a, lda).view, triangle(uplo), diagonal(diag)),
            [&](const auto& A) {
              side == 'L' ? B.view = alpha* A* B.view : B.view = alpha * B.view * A;
            });
  }

  static void trsm(Flag side, Flag uplo, Flag op, Flag diag, Size m, Size n, Number alpha,
                   const T* a, Size lda, T* b, Size ldb) {
    const MatrixArgument B(b, m, n, ldb);
    with_op(op, trimat(square(side, m, n, a, lda).view, triangle(uplo), diagonal(diag)),
            [&](const auto& A) {
              side == 'L' ? B.view = alpha * solve(A, B.view) : B.view = alpha * B.view * inv(A);
            });
  }

  static void syrk(Flag uplo, Flag op, Size n, Size k, Number alpha, const T* a, Size lda,
                   Number beta, T* c, Size ldc) {
    const auto A = operand(op, a, n, k, lda);
    const auto update = updater(symmetric, uplo, n, beta, c, ldc);
    op == 'N' ? update(alpha * A.view * A.view.t()) : update(alpha * A.view.t() * A.view);
  }

  static void herk(Flag uplo, Flag op, Size n, Size k, Real alpha, const T* a, Size lda, Real beta,
                   T* c, Size ldc) {
    const auto A = operand(op, a, n, k, lda);
    const auto update = updater(hermitian, uplo, n, beta, c, ldc);
    if (changes_anything(k, alpha, beta)) {
      op == 'N' ? update(alpha * A.view * A.view.h()) : update(alpha * A.view.h() * A.view);
    }
  }

  static void syr2k(Flag uplo, Flag op, Size n, Size k, Number alpha, const T* a, Size lda,
                    const T* b, Size ldb, Number beta, T* c, Size ldc) {
    const auto A = operand(op, a, n, k, lda);
    const auto B = operand(op, b, n, k, ldb);
    const auto update = updater(symmetric, uplo, n, beta, c, ldc);
    const auto add = [&](const auto& half) { update(half + half.t()); };
    op == 'N' ? add(alpha * A.view * B.view.t()) : add(alpha * A.view.t() * B.view);
  }

  static void her2k(Flag uplo, Flag op, Size n, Size k, Number alpha, const T* a, Size lda,
                    const T* b, Size ldb, Real beta, T* c, Size ldc) {
    const auto A = operand(op, a, n, k, lda);
    const auto B = operand(op, b, n, k, ldb);
    const auto update = updater(hermitian, uplo, n, beta, c, ldc);
    const auto add = [&](const auto& half) { update(half + half.h()); };
    if (changes_anything(k, alpha, beta)) {
      op == 'N' ? add(alpha * A.view * B.view.h()) : add(alpha * A.view.h() * B.view);
    }
  }

 private:
  static constexpr auto symmetric = symmat<const MatrixView<T>&>;
  static constexpr auto hermitian = hermat<const MatrixView<T>&>;

  static MatrixArgument<const T> square(char side, int m, int n, const T* a, int lda) {
    const int order = side == 'L' ? m : n;
    return {a, order, order, lda};
  }

  static void multiply(char side, T alpha, const auto& A, const auto& B, T beta, const auto& C) {
    side == 'L' ? C = alpha* A* B + beta* C : C = alpha * B * A + beta * C;
  }

  // Gives a function that adds its argument to beta times a triangle of C.
  static auto updater(auto wrap, char uplo, int n, auto beta, T* c, int ldc) {
    return [=](const auto& product) {
      const MatrixArgument stored(c, n, n, ldc);
      const auto C = wrap(stored.view, triangle(uplo));
      C = product + beta * C;
    };
  }

  // If not, BLAS leaves even the diagonal's imaginary part.
  static bool changes_anything(int k, T alpha, Real beta) {
    return (k > 0 && alpha != T{0}) || beta != 1;
  }
};

}  // namespace shim
