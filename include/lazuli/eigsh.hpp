// A few eigenpairs, by Lanczos's method with thick restarts, written in the language itself.
//
// One Krylov space has only one vector for each eigenvalue. So when the wanted pairs have
// converged, the search goes on from a random direction beside them, until it finds nothing better.
#pragma once

#include <lazuli/arnoldi.hpp>
#include <lazuli/decompositions.hpp>
#include <lazuli/linear_operator.hpp>

namespace lazuli {
namespace detail {

// The eigenpairs of a projection, best first, on the host.
template <FloatingElement T>
struct RitzPairs {
  using R = Real<T>;

  RitzPairs(const Matrix<T>& H, Direction direction) {
    const Index m = H.cols();
    const double sign = direction == ascending ? 1 : -1;
    const Eigh<T> pairs = eigh(sign * hermat(H.block(0, 0, m, m), upper));
    values = sign * pairs.values;
    vectors = pairs.vectors;
    residuals = abs(H.row(m) * vectors).t();
  }

  Vector<R> values;
  Matrix<T> vectors;
  Vector<R> residuals;
};

template <FloatingElement T>
class Lanczos {
 public:
  Lanczos(typename Arnoldi<T>::Operator multiply, const Vector<T>& like, Index k,
          const Iteration& options)
      : multiply_(multiply),
        n_(like.size()),
        k_(k),
        m_(basis_size("eigsh", options, std::max<Index>(2 * k + 20, 40), k + 3, n_)),
        monitor_("eigsh", options, element_type_of<T>, std::max<Index>(100 * n_, 10000)),
        arnoldi_(std::move(multiply), like, m_) {}

  Eigh<T> best_pairs(Direction direction, const Vector<T>& guess) {
    arnoldi_.turn_aside(0);
    const bool is_guessed = norm(guess).value() != 0;
    if (is_guessed) {
      arnoldi_.vector(0) = guess / norm(guess);
    }
    std::optional<Vector<R>> found;  // the values that the last search converged to
    for (Index kept = 0;; ++restarts_) {
      const RitzPairs<T> ritz(projection_from(kept), direction);
      scale_ = std::max<double>(scale_, max(abs(ritz.values)).value());
      const double residual = relative(max(ritz.residuals.segment(0, k_)));
      const Vector<R> best = ritz.values.segment(0, k_);
      const bool has_converged =
          residual <= monitor_.tolerance() && (!found || has_next_settled(ritz));
      const bool is_complete =
          m_ == n_ || (k_ == 1 && !is_guessed) ||
          (found && relative(max(abs(best - *found))) <= monitor_.tolerance() + rounding());
      if (has_converged && is_complete) {
        return checked({best.to(default_device()), ritz_vectors(ritz, k_)});
      }
      monitor_.report(0, residual);
      monitor_.require_iterations_left(residual);
      kept = has_converged ? k_ : k_ + 1 + (m_ - k_ - 1) / 3;
      restart(ritz, kept);
      if (has_converged) {
        found = best;
        arnoldi_.turn_aside(kept);
      }
    }
  }

 private:
  using R = Real<T>;

  [[nodiscard]] double relative(const ScalarExpression auto& size) const {
    return scale_ > 0 ? size.value() / scale_ : 0;
  }

  // What the restarts may have added to a relative residual.
  [[nodiscard]] double rounding() const {
    return 50 * std::numeric_limits<R>::epsilon() * std::sqrt(static_cast<double>(restarts_ + m_));
  }

  Matrix<T> projection_from(Index kept) {
    arnoldi_.extend(kept, m_);
    monitor_.count(m_ - kept);
    Matrix<T> H = arnoldi_.projection_on_host(m_);
    if (!all_of(isfinite(H))) {
      monitor_.fail_as_non_finite();
    }
    const auto square = H.block(0, 0, m_, m_);
    if (kept == 0 &&
        norm(square - square.h()) > std::sqrt(std::numeric_limits<R>::epsilon()) * norm(H)) {
      monitor_.fail("the matrix is not Hermitian");
    }
    return H;
  }

  // A better eigenvalue would have come out before the next one was this sharp.
  [[nodiscard]] bool has_next_settled(const RitzPairs<T>& ritz) const {
    const double gap = std::abs(ritz.values.at(k_) - ritz.values.at(k_ - 1));
    return ritz.residuals.at(k_) <= std::max(monitor_.tolerance() * scale_, 1e-4 * gap);
  }

