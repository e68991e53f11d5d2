// Small batches, thin matrices, epilogues and float on the tensor cores, beside cuBLAS.
#include "gpu_bench.hpp"

#include <iomanip>

namespace bench {
namespace {

using namespace lazuli;

// Of 256 MiB.
Batch<float> random_batch(int n) { return 2 * randu<float>((1 << 26) / (n * n), n, n) - 1; }

bool members_agree(const Batch<float>& a, const Batch<float>& b) {
  return agree(vector_view(a.data(), a.size()), vector_view(b.data(), b.size()));
}

void batched_product_row(const GpuBench& gpu, int n, const char* target) {
  const Batch<float> A = random_batch(n);
  const Batch<float> B = random_batch(n);
  Batch<float> C;
  Batch<float> R(A.count(), n, n);
  const Index size = Index{n} * n;
  gpu.compare({text("`A*B`, ", n, "×", n), [&] { C = A * B; }, "cublasSgemmStridedBatched",
               [&] {
                 check(cublasSgemmStridedBatched_64(gpu.blas(), N, N, n, n, n, &one, A.data(), n,
                                                    size, B.data(), n, size, &zero, R.data(), n,
                                                    size, A.count()));
               },
               [&] { return members_agree(C, R); }, 12.0 * static_cast<double>(A.size()), target});
}

void statement_rows(const GpuBench& gpu) {
  const auto row = [&](const std::string& work, const auto& e, Index elements_read) {
    Batch<float> ours;
    Batch<float> theirs;
    gpu.compare({work, [&] { ours = e; }, "`Kernels::vendor`",
                 [&] {
                   const Scope scope{Kernels::vendor};
                   theirs = e;
                 },
                 [&] { return members_agree(ours, theirs); },
                 4.0 * static_cast<double>(elements_read + e.size()), "0.70 of copy"});
  };
  const Batch<float> F = random_batch(6);
  const Batch<float> P = random_batch(6);
  const Batch<float> Q = random_batch(6);
  row("`F*P*F.t() + Q`, 6×6", F * P * F.t() + Q, 3 * P.size());
  row("the same, with one `F` and `Q` for all", F[0] * P * F[0].t() + Q[0], P.size());
  for (const int n : {4, 6}) {
    const Batch<float> A = random_batch(n) + n * eye();
    for (const int columns : {1, n}) {
      const Batch<float> B = randu<float>(A.count(), n, columns);
      row(text("`solve(A, B)`, ", n, "×", n, " and ", n, "×", columns), solve(A, B),
          A.size() + B.size());
    }
  }
}

void thin_rows(const GpuBench& gpu, int p, const char* target) {
  constexpr int rows = 1 << 22;
  const Matrix<float> X = random_matrix(rows, p);
  const Matrix<float> Y = X + random_matrix(rows, p);
  const Matrix<float> W = random_matrix(p, p);
  const auto row = [&](const char* work, const auto& e, int arrays, const char* its_target = "") {
    Matrix<float> ours;
    Matrix<float> theirs;
    gpu.compare({text(work, ", ", p, " columns"), [&] { ours = e; }, "`Kernels::vendor`",
                 [&] {
                   const Scope scope{Kernels::vendor};
                   theirs = e;
                 },
                 [&] { return agree(ours, theirs, 1000); }, 4.0 * arrays * rows * p, its_target});
  };
  const auto centred = X - each_row(W.col(0));
  row("`X.t()*X`", X.t() * X, 1, target);
  row("the same, centred", centred.t() * centred, 1);
  row("`X.t()*Y`", X.t() * Y, 2);
  row("`X*W`", X * W, 2);
}

template <class E>
void epilogue_rows(const GpuBench& gpu, const char* type) {
  constexpr int n = 4096;
  const Matrix<E> W = random_matrix<E>(n, n) / 16;
  const Matrix<E> X = random_matrix<E>(n, n);
  const Vector<E> b = random_vector<E>(n);
  Matrix<E> Y;
  Matrix<E> R(n, n);
  const cudaDataType native = sizeof(E) == 2 ? CUDA_R_16F : CUDA_R_32F;
  const auto row = [&](const char* work, const auto& activation, const char* target) {
    gpu.compare({text(work, ", ", type), [&] { Y = activation(W * X); }, "the bare gemm",
                 [&] {
                   check(cublasGemmEx(gpu.blas(), N, N, n, n, n, &one, W.data(), native, n,
                                      X.data(), native, n, &zero, R.data(), native, n,
                                      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
                 },
                 [&] {
                   return agree(cast<float>(Y), cast<float>(activation(R)),
                                sizeof(E) == 2 ? 1e4 : 100);
                 },
                 0, target});
  };
  row(
      "`relu(W*X + each_col(b))`", [&](const auto& Z) { return relu(Z + each_col(b)); },
      "ratio ≤ 1.05");
  row("`gelu(W*X + each_col(b))`", [&](const auto& Z) { return gelu(Z + each_col(b)); }, "");
  row("`relu(W*X + each_row(b))`", [&](const auto& Z) { return relu(Z + each_row(b)); }, "");
}

// An error is the root mean square of the rows' relative errors.
void precision_row(const GpuBench& gpu, Precision precision, const char* data,
                   const Matrix<float>& A, const Matrix<float>& B, const char* target = "") {
  const auto n = static_cast<int>(A.rows());
  Matrix<float> C;
  Matrix<float> R(n, n);
  const Matrix<double> exact = cast<double>(A) * cast<double>(B);
  const auto error_of = [&](const Matrix<float>& result) {
    return norm(norm(cast<double>(result) - exact, per_row) / norm(exact, per_row)).value() /
           std::sqrt(n);
  };
  const bool is_split = precision == Precision::split;
  const Scope scope{precision};
  Row row = gpu.measure({text(is_split ? "`split`, " : "`tf32`, ", data, ", ", n, "²"),
                         [&] { C = A * B; }, "cublasSgemm",
                         [&] {
                           check(cublasSgemm(gpu.blas(), N, N, n, n, n, &one, A.data(), n, B.data(),
                                             n, &zero, R.data(), n));
                         },
                         [&] { return error_of(C) < (is_split ? 1e-5 : 1e-3); }, 0, target});
  row.work += text(std::setprecision(3), ": error ", error_of(C), std::setprecision(4), ", memory ",
                   static_cast<double>(explain(C, A * B).temporary_bytes()) / (8.0 * n * n));
  row.baseline += text(std::setprecision(3), ": error ", error_of(R));
  print(row);
}

void precision_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> B = random_matrix(n, n);
  const char* target = "ratio ≤ 0.4, 3× the error, memory 1.05";
  precision_row(gpu, Precision::split, "signed", A, B, target);
  precision_row(gpu, Precision::split, "positive", abs(A), abs(B), target);
  precision_row(gpu, Precision::split, "rows from 1e-15 to 1e15",
                A % each_col(pow(10, linspace<float>(-15, 15, n))), B, target);
  precision_row(gpu, Precision::split, "columns from 1e-15 to 1e15, so in float",
                A % each_row(pow(10, linspace<float>(-15, 15, n))), B);
  precision_row(gpu, Precision::split, "positive", abs(A.block(0, 0, 2048, 2048)),
                abs(B.block(0, 0, 2048, 2048)));
  precision_row(gpu, Precision::tf32, "signed", A, B);
}

}  // namespace

void run_product_rows() {
  const GpuBench gpu;
  print_heading("Batches of 256 MiB");
  for (const int n : {2, 3, 4, 6, 8, 12, 16}) {
    batched_product_row(gpu, n, n <= 8 ? "0.92 of copy" : "0.75 of copy");
  }
  for (const int n : {17, 32, 128}) {
    batched_product_row(gpu, n, as_fast);
  }
  statement_rows(gpu);
  print_heading("Thin matrices of 2²² rows");
  thin_rows(gpu, 8, "0.85 of copy");
  thin_rows(gpu, 32, "0.55 of copy");
  print_heading("Epilogues at 4096²");
  epilogue_rows<float16>(gpu, "float16");
  epilogue_rows<float>(gpu, "float");
  print_heading("Float on the tensor cores");
  precision_rows(gpu);
}

}  // namespace bench
