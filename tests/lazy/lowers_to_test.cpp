// lowers_to answers from types alone, and the planner from a graph. They must agree.
#include "support/support.hpp"

#include <source_location>

using namespace lazuli;
using namespace support;

TEST_SUITE("lowers_to") {

namespace {

using enum Routine;

// Some routines of a schedule stand for several steps, which `planned` then lists without checks.
template <Routine... Scheduled, Expression E>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): clang substitutes the enumerators as casts
void agrees(const E& e, const Routines& planned = {Scheduled...},
            std::source_location where = std::source_location::current()) {
  static_assert(lowers_to<E, Scheduled...>);
  INFO("line ", where.line());
  const typename detail::Owner<typename E::value_type, E::rank>::Type result;
  Routines steps = routines_of(explain(result, e, Target::cuda));
  std::erase(steps, check);
  CHECK(steps == planned);
}

}  // namespace

TEST_CASE("the planner does what the schedule says, where no shape gives it a better way") {
  const Scope scope{Kernels::vendor};
  constexpr Index n = 100;
  const Matrix<float> A(n, n);
  const Matrix<float> other(n, n);
  const MatrixView<const float> B = other;
  const Matrix<cfloat> Z(n, n);
  const Vector<float> x(n);
  const Vector<cfloat> z(n);
  const Vector<float> p(n * (n + 1) / 2);
  const Scalar<float> s = 2;
  const Sparse<float> S(n, n);

  agrees<Routine::copy>(A);
  agrees<Routine::copy>(A.t().t());
  agrees<geam>(2 * A + B);
  agrees<geam>(A.t());
  agrees<geam>(-(A * 2).t() - s * Z.h());
  agrees<geam>((A + B).t());
  agrees<geam>((A + B).col(0));
  agrees<fused>(A + B + A);
  agrees<fused>(2 * (A + B));
  agrees<fused>(A / 2);
  agrees<fused>(A + 1);
  agrees<fused>(2 * A + B.t() - A % conj(Z));
  agrees<gemm>(A * B);
  agrees<gemv>(x.t() * A);
  agrees<gemv>((A * B).col(0));
  agrees<Routine::reduce>(x.t() * x);
  agrees<geam, gemm>((A + B) * A);
  agrees<gemm, gemm>(A * B + B * A);
  agrees<fused, gemm>(A % B + A * B);
  agrees<gemm, fused>((A * B) % A);
  agrees<Routine::reduce, geam>((x.t() * x) * x);
  agrees<fused>(tanh(A + each_row(2 * x)));
  agrees<fused>(where(A > 0, A, randn<float>(n, n)) - 2 * eye());
  agrees<Routine::copy>(reshape(x, 2, n / 2));
  agrees<gemv>(reshape(p, n / 2, n + 1).t() * x.segment(0, n / 2));
  agrees<Routine::reduce>(norm(A - B));
  agrees<Routine::reduce>(sqrt(sum(A % A, per_row)) + x);
  agrees<Routine::reduce>(dot(x, x + x) / max(x));
  agrees<Routine::reduce, fused>(A - each_row(mean(A, per_col)));
  agrees<gemm, Routine::reduce>(sum(A * B));
  agrees<gemv>((A + B) * x);
  agrees<geam, gemv>(A * (x + x));
  agrees<fused>(tanh(2 * diagmat(x) * A * diagmat(1 / x) + eye() * B));
  agrees<Routine::reduce>(sqrt((A * (B + B)).diag()));
  agrees<spmv>(x.t() * spmat(p, lower));
  agrees<unpack>(spmat(p, upper));
  agrees<tpmv>(x.t() * tpmat(p, lower, unit_diag));
  agrees<sbmv>(sbmat(A, upper) * x);
  agrees<hbmv>(hbmat(Z, upper) * z);
  agrees<geam, tbmv>(tbmat(2 * A, upper) * B);
  agrees<csrmv>(S.t() * x);
  agrees<unpack>(S);
  agrees<Routine::pack>(lazuli::pack(A + B, upper));
  agrees<fft>(dft(z));
  agrees<fft, fused, fft>(idft(dft(z) % x));
  agrees<trmm>(trimat(A, lower) * B);
  agrees<trmv>(trimat(A, lower) * x);
  agrees<symm>(B * symmat(A, lower));
  agrees<hemv>(hermat(Z, lower) * z);
  agrees<fused>(trimat(A + B, lower) - B);

  // The BLAS adds to its destination, so an addend goes there first.
  agrees<gemm>(2 * A * B.t() + 3 * A, {geam, gemm});
  agrees<gemv>(A * x - x, {geam, gemv});
  agrees<ger>(x * x.t() + A, {geam, ger});
  agrees<spmv>(2 * spmat(p, upper) * x + 3 * x, {geam, spmv});
  agrees<hpmv>(hpmat(p, upper).h() * x - x, {geam, hpmv});
  agrees<gbmv>(2 * gbmat(A, n, 1, n - 2).t() * x + x, {geam, gbmv});

  // A Scalar's value is not known in time to be an alpha, and only a few columns suit spmv.
  agrees<gemm>((A * 3 - (A * (2 * B)) * s).t(), {gemm, fused});
  agrees<spmv>(spmat(p, upper) * A, {unpack, gemm});

  // These name a family, from which the shapes choose.
  agrees<chain>(A * B * x, {gemv, gemv});
  agrees<chain>(A * diagmat(x) * B, {fused, gemm});
  agrees<Routine::copy, geam, Routine::stack>(hstack(A, 2 * B), {Routine::copy, geam});
  agrees<Routine::solve>(inv(A) * B, {Routine::lu, fused, Routine::solve});
  agrees<Routine::solve>(lazuli::solve(spd(A), x), {Routine::copy, Routine::chol, Routine::copy,
                                                    Routine::solve, Routine::solve});
  agrees<Routine::det>(lazuli::det(A), {Routine::lu, Routine::reduce});
  agrees<Routine::conv, shift>(fftshift(lazuli::conv(x, x)),
                               {fused, fused, fft, fused, fft, fused, fft, fused, fused, fused});
}

}  // TEST_SUITE("lowers_to")
