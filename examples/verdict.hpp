// How the examples check themselves against Eigen.
#pragma once

#include <lazuli/lazuli.hpp>

#include <Eigen/Core>

#include <cstdlib>
#include <iostream>
#include <limits>
#include <string_view>

// The elements of an expression as an Eigen matrix, widened so that the check adds no error.
template <lazuli::Expression E>
Eigen::MatrixXcd to_reference(const E& e) {
  const auto elements = e.to_host();
  Eigen::MatrixXcd result(e.rows(), e.cols());
  std::copy(elements.begin(), elements.end(), result.data());
  return result;
}

inline double relative_error(const Eigen::MatrixXcd& actual, const Eigen::MatrixXcd& expected) {
  // The norm would pass over a NaN among zeros.
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols() || actual.hasNaN()) {
    return std::numeric_limits<double>::infinity();
  }
  const double difference = (actual - expected).stableNorm();
  return difference == 0 ? 0 : difference / expected.stableNorm();
}

class Verdict {
 public:
  void check(std::string_view what, double error, double tolerance) {
    const bool agrees = error <= tolerance;
    std::cout << what << (agrees ? " agrees" : " DISAGREES") << " with Eigen: relative error "
              << error << '\n';
    all_agree_ = all_agree_ && agrees;
  }

  template <lazuli::Expression E>
  void check(std::string_view what, const E& actual, const Eigen::MatrixXcd& expected,
             double tolerance = 0) {
    check(what, relative_error(to_reference(actual), expected), tolerance);
  }

  [[nodiscard]] int exit_code() const { return all_agree_ ? EXIT_SUCCESS : EXIT_FAILURE; }

 private:
  bool all_agree_ = true;
};
