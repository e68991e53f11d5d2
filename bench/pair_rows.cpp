// Huge products and tables of distances that are only reduced.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

// The usual way to get distances from a vendor's product. It loses digits far from the origin.
auto expanded_sqdist(const Matrix<float>& X, const Matrix<float>& Y) {
  return -2 * X * Y.t() + each_col(sum(X % X, per_row)) + each_row(sum(Y % Y, per_row));
}

// The baseline stores its product, in blocks if that is huge.
void pair_row(const GpuBench& gpu, const std::string& work, const Expression auto& formula,
              const Expression auto& by_product, const char* target) {
  auto ours = eval(formula);
  auto theirs = ours;
  gpu.compare({work, [&] { ours = formula; }, "cuBLAS and a pass",
               [&] {
                 const Scope scope{Kernels::vendor};
                 theirs = by_product;
               },
               [&] { return agree(cast<float>(ours), cast<float>(theirs), 1e5); }, 0, target});
}

void k_means_rows(const GpuBench& gpu) {
  constexpr Index k = 256;
  const Matrix<float> X = randn<float>(1 << 20, 32);
  const Matrix<float> centres = X.block(0, 0, k, X.cols());
  pair_row(gpu, "the nearest of 256 centres, 2²⁰ × 32", argmin(sqdist(X, centres), per_row),
           argmin(expanded_sqdist(X, centres), per_row), "520 µs");

  Vector<Index> labels(X.rows());
  Matrix<float> moved(k, X.cols());
  const Graph step = capture([&] {
    labels = argmin(sqdist(X, centres), per_row);
    moved = sum_by(X, labels, k) / each_col(bincount(labels, k));
  });
  gpu.time(
      {"a whole step of k-means on the same", step,
       [&] { return agree(moved.t() * cast<float>(bincount(labels, k)), sum(X, per_col), 1e4); }, 0,
       "750 µs"});
}

void kernel_row(const GpuBench& gpu, Index points, Index depth, const char* target) {
  const Matrix<float> X = randn<float>(points, depth) / std::sqrt(depth);
  const Vector<float> v = random_vector<float>(points);
  pair_row(gpu, text("`exp(-sqdist(X, X))*v`, ", points, " × ", depth), exp(-sqdist(X, X)) * v,
           exp(-expanded_sqdist(X, X)) * v, target);
}

void factorisation_rows(const GpuBench& gpu) {
  const Matrix<float> V = randu<float>(20000, 10000);
  const Matrix<float> W = randu<float>(V.rows(), 32);
  const Matrix<float> H = randu<float>(32, V.cols());
  pair_row(gpu, "`norm(V - W*H)`, 20,000 × 10,000, rank 32", norm(V - W * H), norm(V - W * H),
           "500 µs");
}

}  // namespace

void run_pair_rows() {
  const GpuBench gpu;
  print_heading("Products that are only reduced");
  k_means_rows(gpu);
  kernel_row(gpu, 200000, 8, "45 ms");
  kernel_row(gpu, 32768, 64, "2200 µs");
  factorisation_rows(gpu);
}

}  // namespace bench
