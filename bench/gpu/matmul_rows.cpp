// Products on the tensor cores, beside cuBLAS.
#include "gemm.hpp"

#include <algorithm>
#include <iomanip>
#include <random>

namespace bench {
namespace {

using namespace lazuli;

std::string faster(double times) { return text(times, "× as fast"); }

// An error is the root mean square of the rows' relative errors.
void print_with_errors(Row row, const Gemm<float>& gemm) {
  const Matrix<double> exact = cast<double>(gemm.A) * cast<double>(gemm.B);
  const auto error_of = [&](const Matrix<float>& result) {
    const auto of_rows = norm(cast<double>(result) - exact, per_row) / norm(exact, per_row);
    return text(std::setprecision(2), ": error ", sqrt(mean(pow(of_rows, 2))).value());
  };
  row.work += error_of(gemm.C);
  row.baseline += error_of(gemm.R);
  print(row);
}

void float_row(const GpuBench& gpu, const std::string& work, Gemm<float> gemm,
               const std::string& target) {
  print_with_errors(gpu.measure(gemm.comparison(gpu, work, "cublasSgemm", target)), gemm);
}

void plain_rows(const GpuBench& gpu) {
  for (const Index n : {4096, 8192}) {
    for (const Layout a : {col_major, row_major}) {
      for (const Layout b : {col_major, row_major}) {
        float_row(
            gpu,
            text(a == col_major ? "`A*" : "`A.t()*", b == col_major ? "B`, " : "B.t()`, ", n, "²"),
            {n, n, n, a, b}, faster(2.1) + ", half the error");
      }
    }
  }
  float_row(gpu, "`A*B`, 256²", {256, 256, 256}, as_fast);
  float_row(gpu, "`A*B`, 1024²", {1024, 1024, 1024}, "");
  float_row(gpu, "`A*B`, 2048²", {2048, 2048, 2048}, faster(1.9));
  float_row(gpu, "`A*B`, 4999×5003 by 5003×5001", {4999, 5001, 5003}, faster(1.8));
  float_row(gpu, "`A*B`, 16384²", {16384, 16384, 16384}, faster(1.8));
  Gemm<std::complex<float>> complex(4096, 4096, 4096);
  gpu.compare(complex.comparison(gpu, "`A*B`, complex, 4096²", "cublasCgemm", faster(1.8)));
}

void structured_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  Gemm<float> gemm(n, n, n);
  auto& [A, B, C, R] = gemm;
  gpu.compare({"`A*A.t()`, 8192²", [&] { C = A * A.t(); }, "cublasSsyrk",
               [&] {
                 check(cublasSsyrk(gpu.blas(), CUBLAS_FILL_MODE_LOWER, N, n, n, &one, A.data(), n,
                                   &zero, R.data(), n));
               },
               [&] { return agree(C, symmat(R, lower)); }, 0, faster(1.9)});
  gpu.compare({"`trimat(A, lower)*B`, 8192²", [&] { C = trimat(A, lower) * B; }, "cublasStrmm",
               [&] {
                 check(cublasStrmm(gpu.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, N,
                                   CUBLAS_DIAG_NON_UNIT, n, n, &one, A.data(), n, B.data(), n,
                                   R.data(), n));
               },
               [&] { return agree(C, R); }});
  for (const auto& [p, target] : {std::pair{33, 0.5}, {64, 0.5}, {128, 0.3}}) {
    const Matrix<float> X = random_matrix(1 << 22, p);
    gpu.compare({text("`X.t()*X`, 2²²×", p), [&] { C = X.t() * X; }, "`Kernels::vendor`",
                 [&] {
                   const Scope scope{Kernels::vendor};
                   R = X.t() * X;
                 },
                 [&] { return agree(C, R, 1000); }, 4.0 * static_cast<double>(X.size()),
                 text(target, " of copy")});
  }
}

void precision_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  const auto row = [&](Precision precision, const std::string& work, const auto& change,
                       const std::string& target) {
    Gemm<float> gemm(n, n, n);
    change(gemm.A, gemm.B);
    const Scope scope{precision};
    Comparison comparison = gemm.comparison(gpu, work, "cublasSgemm", target);
    comparison.results_agree = [&] {
      return agree(gemm.C, gemm.R, precision == Precision::tf32 ? 1e4 : 100);
    };
    print_with_errors(gpu.measure(comparison), gemm);
  };
  const auto keep = [](auto& /*A*/, auto& /*B*/) {};
  const auto make_positive = [](auto& A, auto& B) { fuse(assign(A, abs(A)), assign(B, abs(B))); };
  const Vector<float> powers = pow(10, linspace<float>(-15, 15, n));
  row(Precision::full, "`full`, positive", make_positive, "");
  row(
      Precision::full, "`full`, all under 2⁻¹²⁰, so in float",
      [](auto& A, auto& B) { fuse(assign(A, A * 0x1p-120F), assign(B, B * 0x1p100F)); }, "");
  row(Precision::split, "`split`, signed", keep, faster(3.6));
  row(Precision::split, "`split`, positive", make_positive, faster(3.6));
  row(
      Precision::split, "`split`, rows from 1e-15 to 1e15",
      [&](auto& A, auto& /*B*/) { A = A % each_col(powers); }, faster(3.6));
  row(Precision::tf32, "`tf32`, signed", keep, "");
}

