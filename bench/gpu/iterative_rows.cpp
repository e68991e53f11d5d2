// Whole solves by conjugate gradients, over the number of their steps.
#include "python.hpp"
#include "sparse_matrices.hpp"

namespace bench {
namespace {

using namespace lazuli;

void step_row(const GpuBench& gpu, Index side, double tolerance, const std::string& target) {
  const Sparse<double> S = laplacian<double>(side);
  const Vector<double> b = S * random_vector<double>(S.rows());
  Solution<double> found;
  const auto jacobi = preconditioned_by(inv(diagmat(S.diag())));
  const Work solve = [&] { found = cg(S, b, {.tolerance = tolerance}, jacobi); };
  solve();
  // A step reads the matrix once. Its three passes move 2, 4 and 6 vectors at the least.
  const Index bytes = 12 * S.nonzeros() + (4 + 8 * 12) * S.rows();
  const auto steps = static_cast<double>(found.iterations);
  Row row = gpu.measure(
      {text("A step of `cg`, Laplacian on ", side, "², of ", found.iterations), solve, "CuPy",
       [] {}, [&] { return (norm(b - S * found.x) <= 1.01 * tolerance * norm(b)).value(); },
       side > 1024 ? steps * static_cast<double>(bytes) : 0, target});
  row.micros /= steps;
  row.baseline_micros = printed_by(text("cupy_cg.py ", side, ' ', found.iterations), 1).front();
  print(row);
}

}  // namespace

void run_iterative_rows() {
  const GpuBench gpu;
  print_heading("Iterative solvers");
  step_row(gpu, 4096, 1e-6, "of copy ≥ 0.85; ratio ≤ 0.714");
  step_row(gpu, 256, 1e-12, "12 µs");
}

}  // namespace bench
