// Each statement, through the public interface, beside the vendor calls that an expert would write.
#include "gpu_bench.hpp"

#include <cufft.h>

#include <cstdlib>
#include <filesystem>

namespace bench {
namespace {

using namespace lazuli;

constexpr auto N = CUBLAS_OP_N;
constexpr auto T = CUBLAS_OP_T;
constexpr float zero = 0;
constexpr float one = 1;
constexpr float two = 2;
constexpr float minus_one = -1;
constexpr const char* as_fast = "ratio ≤ 1.02";

Matrix<float> random_matrix(Index rows, Index cols) {
  const Vector<float> elements = random_vector<float>(rows * cols);
  return matrix_view(elements.data(), rows, cols);
}

void sum_row(const GpuBench& gpu, const std::string& size, int m, int n,
             const std::string& target) {
  const Matrix<float> A = random_matrix(m, n);
  const Matrix<float> B = random_matrix(m, n);
  Matrix<float> C;
  Matrix<float> R(m, n);
  gpu.compare({"`2*A + B`, " + size, [&] { C = 2 * A + B; }, "cublasSgeam",
               [&] {
                 check(cublasSgeam(gpu.blas(), N, N, m, n, &two, A.data(), m, &one, B.data(), m,
                                   R.data(), m));
               },
               [&] { return agree(C, R); }, m * n > 1 << 20 ? 12.0 * m * n : 0, target});
}

void elementwise_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  constexpr double bytes = 4.0 * n * n;
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> B = random_matrix(n, n);
  const Matrix<float> D = random_matrix(n, n);
  const Matrix<float> E = random_matrix(n, n);
  Matrix<float> C;
  Matrix<float> R(n, n);
  const auto same = [&] { return agree(C, R); };
  const auto geam = [&](cublasOperation_t op_a, const float& alpha, const Matrix<float>& a,
                        const float& beta, const Matrix<float>& b) {
    check(cublasSgeam(gpu.blas(), op_a, N, n, n, &alpha, a.data(), n, &beta, b.data(), n, R.data(),
                      n));
  };
  const auto unfused = [&](cublasOperation_t op_b) {
    check(cublasSdgmm(gpu.blas(), CUBLAS_SIDE_LEFT, n * n, 1, D.data(), n * n, E.data(), 1,
                      R.data(), n * n));
    geam(N, two, A, minus_one, R);
    geam(op_b, one, B, one, R);
  };

  gpu.compare({"`A.t()`, 8192²", [&] { C = A.t(); }, "cublasSgeam",
               [&] { geam(T, one, A, zero, R); }, same, 2 * bytes, as_fast});
  gpu.compare({"`2*A + B - D%E`, 8192²", [&] { C = 2 * A + B - D % E; }, "dgmm, geam, geam",
               [&] { unfused(N); }, same, 5 * bytes, "0.97 of copy"});
  gpu.compare({"`2*A + B.t() - D%E`, 8192²", [&] { C = 2 * A + B.t() - D % E; }, "dgmm, geam, geam",
               [&] { unfused(T); }, same, 5 * bytes});

  const auto x = A.col(0);
  const auto y = A.col(1);
  R = C;
  gpu.compare(
      {"`C += 2*x*y.t()`, 8192²", [&] { C += 2 * x * y.t(); }, "cublasSger",
       [&] { check(cublasSger(gpu.blas(), n, n, &two, x.data(), 1, y.data(), 1, R.data(), n)); },
       same, 2 * bytes});
}

void complex_rows(const GpuBench& gpu) {
  constexpr int n = 4096;
  const auto elements = random_vector<std::complex<float>>(Index{n} * n);
  const auto Z = matrix_view(elements.data(), n, n);
  Matrix<std::complex<float>> C;
  Matrix<std::complex<float>> R(n, n);
  auto* const result = reinterpret_cast<cuComplex*>(R.data());
  const cuComplex alpha{1, 0};
  const cuComplex beta{0, 0};
  gpu.compare({"`Z.h()`, complex, 4096²", [&] { C = Z.h(); }, "cublasCgeam",
               [&] {
                 check(cublasCgeam(gpu.blas(), CUBLAS_OP_C, N, n, n, &alpha,
                                   reinterpret_cast<const cuComplex*>(Z.data()), n, &beta, result,
                                   n, result, n));
               },
               [&] { return agree(C, R); }, 16.0 * n * n});
}

void product_row(const GpuBench& gpu, int n) {
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> B = random_matrix(n, n);
  Matrix<float> C;
  Matrix<float> R(n, n);
  gpu.compare({text("`A*B`, ", n, "²"), [&] { C = A * B; }, "cublasSgemm",
               [&] {
                 check(cublasSgemm(gpu.blas(), N, N, n, n, n, &one, A.data(), n, B.data(), n, &zero,
                                   R.data(), n));
               },
               [&] { return agree(C, R); }, 0, as_fast});
}

void transform_row(const GpuBench& gpu) {
  constexpr int n = 1 << 24;
  auto x = random_vector<std::complex<float>>(n);
  Vector<std::complex<float>> X;
  Vector<std::complex<float>> R(n);
  cufftHandle plan{};
  check(cufftPlan1d(&plan, n, CUFFT_C2C, 1));
  const std::unique_ptr<cufftHandle, void (*)(const cufftHandle*)> owner(
      &plan, [](const cufftHandle* p) { check(cufftDestroy(*p)); });
  gpu.compare({"`dft(x)`, 2²⁴ points", [&] { X = dft(x); }, "cufftExecC2C",
               [&] {
                 check(cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(x.data()),
                                    reinterpret_cast<cufftComplex*>(R.data()), CUFFT_FORWARD));
               },
               [&] { return agree(X, R); }, 16.0 * n, as_fast});
}

