#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

void fused_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  constexpr double bytes = 8.0 * n * n;
  const Matrix<float> A = random_matrix(n, n);
  const Matrix<float> B = random_matrix(n, n);
  const Vector<float> x = random_vector<float>(n);
  Matrix<float> R(n, n);
  Scalar<float> s;
  float vendor_norm = 0;
  gpu.compare({"`norm(A - B)`, 8192²", [&] { s = norm(A - B); }, "geam, nrm2",
               [&] {
                 gpu.geam(N, one, A, minus_one, B, R);
                 check(cublasSnrm2(gpu.blas(), n * n, R.data(), 1, &vendor_norm));
               },
               [&] { return agree(s, Scalar<float>(vendor_norm)); }, bytes, "0.95 of copy"});

  Vector<float> y;
  Vector<float> r(n);
  const auto gemv = [&](const Matrix<float>& M) {
    check(cublasSgemv(gpu.blas(), N, n, n, &one, M.data(), n, x.data(), 1, &zero, r.data(), 1));
  };
  gpu.compare({"`(A + B)*x`, 8192²", [&] { y = (A + B) * x; }, "geam, gemv",
               [&] {
                 gpu.geam(N, one, A, one, B, R);
                 gemv(R);
               },
               [&] { return agree(y, r); }, bytes, "0.95 of copy"});
  gpu.compare({"`(A + B.t())*x`, 8192²", [&] { y = (A + B.t()) * x; }, "geam, gemv",
               [&] {
                 gpu.geam(T, one, B, one, A, R);
                 gemv(R);
               },
               [&] { return agree(y, r); }, bytes});
  gpu.compare({"`relu(A*x)`, 8192²", [&] { y = relu(A * x); }, "gemv alone", [&] { gemv(A); },
               [&] { return agree(y, relu(r)); }, bytes / 2});
}

void axis_rows(const GpuBench& gpu, const char* size, int rows, int cols, const char* target) {
  const Vector<float> elements = randu<float>(Index{rows} * cols);
  const Vector<float> units = ones<float>(std::max(rows, cols));
  for (const Layout layout : {col_major, row_major}) {
    const auto A = matrix_view(elements.data(), rows, cols, layout);
    const int height = layout == col_major ? rows : cols;
    for (const Axis axis : {per_row, per_col}) {
      Vector<float> y;
      Vector<float> r(axis == per_row ? rows : cols);
      const cublasOperation_t op = (axis == per_row) == (layout == col_major) ? N : T;
      gpu.compare({text("`sum(A, ", axis == per_row ? "per_row" : "per_col", ")`, ", size,
                        layout == col_major ? "" : ", row-major"),
                   [&] { y = sum(A, axis); }, "gemv with ones",
                   [&] {
                     check(cublasSgemv(gpu.blas(), op, height, rows * cols / height, &one, A.data(),
                                       height, units.data(), 1, &zero, r.data(), 1));
                   },
                   [&] { return agree(y, r); }, 4.0 * static_cast<double>(A.size() + r.size()),
                   target});
    }
  }
}

void position_row(const GpuBench& gpu) {
  constexpr int n = 1 << 26;
  const Vector<float> x = abs(randn<float>(n));
  Scalar<Index> k;
  int from_one = 0;
  gpu.compare({"`argmax(x)`, 2²⁶", [&] { k = argmax(x); }, "cublasIsamax",
               [&] { check(cublasIsamax(gpu.blas(), n, x.data(), 1, &from_one)); },
               [&] { return k.value() == from_one - 1; }, 4.0 * n});
}