  Matrix<T> ritz_vectors(const RitzPairs<T>& ritz, Index count) {
    return arnoldi_.basis(m_) * ritz.vectors.block(0, 0, m_, count).to(default_device());
  }

  // The best vectors stay, and the last of the old basis follows them.
  void restart(const RitzPairs<T>& ritz, Index kept) {
    arnoldi_.basis(kept) = ritz_vectors(ritz, kept);
    arnoldi_.vector(kept) = arnoldi_.vector(m_);
    Matrix<T> H(m_ + 1, m_, Device::cpu());
    H.diag().segment(0, kept) = ritz.values.segment(0, kept);
    arnoldi_.projection() = H;
    arnoldi_.draw_noise();
  }

  Eigh<T> checked(Eigh<T> pairs) {
    Matrix<T> images(n_, k_, pairs.vectors.region().placement());
    arnoldi_.basis(k_) = pairs.vectors;
    for (Index j = 0; j < k_; ++j) {
      images.col(j) = multiply_(arnoldi_.vector(j));
    }
    const double residual =
        relative(max(norm(images - pairs.vectors * diagmat(pairs.values), per_col)));
    monitor_.confirm(residual, monitor_.tolerance() + rounding());
    return pairs;
  }

  typename Arnoldi<T>::Operator multiply_;
  Index n_;
  Index k_;
  Index m_;
  Monitor monitor_;
  Arnoldi<T> arnoldi_;
  double scale_ = 0;  // the largest eigenvalue in size, as far as it is known
  Index restarts_ = 0;
};

// A column with the order, the type and the placement of a matrix, or of a function's first guess.
template <class A, class... Guess>
auto column_for(const A& matrix, const Guess&... guess) {
  static_assert(Expression<A> || sizeof...(Guess) == 1,
                "lazuli: a function has no size, so eigsh needs starting_from(x) beside it");
  if constexpr (Expression<A>) {
    check_square("eigsh", matrix.extent().shape);
    return Vector<ValueOf<A>>(matrix.rows(),
                              placement_of_vectors(matrix, ones<ValueOf<A>>(matrix.rows())));
  } else {
    return (Vector<SolutionOf<A, decltype(guess.x)>>(guess.x), ...);
  }
}

}  // namespace detail

// The k largest eigenvalues of a Hermitian A, or the smallest, best first, with their vectors. A is
// a matrix formula, or a function if starting_from(x) follows.
template <class A, class... Guess>
  requires(sizeof...(Guess) <= 1 && (detail::is_first_guess<Guess> && ...))
[[nodiscard]] auto eigsh(const A& matrix, Index k, Direction direction, const Iteration& options,
                         const Guess&... guess) {
  auto x = detail::column_for(matrix, guess...);
  using T = detail::ValueOf<decltype(x)>;
  detail::check_solvable_elements<Vector<T>>();
  const Scope here{x.device()};
  const Index n = x.size();
  detail::check_pair_count(k, n);
  detail::take_first_guess("eigsh", x, guess...);
  if (k == 0) {
    return Eigh<T>{Vector<detail::Real<T>>(0), Matrix<T>(n, 0)};
  }
  return detail::Lanczos<T>(detail::checked_operator("eigsh", "matrix", matrix, n), x, k, options)
      .best_pairs(direction, x);
}

template <class A, class... Guess>
  requires(detail::is_first_guess<Guess> && ...)
[[nodiscard]] auto eigsh(const A& matrix, Index k, Direction direction, const Guess&... guess) {
  return eigsh(matrix, k, direction, Iteration{}, guess...);
}

template <class A, class... Guess>
  requires(detail::is_first_guess<Guess> && ...)
[[nodiscard]] auto eigsh(const A& matrix, Index k, const Iteration& options,
                         const Guess&... guess) {
  return eigsh(matrix, k, descending, options, guess...);
}

template <class A, class... Guess>
  requires(detail::is_first_guess<Guess> && ...)
[[nodiscard]] auto eigsh(const A& matrix, Index k, const Guess&... guess) {
  return eigsh(matrix, k, descending, Iteration{}, guess...);
}

}  // namespace lazuli
