// Cholesky, LU and QR in place, with their results laid out as LAPACK's. Eigen's own in-place
// functions are called, because its classes give neither the failing pivot nor the swaps.
#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/QR>

namespace lazuli::detail::cpu_backend {
namespace {

template <class T>
using LineMap = Eigen::Map<DenseVector<T>>;

// From 1, or 0 if there is none.
template <class T, class Test>
int first_pivot_that(const MatrixMap<T>& factors, const Test& test) {
  for (Index k = 0; k < factors.cols(); ++k) {
    if (test(factors(k, k))) {
      return static_cast<int>(k + 1);
    }
  }
  return 0;
}

// Eigen squares elements in norms and in complex quotients, which can overflow or underflow.
// Scaling a column by a power of two only scales that column of the upper factor.
template <class T, class Factor>
void with_columns_near_one(MatrixMap<T> a, const Factor& factor) {
  using Limits = std::numeric_limits<Real<T>>;
  std::vector<Real<T>> scales;
  for (auto column : a.colwise()) {
    const int exponent = std::clamp(std::ilogb(column.cwiseAbs().maxCoeff()), Limits::min_exponent,
                                    Limits::max_exponent - 2);
    column *= 1 / scales.emplace_back(std::ldexp(Real<T>{1}, exponent));
  }
  factor();
  for (Index j = 0; j < a.cols(); ++j) {
    a.col(j).head(std::min(j + 1, a.rows())) *= scales[j];
  }
}

template <class T>
int potrf(MatrixMap<T> a) {
  const Index failed = Eigen::internal::llt_inplace<T, Eigen::Lower>::blocked(a);
  // An indefinite matrix may overflow first, and Eigen takes NaN for positive.
  return failed >= 0 ? static_cast<int>(failed + 1)
                     : first_pivot_that(a, [](T pivot) { return std::isnan(std::real(pivot)); });
}

template <class T>
int getrf(MatrixMap<T> a, LineMap<Index> swaps) {
  with_columns_near_one(a, [&] {
    Eigen::Transpositions<Eigen::Dynamic, Eigen::Dynamic, Index> from_zero(a.rows());
    Index count = 0;
    Eigen::internal::partial_lu_inplace(a, from_zero, count);
    swaps = from_zero.indices().array() + 1;
  });
  return first_pivot_that(a, [](T pivot) { return pivot == T{0}; });
}

template <class T>
int geqrf(MatrixMap<T> a, LineMap<T> scales) {
  with_columns_near_one(a, [&] {
    Eigen::internal::householder_qr_inplace_blocked<MatrixMap<T>, LineMap<T>>::run(a, scales);
  });
  scales = scales.conjugate();  // Eigen's reflectors are the adjoints of LAPACK's
  return 0;
}

template <class T>
int factorise(const Factorise& call, const Bindings& bindings) {
  const MatrixMap<T> a = map_of<T>(call.a, call.m, call.n, bindings);
  const Index k = std::min(call.m, call.n);
  switch (call.method) {
    case Method::cholesky:
      return potrf(a);
    case Method::lu:
      return getrf(a, {bindings.pointer<Index>(call.line), k});
    case Method::qr:
      return geqrf(a, {bindings.pointer<T>(call.line), k});
    default:
      return find_spectrum(call, bindings);
  }
}

void swap_rows(const Getrs& call, const Bindings& bindings) {
  const Index* swaps = bindings.pointer<Index>(call.swaps);
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    MatrixMap<T> b = map_of<T>(call.b, call.n, call.columns, bindings);
    for (auto column : b.colwise()) {
      for (Index step = 0; step < call.n; ++step) {
        const Index i = call.a.op == Op::none ? step : call.n - 1 - step;
        std::swap(column(i), column(swaps[i] - 1));
      }
    }
  });
}

}  // namespace

void run(const Factorise& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    *bindings.pointer<int>(call.info) = factorise<T>(call, bindings);
  });
}

// A = P'LU, so inv(A) = inv(U)*inv(L)*P and inv(A') = P'*inv(L')*inv(U').
void run(const Getrs& call, const Bindings& bindings) {
  const auto substitute = [&](Triangular form) {
    run(Trsm{call.type, Side::left, call.n, call.columns, {call.a, form}, call.b}, bindings);
  };
  if (call.a.op == Op::none) {
    swap_rows(call, bindings);
    substitute({lower, unit_diag});
    substitute({upper});
  } else {
    substitute({upper});
    substitute({lower, unit_diag});
    swap_rows(call, bindings);
  }
}

void run(const Ormqr& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    const MatrixMap<T> reflectors =
        map_of<T>({call.reflectors.address, call.reflectors.ld}, call.m, call.k, bindings);
    const LineMap<T> scales(bindings.pointer<T>(call.scales), call.k);
    const auto q = Eigen::householderSequence(reflectors, scales);
    MatrixMap<T> b = map_of<T>(call.b, call.m, call.n, bindings);
    call.reflectors.op == Op::none ? q.applyThisOnTheLeft(b) : q.adjoint().applyThisOnTheLeft(b);
  });
}

}  // namespace lazuli::detail::cpu_backend
