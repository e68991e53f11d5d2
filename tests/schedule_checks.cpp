// What each kind of expression lowers to. If this file compiles, it has passed.
#include <lazuli/lazuli.hpp>

#include <algorithm>
#include <cmath>
#include <complex>

using namespace lazuli;
using namespace std;  // NOLINT(google-build-using-namespace): the two must work together
using enum Routine;

extern Matrix<float> A;
extern const MatrixView<const float> B;
extern Matrix<complex<float>> Z;
extern Vector<float> x;
extern Scalar<float> s;

static_assert(lowers_to<decltype(A), Routine::copy>);
static_assert(lowers_to<decltype(A.t().t()), Routine::copy>);
static_assert(lowers_to<decltype(2 * A + B), geam>);
static_assert(lowers_to<decltype(A.t()), geam>);
static_assert(lowers_to<decltype(-(A * 2).t() - s * Z.h()), geam>);
static_assert(lowers_to<decltype((A + B).t()), geam>);
static_assert(lowers_to<decltype((A + B).col(0)), geam>);

static_assert(lowers_to<decltype(A + B + A), fused>);
static_assert(lowers_to<decltype(2 * (A + B)), fused>);
static_assert(lowers_to<decltype(A / 2), fused>);
static_assert(lowers_to<decltype(A + 1), fused>);
static_assert(lowers_to<decltype(2 * A + B.t() - A % conj(Z)), fused>);

static_assert(lowers_to<decltype(A * B), gemm>);
static_assert(lowers_to<decltype(2 * A * B.t() + 3 * A), gemm>);
static_assert(lowers_to<decltype((A * 3 - (A * (2 * B)) * s).t()), gemm>);
static_assert(lowers_to<decltype(A * x - x), gemv>);
static_assert(lowers_to<decltype(x.t() * A), gemv>);
static_assert(lowers_to<decltype((A * B).col(0)), gemv>);
static_assert(lowers_to<decltype(x * x.t() + A), ger>);
static_assert(lowers_to<decltype(x.t() * x), Routine::reduce>);
static_assert(lowers_to<decltype(A * B * x), chain>);
static_assert(lowers_to<decltype((A + B) * A), geam, gemm>);
static_assert(lowers_to<decltype(A * B + B * A), gemm, gemm>);
static_assert(lowers_to<decltype(A % B + A * B), fused, gemm>);
static_assert(lowers_to<decltype((A * B) % A), gemm, fused>);
static_assert(lowers_to<decltype((x.t() * x) * x), Routine::reduce, geam>);

static_assert(lowers_to<decltype(tanh(A + each_row(2 * x))), fused>);
static_assert(lowers_to<decltype(where(A > 0, A, randn<float>(2, 2)) - 2 * eye()), fused>);
static_assert(lowers_to<decltype(reshape(x, 2, 2)), Routine::copy>);
static_assert(lowers_to<decltype(reshape(x, 2, 2) * x), gemv>);
static_assert(lowers_to<decltype(hstack(A, 2 * B)), Routine::copy, geam, Routine::stack>);
static_assert(lowers_to<decltype(norm(A - B)), Routine::reduce>);
static_assert(lowers_to<decltype(sqrt(sum(A % A, per_row)) + x), Routine::reduce>);
static_assert(lowers_to<decltype(dot(x, x + x) / max(x)), Routine::reduce>);
static_assert(lowers_to<decltype(A - each_row(mean(A, per_col))), Routine::reduce, fused>);
static_assert(lowers_to<decltype(sum(A * B)), gemm, Routine::reduce>);
static_assert(lowers_to<decltype((A + B) * x), gemv>);
static_assert(lowers_to<decltype(A * (x + x)), geam, gemv>);

static_assert(lowers_to<decltype(tanh(2 * diagmat(x) * A * diagmat(1 / x) + eye() * B)), fused>);
static_assert(lowers_to<decltype(A * diagmat(x) * B), chain>);
static_assert(lowers_to<decltype(sqrt((A * (B + B)).diag())), Routine::reduce>);

