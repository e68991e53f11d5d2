// Whole solves by conjugate gradients, over the number of their steps.
#include "sparse_matrices.hpp"

#include <cstdio>

namespace bench {
namespace {

using namespace lazuli;

// It has none without CuPy, or outside the root of the repository.
std::optional<double> micros_in_cupy(Index side, Index steps) {
  const std::string command = text("python3 bench/cupy_cg.py ", side, ' ', steps, " 2>/dev/null");
  // NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): the command has only numbers in it
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  std::array<char, 64> line{};
  return pipe && std::fgets(line.data(), line.size(), pipe.get()) != nullptr
             ? std::optional(std::stod(line.data()))
             : std::nullopt;
}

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
  row.baseline_micros = micros_in_cupy(side, found.iterations);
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
