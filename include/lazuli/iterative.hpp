// Conjugate gradients and GMRES, written in the language itself as captured loops. Each solves for
// a correction with a right side of length 1, which keeps its sums in range. It then finds the true
// residual, and goes on from there if that is too large.
#pragma once

#include <lazuli/arnoldi.hpp>
#include <lazuli/factorisations.hpp>
#include <lazuli/lazy/least_norm.hpp>
#include <lazuli/lazy/scans.hpp>
#include <lazuli/linear_operator.hpp>

namespace lazuli {

template <FloatingElement T>
struct Solution {
  Vector<T> x;
  Index iterations = 0;
  double residual = 0;  // norm(b - A*x)/norm(b)
};

namespace detail {

// In this and the next, the correction for r has a residual below `reduction`, unless the
// iterations run out. `residual` is that of the solution so far.
template <FloatingElement T, class A, class M>
class ConjugateGradients {
 public:
  static constexpr double least_gain = 0.9;
  static constexpr std::string_view unless_it_gains =
      "this type has too few digits for that, or the matrix is singular or not Hermitian";

  ConjugateGradients(const A& a, const M& m, const Vector<T>& like, const Iteration& /*options*/)
      : m_(m), x_(like), r_(like), p_(like), step_(capture([&] { step(a); })) {}

  const Vector<T>& correction_for(const Vector<T>& r, double reduction, double residual,
                                  Monitor& monitor) {
    x_ = 0;
    r_ = r;
    p_ = m_(r_);
    rz_ = real(dot(r_, p_));
    goes_on_ = rz_ > 0;
    rr_ = 1;
    curvature_ = 1;
    goal_ = reduction * reduction;
    steps_ = 0;
    const Pace pace = spans_ranks(step_.recording()) ? Pace::same_on_all_ranks : Pace::by_the_clock;
    repeat_until_done(step_, monitor.iterations_left(), pace, [&] {
      const double news = news_.value();
      const double reached = std::sqrt(std::abs(news));
      if (monitor.reports()) {
        monitor.report(steps(), residual * reached);
      }
      return news > 0 ? std::min(std::log(reached) / std::log(reduction), 0.99) : 1;
    });
    monitor.count(steps());
    require_no_breakdown(monitor);
    return x_;
  }

  [[nodiscard]] Plan plan() const { return explain(step_); }

 private:
  using R = Real<T>;

  // Once it has stopped, a step changes nothing that counts. So the host may look at any time.
  void step(const A& a) {
    const Vector<T> q = a(p_);
    curvature_ = where(goes_on_, real(dot(p_, q)), curvature_);
    goes_on_ = goes_on_ && curvature_ > 0;
    const Scalar<R> alpha = where(goes_on_, rz_ / curvature_, 0);
    x_ += alpha * p_;
    r_ -= alpha * q;
    const Vector<T> z = m_(r_);
    const Scalar<R> rz = real(dot(r_, z));
    rr_ = real(dot(r_, r_));
    const Scalar<R> beta = where(goes_on_, rz / rz_, 0);
    steps_ += goes_on_;
    goes_on_ = goes_on_ && rr_ > goal_ && rz > 0;
    news_ = where(goes_on_, rr_, -rr_);
    rz_ = rz;
    p_ = z + beta * p_;
  }

  [[nodiscard]] Index steps() const { return static_cast<Index>(steps_.value()); }

  void require_no_breakdown(const Monitor& monitor) const {
    const R curvature = curvature_.value();
    const R rz = rz_.value();
    if (!std::isfinite(curvature) || !std::isfinite(rz)) {
      monitor.fail_as_non_finite();
    }
    if (curvature <= 0) {
      monitor.fail("the matrix is not positive definite; gmres takes any that is not singular");
    }
    if (rz <= 0 && rr_.value() > goal_.value()) {
      monitor.fail("the preconditioner is not positive definite");
    }
  }

  const M& m_;
  Vector<T> x_;
  Vector<T> r_;
  Vector<T> p_;
  Scalar<R> rz_;
  Scalar<R> rr_;
  Scalar<R> curvature_;
  Scalar<R> goal_;
  Scalar<bool> goes_on_;
  Scalar<R> news_;        // rr_, negated once it has stopped, so that the host reads both at once
  Scalar<double> steps_;  // since arithmetic on an Index would be checked
  lazuli::Graph step_;
};

// The preconditioner is on the right, so the residual that it minimises is the true one.
template <FloatingElement T, class A, class M>
class RestartedGmres {
 public:
  static constexpr double least_gain = 0.9999;
  static constexpr std::string_view unless_it_gains =
      "it needs a larger basis, a preconditioner or more digits, or the matrix is singular";

