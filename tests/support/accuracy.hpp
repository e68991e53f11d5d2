// Data that strains a float product, and its error beside the same product in double.
#pragma once

#include "support.hpp"

namespace support {

struct FloatFactors {
  std::string name;
  lazuli::Matrix<float> A;
  lazuli::Matrix<float> B;
};

// Signed, positive and cancelling data, with any exponents, and at both ends of the range.
std::vector<FloatFactors> straining_factors(Index rows, Index cols, Index depth);

// The error of A*B is within float's bound, and no larger than cuBLAS's.
void check_accuracy(const FloatFactors& factors);

// Whether it uses the product kernel for the tensor cores.
bool is_tiled(const lazuli::Plan& plan);

// If the GPU is not one that has that kernel, the test is reported as skipped.
bool has_product_kernel();

}  // namespace support
