// What the types of expressions say. If this file compiles, it has passed.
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

static_assert(is_assignable_v<decltype(spmat(x, upper)), decltype(A)>);
static_assert(!is_assignable_v<decltype(symmat(B, upper)), decltype(A)>);
static_assert(!is_assignable_v<decltype(sbmat(A, upper)), decltype(A)>);

static_assert(!lowers_to<decltype(2 * A + B), gemm>);
static_assert(!lowers_to<decltype(2 * A + B), geam, geam>);
static_assert(!lowers_to<decltype((A + B) * A), gemm>);
static_assert(!lowers_to<decltype((A + B) * A), gemm, geam>);

static_assert(MatrixExpression<decltype(x * x.t())> && !VectorExpression<decltype(A)>);
static_assert(VectorExpression<decltype(x.t() * A)> && VectorExpression<const Vector<float>&>);
static_assert(ScalarExpression<decltype(x.t() * x)> && !Expression<float>);
static_assert(is_nothrow_move_constructible_v<Matrix<float>>);
