// Fourier transforms, filters and convolutions, beside cuFFT.
#include "gpu_bench.hpp"

#include <cufftXt.h>

namespace bench {
namespace {

using namespace lazuli;
using cfloat = std::complex<float>;

constexpr int points = 1 << 26;

// For `count` signals of these sizes, slowest first, without gaps or else interleaved.
class CufftPlan {
 public:
  CufftPlan(std::vector<int> sizes, int count, cufftType type, Layout layout = col_major) {
    int* extents = layout == col_major ? nullptr : sizes.data();
    check(cufftPlanMany(&handle_, static_cast<int>(sizes.size()), sizes.data(), extents, count, 1,
                        extents, count, 1, type, count));
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() { cufftDestroy(handle_); }

  void operator()(void* from, void* to, int direction = CUFFT_FORWARD) const {
    check(cufftXtExec(handle_, from, to, direction));
  }

 private:
  cufftHandle handle_{};
};

template <class R>
void filter_row(const GpuBench& gpu, int n, const char* target) {
  using E = std::complex<R>;
  constexpr bool is_float = std::same_as<R, float>;
  Matrix<E> X = random_matrix<E>(n, points / n);
  const Vector<E> h = random_vector<E>(n);
  const Vector<E> scaled = h / n;
  Matrix<E> ours;
  Matrix<E> theirs = X;
  const CufftPlan plan({n}, points / n, is_float ? CUFFT_C2C : CUFFT_Z2Z);
  gpu.compare({text("filter, n = ", n, is_float ? "" : ", double"),
               [&] { ours = idft(dft(X, per_col) % each_col(h), per_col); },
               "cuFFT, multiply, cuFFT",
               [&] {
                 plan(X.data(), theirs.data());
                 theirs = theirs % each_col(scaled);
                 plan(theirs.data(), theirs.data(), CUFFT_INVERSE);
               },
               [&] { return agree(ours, theirs); }, 2.0 * sizeof(E) * points, target});
}

// The same statement through cuFFT and passes.
void unfused_row(const GpuBench& gpu, const std::string& work, const auto& e, double bytes,
                 const char* target = "") {
  auto ours = eval(e);
  auto theirs = ours;
  gpu.compare({work, [&] { ours = e; }, "`Kernels::vendor`",
               [&] {
                 const Scope scope{Kernels::vendor};
                 theirs = e;
               },
               [&] { return agree(ours, theirs); }, bytes, target});
}

void fused_rows(const GpuBench& gpu) {
  constexpr int n = 1024;
  const Matrix<float> X = random_matrix(n, points / n);
  const Vector<float> w = random_vector<float>(n);
  const Vector<cfloat> h = random_vector<cfloat>(n / 2 + 1);
  const auto S = dft(X % each_col(w), per_col);
  unfused_row(gpu, "`pow(abs(S), 2)`, n = 1024", pow(abs(S), 2), 8.0 * points, "0.80 of copy");
  unfused_row(gpu, "`abs(S) % abs(S)`, n = 1024", abs(S) % abs(S), 8.0 * points, "0.80 of copy");
  unfused_row(gpu, "filter, real, n = 1024", irdft(rdft(X, per_col) % each_col(h), n, per_col),
              8.0 * points);
  const Matrix<cfloat> Z = random_matrix<cfloat>(points / n, n);
  unfused_row(gpu, "filter, `per_row`, n = 1024", idft(dft(Z, per_row) % each_row(w), per_row),
              16.0 * points);
}

// The baseline's signal is padded already, and its filter transformed.
void convolution_rows(const GpuBench& gpu) {
  constexpr int taps = 257;
  constexpr int padded = 67184640;  // the least length from there on without a prime factor above 7
  static_assert(padded >= points + taps - 1);
  const Vector<cfloat> h = random_vector<cfloat>(taps);
  const Vector<cfloat> response = dft(h, padded) / padded;
  Vector<cfloat> x = vstack(random_vector<cfloat>(points), zeros<cfloat>(padded - points));
  Vector<cfloat> ours;
  Vector<cfloat> theirs(padded);
  const CufftPlan plan({padded}, 1, CUFFT_C2C);
  gpu.compare({"`conv`, 257 taps", [&] { ours = conv(x.segment(0, points), h); },
               "a padded cuFFT round trip",
               [&] {
                 plan(x.data(), theirs.data());
                 theirs = theirs % response;
                 plan(theirs.data(), theirs.data(), CUFFT_INVERSE);
               },
               [&] { return agree(ours, theirs.segment(0, ours.size())); }, 16.0 * points,
               "ratio ≤ 0.333"});
  const Vector<float> samples = random_vector<float>(points);
  for (const int count : {3, 16, 257}) {
    unfused_row(gpu, text("`conv`, real, ", count, " taps"),
                conv(samples, random_vector<float>(count)), 8.0 * points);
  }
}

template <class E>
void plain_row(const GpuBench& gpu, const std::string& work, Index rows, Index cols,
               const CufftPlan& plan, const auto& transform, const char* target = "ratio ≤ 1.03") {
  Matrix<E> X = random_matrix<E>(rows, cols);
  Matrix<cfloat> ours = transform(X);
  Matrix<cfloat> theirs(ours.rows(), ours.cols());
  const auto bytes = static_cast<double>(X.size() * sizeof(E) + ours.size() * sizeof(cfloat));
  gpu.compare({work, [&] { ours = transform(X); }, "cuFFT", [&] { plan(X.data(), theirs.data()); },
               [&] { return agree(ours, theirs); }, X.size() > points / 2 ? bytes : 0, target});
}

void plain_rows(const GpuBench& gpu) {
  const auto by_columns = [](const auto& X) { return dft(X, per_col); };
  for (const int n : {1000, 1024, 8191, points}) {
    plain_row<cfloat>(gpu, text("`dft`, n = ", n), n, points / n, {{n}, points / n, CUFFT_C2C},
                      by_columns);
    plain_row<float>(gpu, text("`rdft`, n = ", n), n, points / n, {{n}, points / n, CUFFT_R2C},
                     [](const auto& X) { return rdft(X, per_col); });
  }
  plain_row<cfloat>(gpu, "`dft`, `per_row`, n = 1024", points / 1024, 1024,
                    {{1024}, points / 1024, CUFFT_C2C, row_major},
                    [](const auto& X) { return dft(X, per_row); });
  for (const auto& [rows, cols] : {std::pair{8192, 8192}, {6000, 11185}}) {
    plain_row<cfloat>(gpu, text("`dft2`, ", rows, "×", cols), rows, cols,
                      {{cols, rows}, 1, CUFFT_C2C}, [](const auto& X) { return dft2(X); });
  }
  plain_row<cfloat>(gpu, "one `dft` of 8192 points", 8192, 1, {{8192}, 1, CUFFT_C2C}, by_columns,
                    "at most 1 µs more");
}

void first_use_rows() {
  const auto row = [](const std::string& work, const auto& e) {
    auto result = eval(e);
    print({.work = "a new kernel: " + work,
           .micros = first_use_micros([&] { result = e; }).first,
           .target = "1 s"});
  };
  for (const int n : {1024, 4096}) {
    const Matrix<cfloat> X = random_matrix<cfloat>(n, 8);
    row(text("filter, n = ", n), idft(dft(X, per_col) % each_col(X.col(0)), per_col));
  }
  const Matrix<float> X = random_matrix(1024, 8);
  row("`pow(abs(S), 2)`", pow(abs(dft(X % each_col(X.col(0)), per_col)), 2));
}

}  // namespace

void member_transform_rows(const GpuBench& gpu) {
  for (const int n : {64, 512}) {
    const int count = points / (n * n);
    Batch<cfloat> Q = randn<cfloat>(count, n, n);
    Batch<cfloat> ours;
    Batch<cfloat> theirs = Q;
    const auto row = [&](const char* work, const auto& e, const CufftPlan& plan) {
      gpu.compare({text(work, ", members of ", n, "×", n), [&] { ours = e; }, "cuFFT",
                   [&] { plan(Q.data(), theirs.data()); },
                   [&] { return agree(ours[count - 1], theirs[count - 1]); },
                   2.0 * sizeof(cfloat) * points, "ratio ≤ 1.03"});
    };
    row("`dft(Q, per_col)`", dft(Q, per_col), CufftPlan({n}, points / n, CUFFT_C2C));
    row("`dft2(Q)`", dft2(Q), CufftPlan({n, n}, count, CUFFT_C2C));
  }
}

void run_transform_rows() {
  const GpuBench gpu;
  print_heading("Fused transforms of 2²⁶ points");
  for (const int n : {64, 256, 1024, 4096}) {
    filter_row<float>(gpu, n, "ratio ≤ 0.417");
  }
  filter_row<double>(gpu, 1024, "");
  fused_rows(gpu);
  convolution_rows(gpu);
  first_use_rows();
  print_heading("Plain transforms of 2²⁶ points");
  plain_rows(gpu);
}

}  // namespace bench