  RestartedGmres(const A& a, const M& m, const Vector<T>& like, const Iteration& options)
      : m_(m),
        most_steps_(basis_size("gmres", options, 30, 1, like.size())),
        arnoldi_([&a, &m](const auto& v) -> Vector<T> { return a(Vector<T>(m(v))); }, like,
                 most_steps_) {}

  Vector<T> correction_for(const Vector<T>& r, double reduction, double residual,
                           Monitor& monitor) {
    const Index most = std::min(most_steps_, monitor.iterations_left());
    arnoldi_.vector(0) = r;
    arnoldi_.draw_noise();
    Matrix<T> H;
    Index steps = 0;
    for (double left = 1; steps < most && left > reduction;) {
      const Index queued = std::min(steps + Arnoldi<T>::stride, most);
      arnoldi_.extend(steps, queued);
      H = arnoldi_.projection_on_host(queued);
      const std::vector<double> residuals = least_residuals(H, monitor);
      while (steps < queued && left > reduction) {
        left = residuals[++steps];
      }
      monitor.report(steps, residual * left);
    }
    monitor.count(steps);
    const Vector<T> y = lstsq(H.block(0, 0, steps + 1, steps), first_axis(steps + 1),
                              std::numeric_limits<Real<T>>::epsilon());
    return m_(Vector<T>(arnoldi_.basis(steps) * y.to(r.device())));
  }

 private:
  static auto first_axis(Index size) { return eye<T>(size).col(0); }

  // The least norm(H*y - e1) with each number of H's columns, from none to all.
  static std::vector<double> least_residuals(const Matrix<T>& H, const Monitor& monitor) {
    if (!all_of(isfinite(H))) {
      monitor.fail_as_non_finite();
    }
    const Vector<T> rotated = qr(hstack(H, first_axis(H.rows()))).R().col(H.cols());
    return sqrt(cumsum(pow(cast<double>(abs(rotated)), 2).reversed())).reversed().to_host();
  }

  const M& m_;
  Index most_steps_;
  Arnoldi<T> arnoldi_;
};

template <template <FloatingElement, class, class> class Solver, class A, Expression B,
          class... Options>
auto solve_iteratively(std::string_view name, const A& matrix, const B& right,
                       const Iteration& options, const Options&... others) {
  static_assert(B::rank == Rank::column, "lazuli: the right side of cg or gmres is one column");
  using T = SolutionOf<A, B>;
  check_solvable_elements<Vector<T>>();
  const Index n = right.size();
  Monitor monitor(name, options, element_type_of<T>, std::max<Index>(10 * n, 1000));
  const auto a = checked_operator(name, "matrix", matrix, n);
  const Device placement = placement_of_vectors(matrix, right);
  const Scope here{placement.split_over(nullptr)};
  const auto m = preconditioner_among(name, n, others...);
  Solution<T> solution{Vector<T>(n, placement)};
  Vector<T> b(n, placement);
  b = right;
  take_first_guess(name, solution.x, others...);
  const double size = norm(b).value();
  if (size == 0) {
    return Solution<T>{Vector<T>(n, placement)};
  }
  Solver<T, decltype(a), decltype(m)> method(a, m, b, options);
  for (;;) {
    const Vector<T> r = b - a(solution.x);
    const double length = norm(r).value();
    solution.residual = length / size;
    solution.iterations = monitor.iterations();
    if (monitor.is_met_by(solution.residual, method.least_gain, method.unless_it_gains)) {
      return solution;
    }
    constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
    const double reduction = std::clamp(monitor.tolerance() / solution.residual, epsilon, 0.5);
    solution.x += length * method.correction_for(r / length, reduction, solution.residual, monitor);
  }
}

}  // namespace detail

// Solves A*x = b for a Hermitian, positive definite A, which is a matrix formula or a function. The
// others are preconditioned_by(M) and starting_from(x).
template <class A, Expression B, class... Others>
  requires detail::SolverOptions<Others...>
[[nodiscard]] auto cg(const A& matrix, const B& b, const Iteration& options,
                      const Others&... others) {
  return detail::solve_iteratively<detail::ConjugateGradients>("cg", matrix, b, options, others...);
}

template <class A, Expression B, class... Others>
  requires detail::SolverOptions<Others...>
[[nodiscard]] auto cg(const A& matrix, const B& b, const Others&... others) {
  return cg(matrix, b, Iteration{}, others...);
}

// The same for any square A that is not singular.
template <class A, Expression B, class... Others>
  requires detail::SolverOptions<Others...>
[[nodiscard]] auto gmres(const A& matrix, const B& b, const Iteration& options,
                         const Others&... others) {
  return detail::solve_iteratively<detail::RestartedGmres>("gmres", matrix, b, options, others...);
}

template <class A, Expression B, class... Others>
  requires detail::SolverOptions<Others...>
[[nodiscard]] auto gmres(const A& matrix, const B& b, const Others&... others) {
  return gmres(matrix, b, Iteration{}, others...);
}

}  // namespace lazuli
