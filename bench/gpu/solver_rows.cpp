// Solves and decompositions beside the raw cuSOLVER calls. Those get a copy of the matrix, which
// they destroy, and a workspace that already exists, and then their `info` is read.
#include "gpu_bench.hpp"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <atomic>
#include <numeric>
#include <thread>

namespace bench {
namespace {

using namespace lazuli;

constexpr cudaDataType real = CUDA_R_32F;
constexpr const char* target = "ratio ≤ 1.05";

class RawSolver {
 public:
  explicit RawSolver(Index order) : n_(order) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle));
    handle_.reset(handle);
  }

  // These work in a(), on a copy of their argument.
  void potrf(const Matrix<float>& A) {
    factorise(A, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER, n_, real,
              a_.data(), n_, real);
  }

  void syevd(const Matrix<float>& A, Vector<float>& values) {
    factorise(A, cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, CUSOLVER_EIG_MODE_VECTOR,
              CUBLAS_FILL_MODE_LOWER, n_, real, a_.data(), n_, real, values.data(), real);
  }

  void gesvd(const Matrix<float>& A, Matrix<float>& U, Vector<float>& s, Matrix<float>& Vt) {
    constexpr signed char thin = 'S';
    factorise(A, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, thin, thin, n_, n_, real, a_.data(),
              n_, real, s.data(), real, U.data(), n_, real, Vt.data(), n_, real);
  }

  void gesv(const Matrix<float>& A, const Matrix<float>& B, Matrix<float>& X) {
    const auto getrf = [&](auto handle, auto options, auto... rest) {
      return cusolverDnXgetrf(handle, options, n_, n_, real, a_.data(), n_, swaps_.data(), real,
                              rest...);
    };
    const auto query = [&](auto handle, auto options, auto... rest) {
      return cusolverDnXgetrf_bufferSize(handle, options, n_, n_, real, a_.data(), n_, real,
                                         rest...);
    };
    factorise(A, query, getrf);
    copy(B, X);
    check(cusolverDnXgetrs(handle_.get(), nullptr, N, n_, X.cols(), real, a_.data(), n_,
                           swaps_.data(), real, X.data(), n_, info_on_device()));
  }

  void posv(const Matrix<float>& A, const Matrix<float>& B, Matrix<float>& X) {
    potrf(A);
    copy(B, X);
    check(cusolverDnXpotrs(handle_.get(), nullptr, CUBLAS_FILL_MODE_LOWER, n_, X.cols(), real,
                           a_.data(), n_, real, X.data(), n_, info_on_device()));
  }

  [[nodiscard]] const Matrix<float>& a() const { return a_; }

 private:
  int* info_on_device() { return reinterpret_cast<int*>(info_.data()); }

  static void copy(const Matrix<float>& from, Matrix<float>& to) {
    check(cudaMemcpyAsync(to.data(), from.data(), static_cast<std::size_t>(to.size()) * 4,
                          cudaMemcpyDeviceToDevice));
  }

  void factorise(const Matrix<float>& A, auto query, auto routine, auto... arguments) {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check(query(handle_.get(), nullptr, arguments..., &on_device, &on_host));
    if (const auto floats = static_cast<Index>(on_device / 4 + 1); work_.size() < floats) {
      work_ = Vector<float>(floats);
    }
    std::vector<std::byte> host_work(on_host);
    copy(A, a_);
    check(routine(handle_.get(), nullptr, arguments..., work_.data(), on_device, host_work.data(),
                  on_host, info_on_device()));
    int info = 0;
    check(cudaMemcpy(&info, info_on_device(), sizeof info, cudaMemcpyDeviceToHost));
    check(info);
  }

  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> handle_{nullptr,
                                                                           cusolverDnDestroy};
  Index n_;
  Matrix<float> a_{n_, n_};
  Vector<Index> swaps_ = zeros<Index>(n_);
  Scalar<float> info_;  // four bytes for an int
  Vector<float> work_;
};

