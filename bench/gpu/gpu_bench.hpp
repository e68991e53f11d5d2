// Timing, data and checking for the GPU rows.
#pragma once

#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#include <cublas_v2.h>

#include <memory>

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

// From -1 to 1 in the real part.
template <lazuli::Element E>
lazuli::Vector<E> random_vector(Index size) {
  return 2 * lazuli::randu<E>(size) - 1;
}

template <lazuli::Element E = float>
lazuli::Matrix<E> random_matrix(Index rows, Index cols) {
  return 2 * lazuli::randu<E>(rows, cols) - 1;
}

// In the 2-norm, to within a number of roundings in float, or in double if the elements are that.
template <lazuli::Expression A, lazuli::Expression B>
bool agree(const A& actual, const B& expected, double roundings = 100) {
  const bool is_double =
      lazuli::detail::is_double_precision(lazuli::detail::element_type_of<typename A::value_type>);
  const double tolerance = roundings * (is_double ? 0x1p-52 : 0x1p-23);
  return (norm(expected) > 0 && norm(actual - expected) <= tolerance * norm(expected)).value();
}

// cuBLAS takes its scalars by address.
inline constexpr float zero = 0;
inline constexpr float one = 1;
inline constexpr float two = 2;
inline constexpr float minus_one = -1;
inline constexpr auto N = CUBLAS_OP_N;
inline constexpr auto T = CUBLAS_OP_T;

inline constexpr const char* as_fast = "ratio ≤ 1.02";

// A sweep, or a baseline that takes long, is timed in fewer rounds.
enum class Rounds : std::uint8_t { few = 3, many = 15 };

struct Comparison {
  std::string work;
  Work ours;
  std::string baseline;
  Work theirs;
  std::function<bool()> results_agree;  // called after one run of each
  double bytes = 0;                     // the fewest that the work must move, if that is its limit
  std::string target = {};
  Rounds rounds = Rounds::many;
};

// Work that has no vendor's call beside it.
struct Timing {
  std::string work;
  Work ours;
  std::function<bool()> is_right;  // called after one run
  double bytes = 0;
  std::string target = {};
};

class GpuBench {
 public:
  using View = lazuli::MatrixView<const float>;

  GpuBench();

  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  [[nodiscard]] Row measure(const Comparison& comparison) const;
  void compare(const Comparison& comparison) const { print(measure(comparison)); }
  void time(const Timing& timing) const;

  // R = alpha*op(A) + beta*B
  void geam(cublasOperation_t op, const float& alpha, const View& A, const float& beta,
            const View& B, const lazuli::MatrixView<float>& R) const;

 private:
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
  double copy_bytes_per_micro_ = 0;
};

// When its kernels are new, and when they are in the disk cache.
std::pair<double, double> first_use_micros(const Work& statement);

void elementwise_rows(const GpuBench& gpu);
void member_transform_rows(const GpuBench& gpu);
void reduction_rows(const GpuBench& gpu);

}  // namespace bench
