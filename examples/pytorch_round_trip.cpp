// The C++ half of pytorch_round_trip.py: a tensor comes in, and another goes out, without a copy.
#include <lazuli/dlpack.hpp>

#include <iostream>

using namespace lazuli;

// Centres the tensor's columns in place, and gives their covariance; or null.
extern "C" DLManagedTensor* centre_and_covary(DLManagedTensor* tensor) try {
  const MatrixView<float> X = view<float>(tensor);
  X -= each_row(mean(X, per_col));
  return to_dlpack(eval(X.t() * X / (X.rows() - 1)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return nullptr;
}
