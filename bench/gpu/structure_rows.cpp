// Packed, triangular and banded matrices, beside cuBLAS.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;
using cfloat = std::complex<float>;

constexpr std::array small_orders{4096, 512, 64};
constexpr int large_order = 16384;
constexpr const char* no_slower = "at most 1 µs more";
constexpr auto non_unit = CUBLAS_DIAG_NON_UNIT;

cublasFillMode_t fill_of(Triangle triangle) {
  return triangle == upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

const char* name_of(Triangle triangle) { return triangle == upper ? "upper" : "lower"; }

template <class E>
auto* native(E* elements) {
  if constexpr (detail::is_complex_v<std::remove_const_t<E>>) {
    return reinterpret_cast<cuComplex*>(const_cast<cfloat*>(elements));
  } else {
    return elements;
  }
}

// Rows for y = A*x. The vendor's routine writes r, which starts as x for those that work in place.
template <class E>
class Products {
 public:
  Products(const GpuBench& gpu, Index order, const char* large_target)
      : x(random_vector<E>(order)), r(x), gpu_(gpu), large_target_(large_target) {}

  void row(const std::string& work, const auto& A, Index stored, const char* baseline,
           const std::function<cublasStatus_t()>& vendor) {
    const bool is_large = x.size() >= large_order;
    r = x;
    gpu_.compare({text(work, ", n = ", x.size()), [&] { y_ = A * x; }, baseline,
                  [&] { check(vendor()); }, [&] { return agree(y_, r); },
                  is_large ? static_cast<double>((stored + 2 * x.size()) * Index{sizeof(E)}) : 0,
                  is_large ? large_target_ : no_slower});
  }

  const Vector<E> x;
  Vector<E> r;

 private:
  const GpuBench& gpu_;
  const char* large_target_;
  Vector<E> y_;
};

void triangle_rows(const GpuBench& gpu, int n, Triangle triangle) {
  constexpr const char* target = "0.88 of copy";
  const auto fill = fill_of(triangle);
  const auto named = [&](const char* matrix) {
    return text('`', matrix, "*x`, ", name_of(triangle));
  };
  const Matrix<float> A = random_matrix(n, n);
  const Vector<float> Ap = pack(A, triangle);
  Products<float> real(gpu, n, target);
  const float* x = real.x.data();
  float* r = real.r.data();
  const auto tpmv = [&](cublasOperation_t op) {
    return [&, op] { return cublasStpmv(gpu.blas(), fill, op, non_unit, n, Ap.data(), r, 1); };
  };
  const auto trmv = [&](cublasOperation_t op) {
    return [&, op] { return cublasStrmv(gpu.blas(), fill, op, non_unit, n, A.data(), n, r, 1); };
  };
  real.row(named("tpmat"), tpmat(Ap, triangle), Ap.size(), "cublasStpmv", tpmv(N));
  real.row(named("tpmat.t()"), tpmat(Ap, triangle).t(), Ap.size(), "cublasStpmv", tpmv(T));
  real.row(named("trimat"), trimat(A, triangle), Ap.size(), "cublasStrmv", trmv(N));
  real.row(named("trimat.t()"), trimat(A, triangle).t(), Ap.size(), "cublasStrmv", trmv(T));
  real.row(named("symmat"), symmat(A, triangle), Ap.size(), "cublasSsymv",
           [&] { return cublasSsymv(gpu.blas(), fill, n, &one, A.data(), n, x, 1, &zero, r, 1); });

  const Matrix<cfloat> Z = random_matrix<cfloat>(n, n);
  const Vector<cfloat> Zp = pack(Z, triangle);
  Products<cfloat> complex(gpu, n, target);
  const std::array<cuComplex, 2> by{{{1, 0}, {0, 0}}};
  const auto hpmv = [&](const Vector<cfloat>& packed) {
    return [&] {
      return cublasChpmv(gpu.blas(), fill, n, &by.front(), native(packed.data()),
                         native(complex.x.data()), 1, &by.back(), native(complex.r.data()), 1);
    };
  };
  const auto hemv = [&](const Matrix<cfloat>& dense) {
    return [&] {
      return cublasChemv(gpu.blas(), fill, n, &by.front(), native(dense.data()), n,
                         native(complex.x.data()), 1, &by.back(), native(complex.r.data()), 1);
    };
  };
  complex.row(named("hpmat"), hpmat(Zp, triangle), Zp.size(), "cublasChpmv", hpmv(Zp));
  complex.row(named("hermat"), hermat(Z, triangle), Zp.size(), "cublasChemv", hemv(Z));
  // cuBLAS cannot transpose these, so it is given their conjugates.
  const Vector<cfloat> conjugate_packed = conj(Zp);
  const Matrix<cfloat> conjugate = conj(Z);
  complex.row(named("hpmat.t()"), hpmat(Zp, triangle).t(), Zp.size(), "cublasChpmv",
              hpmv(conjugate_packed));
  complex.row(named("hermat.t()"), hermat(Z, triangle).t(), Zp.size(), "cublasChemv",
              hemv(conjugate));
}

void packing_rows(const GpuBench& gpu, int n, Triangle triangle) {
  const bool is_large = n >= large_order;
  const auto fill = fill_of(triangle);
  const Matrix<float> A = random_matrix(n, n);
  const Vector<float> x = random_vector<float>(n);
  Vector<float> Ap = pack(A, triangle);
  Vector<float> Rp = Ap;
  const auto row = [&](const char* work, const Work& ours, const char* baseline, const Work& theirs,
                       const std::function<bool()>& agrees, Index elements) {
    gpu.compare({text(work, ", ", name_of(triangle), ", n = ", n), ours, baseline, theirs, agrees,
                 is_large ? 4 * static_cast<double>(elements) : 0,
                 is_large ? "0.85 of copy" : no_slower});
  };
  const auto packed_agree = [&] { return agree(Ap, Rp); };
  row(
      "`spmat += 2*x*x.t()`", [&] { spmat(Ap, triangle) += 2 * x * x.t(); }, "cublasSspr",
      [&] { check(cublasSspr(gpu.blas(), fill, n, &two, x.data(), 1, Rp.data())); }, packed_agree,
      2 * Ap.size() + n);
  row(
      "`pack(A)`", [&] { Ap = pack(A, triangle); }, "cublasStrttp",
      [&] { check(cublasStrttp(gpu.blas(), fill, n, A.data(), n, Rp.data())); }, packed_agree,
      2 * Ap.size());
  Matrix<float> C(n, n);
  Matrix<float> R(n, n);
  const Work tpttr = [&] { check(cublasStpttr(gpu.blas(), fill, n, Ap.data(), R.data(), n)); };
  row(
      "`trimat(C) = tpmat`", [&] { trimat(C, triangle) = tpmat(Ap, triangle); }, "cublasStpttr",
      tpttr, [&] { return agree(C, R); }, 2 * Ap.size());
  row(
      "`C = spmat`", [&] { C = spmat(Ap, triangle); }, "cublasStpttr, one triangle", tpttr,
      [&] { return agree(C, symmat(R, triangle)); }, Ap.size() + C.size());
}

void columns_row(const GpuBench& gpu, int n, Index columns) {
  const Vector<float> Ap = random_vector<float>(Index{n} * (n + 1) / 2);
  const Matrix<float> X = random_matrix(n, columns);
  const auto S = spmat(Ap, upper);
  const std::string work = text("`spmat*X`, ", columns, " columns, n = ", n);
  Matrix<float> Y;
  Matrix<float> R(n, columns);
  const Work ours = [&] { Y = S * X; };
  if (n < large_order) {
    const Work spmv = [&] {
      for (Index j = 0; j < columns; ++j) {
        check(cublasSspmv(gpu.blas(), fill_of(upper), n, &one, Ap.data(), X.data() + j * n, 1,
                          &zero, R.data() + j * n, 1));
      }
    };
    gpu.compare(
        {work, ours, "cublasSspmv for each", spmv, [&] { return agree(Y, R); }, 0, no_slower});
  } else if (columns == 4) {
    gpu.compare({work, ours, "one column", [&] { R.col(0) = S * X.col(0); },
                 [&] { return agree(Y, eval(S) * X) && agree(Y.col(0), R.col(0)); }, 0,
                 "ratio ≤ 1.5"});
  } else {
    gpu.compare(
        {work, ours, "unpack, gemm", [&] { R = eval(S) * X; }, [&] { return agree(Y, R); }});
  }
}

void band_rows(const GpuBench& gpu, int n, int k) {
  const Matrix<float> Ab = random_matrix(k + 1, n);
  const Matrix<float> Gb = random_matrix(2 * k + 1, n);
  const auto named = [&](const char* matrix) { return text('`', matrix, "*x`, k = ", k); };
  Products<float> products(gpu, n, "0.80 of copy");
  const float* x = products.x.data();
  float* r = products.r.data();
  const auto fill = fill_of(upper);
  const auto sbmv = [&] {
    return cublasSsbmv(gpu.blas(), fill, n, k, &one, Ab.data(), k + 1, x, 1, &zero, r, 1);
  };
  const auto gbmv = [&] {
    return cublasSgbmv(gpu.blas(), N, n, n, k, k, &one, Gb.data(), 2 * k + 1, x, 1, &zero, r, 1);
  };
  const auto tbmv = [&] {
    return cublasStbmv(gpu.blas(), fill, N, non_unit, n, k, Ab.data(), k + 1, r, 1);
  };
  products.row(named("sbmat"), sbmat(Ab, upper), Ab.size(), "cublasSsbmv", sbmv);
  products.row(named("gbmat"), gbmat(Gb, n, k, k), Gb.size(), "cublasSgbmv", gbmv);
  products.row(named("tbmat"), tbmat(Ab, upper), Ab.size(), "cublasStbmv", tbmv);
}

// cuBLAS takes seconds at these orders. So the baseline is half the band, which shows that time is
// linear, and the result is checked against a sum of shifted diagonals.
void long_band_rows(const GpuBench& gpu, Index n, Index k) {
  const Matrix<float> Gb = random_matrix(2 * k + 1, n);
  const Matrix<float> Ab = Gb.block(0, 0, k + 1, n);
  const Vector<float> x = random_vector<float>(n);
  const Vector<float> diagonal = Ab.row(k).t() % x;
  Vector<float> above(n);
  Vector<float> mirrored(n);
  Vector<float> below(n);
  for (Index d = 1; d <= k; ++d) {
    const auto line = Ab.row(k - d).t().segment(d, n - d);
    above.segment(0, n - d) += line % x.segment(d, n - d);
    mirrored.segment(d, n - d) += line % x.segment(0, n - d);
    below.segment(d, n - d) += Gb.row(k + d).t().segment(0, n - d) % x.segment(0, n - d);
  }
  Vector<float> y;
  Vector<float> half;
  const auto row = [&](const char* name, const Matrix<float>& storage, const auto& wrap,
                       const Vector<float>& expected) {
    const auto whole = wrap(storage.block(0, 0, storage.rows(), n));
    const auto first_half = wrap(storage.block(0, 0, storage.rows(), n / 2));
    gpu.compare({text('`', name, "*x`, k = ", k, ", n = ", n), [&] { y = whole * x; },
                 "half the order", [&] { half = first_half * x.segment(0, n / 2); },
                 [&] { return agree(y, expected); },
                 4 * static_cast<double>(storage.size() + 2 * n), "0.80 of copy, ratio ≤ 2"});
  };
  row(
      "sbmat", Ab, [](const auto& part) { return sbmat(part, upper); },
      diagonal + above + mirrored);
  row(
      "gbmat", Gb, [k](const auto& part) { return gbmat(part, part.cols(), k, k); },
      diagonal + above + below);
  row("tbmat", Ab, [](const auto& part) { return tbmat(part, upper); }, diagonal + above);
}

void many_columns_rows(const GpuBench& gpu, int n, int columns) {
  const Matrix<float> A = random_matrix(n, n);
  const Vector<float> Ap = pack(A, lower);
  const Matrix<float> X = random_matrix(n, columns);
  Matrix<float> dense;
  Matrix<float> ours;
  Matrix<float> theirs;
  const auto row = [&](const char* name, const auto& matrix) {
    gpu.compare({text('`', name, "*X`, ", n, "×", columns), [&] { ours = matrix * X; },
                 "a dense copy, gemm",
                 [&] {
                   dense = matrix;
                   theirs = dense * X;
                 },
                 [&] { return agree(ours, theirs); }});
  };
  row("trimat", trimat(A, lower));
  row("symmat", symmat(A, lower));
  row("tpmat", tpmat(Ap, lower));
  row("spmat", spmat(Ap, lower));
}

void solve_rows(const GpuBench& gpu, int n) {
  constexpr int k = 8;
  const Vector<float> Ap = pack(random_matrix(n, n) + n * eye(), upper);
  Matrix<float> Ab = random_matrix(k + 1, n);
  Ab.row(k) += 2 * k;
  const Vector<float> b = random_vector<float>(n);
  Vector<float> x;
  Vector<float> r;
  const auto row = [&](const char* work, const auto& A, const char* baseline, const auto& vendor) {
    gpu.compare({text(work, ", n = ", n), [&] { x = solve(A, b); }, baseline,
                 [&] {
                   r = b;
                   check(vendor());
                 },
                 [&] { return agree(x, r); }});
  };
  row("`solve(tpmat, b)`", tpmat(Ap, upper), "cublasStpsv", [&] {
    return cublasStpsv(gpu.blas(), fill_of(upper), N, non_unit, n, Ap.data(), r.data(), 1);
  });
  row("`solve(tbmat, b)`, k = 8", tbmat(Ab, upper), "cublasStbsv", [&] {
    return cublasStbsv(gpu.blas(), fill_of(upper), N, non_unit, n, k, Ab.data(), k + 1, r.data(),
                       1);
  });
}

}  // namespace

void run_structure_rows() {
  const GpuBench gpu;
  print_heading("Triangles times a vector");
  for (const int n : {large_order, 4096, 512, 64}) {
    triangle_rows(gpu, n, upper);
    triangle_rows(gpu, n, lower);
  }
  print_heading("Packed updates, packing and columns");
  for (const int n : {large_order, 4096, 512, 64}) {
    packing_rows(gpu, n, upper);
    packing_rows(gpu, n, lower);
    columns_row(gpu, n, 4);
  }
  columns_row(gpu, large_order, 16);
  print_heading("Triangles times many columns");
  for (const auto& [n, columns] :
       {std::pair{200, 200}, {1024, 64}, {1024, 1024}, {8192, 64}, {4096, 4096}}) {
    many_columns_rows(gpu, n, columns);
  }
  print_heading("Bands times a vector");
  for (const int k : {1, 8, 64}) {
    long_band_rows(gpu, 1 << (k == 1 ? 24 : 22), k);
    for (const int n : small_orders) {
      band_rows(gpu, n, k);
    }
  }
  print_heading("Packed and banded solves");
  solve_rows(gpu, large_order);
  solve_rows(gpu, 512);
}

}  // namespace bench
