// Structured matrices beside their storage, which is laid out by walking BLAS's order directly and
// so shares no formula with the library. All that must not be used is NaN.
#pragma once

#include "systems.hpp"

namespace support {

enum class Kind : std::uint8_t { triangular, unit, symmetric, hermitian };

inline constexpr std::array triangles{lazuli::upper, lazuli::lower};

// The matrix of this kind that has a's triangle, as far as so many diagonals from the main one.
struct Half {
  Half(const Reference& a, Kind kind, lazuli::Triangle triangle, Index diagonals = 1 << 30);

  Reference whole;
  Reference dense;
  Reference packed;
  Reference band;
};

// Zeros outside the band.
Reference banded(const Reference& a, Index below, Index above);
Reference band_storage(const Reference& a, Index below, Index above);

template <class T>
lazuli::Vector<T> vector_of(const Reference& value) {
  return matrix_of<T>(value).col(0);
}

// NaN agrees with NaN.
bool are_alike(const Reference& actual, const Reference& expected);

// Products from both sides, under every flip, with any increments, and the dense matrix itself.
// `routine` is that of a product with a vector, which is one step without a temporary.
template <lazuli::Expression E>
void check_as_factor(const E& A, const Reference& a, lazuli::Routine routine) {
  using T = typename E::value_type;
  const T alpha = coefficient<T>(2, -1);
  const T beta = coefficient<T>(-3, 1);
  const TestVector<T> x(a.cols(), a.rows() % 2 == 0 ? 1 : -2);
  const TestVector<T> u(a.rows(), 3);
  for (const lazuli::Kernels kernels : kernel_choices) {
    const lazuli::Scope scope{kernels};
    const TestVector<T> y(a.rows(), a.cols() % 2 == 0 ? 1 : -1);
    const lazuli::Plan plan = run(y.view, alpha * A * x.view + beta * y.view);
    CHECK(y.holds(Wide(alpha) * (a * x.value()) + Wide(beta) * y.value()));
    CHECK(routines_of(plan) == Routines{routine});
    CHECK(plan.temporary_bytes() == 0);

    lazuli::Vector<T> v = not_a_number * lazuli::ones<T>(a.cols());
    run(v, A.h() * u.view);
    CHECK(agree(reference_of(v), a.adjoint() * u.value()));
    CHECK(agree(reference_of(u.view.t() * A), u.value().transpose() * a));
    CHECK(agree(reference_of(conj(A) * x.view), a.conjugate() * x.value()));
  }
  const TestMatrix<T> b(a.cols(), 5);
  const TestMatrix<T> c(a.rows(), 5, lazuli::row_major);
  CHECK(run(c.view, c.view - A * b.view).temporary_bytes() == 0);
  CHECK(c.holds(c.value() - a * b.value()));
  const TestMatrix<T> d(2, a.rows());
  CHECK(agree(reference_of(d.view * A), d.value() * a));
}

// In passes, whole and in parts.
template <lazuli::Expression E>
void check_as_operand(const E& A, const Reference& a) {
  using T = typename E::value_type;
  for (const lazuli::Layout layout : layouts) {
    const TestMatrix<T> c(a.rows(), a.cols(), layout);
    run(c.view, A);
    CHECK(c.holds(a));
  }
  const TestMatrix<T> b(a.cols(), a.rows());
  run(b.view, 2 * A.h() - b.view);
  CHECK(b.holds(2.0L * a.adjoint() - b.value()));
  CHECK(agree(reference_of(A.diag()), a.diagonal()));
  CHECK(agree(reference_of(A.row(a.rows() / 2).reversed()), a.row(a.rows() / 2).reverse()));
  CHECK(Wide(sum(A).value()) == a.sum());
}

}  // namespace support
