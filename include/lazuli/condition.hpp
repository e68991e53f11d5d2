// Estimates condition numbers from triangular factors, in O(n²).
#pragma once

#include <lazuli/core/settings.hpp>
#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/solves.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/vector.hpp>

namespace lazuli::detail {

// A lower bound on the 1-norm, nearly always within a factor of 3, from products with vectors. This
// is Hager's ascent with Higham's extra vector, and a fixed number of steps.
template <MatrixExpression E, class T = ValueOf<E>>
Scalar<Real<T>> estimate_one_norm(const E& A) {
  const Index n = A.cols();
  const auto k = linspace<Index>(0, n - 1, n);
  const auto ramp = linspace<Real<T>>(1, 2, n);
  Vector<T> x = where(fmod(k, 2) == 0, ramp, -ramp) / sum(ramp);
  Scalar<Real<T>> largest = sum(abs(A * x));
  x.fill(1.0 / static_cast<double>(n));
  for (int step = 0; step < 4; ++step) {
    const Vector<T> y = A * x;
    largest = max(largest, sum(abs(y)));
    x = k == argmax(abs(A.h() * where(y == 0, 1, y / abs(y))));
  }
  return largest;
}

template <MatrixExpression A, MatrixExpression B, class T = ValueOf<A>>
Scalar<Real<T>> reciprocal_of_norms(const A& matrix, const B& inverse) {
  const Scope by_vectors{Order::cheapest};
  if (matrix.size() == 0) {
    return 1;
  }
  const Scalar<Real<T>> inverse_norm = estimate_one_norm(inverse);
  return where(isfinite(inverse_norm), 1 / inverse_norm / estimate_one_norm(matrix), 0);
}

// In the 1-norm. `both(factors)` gives a pair: the matrix and its inverse.
template <MatrixExpression E, class Both, class T = ValueOf<E>>
Scalar<Real<T>> reciprocal_condition(const E& factors, const Both& both) {
  const Scope here{factors.device()};
  const Scalar<bool> is_singular = any_of(factors.diag() == 0);
  const auto [matrix, inverse] = both(Matrix<T>(where(is_singular, eye(), factors)));
  return where(is_singular, 0, reciprocal_of_norms(matrix, inverse));
}

}  // namespace lazuli::detail
