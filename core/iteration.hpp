// The options of the iterative solvers, and the judging of their progress.
#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <functional>
#include <optional>
#include <string_view>

namespace lazuli {
namespace detail {

// The user's report. It may take the tolerance as a third argument.
class ProgressReport {
 public:
  ProgressReport() = default;

  template <std::invocable<Index, double> Report>
  ProgressReport(Report report)  // NOLINT(google-explicit-constructor): it stands for the function
      : report_([report = std::move(report)](Index iteration, double residual,
                                             [[maybe_unused]] double tolerance) mutable {
          if constexpr (std::invocable<Report, Index, double, double>) {
            report(iteration, residual, tolerance);
          } else {
            report(iteration, residual);
          }
        }) {}

  [[nodiscard]] bool is_wanted() const { return static_cast<bool>(report_); }
  void operator()(Index iteration, double residual, double tolerance) const {
    if (report_) {
      report_(iteration, residual, tolerance);
    }
  }

 private:
  std::function<void(Index, double, double)> report_;
};

struct ProgressBar {
  void operator()(Index iteration, double residual, double tolerance = 1e-16) const;
};

}  // namespace detail

// Draws the digits that have been gained so far, on one line of the standard error.
inline constexpr detail::ProgressBar progress_bar;

struct Iteration {
  std::optional<double> tolerance = {};  // of the relative residual
  std::optional<Index> limit = {};       // of the products with the matrix
  detail::ProgressReport progress = {};
  std::optional<Index> basis = {};  // the vectors that gmres and eigsh keep until they restart
};

namespace detail {

// It throws a NumericalError that has the solver's name, and how far that has come.
class Monitor {
 public:
  // Throws an Error for options that make no sense.
  Monitor(std::string_view solver, const Iteration& options, ElementType type, Index usual_limit);

  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] Index iterations() const { return iterations_; }
  [[nodiscard]] Index iterations_left() const { return limit_ - iterations_; }
  void count(Index more) { iterations_ += more; }

  [[nodiscard]] bool reports() const { return progress_.is_wanted(); }
  // An estimate, which comes so many iterations after those that have been counted.
  void report(Index later, double residual) const;
  // Whether a true residual is small enough. If not, it throws unless there is hope: iterations are
  // left, and it is below `least_gain` times the last.
  bool is_met_by(double residual, double least_gain, std::string_view unless_it_gains);
  // It throws unless the true residual of converged eigenpairs is within a slack of the tolerance.
  void confirm(double residual, double slack) const;
  void require_iterations_left(double residual) const;

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_as_non_finite() const;

 private:
  std::string_view solver_;
  ProgressReport progress_;
  double tolerance_;
  Index limit_;
  Index iterations_ = 0;
  std::optional<double> last_;
};

// Ranks that take part in a step have to queue it equally often, and their clocks differ.
enum class Pace : std::uint8_t { by_the_clock, same_on_all_ranks };

// Queues a step up to `most` times, until share_done(), which waits, reaches 1. It asks seldom
// enough not to slow the steps down, and most often near the end, so that few of them are wasted.
void repeat_until_done(const std::function<void(Index times)>& step, Index most, Pace pace,
                       const std::function<double()>& share_done);

// These throw a ShapeError.
void check_operator(std::string_view solver, std::string_view what, Shape shape, Index order);
void check_vector(std::string_view solver, std::string_view what, Index size, Index order);
// How many vectors to keep, given the option, the usual number and the fewest that will do.
Index basis_size(std::string_view solver, const Iteration& options, Index usual, Index fewest,
                 Index order);
void check_pair_count(Index k, Index order);

}  // namespace detail
}  // namespace lazuli