// These have to win over the standard library's.
static_assert(lowers_to<decltype(clamp(min(A, A), max(A, A), max(A, 0))), fused>);
static_assert(lowers_to<decltype(clamp(A, A, A) + pow(abs(Z), 2) + arg(Z) + real(Z) + norm(Z)),
                        Routine::reduce, fused>);

template <class E>
using Elements = typename E::value_type;
static_assert(same_as<Elements<decltype(A > 0 && !(A == B))>, bool>);
static_assert(same_as<Elements<decltype((A > 0) % A + 0.5 * (A < 0))>, float>);
static_assert(same_as<Elements<decltype(count(A > 0) + argmax(x))>, Index>);
static_assert(same_as<Elements<decltype(count(A > 0) / 3)>, double>);
static_assert(same_as<Elements<decltype(norm(Z) * abs(Z))>, float>);
static_assert(same_as<Elements<decltype(0.5 * cast<float16>(A) + s * eye())>, float16>);

static_assert(lowers_to<decltype(2 * spmat(x, upper) * x + 3 * x), spmv>);
static_assert(lowers_to<decltype(x.t() * spmat(x, lower)), spmv>);
static_assert(lowers_to<decltype(spmat(x, upper)), unpack>);
static_assert(lowers_to<decltype(spmat(x, upper) * A), spmv>);
static_assert(lowers_to<decltype(hpmat(x, upper).h() * x - x), hpmv>);
static_assert(lowers_to<decltype(x.t() * tpmat(x, lower, unit_diag)), tpmv>);
static_assert(lowers_to<decltype(sbmat(A, upper) * x), sbmv>);
static_assert(lowers_to<decltype(hbmat(Z, upper) * x), hbmv>);
static_assert(lowers_to<decltype(tbmat(2 * A, upper) * B), geam, tbmv>);
static_assert(lowers_to<decltype(2 * gbmat(A, 3, 1, 1).t() * x + x), gbmv>);
static_assert(lowers_to<decltype(Sparse<float>().t() * x), csrmv>);
static_assert(lowers_to<decltype(Sparse<float>()), unpack>);
static_assert(is_assignable_v<decltype(spmat(x, upper)), decltype(A)>);
static_assert(!is_assignable_v<decltype(symmat(B, upper)), decltype(A)>);
static_assert(!is_assignable_v<decltype(sbmat(A, upper)), decltype(A)>);
static_assert(lowers_to<decltype(lazuli::pack(A + B, upper)), Routine::pack>);

static_assert(lowers_to<decltype(dft(x)), fft>);
static_assert(lowers_to<decltype(fftshift(lazuli::conv(x, x))), Routine::conv, shift>);
static_assert(lowers_to<decltype(idft(dft(x) % x)), fft, fused, fft>);

static_assert(!lowers_to<decltype(2 * A + B), gemm>);
static_assert(!lowers_to<decltype(2 * A + B), geam, geam>);
static_assert(!lowers_to<decltype((A + B) * A), gemm>);
static_assert(!lowers_to<decltype((A + B) * A), gemm, geam>);

static_assert(MatrixExpression<decltype(x * x.t())> && !VectorExpression<decltype(A)>);
static_assert(VectorExpression<decltype(x.t() * A)> && VectorExpression<const Vector<float>&>);
static_assert(ScalarExpression<decltype(x.t() * x)> && !Expression<float>);
static_assert(is_nothrow_move_constructible_v<Matrix<float>>);

static_assert(lowers_to<decltype(trimat(A, lower) * B), trmm>);
static_assert(lowers_to<decltype(trimat(A, lower) * x), trmv>);
static_assert(lowers_to<decltype(B * symmat(A, lower)), symm>);
static_assert(lowers_to<decltype(hermat(Z, lower) * x), hemv>);
static_assert(lowers_to<decltype(trimat(A + B, lower) - B), fused>);
static_assert(lowers_to<decltype(inv(A) * B), Routine::solve>);
static_assert(lowers_to<decltype(lazuli::solve(spd(A), x)), Routine::solve>);
static_assert(lowers_to<decltype(lazuli::det(A)), Routine::det>);
