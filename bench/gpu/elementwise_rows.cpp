#include "gpu_bench.hpp"

#include <cuda_runtime_api.h>

#include <cmath>

namespace bench {
namespace {

using namespace lazuli;
using detail::Shape;

constexpr int n = 8192;
constexpr double square_bytes = 4.0 * n * n;

// `offset` elements past an aligned address.
void sum_row(const GpuBench& gpu, const std::string& size, Shape shape, Index offset,
             const std::string& target) {
  Matrix<float> memory = random_matrix(shape.size() + 64, 4);
  const auto matrix = [&](Index k) {
    return matrix_view(memory.col(k).data() + offset, shape.rows, shape.cols);
  };
  const auto A = matrix(0);
  const auto B = matrix(1);
  const auto C = matrix(2);
  const auto R = matrix(3);
  const float* a = A.data();
  const float* b = B.data();
  float* r = R.data();
  const auto rows = static_cast<int>(shape.rows);
  const auto cols = static_cast<int>(shape.cols);
  gpu.compare(
      {"`2*A + B`, " + size, [&] { C = 2 * A + B; }, "cublasSgeam",
       [&] {
         check(cublasSgeam(gpu.blas(), N, N, rows, cols, &two, a, rows, &one, b, rows, r, rows));
       },
       [&] { return agree(C, R); }, shape.size() > 1 << 20 ? 12.0 * rows * cols : 0, target});
}

void half_sum_row(const GpuBench& gpu, const std::string& size, Index offset) {
  Matrix<float16> memory = random_matrix<float16>(Index{n} * n + 64, 4);
  const auto matrix = [&](Index k) { return matrix_view(memory.col(k).data() + offset, n, n); };
  const auto A = matrix(0);
  const auto B = matrix(1);
  const auto C = matrix(2);
  const auto R = matrix(3);
  gpu.compare({"`2*A + B`, float16, " + size, [&] { C = 2 * A + B; }, "copy, cublasAxpyEx",
               [&] {
                 check(cudaMemcpyAsync(R.data(), B.data(), sizeof(float16) * n * n,
                                       cudaMemcpyDeviceToDevice));
                 check(cublasAxpyEx(gpu.blas(), n * n, &two, CUDA_R_32F, A.data(), CUDA_R_16F, 1,
                                    R.data(), CUDA_R_16F, 1, CUDA_R_32F));
               },
               [&] { return agree(C, R); }, 1.5 * square_bytes, "0.90 of copy"});
}

void complex_rows(const GpuBench& gpu) {
  const auto A = random_matrix<std::complex<double>>(n, n);
  const auto B = random_matrix<std::complex<double>>(n, n);
  Matrix<std::complex<double>> C;
  Matrix<std::complex<double>> R(n, n);
  const auto geam = [&](cublasOperation_t op, cuDoubleComplex alpha, cuDoubleComplex beta) {
    check(cublasZgeam(gpu.blas(), op, N, n, n, &alpha,
                      reinterpret_cast<const cuDoubleComplex*>(A.data()), n, &beta,
                      reinterpret_cast<const cuDoubleComplex*>(B.data()), n,
                      reinterpret_cast<cuDoubleComplex*>(R.data()), n));
  };
  const auto same = [&] { return agree(C, R); };
  gpu.compare({"`2*A + B`, complex double, 8192²", [&] { C = 2 * A + B; }, "cublasZgeam",
               [&] { geam(N, {2, 0}, {1, 0}); }, same, 12 * square_bytes, "0.90 of copy"});
  gpu.compare({"`A.h()`, complex double, 8192²", [&] { C = A.h(); }, "cublasZgeam",
               [&] { geam(CUBLAS_OP_C, {1, 0}, {0, 0}); }, same, 8 * square_bytes});
}

void transpose_row(const GpuBench& gpu, const std::string& size, Shape shape,
                   const std::string& target) {
  const Matrix<float> A = random_matrix(shape.rows, shape.cols);
  Matrix<float> C;
  Matrix<float> R(shape.cols, shape.rows);
  gpu.compare({"`A.t()`, " + size, [&] { C = A.t(); }, "cublasSgeam",
               [&] { gpu.geam(T, one, A, zero, R, R); }, [&] { return agree(C, R); },
               8.0 * static_cast<double>(shape.size()), target});
}

void fused_rows(const GpuBench& gpu) {
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> B = random_matrix(n, n);
  const Matrix<float> D = random_matrix(n, n);
  const Matrix<float> E = random_matrix(n, n);
  Matrix<float> C;
  Matrix<float> R(n, n);
  const auto same = [&] { return agree(C, R); };
  const auto unfused = [&](cublasOperation_t op_b) {
    check(cublasSdgmm(gpu.blas(), CUBLAS_SIDE_LEFT, n * n, 1, D.data(), n * n, E.data(), 1,
                      R.data(), n * n));
    gpu.geam(N, two, A, minus_one, R, R);
    gpu.geam(op_b, one, B, one, R, R);
  };
  gpu.compare({"`2*A + B - D%E`, 8192²", [&] { C = 2 * A + B - D % E; }, "dgmm, geam, geam",
               [&] { unfused(N); }, same, 5 * square_bytes, "0.97 of copy"});
  gpu.compare({"`2*A + B.t() - D%E`, 8192²", [&] { C = 2 * A + B.t() - D % E; }, "dgmm, geam, geam",
               [&] { unfused(T); }, same, 5 * square_bytes, "0.95 of copy"});

  const auto x = A.col(0);
  const auto y = A.col(1);
  R = C;
  gpu.compare(
      {"`C += 2*x*y.t()`, 8192²", [&] { C += 2 * x * y.t(); }, "cublasSger",
       [&] { check(cublasSger(gpu.blas(), n, n, &two, x.data(), 1, y.data(), 1, R.data(), n)); },
       same, 2 * square_bytes});

  gpu.compare({"`pow(A, 2) + pow(B, 2) + pow(A - B, 2)`, 8192²",
               [&] { C = pow(A, 2) + pow(B, 2) + pow(A - B, 2); }, "the same with `%`",
               // NOLINTNEXTLINE(misc-redundant-expression): they are squares
               [&] { R = A % A + B % B + (A - B) % (A - B); }, same, 3 * square_bytes, as_fast});

  // No vendor routine does this, so the host checks the diagonal.
  const auto diagonal_is_right = [&] {
    std::vector<float> expected = (A.diag() + x).to_host();
    std::ranges::transform(expected, expected.begin(), [](float a) { return std::tanh(a); });
    return agree(C.diag(), Vector<float>(expected));
  };
  gpu.compare({"`tanh(A + each_row(b))`, 8192²", [&] { C = tanh(A + each_row(x)); }, "a copy of A",
               [&] {
                 check(cudaMemcpyAsync(R.data(), A.data(), sizeof(float) * n * n,
                                       cudaMemcpyDeviceToDevice));
               },
               diagonal_is_right, 2 * square_bytes, "0.95 of copy"});
}

}  // namespace

void elementwise_rows(const GpuBench& gpu) {
  sum_row(gpu, "8192²", {n, n}, 0, as_fast);
  sum_row(gpu, "32×32", {32, 32}, 0, "at most 1 µs more");
  sum_row(gpu, "2²⁶ × 1", {1 << 26, 1}, 0, "");
  sum_row(gpu, "16 × 2²²", {16, 1 << 22}, 0, "");
  sum_row(gpu, "8192², offset by one", {n, n}, 1, "0.90 of copy");
  half_sum_row(gpu, "8192²", 0);
  half_sum_row(gpu, "8192², offset by one", 1);
  complex_rows(gpu);
  transpose_row(gpu, "8192²", {n, n}, as_fast);
  transpose_row(gpu, "8191²", {n - 1, n - 1}, "0.85 of copy");
  transpose_row(gpu, "4 × 2²⁴", {4, 1 << 24}, "0.85 of copy");
  transpose_row(gpu, "2²⁴ × 4", {1 << 24, 4}, "0.85 of copy");
  fused_rows(gpu);
}

}  // namespace bench
