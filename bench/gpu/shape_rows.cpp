// Solves whose shape allows a faster method than the vendor's dense one.
#include "gpu_bench.hpp"

#include <cuda_runtime_api.h>
#include <cusparse.h>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace bench {
namespace {

using namespace lazuli;

// gtsv2 gets a copy of the right sides, which it overwrites. The matrix needs pivoting.
void tridiagonal_row(const GpuBench& gpu, int n, int columns, const char* target) {
  cusparseHandle_t made = nullptr;
  check(cusparseCreate(&made));
  const std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle{made, cusparseDestroy};
  const auto is_odd = mod(arange<Index>(n), 2);
  const Vector<float> below = (random_vector<float>(n) + 4 * is_odd) % (arange<Index>(n) > 0);
  const Vector<float> main = random_vector<float>(n);
  const Vector<float> above =
      (random_vector<float>(n) + 4 - 4 * is_odd) % (arange<Index>(n) < n - 1);
  const Matrix<float> B = random_matrix(n, columns);
  Matrix<float> X;
  Matrix<float> R = B;
  const auto call = [&](auto routine, auto last) {
    check(routine(made, n, columns, below.data(), main.data(), above.data(), R.data(), n, last));
  };
  std::size_t bytes = 0;
  call(cusparseSgtsv2_bufferSizeExt, &bytes);
  Vector<float> work(static_cast<Index>(bytes / 4 + 1));
  const auto A = tridiag(below.segment(1, n - 1), main, above.segment(0, n - 1));
  gpu.compare({text("`tridiag`, order ", n, ", right sides: ", columns), [&] { X = solve(A, B); },
               "gtsv2",
               [&] {
                 R = B;
                 call(cusparseSgtsv2, work.data());
               },
               [&] { return agree(X, R); }, 4.0 * n * (3 + 2 * columns), target});
}

void wide_band_row(const GpuBench& gpu, int n, int width, const char* target) {
  Matrix<double> diagonals = random_matrix<double>(2 * width + 1, n);
  diagonals.row(width) += 2 * width;
  const Vector<double> b = random_vector<double>(n);
  Vector<double> x;
  const std::string work = text("`gbmat` of doubles, ", width, " diagonals a side, order ", n);
  std::vector<double> factors = pad(diagonals, width, 0, 0, 0).to_host();
  std::vector<double> expected = b.to_host();
  std::vector<lapack_int> swaps(static_cast<std::size_t>(n));
  const double on_the_host = wall_micros([&] {
    require(LAPACKE_dgbsv_work(LAPACK_COL_MAJOR, n, width, width, 1, factors.data(), 3 * width + 1,
                               swaps.data(), expected.data(), n) == 0,
            work);
  });
  Row row = gpu.measure({work, [&] { x = solve(gbmat(diagonals, n, width, width), b); },
                         "gbsv on the host", [] {},
                         [&] { return agree(x, Vector<double>(expected)); }, 0, target});
  row.baseline_micros = on_the_host;
  print(row);
}

// `work` leaves its result in its argument.
template <class E>
void beside_vendor(const GpuBench& gpu, const std::string& name, const std::string& target,
                   const std::function<void(Matrix<E>&)>& work) {
  Matrix<E> ours;
  Matrix<E> theirs;
  const auto by_vendor = [&] {
    const Scope scope{Kernels::vendor};
    work(theirs);
  };
  gpu.compare({name, [&] { work(ours); }, "`Kernels::vendor`", by_vendor,
               [&] { return agree(ours, theirs, 3000); }, 0, target, Rounds::few});
}

std::string times_as_fast(double factor) {
  return text("ratio ≤ ", std::round(1000 / factor) / 1000);
}

template <class E>
void fit_row(const GpuBench& gpu, Index rows, Index cols, const std::string& target) {
  const Matrix<E> A = random_matrix<E>(rows, cols);
  const Matrix<E> b = A * random_matrix<E>(cols, 1) + random_matrix<E>(rows, 1);
  beside_vendor<E>(gpu, text("Least squares, ", rows, "×", cols, sizeof(E) == 8 ? ", double" : ""),
                   target, [&](Matrix<E>& x) { x = solve(A, b); });
}

void tall_rows(const GpuBench& gpu) {
  constexpr Index rows = 1 << 20;
  for (const auto [cols, in_float, in_double, with_q] :
       {std::array{16, 40, 15, 20}, {64, 15, 6, 6}, {256, 4, 3, 3}}) {
    fit_row<float>(gpu, rows, cols, times_as_fast(in_float));
    fit_row<double>(gpu, rows, cols, times_as_fast(in_double));
    const Matrix<float> A = random_matrix(rows, cols);
    beside_vendor<float>(gpu, text("`qr` with `Q`, ", rows, "×", cols), times_as_fast(with_q),
                         [&](Matrix<float>& sizes) {
                           const Matrix<float> Q = qr(A).Q();
                           sizes = abs(Q.row(7));
                         });
    beside_vendor<float>(gpu, text("`svd`, ", rows, "×", cols), times_as_fast(with_q),
                         [&](Matrix<float>& s) { s = svd(A).s; });
  }
}

void square_rows(const GpuBench& gpu) {
  for (const Index n : {16, 33, 64, 128}) {
    const Matrix<float> A = random_matrix(n, n) + n * flipud(eye<float>(n));
    const Matrix<float> b = random_matrix(n, 1);
    beside_vendor<float>(gpu, text("`solve(A, b)`, order ", n), times_as_fast(3),
                         [&](Matrix<float>& x) { x = solve(A, b); });
  }
  for (const Index n : {8192, 16384}) {
    const Matrix<float> S = random_matrix(n, n) + n * eye();
    beside_vendor<float>(gpu, text("`chol`, order ", n), n > 8192 ? times_as_fast(1.4) : as_fast,
                         [&](Matrix<float>& row) { row = chol(S).L().row(n - 1); });
  }
  const Matrix<float> L = random_matrix(8192, 8192) + 512 * eye();
  beside_vendor<float>(gpu, "`solve(trimat(L, lower), B)`, both 8192²", times_as_fast(1.7),
                       [&](Matrix<float>& X) { X = solve(trimat(L, lower), L); });
}

}  // namespace

void run_shape_rows() {
  const GpuBench gpu;
  print_heading("Solves with bands");
  tridiagonal_row(gpu, 1 << 24, 1, "ratio ≤ 0.4");
  tridiagonal_row(gpu, 4096, 4096, "ratio ≤ 0.02");
  tridiagonal_row(gpu, 1 << 14, 1, as_fast);
  wide_band_row(gpu, 1 << 22, 8, "ratio ≤ 0.1");
  wide_band_row(gpu, 1 << 16, 100, "");
  print_heading("Tall matrices");
  tall_rows(gpu);
  print_heading("Small and large matrices");
  square_rows(gpu);
}

}  // namespace bench
