// Small batches and thin matrices, beside cuBLAS.
#include "gpu_bench.hpp"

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
  row("`F*P*F.t() + Q`, 6×6, with one `F` and `Q` for all", F[0] * P * F[0].t() + Q[0], P.size());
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
  row("`X.t()*X`, centred", centred.t() * centred, 1);
  row("`X.t()*Y`", X.t() * Y, 2);
  row("`X*W`", X * W, 2);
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
}

}  // namespace bench
