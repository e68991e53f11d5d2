#include <lazuli/core/iteration.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace lazuli::detail {

void ProgressBar::operator()(Index iteration, double residual, double tolerance) const {
  constexpr std::size_t width = 40;
  const bool is_done = residual <= tolerance;
  const double share = residual < 1 ? std::log(residual) / std::log(tolerance) : 0;
  const auto filled = is_done ? width : static_cast<std::size_t>(share * width);
  std::cerr << text("\r[", std::string(filled, '#'), std::string(width - filled, '.'),
                    "] iteration ", iteration, ", residual ", std::scientific, std::setprecision(1),
                    residual, is_done ? "\n" : "");
}

Monitor::Monitor(std::string_view solver, const Iteration& options, ElementType type,
                 Index usual_limit)
    : solver_(solver),
      progress_(options.progress),
      tolerance_(options.tolerance.value_or(is_double_precision(type) ? 1e-8 : 1e-5)),
      limit_(options.limit.value_or(usual_limit)) {
  if (!(tolerance_ >= 0) || limit_ < 0) {
    throw Error(text('[', solver, "] the tolerance is ", tolerance_, " and the limit ", limit_,
                     ": each has to be 0 or more"));
  }
}

// Only a true residual may say that the tolerance is met.
void Monitor::report(Index later, double residual) const {
  if (residual > tolerance_) {
    progress_(iterations_ + later, residual, tolerance_);
  }
}

bool Monitor::is_met_by(double residual, double least_gain, std::string_view unless_it_gains) {
  if (!std::isfinite(residual)) {
    fail_as_non_finite();
  }
  progress_(iterations_, residual, tolerance_);
  if (residual <= tolerance_) {
    return true;
  }
  require_iterations_left(residual);
  if (last_ && residual > least_gain * *last_) {
    fail(text("it does not converge: the residual has stalled at ", residual,
              ", above the tolerance of ", tolerance_, "; ", unless_it_gains));
  }
  last_ = residual;
  return false;
}

void Monitor::confirm(double residual, double slack) const {
  if (!(residual <= tolerance_ + slack)) {
    fail(text("its pairs have a residual of ", residual, ", so the matrix is not Hermitian"));
  }
  progress_(iterations_, residual, tolerance_ + slack);
}

void Monitor::require_iterations_left(double residual) const {
  if (iterations_left() <= 0) {
    fail(text("it did not converge within the limit: the residual is ", residual,
              ", and the tolerance ", tolerance_));
  }
}

void Monitor::fail(std::string_view cause) const {
  throw NumericalError(text('[', solver_, "] after ", iterations_, " iterations, ", cause));
}

void Monitor::fail_as_non_finite() const {
  fail("a vector is non-finite: an operand has NaN or infinity, or a product has overflowed");
}

void repeat_until_done(const std::function<void(Index times)>& step, Index most, Pace pace,
                       const std::function<double()>& share_done) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::duration<double> longest_burst = std::chrono::milliseconds(10);
  for (Index done = 0, burst = 1; done < most;) {
    const Clock::time_point start = Clock::now();
    step(burst);
    done += burst;
    const double share = share_done();
    if (share >= 1) {
      return;
    }
    const double affordable = longest_burst / (Clock::now() - start) * static_cast<double>(burst);
    // Half of what is left at the pace so far, as a share of the steps so far.
    const double ahead = std::clamp(share > 0 ? (1 / share - 1) / 2 : 1, 1.0 / 32, 0.5);
    burst = std::min(3 + static_cast<Index>(ahead * static_cast<double>(done)), most - done);
    if (pace == Pace::by_the_clock) {
      burst = std::min(burst, 1 + static_cast<Index>(affordable));
    }
  }
}

void check_operator(std::string_view solver, std::string_view what, Shape shape, Index order) {
  if (shape.completed_by({order, order}) != Shape{order, order}) {
    throw ShapeError(
        text('[', solver, "] the ", what, " is ", shape, ", and has to be ", Shape{order, order}));
  }
}

void check_vector(std::string_view solver, std::string_view what, Index size, Index order) {
  if (size != order) {
    throw ShapeError(
        text('[', solver, "] the ", what, " has ", size, " elements, and needs ", order));
  }
}

Index basis_size(std::string_view solver, const Iteration& options, Index usual, Index fewest,
                 Index order) {
  const Index size = std::min(options.basis.value_or(usual), order);
  if (size < std::min(fewest, order)) {
    throw ShapeError(text('[', solver, "] a basis of ", size, " vectors is too small; it needs ",
                          std::min(fewest, order)));
  }
  return size;
}

void check_pair_count(Index k, Index order) {
  if (k < 0 || k > order) {
    throw ShapeError(
        text("[eigsh] a matrix of order ", order, " does not have ", k, " eigenpairs"));
  }
}

}  // namespace lazuli::detail
