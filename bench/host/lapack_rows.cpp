// The CPU back end beside the direct calls. Those get a copy of the matrix, which they destroy.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#include <cblas.h>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include <algorithm>

namespace bench {
namespace {

using namespace lazuli;

template <class T>
class Systems {
 public:
  explicit Systems(int order) : n_(order) {}

  void gemm() {
    Matrix<T> C;
    compare(
        "A*B", "gemm", [&] { C = A_ * S_; },
        [&] {
          either(cblas_sgemm, cblas_dgemm)(CblasColMajor, CblasNoTrans, CblasNoTrans, n_, n_, n_, 1,
                                           A_.data(), n_, S_.data(), n_, 0, a_.data(), n_);
          return 0;
        },
        [&] { return agree(C, a_); });
  }

  void gesv() {
    Vector<T> x;
    std::vector<lapack_int> swaps(static_cast<std::size_t>(n_));
    compare(
        "solve(A, b)", "gesv", [&] { x = solve(A_, S_.col(0)); },
        [&] {
          std::copy_n(S_.data(), n_, line_.data());
          return either(LAPACKE_sgesv, LAPACKE_dgesv)(layout, n_, 1, copy_of(A_), n_, swaps.data(),
                                                      line_.data(), n_);
        },
        [&] { return agree(x, line_); });
  }

  void potrf() {
    Cholesky<T> factor;
    compare(
        "chol(A)", "potrf", [&] { factor = chol(S_); },
        [&] { return either(LAPACKE_spotrf, LAPACKE_dpotrf)(layout, 'L', n_, copy_of(S_), n_); },
        [&] { return agree(factor.L(), trimat(a_, lower)); });
  }

  void geqrf() {
    Qr<T> factors;
    compare(
        "qr(A)", "geqrf", [&] { factors = qr(A_); },
        [&] {
          return either(LAPACKE_sgeqrf, LAPACKE_dgeqrf)(layout, n_, n_, copy_of(A_), n_,
                                                        line_.data());
        },
        [&] { return agree(factors.R(), trimat(a_, upper)); });
  }

  void syevd() {
    Eigh<T> spectrum;
    compare(
        "eigh(A)", "syevd", [&] { spectrum = eigh(S_); },
        [&] {
          return either(LAPACKE_ssyevd, LAPACKE_dsyevd)(layout, 'V', 'L', n_, copy_of(S_), n_,
                                                        line_.data());
        },
        [&] { return agree(spectrum.values, line_); });
  }

  void gesdd() {
    Svd<T> parts;
    Matrix<T> U(n_, n_);
    Matrix<T> Vt(n_, n_);
    compare(
        "svd(A)", "gesdd", [&] { parts = svd(A_); },
        [&] {
          return either(LAPACKE_sgesdd, LAPACKE_dgesdd)(layout, 'S', n_, n_, copy_of(A_), n_,
                                                        line_.data(), U.data(), n_, Vt.data(), n_);
        },
        [&] { return agree(parts.s, line_); });
  }

 private:
  static constexpr bool is_float = std::same_as<T, float>;
  static constexpr int layout = LAPACK_COL_MAJOR;

  static auto either(auto for_float, auto for_double) {
    return std::get<is_float ? 0 : 1>(std::pair{for_float, for_double});
  }

  static bool agree(const auto& actual, const auto& expected) {
    return (norm(actual - expected) < (is_float ? 1e-3 : 1e-11) * norm(expected)).value();
  }

  T* copy_of(const Matrix<T>& matrix) {
    std::copy_n(matrix.data(), matrix.size(), a_.data());
    return a_.data();
  }

  void compare(const char* statement, const char* routine, const std::function<void()>& ours,
               const std::function<int()>& direct, const std::function<bool()>& results_agree) {
    const std::string work = text('`', statement, "`, ", is_float ? "float" : "double", ", ", n_,
                                  "², ", threads_in_words());
    const auto theirs = [&] { require(direct() == 0, work); };
    const int rounds = static_cast<int>(std::clamp(3e5 / wall_micros(ours), 1.0, 21.0));
    const auto [micros, baseline] =
        in_turns(rounds, [&] { return wall_micros(ours); }, [&] { return wall_micros(theirs); });
    require(results_agree(), work);
    print({work, micros, routine, baseline, {}, "ratio ≤ 1.15"});
  }

  int n_;
  Matrix<T> A_ = randn<T>(n_, n_);
  Matrix<T> S_ = A_ * A_.t() + n_ * eye();
  Matrix<T> a_{n_, n_};
  Vector<T> line_ = zeros<T>(n_);
};

template <class T>
void rows_of() {
  for (const int n : {1000, 2000}) {
    Systems<T> systems(n);
    systems.gemm();
    systems.gesv();
    systems.potrf();
    systems.geqrf();
    systems.syevd();
    systems.gesdd();
  }
}

}  // namespace

void run_lapack_rows() {
  const Scope scope{Device::cpu()};
  LAPACKE_set_nancheck(0);
  print_heading("Beside CBLAS and LAPACKE");
  on_one_thread_and_all([] {
    rows_of<float>();
    rows_of<double>();
  });
}

}  // namespace bench
