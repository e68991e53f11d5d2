// Timing, data and checking for the GPU rows.
#pragma once

#include "report.hpp"

#include <lazuli/lazuli.hpp>

#include <cublas_v2.h>

#include <memory>
#include <random>

namespace bench {

using lazuli::Index;
using Work = std::function<void()>;

// For the status of any CUDA library, where 0 is success.
template <class Status>
void check(Status status) {
  if (status != Status{}) {
    throw std::runtime_error(text("a CUDA call failed with status ", static_cast<int>(status)));
  }
}

// From -1 to 1.
template <lazuli::Element T>
lazuli::Vector<T> random_vector(Index size) {
  static std::minstd_rand generator;  // NOLINT(cert-msc32-c, cert-msc51-cpp): runs must repeat
  const auto draw = [] { return static_cast<double>(generator()) * 0x1p-30 - 1; };
  std::vector<T> host(static_cast<std::size_t>(size));
  for (T& element : host) {
    element = lazuli::detail::narrow<T>({draw(), lazuli::detail::is_complex_v<T> ? draw() : 0});
  }
  return lazuli::Vector<T>(host);
}

// In the 2-norm, on the host.
template <lazuli::Expression A, lazuli::Expression B>
bool agree(const A& actual, const B& expected) {
  const auto ours = actual.to_host();
  const auto theirs = expected.to_host();
  double difference = 0;
  double size = 0;
  for (std::size_t k = 0; k < ours.size(); ++k) {
    difference += std::norm(ours[k] - theirs[k]);
    size += std::norm(theirs[k]);
  }
  const double tolerance =
      100 * std::numeric_limits<lazuli::detail::Real<typename A::value_type>>::epsilon();
  return size > 0 && difference <= tolerance * tolerance * size;
}

struct Comparison {
  std::string work;
  Work ours;
  std::string baseline;
  Work theirs;
  std::function<bool()> results_agree;  // called after one run of each
  double bytes = 0;                     // the fewest that the work must move, if that is its limit
  std::string target = {};
};

class GpuBench {
 public:
  GpuBench();

  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  void compare(const Comparison& comparison) const;

 private:
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
  double copy_bytes_per_micro_ = 0;
};

}  // namespace bench