void half_product_rows(const GpuBench& gpu) {
  constexpr int n = 16384;
  const auto A = random_matrix<float16>(n, n);
  const auto x = random_vector<float16>(n);
  Vector<float16> y;
  Vector<float16> r(n);
  const auto row = [&](const char* name, cublasOperation_t op, const Work& ours) {
    gpu.compare({text(name, ", float16, 16384²"), ours, "cublasGemmEx",
                 [&] {
                   check(cublasGemmEx(gpu.blas(), op, N, n, 1, n, &one, A.data(), CUDA_R_16F, n,
                                      x.data(), CUDA_R_16F, n, &zero, r.data(), CUDA_R_16F, n,
                                      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
                 },
                 [&] { return agree(y, r, 1 << 14); }, 2.0 * n * n});
  };
  row("`A*x`", N, [&] { y = A * x; });
  row("`A.t()*x`", T, [&] { y = A.t() * x; });
}

// The vectors of conjugate gradients, for a right side of b and a first guess of 0.
struct Iterate {
  explicit Iterate(const Vector<float>& b)
      : x(b.size()), r(b), p(b), q(b.reversed()), rr(dot(b, b)) {}

  Vector<float> x;
  Vector<float> r;
  Vector<float> p;
  Vector<float> q;
  Scalar<float> rr;
};

float vendor_dot(const GpuBench& gpu, const Vector<float>& a, const Vector<float>& b) {
  float result = 0;
  check(cublasSdot_64(gpu.blas(), a.size(), a.data(), 1, b.data(), 1, &result));
  return result;
}

// Returns the new dot(r, r).
float vendor_update(const GpuBench& gpu, Iterate& v, float alpha) {
  const float minus_alpha = -alpha;
  check(cublasSaxpy_64(gpu.blas(), v.x.size(), &alpha, v.p.data(), 1, v.x.data(), 1));
  check(cublasSaxpy_64(gpu.blas(), v.x.size(), &minus_alpha, v.q.data(), 1, v.r.data(), 1));
  return vendor_dot(gpu, v.r, v.r);
}

void update_row(const GpuBench& gpu) {
  constexpr int n = 1 << 26;
  Iterate ours(random_vector<float>(n));
  Iterate theirs = ours;
  const Scalar<float> alpha = 0.25;
  float rr = 0;
  gpu.compare({"`fuse` of CG's two updates and dot, 2²⁶",
               [&] {
                 fuse(assign(ours.x, ours.x + alpha * ours.p),
                      assign(ours.r, ours.r - alpha * ours.q),
                      assign(ours.rr, dot(ours.r, ours.r)));
               },
               "axpy, axpy, dot", [&] { rr = vendor_update(gpu, theirs, 0.25F); },
               [&] { return agree(ours.x, theirs.x) && agree(ours.rr, Scalar<float>(rr)); },
               24.0 * n, "0.90 of copy"});
}

void iteration_row(const GpuBench& gpu) {
  constexpr int n = 512;
  // So ill-conditioned that the timed iterations do not run out of residual.
  const Matrix<float> G = random_matrix(n, n);
  const Matrix<float> A = G.t() * G;
  Iterate ours(random_vector<float>(n));
  Iterate theirs = ours;

  Scalar<float> alpha;
  Scalar<float> beta;
  const Graph iteration = capture([&] {
    Vector<float>& p = ours.p;
    Vector<float>& r = ours.r;
    ours.q = A * p;
    alpha = ours.rr / dot(p, ours.q);
    ours.x += alpha * p;
    r -= alpha * ours.q;
    beta = dot(r, r) / ours.rr;
    ours.rr = dot(r, r);
    p = r + beta * p;
  });

  float rr = theirs.rr.value();
  const auto with_host_scalars = [&] {
    float* p = theirs.p.data();
    check(cublasSgemv(gpu.blas(), N, n, n, &one, A.data(), n, p, 1, &zero, theirs.q.data(), 1));
    const float next_rr = vendor_update(gpu, theirs, rr / vendor_dot(gpu, theirs.p, theirs.q));
    const float ratio = next_rr / std::exchange(rr, next_rr);
    check(cublasSgeam(gpu.blas(), N, N, n, 1, &ratio, p, n, &one, theirs.r.data(), n, p, n));
  };
  gpu.compare({"a captured CG iteration, dense, n = 512", iteration, "six calls, host scalars",
               with_host_scalars,
               [&] { return agree(ours.x, theirs.x) && agree(ours.p, theirs.p); }, 0,
               "ratio ≤ 0.333"});
}

}  // namespace

void reduction_rows(const GpuBench& gpu) {
  fused_rows(gpu);
  axis_rows(gpu, "8192²", 8192, 8192, "0.85 of copy");
  axis_rows(gpu, "2²⁴ × 4", 1 << 24, 4, "0.85 of copy");
  axis_rows(gpu, "4 × 2²⁴", 4, 1 << 24, "0.85 of copy");
  axis_rows(gpu, "3 × 2²⁴", 3, 1 << 24, "");
  position_row(gpu);
  half_product_rows(gpu);
  update_row(gpu);
  iteration_row(gpu);
}

}  // namespace bench
