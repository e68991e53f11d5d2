// The sum that defines the DFT, in double: n operations for each bin.
#pragma once

#include <Eigen/Core>

#include <complex>
#include <numbers>
#include <utility>

class DirectDft {
 public:
  explicit DirectDft(Eigen::VectorXcd signal) : signal_(std::move(signal)), roots_(signal_.size()) {
    const auto n = static_cast<double>(signal_.size());
    for (Eigen::Index k = 0; k < roots_.size(); ++k) {
      roots_(k) = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / n);
    }
  }

  [[nodiscard]] Eigen::VectorXcd bins(Eigen::Index first, Eigen::Index count) const {
    const Eigen::Index n = signal_.size();
    Eigen::VectorXcd result(count);
    for (Eigen::Index k = first; k < first + count; ++k) {
      const auto wave =
          Eigen::VectorXcd::NullaryExpr(n, [&](Eigen::Index j) { return roots_(j * k % n); });
      result(k - first) = signal_.cwiseProduct(wave).sum();
    }
    return result;
  }

 private:
  Eigen::VectorXcd signal_;
  Eigen::VectorXcd roots_;
};
