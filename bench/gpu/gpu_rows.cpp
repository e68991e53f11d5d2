// Each statement, through the public interface, beside the vendor calls that an expert would write.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

void middling_gemv_row(const GpuBench& gpu) {
  constexpr int n = 200;
  const Matrix<double> A = randu<double>(n, n);
  const Vector<double> x = randu<double>(n);
  Vector<double> y;
  Vector<double> r(n);
  const std::array<double, 2> by{1, 0};
  gpu.compare({"`A*x`, double, 200²", [&] { y = A * x; }, "cublasDgemv",
               [&] {
                 check(cublasDgemv(gpu.blas(), N, n, n, &by.front(), A.data(), n, x.data(), 1,
                                   &by.back(), r.data(), 1));
               },
               [&] { return agree(y, r); }, 0, ""});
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
  const Matrix<float> A = random_matrix(64, 64);
  const Matrix<float> B = random_matrix(64, 64);
  const Vector<float> Ap = random_vector<float>(Index{8192} * 8193 / 2);
  const Vector<float> x = random_vector<float>(8192);
  Matrix<float> C(64, 64);
  Vector<float> y(8192);

  const auto rows_for = [&](const std::string& kind, const Work& statement) {
    const auto [compiled, cached] = first_use_micros(statement);
    print({.work = "a new " + kind + " kernel", .micros = compiled, .target = "150 ms"});
    print({.work = "the " + kind + " kernel from the disk cache",
           .micros = cached,
           .target = "5 ms"});
  };
  rows_for("elementwise", [&] { C = 2 * A + B - A % B; });
  rows_for("tiled", [&] { C = 2 * A + B.t() - A % B; });
  rows_for("reducing", [&] { C.col(0) = norm(A - B, per_row); });
  rows_for("packed", [&] { y = spmat(Ap, upper) * x; });
}

}  // namespace

void run_gpu_rows() {
  const GpuBench gpu;
  print_heading("Elementwise statements");
  elementwise_rows(gpu);
  print_heading("Reductions and loops");
  reduction_rows(gpu);
  middling_gemv_row(gpu);

  print_heading("`y = alpha*spmat(Ap, triangle)*x + beta*y`");
  packed_rows<float>(gpu, {16384, 16383, 8192, 4096, 1024, 256, 128, 64, 32, 4}, "cublasSspmv",
                     cublasSspmv);
  packed_rows<double>(gpu, {16384, 16383}, "cublasDspmv", cublasDspmv);

  print_heading("First use");
  kernel_rows();
}

}  // namespace bench
