#include "accuracy.hpp"

#include <cuda_runtime_api.h>

namespace support {

using namespace lazuli;

namespace {

// Each element's error is a share of that element of abs(A)*abs(B), in units of 2^-24.
struct ProductError {
  double worst;
  double typical;  // the root mean square
};

ProductError error_of(const Matrix<float>& C, const FloatFactors& factors) {
  const Matrix<double> A = cast<double>(factors.A);
  const Matrix<double> B = cast<double>(factors.B);
  const Matrix<double> errors = 0x1p24 * abs(cast<double>(C) - A * B) / (abs(A) * abs(B));
  return {max(errors).value(), sqrt(mean(errors % errors)).value()};
}

}  // namespace

std::vector<FloatFactors> straining_factors(Index rows, Index cols, Index depth) {
  const Matrix<float> A = randn<float>(rows, depth, Seed{1});
  const Matrix<float> B = randn<float>(depth, cols, Seed{2});
  const auto spread = [](const Matrix<float>& X, float least, float most) -> Matrix<float> {
    return X % pow(2, floor(least + (most - least) * randu<float>(X.rows(), X.cols(), Seed{3})));
  };
  const Vector<float> signs = 1 - 2 * cast<float>(linspace<float>(0, 1, depth) > 0.5F);
  return {{"signed", A, B},
          {"positive", abs(A), abs(B)},
          {"nearly constant", 1 + A / 1024, 1 + B / 1024},
          {"cancelling", (100 + A) % each_row(signs), 100 + B},
          {"any exponents", spread(A, -50, 50), spread(B, -50, 50)},
          {"huge times tiny", A * 0x1p125F, B * 0x1p-125F},
          {"near overflow", A * 0x1p58F, B * 0x1p57F},
          {"near underflow", A * 0x1p-61F, B * 0x1p-61F},
          {"subnormal", A * 0x1p-135F, B * 0x1p100F},
          {"some tiny", spread(A, -149, 0), B}};
}

void check_accuracy(const FloatFactors& factors) {
  const auto& [name, A, B] = factors;
  INFO(name, ", ", A.rows(), "×", A.cols(), " by ", B.cols());
  Matrix<float> C;
  CHECK(is_tiled(run(C, A * B)));
  const ProductError ours = error_of(C, factors);
  const Scope scope{Kernels::vendor};
  const ProductError theirs = error_of(A * B, factors);
  CHECK(ours.worst <= static_cast<double>(A.cols()));
  CHECK(ours.typical <= theirs.typical);
}

bool is_tiled(const Plan& plan) {
  return plan.source().find("matmul::multiply_") != std::string::npos;
}

bool has_product_kernel() {
  int major = 0;
  REQUIRE(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor,
                                 default_device().index()) == cudaSuccess);
  const bool has_it = major == 9;
  if (!has_it) {
    skip("the product kernel needs compute capability 9.0");
  }
  return has_it;
}

}  // namespace support
