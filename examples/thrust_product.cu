// A row-major product straight over Thrust's memory: one gemm, and no copies.
#include "verdict.hpp"

#include <lazuli/thrust.hpp>

using namespace lazuli;

namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

RowMajor index_sums(Index rows, Index cols) {
  RowMajor sums(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      sums(i, j) = static_cast<float>(i + j);
    }
  }
  return sums;
}

}  // namespace

int main() try {
  const RowMajor d = index_sums(5, 8);
  const RowMajor e = index_sums(8, 2);
  const thrust::device_vector<float> d_memory(d.data(), d.data() + d.size());
  const thrust::device_vector<float> e_memory(e.data(), e.data() + e.size());
  thrust::device_vector<float> f_memory(d.rows() * e.cols());

  const auto D = matrix_view(d_memory.data().get(), 5, 8, row_major);
  const auto E = matrix_view(e_memory.data().get(), 8, 2, row_major);
  const auto F = matrix_view(f_memory.data().get(), 5, 2, row_major);
  std::cout << explain(F, D * E);
  F = D * E;
  std::cout << F << '\n';

  // Thrust reads the result with no synchronising: both use CUDA's default stream.
  RowMajor f(5, 2);
  thrust::copy(f_memory.begin(), f_memory.end(), f.data());
  Verdict verdict;
  verdict.check("D*E", relative_error(f.cast<double>(), d.cast<double>() * e.cast<double>()), 0);

  // A whole vector is a column.
  view(f_memory) *= 2;
  verdict.check("2*F", view(std::as_const(f_memory)),
                2 * f.reshaped<Eigen::RowMajor>().cast<double>());
  return verdict.exit_code();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