// Each formula beside the product alone.
template <class E>
void epilogue_rows(const GpuBench& gpu, Index n, const char* type, const char* target) {
  Gemm<E> gemm(n, n, n);
  auto& [W, X, Y, R] = gemm;
  W /= 16;
  const Vector<E> b = random_vector<E>(n);
  const Matrix<E> M = random_matrix<E>(n, n);
  constexpr bool is_half = sizeof(E) == 2;
  const auto row = [&](const char* work, const auto& formula, const char* its_target) {
    gpu.compare(
        {text(work, ", ", type, ", ", n, "²"), [&] { Y = formula(W * X); },
         is_half ? "cuBLAS's bare gemm" : "our bare product",
         is_half ? Work([&] { gemm.call(gpu); }) : Work([&] { R = W * X; }),
         [&] { return agree(cast<float>(Y), cast<float>(formula(R)), is_half ? 1e4 : 100); }, 0,
         its_target});
  };
  row(
      "`relu(W*X + each_col(b))`", [&](const auto& Z) { return relu(Z + each_col(b)); },
      is_half ? "ratio ≤ 1.05" : target);
  row("`gelu(W*X + each_row(b))`", [&](const auto& Z) { return gelu(Z + each_row(b)); }, target);
  row("`M + W*X + each_col(b)`", [&](const auto& Z) { return M + Z + each_col(b); }, target);
  row("`sin(W*X) % M.t()`", [&](const auto& Z) { return sin(Z) % M.t(); }, target);
}

void half_batch_row(const GpuBench& gpu) {
  constexpr int count = 128;
  constexpr int n = 2048;
  constexpr int k = 64;
  const Batch<float16> A = randu<float16>(count, n, k);
  const Batch<float16> B = randu<float16>(count, k, n);
  Batch<float16> C;
  Batch<float16> R(count, n, n);
  gpu.compare(
      {"128 float16 products, 2048×64 by 64×2048", [&] { C = A * B; }, "cublasGemmStridedBatchedEx",
       [&] {
         check(cublasGemmStridedBatchedEx(gpu.blas(), N, N, n, n, k, &one, A.data(), CUDA_R_16F, n,
                                          Index{n} * k, B.data(), CUDA_R_16F, k, Index{n} * k,
                                          &zero, R.data(), CUDA_R_16F, n, Index{n} * n, count,
                                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
       },
       [&] { return agree(cast<float>(C[count - 1]), cast<float>(R[count - 1]), 1e4); }, 0,
       "ratio ≤ 1.05"});
}

void batch_epilogue_row(const GpuBench& gpu) {
  const Batch<float16> A = 2 * randu<float16>(32, 2048, 64) - 1;
  const Batch<float16> B = randu<float16>(32, 64, 2048);
  Batch<float16> C;
  Batch<float16> R;
  gpu.compare({"`relu(A*B)`, 32 such products", [&] { C = relu(A * B); }, "`Kernels::vendor`",
               [&] {
                 const Scope scope{Kernels::vendor};
                 R = relu(A * B);
               },
               [&] { return agree(cast<float>(C[31]), cast<float>(R[31]), 1e4); }});
}

// Each side is drawn evenly from the logarithms of 1 to 16384.
template <class E>
void random_shapes_row(const GpuBench& gpu, const char* type, std::mt19937& random) {
  constexpr int count = 34;
  const auto side = [&] {
    return std::lround(std::exp2(std::uniform_real_distribution(0.0, 14.0)(random)));
  };
  const auto layout = [&] { return random() % 2 == 0 ? col_major : row_major; };
  std::vector<Row> rows;
  for (int k = 0; k < count; ++k) {
    Gemm<E> gemm{side(), side(), side(), layout(), layout()};
    rows.push_back(gpu.measure(gemm.comparison(
        gpu, text(gemm.A.rows(), "×", gemm.A.cols(), " by ", gemm.B.rows(), "×", gemm.B.cols()),
        "cuBLAS", "1.05× + 2 µs")));
  }
  const auto excess = [](const Row& row) {
    return row.micros / (1.05 * row.baseline_micros.value() + 2);
  };
  Row worst = std::ranges::max(rows, {}, excess);
  const auto misses = std::ranges::count_if(rows, [&](const Row& row) { return excess(row) > 1; });
  worst.work = text(type, ": ", misses, " of ", count, " miss; the worst is ", worst.work);
  print(worst);
}

void first_use_row() {
  Gemm<float> gemm(2048, 2048, 2048);
  const auto [compiled, cached] = first_use_micros([&] { gemm.C = tanh(gemm.A * gemm.B); });
  print({.work = "a new product, with both its kernels", .micros = compiled, .target = "1.5 s"});
  print({.work = "a product's kernels from the disk cache", .micros = cached});
}

}  // namespace

void run_matmul_rows() {
  const GpuBench gpu;
  print_heading("Float products");
  plain_rows(gpu);
  structured_rows(gpu);
  first_use_row();
  print_heading("Precision at 8192²");
  precision_rows(gpu);
  print_heading("Epilogues and 16-bit products");
  epilogue_rows<float>(gpu, 8192, "float", "ratio ≤ 1.07");
  epilogue_rows<float16>(gpu, 4096, "float16", "ratio ≤ 1.15");
  half_batch_row(gpu);
  batch_epilogue_row(gpu);
  print_heading("Products of random shapes");
  // NOLINTNEXTLINE(bugprone-random-generator-seed, cert-msc*): the same shapes on every run
  std::mt19937 random(1);
  random_shapes_row<float>(gpu, "float", random);
  random_shapes_row<std::complex<float>>(gpu, "complex float", random);
  random_shapes_row<double>(gpu, "double", random);
  random_shapes_row<std::complex<double>>(gpu, "complex double", random);
  random_shapes_row<float16>(gpu, "float16", random);
  random_shapes_row<bfloat16>(gpu, "bfloat16", random);
}

}  // namespace bench
