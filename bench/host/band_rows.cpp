// Solves with bands on the CPU, beside LAPACK's drivers. Those get a copy of the band and of the
// right side, which they destroy, and they neither scale nor test the pivots.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace bench {
namespace {

using namespace lazuli;

// `driver` solves in place, and returns its info.
void band_row(const std::string& matrix, const Expression auto& A, int columns, const char* routine,
              const std::function<int(double*)>& driver) {
  const std::string work = text(matrix, ", order ", A.rows(), ", right sides: ", columns);
  const Matrix<double> B = randn<double>(A.rows(), columns);
  Matrix<double> ours;
  Matrix<double> theirs;
  const auto by_driver = [&] {
    theirs = B;
    require(driver(theirs.data()) == 0, work);
  };
  const auto [micros, baseline] = in_turns(
      5, [&] { return wall_micros([&] { ours = solve(A, B); }); },
      [&] { return wall_micros(by_driver); });
  require((norm(ours - theirs) < 1e-12 * norm(theirs)).value(), work);
  print({work, micros, routine, baseline});
}

void tridiagonal_row(int n, int columns) {
  const Matrix<double> given = randu<double>(n, 3) + 2 * each_row(arange<Index>(3) == 1);
  Matrix<double> work = given;
  band_row("`tridiag`",
           tridiag(given.col(0).segment(0, n - 1), given.col(1), given.col(2).segment(0, n - 1)),
           columns, "gtsv", [&](double* b) {
             work = given;
             return LAPACKE_dgtsv_work(LAPACK_COL_MAJOR, n, columns, work.col(0).data(),
                                       work.col(1).data(), work.col(2).data(), b, n);
           });
}

void wider_rows(int n, int width, int columns) {
  Matrix<double> given = randu<double>(2 * width + 1, n);
  given.row(width) += 2 * width;
  Matrix<double> work(given.rows() + width, n);
  std::vector<lapack_int> swaps(static_cast<std::size_t>(n));
  band_row(text("`gbmat`, ", width, " diagonals a side"), gbmat(given, n, width, width), columns,
           "gbsv", [&](double* b) {
             work.block(width, 0, given.rows(), n) = given;
             return LAPACKE_dgbsv_work(LAPACK_COL_MAJOR, n, width, width, columns, work.data(),
                                       3 * width + 1, swaps.data(), b, n);
           });
  const Matrix<double> half = given.block(width, 0, width + 1, n);
  work = half;
  band_row(text("`spd(sbmat)`, ", width, " diagonals a side"), spd(sbmat(half, lower)), columns,
           "pbsv", [&](double* b) {
             work = half;
             return LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', n, width, columns, work.data(),
                                       width + 1, b, n);
           });
}

}  // namespace

void run_band_rows() {
  const Scope scope{Device::cpu()};
  print_heading("Bands of doubles");
  tridiagonal_row(1 << 22, 1);
  tridiagonal_row(4096, 4096);
  wider_rows(1 << 22, 8, 1);
  wider_rows(1 << 16, 100, 1);
  wider_rows(4096, 8, 256);
}

}  // namespace bench
