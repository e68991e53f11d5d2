// The matrix exponential, by scaling and squaring. Its Taylor series needs products alone, which a
// GPU does far faster than the solve in a Padé approximant.
#pragma once

#include <lazuli/core/error.hpp>
#include <lazuli/core/settings.hpp>
#include <lazuli/fuse.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/solves.hpp>
#include <lazuli/lazy/structure.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/vector.hpp>

#include <cmath>

namespace lazuli {
namespace detail {

// How often the matrix has to be halved to bring its 1-norm down to 1/2.
template <FloatingElement T>
int halvings_for(const Matrix<T>& A) {
  // Neither a mean nor the size of half an element can overflow.
  const double share = max(mean(abs(A / 2), per_col)).value();
  if (!std::isfinite(share)) {
    throw NumericalError("[expm] the matrix is non-finite: it has NaN or infinity");
  }
  return static_cast<int>(std::max(0.0, std::ceil(std::log2(share) + std::log2(A.rows()) + 2)));
}

// exp(X) - I for a 1-norm of up to 1/2, by Horner's rule in the fourth power of X.
template <FloatingElement T>
Matrix<T> taylor_series(const Matrix<T>& X) {
  constexpr int degree = is_double_precision(element_type_of<T>) ? 16 : 8;
  const Matrix<T> X2 = X * X;
  const Matrix<T> X3 = X2 * X;
  const Matrix<T> X4 = X2 * X2;
  const auto four_terms = [&](int first) {
    const auto factorial = [first](int k) { return std::tgamma(first + k + 1); };
    return X4 / factorial(3) + X3 / factorial(2) + X2 / factorial(1) + X / factorial(0);
  };
  Matrix<T> series = four_terms(degree - 3);
  for (int first = degree - 7; first > 0; first -= 4) {
    series = X4 * series + four_terms(first);
  }
  return series;
}

// The power is diagmat(apart) + rest. A 1 on the diagonal stays apart, or it would round away the
// slow modes of a stiff matrix. Once that element has decayed, taking 1 from it would do so.
template <Expression E, class T = ValueOf<E>>
Matrix<T> scaled_and_squared(const E& A, int halvings) {
  Matrix<T> rest = taylor_series<T>(A * std::ldexp(1.0, -halvings));
  Vector<Real<T>> apart = ones<Real<T>>(rest.rows());
  for (int k = 0; k < halvings; ++k) {
    rest = rest * rest + rest % (each_col(apart) + each_row(apart));
    const Vector<Real<T>> stays = abs(rest.diag() + apart) > 0.5;
    fuse(assign(rest.diag(), rest.diag() + (apart - stays)), assign(apart, stays));
  }
  rest.diag() += apart;
  return rest;
}

// Scales rows and columns by reciprocal powers of two, which commutes with the exponential, until
// each row is about as large as its column. Returns the exponents by which the rows were divided.
template <FloatingElement T>
Vector<Real<T>> balance(Matrix<T>& A) {
  constexpr int rounds = 32;
  Vector<Real<T>> exponents(A.rows());
  for (int k = 0; k < rounds; ++k) {
    // All move at once, so each goes half of the way.
    const auto excess = log2(max(abs(A / 2), per_row)) - log2(max(abs(A / 2), per_col));
    const Vector<Real<T>> step = where(isfinite(excess), clamp(trunc(excess / 4), -256, 256), 0);
    A = A % exp2(each_row(step) - each_col(step));
    exponents += step;
  }
  return exponents;
}

// Halving a matrix of doubles hundreds of times would flush the small elements that face its large
// ones, so such a matrix is balanced first.
template <FloatingElement T>
Matrix<T> exponential_in_double(Matrix<T> A, int halvings) {
  constexpr int most_unbalanced = 200;
  if (halvings <= most_unbalanced) {
    return scaled_and_squared(A, halvings);
  }
  const Vector<Real<T>> exponents = balance(A);
  A = scaled_and_squared(A, halvings_for(A));
  const auto shifts = each_col(exponents) - each_row(exponents);
  return where(A == 0, 0, A % exp2(floor(shifts / 2)) % exp2(ceil(shifts / 2)));
}

}  // namespace detail

// It computes at once, and waits for the device.
template <Expression E, class T = detail::ValueOf<E>>
[[nodiscard]] Matrix<T> expm(const E& square) {
  detail::check_factorisable<E>();
  detail::check_square("expm", square.extent().shape);
  const Scope here{square.device()};
  Matrix<T> A = square;
  if (A.size() == 0) {
    return A;
  }
  // Each squaring may double the error, and float has few bits to spare.
  constexpr int most_in_float = 6;
  using Wide = std::conditional_t<detail::is_complex_v<T>, std::complex<double>, double>;
  if (const int halvings = detail::halvings_for(A); halvings <= most_in_float) {
    A = detail::scaled_and_squared(A, halvings);
  } else {
    A = cast<T>(detail::exponential_in_double<Wide>(cast<Wide>(A), halvings));
  }
  if (!all_of(isfinite(A)).value()) {
    throw NumericalError("[expm] the result leaves the range of its elements");
  }
  return A;
}

}  // namespace lazuli