const char* packed_target(int n, bool is_float) {
  if (n >= 16383) {
    return is_float ? "0.90 of copy, ratio ≤ 0.133" : "0.90 of copy";
  }
  return n == 8192 ? "ratio ≤ 0.167" : "ratio ≤ 1";
}

template <class Real>
void packed_rows(const GpuBench& gpu, std::initializer_list<int> orders, const char* name,
                 auto spmv) {
  constexpr bool is_float = std::same_as<Real, float>;
  const Real alpha = 2;
  const Real beta = 0.5;
  for (const int n : orders) {
    const Vector<Real> Ap = random_vector<Real>(Index{n} * (n + 1) / 2);
    const Vector<Real> x = random_vector<Real>(n);
    for (const Triangle triangle : {upper, lower}) {
      Vector<Real> y = x;
      Vector<Real> r = x;
      const auto fill = triangle == upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
      const bool exceeds_l2 = n >= 8192;
      gpu.compare(
          {text(is_float ? "float" : "double", triangle == upper ? ", upper" : ", lower",
                ", n = ", n),
           [&] { y = alpha * spmat(Ap, triangle) * x + beta * y; }, name,
           [&] {
             check(spmv(gpu.blas(), fill, n, &alpha, Ap.data(), x.data(), 1, &beta, r.data(), 1));
           },
           [&] { return agree(y, r); },
           exceeds_l2 ? static_cast<double>((Ap.size() + 3 * x.size()) * Index{sizeof(Real)}) : 0,
           packed_target(n, is_float)});
    }
  }
}

// The whole first run of a statement: planning, compiling or reading, loading and launching.
void kernel_rows() {
  std::string directory = std::filesystem::temp_directory_path() / "lazuli-bench-XXXXXX";
  require(mkdtemp(directory.data()) != nullptr, "a folder for the kernel cache");
  setenv("LAZULI_CACHE_DIR", directory.c_str(), 1);
  const Matrix<float> A = random_matrix(64, 64);
  const Matrix<float> B = random_matrix(64, 64);
  const Vector<float> Ap = random_vector<float>(Index{8192} * 8193 / 2);
  const Vector<float> x = random_vector<float>(8192);
  Matrix<float> C(64, 64);
  Vector<float> y(8192);

  const auto rows_for = [&](const std::string& kind, const Work& statement) {
    const auto first_run = [&] {
      release_caches();
      return wall_micros([&] {
        statement();
        synchronize();
      });
    };
    const auto from_nothing = [&] {
      std::filesystem::remove_all(directory);
      return first_run();
    };
    const auto [compiled, cached] = in_turns(5, from_nothing, first_run);
    print({.work = "a new " + kind + " kernel", .micros = compiled, .target = "150 ms"});
    print({.work = "the same from the disk cache", .micros = cached, .target = "5 ms"});
  };
  rows_for("elementwise", [&] { C = 2 * A + B - A % B; });
  rows_for("tiled", [&] { C = 2 * A + B.t() - A % B; });
  rows_for("packed", [&] { y = spmat(Ap, upper) * x; });
  std::filesystem::remove_all(directory);
}

}  // namespace

void run_gpu_rows() {
  const Scope scope{Device::gpu()};
  const GpuBench gpu;
  print_heading("Dense statements");
  sum_row(gpu, "8192²", 8192, 8192, as_fast);
  sum_row(gpu, "32×32", 32, 32, "at most 1 µs more");
  sum_row(gpu, "2²⁶ × 1", 1 << 26, 1, "");
  sum_row(gpu, "16 × 2²²", 16, 1 << 22, "");
  elementwise_rows(gpu);
  complex_rows(gpu);
  product_row(gpu, 4096);
  product_row(gpu, 8192);
  transform_row(gpu);

  print_heading("`y = alpha*spmat(Ap, triangle)*x + beta*y`");
  packed_rows<float>(gpu, {16384, 16383, 8192, 4096, 1024, 256, 128, 64, 32, 4}, "cublasSspmv",
                     cublasSspmv);
  packed_rows<double>(gpu, {16384, 16383}, "cublasDspmv", cublasDspmv);

  print_heading("First use");
  kernel_rows();
}

}  // namespace bench