void solve_rows(const GpuBench& gpu, Index n) {
  RawSolver raw(n);
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> S = A * A.t() + n * eye();
  for (const Index columns : {Index{1}, Index{16}, n}) {
    const Matrix<float> B = random_matrix(n, columns);
    Matrix<float> X;
    Matrix<float> R(n, columns);
    // A is not well conditioned, so solutions that round differently agree only in their residuals.
    const auto as_right = [&] { return (norm(A * X - B) <= 2 * norm(A * R - B)).value(); };
    const auto same = [&] { return agree(X, R); };
    gpu.compare({text("`solve(A, B)`, B is ", n, "×", columns), [&] { X = solve(A, B); },
                 "getrf, getrs", [&] { raw.gesv(A, B, R); }, as_right, 0, target});
    gpu.compare({text("`solve(spd(A), B)`, B is ", n, "×", columns), [&] { X = solve(spd(S), B); },
                 "potrf, potrs", [&] { raw.posv(S, B, R); }, same, 0, target});
    if (columns == 1) {
      const auto nearly_same = [&] { return (norm(X - R) < 0.01F * norm(R)).value(); };
      Matrix<float> W = A;
      W.row(7) *= 0x1p20F;
      const auto compare_lu = [&](const char* peculiarity) {
        gpu.compare({text("`solve(A, B)` with ", peculiarity, ", B is ", n, "×1"),
                     [&] { X = solve(W, B); }, "getrf, getrs", [&] { raw.gesv(W, B, R); },
                     nearly_same, 0, "ratio ≤ 1.03"});
      };
      compare_lu("a huge row");
      W = S;
      W.col(n - 1) = W.col(7) + 0x1p-11F * W.col(n - 1);
      W.row(n - 1) += W.row(7);
      compare_lu("a suspect pivot");
      Matrix<float> K = S;
      K.col(n - 1) = K.col(7) + 0.005F * K.col(n - 1);
      K.row(n - 1) = K.row(7) + 0.005F * K.row(n - 1);
      gpu.compare({text("`solve(spd(A), B)` with a suspect pivot, B is ", n, "×1"),
                   [&] { X = solve(spd(K), B); }, "potrf, potrs", [&] { raw.posv(K, B, R); },
                   nearly_same, 0, "ratio ≤ 1.03"});
    }
  }
}

// The mean of small statements, each with a wait, while another thread decomposes a matrix.
void other_thread_row(const Matrix<float>& A) {
  Vector<float> x = random_vector<float>(1000);
  const auto statements = [&](const std::function<bool(std::size_t)>& goes_on) {
    std::vector<double> times;
    while (goes_on(times.size())) {
      times.push_back(wall_micros([&] { require(sum(x % x).value() > 0, "a sum of squares"); }));
    }
    return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
  };
  const Scope own{Stream()};
  statements([](std::size_t done) { return done < 10; });
  const double alone = statements([](std::size_t done) { return done < 1000; });
  std::atomic<bool> is_running = true;
  const std::jthread other([&] {
    const Scope scope{Stream()};
    static_cast<void>(svd(A));
    is_running = false;
  });
  const double beside = statements([&](std::size_t done) { return done == 0 || is_running; });
  print({"`sum(x % x).value()` while another thread runs `svd`", beside, "alone", alone});
}

void svd_row(const GpuBench& gpu, Index n) {
  RawSolver raw(n);
  const Matrix<float> A = random_matrix(n, n);
  Svd<float> parts;
  Matrix<float> U(n, n);
  Vector<float> values(n);
  Matrix<float> Vt(n, n);
  const auto is_right = [&] {
    return agree(parts.s, values, 1000) && agree(parts.U * diagmat(parts.s) * parts.V.t(), A, 1000);
  };
  gpu.compare({text("`svd(A)`, order ", n), [&] { parts = svd(A); }, "gesvd",
               [&] { raw.gesvd(A, U, values, Vt); }, is_right, 0, "ratio ≤ 0.286"});
}

void decomposition_rows(const GpuBench& gpu) {
  constexpr Index n = 4096;
  RawSolver raw(n);
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> S = A * A.t() + n * eye();

  Cholesky<float> factor;
  gpu.compare({"`chol(A)`, order 4096", [&] { factor = chol(S); }, "potrf", [&] { raw.potrf(S); },
               [&] { return agree(factor.L(), trimat(raw.a(), lower)); }, 0, target});

  Eigh<float> spectrum;
  Vector<float> values(n);
  // The matrix is shifted first, so the vectors have other signs and roundings than syevd's own.
  const auto is_right = [&] {
    const Matrix<float>& V = spectrum.vectors;
    return agree(spectrum.values, values) && agree(S * V, V * diagmat(spectrum.values)) &&
           agree(V.t() * V, eye<float>(n));
  };
  gpu.compare({"`eigh(A)`, order 4096", [&] { spectrum = eigh(S); }, "syevd",
               [&] { raw.syevd(S, values); }, is_right, 0, target});
  svd_row(gpu, 1024);
  svd_row(gpu, n);
  other_thread_row(A.block(0, 0, n / 2, n / 2));
}

}  // namespace

void run_solver_rows() {
  const GpuBench gpu;
  print_heading("Solves");
  solve_rows(gpu, 1024);
  solve_rows(gpu, 4096);
  print_heading("Decompositions");
  decomposition_rows(gpu);
}

}  // namespace bench
