// Each row of the tables of functions, reducers and operations, against central differences.
#include "support/gradients.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("derivatives") {

namespace {

LAZULI_FUNCTION(soft_excess, (a, b), log1p(exp(a - b)))
LAZULI_DERIVATIVE(soft_excess, (a, b), sigmoid(a - b), -sigmoid(a - b))

LAZULI_FUNCTION(plus_cube, (a, b), a + b * b * b)
LAZULI_DERIVATIVE(plus_cube, (a, b), 1, 3 * b * b)

template <class T>
struct Arrays {
  Matrix<T> A = randn<T>(5, 4, Seed{11});
  Matrix<T> B = randn<T>(4, 3, Seed{12});
  Matrix<T> M = randn<T>(5, 5, Seed{13}) + 5 * eye();
  Vector<T> x = randn<T>(4, Seed{14});
  Vector<T> y = randn<T>(5, Seed{15});
  Batch<T> Q = randn<T>(3, 4, 4, Seed{16}) + 4 * eye<T>(4);
  Batch<T> R = randn<T>(3, 4, 2, Seed{17});
  Scalar<T> s{T{0.75}};
  Vector<Index> idx{3, 0, 3, 1, 2};
};
using Real = Arrays<double>;
using Complex = Arrays<cdouble>;

struct Fractions {
  Vector<double> a{0.15, 0.8, 0.45, 0.6};
  Vector<double> b{0.7, 0.25, 0.55, 0.35};
  Vector<double> x{-2.3, 0.4, 1.7, -0.6};
};

}  // namespace

TEST_CASE_FIXTURE(Fractions, "exponentials, roots and logarithms") {
  CHECK_GRADIENTS(hstack(exp(x), exp2(x), expm1(x), sigmoid(x), gelu(x), cbrt(x)), x);
  CHECK_GRADIENTS(hstack(sqrt(a), log(a), log2(a), log10(a), log1p(a), erf(a), erfc(2 * a)), a);
  CHECK_GRADIENTS(hstack(lgamma(x), tgamma(x), lgamma(20 * x - 0.5)), x);
}

TEST_CASE_FIXTURE(Fractions, "angles") {
  CHECK_GRADIENTS(hstack(sin(x), cos(x), tan(x), sinh(x), cosh(x), tanh(x), atan(x), asinh(x)), x);
  CHECK_GRADIENTS(hstack(asin(a), acos(a), atanh(a), acosh(1 + a), atan2(a, b), atan2(b, a)), a);
}

TEST_CASE_FIXTURE(Fractions, "arithmetic and powers") {
  CHECK_GRADIENTS(hstack(a + b, b - a, -a % a, a / b, b / a, 3 * a / 7, fma(a, sin(a), a)), a);
  CHECK_GRADIENTS(hstack(pow(x, 2), pow(x, 3), pow(x, -1), pow(x, 4), pow(2.5, x), hypot(x, a)), x);
  CHECK_GRADIENTS(hstack(pow(a, 0.5), pow(a, b), pow(b, a), hypot(b, a), arange<Index>(4) / a), a);
}

TEST_CASE_FIXTURE(Fractions, "functions with kinks and steps") {
  CHECK_GRADIENTS(hstack(abs(x), fabs(x), relu(x), copysign(x, b - a), where(x > 0, x, x % x)), x);
  CHECK_GRADIENTS(hstack(min(a, b), max(b, a), fmin(b, a), fmax(a, b), min(b, a), max(a, b)), a);
  CHECK_GRADIENTS(
      hstack(clamp(a, 0.2, 0.7), clamp(b, a, 0.75), clamp(b, 0.3, a), fmin(a, b), fmax(b, a)), a);
  CHECK_GRADIENTS(hstack(fmod(x % a, a + b), remainder(x % a, a + b), mod(x % a, a + b)), a);
  CHECK_GRADIENTS(x + sum(hstack(floor(x), ceil(x), round(x), rint(x), trunc(x), sign(x)), per_row),
                  x);
}

TEST_CASE_FIXTURE(Complex, "complex functions") {
  CHECK_GRADIENTS(hstack(abs(x), real(x), imag(x), arg(x), pow(abs(x), 2)), x);
  CHECK_GRADIENTS(hstack(conj(x) % x, sqrt(x), exp(x), log(x), log10(x), 1 / x, pow(x, x)), x);
  CHECK_GRADIENTS(hstack(sin(x), cos(x), tan(x), sinh(x), cosh(x), tanh(x), conj(exp(x))), x);
  CHECK_GRADIENTS(s * x / (1 + s), s);
  Vector<double> r{0.5, -1.5, 2, 1};
  CHECK_GRADIENTS(exp(cdouble(1, 2) * r) % x + r, r);
}

TEST_CASE_FIXTURE(Fractions, "a user's function, with its derivative") {
  CHECK_GRADIENTS(hstack(soft_excess(a, b), soft_excess(1, a), plus_cube(a, a)), a);
}

TEST_CASE_FIXTURE(Real, "broadcasts") {
  CHECK_GRADIENTS(A % each_row(x) + each_col(A * x), x);
  CHECK_GRADIENTS(s * A + exp(A / s) - s, s);
  CHECK_GRADIENTS(Q % each_member(x.segment(0, 3)) + each_row(x), x);
  CHECK_GRADIENTS(Q % A.block(0, 0, 4, 4) + sum(A.block(1, 1, 1, 1)), A);
  CHECK_GRADIENTS(s * Q - each_col(sum(Q, per_row)), Q);
}

TEST_CASE_FIXTURE(Real, "reductions of a matrix") {
  CHECK_GRADIENTS(vstack(sum(A), mean(A), prod(A), min(A), max(A), norm(A), trace(A.t() * A)), A);
  for (const Axis axis : {per_row, per_col}) {
    CHECK_GRADIENTS(hstack(sum(A, axis), mean(A, axis), prod(A, axis)), A);
    CHECK_GRADIENTS(hstack(min(A, axis), max(A, axis), pow(norm(A, axis), 2), norm(A, axis)), A);
  }
}

TEST_CASE_FIXTURE(Real, "statistics") {
  CHECK_GRADIENTS(vstack(var(A), stddev(y), logsumexp(A), median(A)), A);
  CHECK_GRADIENTS(cov(A), A);
  for (const Axis axis : {per_row, per_col}) {
    CHECK_GRADIENTS(softmax(A, axis), A);
    CHECK_GRADIENTS(hstack(logsumexp(A, axis), var(A, axis), quantile(A, 0.3, axis)), A);
  }
}

TEST_CASE_FIXTURE(Real, "reductions of a batch") {
  CHECK_GRADIENTS(hstack(sum(R), mean(R), prod(R), max(R), norm(R), median(R)), R);
  CHECK_GRADIENTS(max(R, across_members) + mean(R, across_members), R);
  for (const Axis axis : {per_row, per_col}) {
    CHECK_GRADIENTS(softmax(R, axis), R);
    CHECK_GRADIENTS(min(R, axis) + prod(R, axis) + quantile(R, 0.4, axis), R);
  }
}

TEST_CASE_FIXTURE(Complex, "complex reductions and scans") {
  CHECK_GRADIENTS(vstack(prod(x), norm(x), dot(x, exp(x)), var(x)), x);
  CHECK_GRADIENTS(cumprod(A, per_row) + cumsum(A, per_col), A);
}

TEST_CASE("products with zeros among their terms") {
  for (const double last : {0.5, 0.0, 1e-20}) {
    Vector<double> x{2, last == 0 ? 0 : 1e-20, -1.5, last};
    CHECK_GRADIENTS(prod(x), x);
    x = {2, 0, -1.5, last};
    CHECK_GRADIENTS(vstack(prod(x), cumprod(x)), x);
  }
}

TEST_CASE_FIXTURE(Real, "scans and sorts") {
  CHECK_GRADIENTS(
      vstack(cumsum(y), cumprod(y.t()).t(), diff(y), sort(y), sort(y.t(), descending).t()), y);
  for (const Axis axis : {per_row, per_col}) {
    CHECK_GRADIENTS(sort(A, axis) + cumprod(A, axis), A);
    CHECK_GRADIENTS(sort(R, axis, descending) + cumsum(R, axis) + cumprod(R, axis), R);
  }
}

TEST_CASE_FIXTURE(Complex, "matrix products") {
  CHECK_GRADIENTS(A * B, A);
  CHECK_GRADIENTS((A * B).h() * conj(A) * B, B);
  CHECK_GRADIENTS(y.t() * A * x * (x * x.h()), x);
  CHECK_GRADIENTS(vstack(sum(A * B), sum(A * B, per_row), sum(A * B, per_col)), A);
  CHECK_GRADIENTS(vstack((A * B).diag(), (A * B).row(1).t()), A);
}

TEST_CASE_FIXTURE(Complex, "Kronecker products and distances") {
  CHECK_GRADIENTS(kron(B, exp(B.t())), B);
  CHECK_GRADIENTS(kron(B.t(), B) * reshape(B, 12, 1).col(0), B);
  CHECK_GRADIENTS(sqdist(A, sin(A.block(0, 0, 3, 4))), A);
  CHECK_GRADIENTS(sqdist(A.t(), M), A);
  CHECK_GRADIENTS(solve(M / s + s * eye(), y), s);
}

TEST_CASE_FIXTURE(Complex, "solves, inverses and determinants") {
  CHECK_GRADIENTS(solve(M, M.t() * A), M);
  CHECK_GRADIENTS(A.h() * inv(M.h()) * y, M);
  CHECK_GRADIENTS(inv(M) + det(M / 5) + logdet(M), M);
  CHECK_GRADIENTS(solve(spd(M.h() * M), y) + logdet(spd(M * M.h())), M);
  CHECK_GRADIENTS(solve(spd(trimat(M + 2 * eye() - diagmat(M.diag() - real(M.diag())), lower)), y),
                  M);
}

TEST_CASE_FIXTURE(Complex, "least squares") {
  CHECK_GRADIENTS(solve(A, y), A);
  CHECK_GRADIENTS(solve(A, hstack(y, exp(y))), y);
}

TEST_CASE_FIXTURE(Complex, "products and solves of batches") {
  CHECK_GRADIENTS(Q.h() * Q * R, Q);
  CHECK_GRADIENTS(A * Q * A.t(), A);
  CHECK_GRADIENTS(x.t() * Q * x, x);
  CHECK_GRADIENTS(solve(Q, R).t() * inv(Q), Q);
  CHECK_GRADIENTS(solve(Q, B) + inv(Q).block(0, 0, 4, 3), Q);
  CHECK_GRADIENTS(solve(M.block(0, 0, 4, 4), R), M);
  CHECK_GRADIENTS(det(Q / 4) + logdet(Q) + logdet(spd(Q.h() * Q)), Q);
}

TEST_CASE_FIXTURE(Complex, "triangles and diagonal matrices") {
  CHECK_GRADIENTS(diagmat(y) * A * inv(diagmat(y.segment(1, 4).t())) + logdet(diagmat(y)), y);
  for (const Triangle half : {lower, upper}) {
    CHECK_GRADIENTS(symmat(M, half) * A + hermat(M, half) * A + trimat(M.block(0, 0, 5, 4), half),
                    M);
    CHECK_GRADIENTS(solve(trimat(M, half), y) + trimat(M, half, unit_diag) * y, M);
  }
}

TEST_CASE_FIXTURE(Complex, "packed storage") {
  Vector<cdouble> p = pack(M, lower);
  for (const Triangle half : {lower, upper}) {
    CHECK_GRADIENTS(spmat(p, half) * y + hpmat(exp(p / 9), half) * y + tpmat(p, half) * y, p);
    CHECK_GRADIENTS(pack(M * M, half), M);
  }
}

TEST_CASE_FIXTURE(Complex, "band storage") {
  Matrix<cdouble> D = M.block(0, 0, 3, 5);
  CHECK_GRADIENTS(gbmat(D, 4, 1, 1) * A + gbmat(D, 4, 0, 2).block(0, 1, 4, 4), D);
  CHECK_GRADIENTS(solve(tridiag(x, 6 + sum(x) * y, exp(x)), y), x);
  for (const Triangle half : {lower, upper}) {
    CHECK_GRADIENTS(sbmat(D, half) * y + hbmat(D, half) * y + tbmat(D, half, unit_diag) * y, D);
  }
}

TEST_CASE_FIXTURE(Real, "sparse factors") {
  const Sparse<double> S = where(abs(M) > 0.7, M, 0);
  CHECK_GRADIENTS(S * exp(A) + solve(trimat(S, lower), A), A);
  CHECK_GRADIENTS(sum(pow(S % (A * A.t()), 2), per_row), A);
  const auto& arrays = S.entries()->arrays();
  Vector<double> values = randn<double>(S.nonzeros(), Seed{1});
  const auto V = csr_view(5, 5, reinterpret_cast<const int*>(arrays.starts.first()),
                          reinterpret_cast<const int*>(arrays.cols.first()), values.data());
  CHECK_GRADIENTS(V * A + each_col(V.t() * y), values);
}

TEST_CASE_FIXTURE(Real, "parts, stacks and shapes") {
  CHECK_GRADIENTS(hstack(A, y, exp(A)).block(1, 2, 3, 5), A);
  CHECK_GRADIENTS(reshape(exp(A.t()), 2, 10) + flipud(fliplr(reshape(A, 2, 10))), A);
  CHECK_GRADIENTS(vstack(cumsum(A, per_col).diag(), cumsum(y)[arange<Index>(4, -1, -2)]), A);
  CHECK_GRADIENTS(cumsum(y)[arange<Index>(4, -1, -3)], y);
  CHECK_GRADIENTS((Q * Q).diag() + (Q * Q).col(2), Q);
}

TEST_CASE_FIXTURE(Real, "shifts and margins") {
  CHECK_GRADIENTS(roll(exp(A), 2, -1) + fftshift(A) + ifftshift(A, per_col), A);
  CHECK_GRADIENTS(repmat(x, 2, 3), x);
  for (const Edge edge : {Edge::zero, Edge::nearest, Edge::mirror, Edge::wrap}) {
    CHECK_GRADIENTS(shift(pad(exp(A), 1, 7, 2, 0, edge), -1, 2, edge), A);
    CHECK_GRADIENTS(pad(R, 1, 2, 3, 0, edge), R);
  }
}

TEST_CASE_FIXTURE(Real, "indices") {
  CHECK_GRADIENTS(exp(A).rows(idx).cols(idx), A);
  CHECK_GRADIENTS(vstack(x[idx], x.t()[idx].t()), x);
  CHECK_GRADIENTS(take_along(exp(A), idx, per_row) + take_along(A.t(), idx, per_col), A);
  CHECK_GRADIENTS(sum_by(A, idx, 6), A);
  CHECK_GRADIENTS(Q[mod(idx, 3)].rows(idx).cols(idx), Q);
  CHECK_GRADIENTS(
      take_along(Q, idx.segment(0, 4), per_row) + take_along(Q, argmax(Q, per_col), per_col), Q);
}

TEST_CASE_FIXTURE(Real, "views that overlap") {
  CHECK_GRADIENTS(A.block(0, 0, 4, 3) % A.block(1, 1, 4, 3) + each_col(A.diag() + A.row(2).t()), A);
  CHECK_GRADIENTS(y.reversed() % y + sum(y[arange<Index>(0, 5, 2)]), y);
  CHECK_GRADIENTS(A * A.row(1).t() + A.col(2), A.block(1, 1, 3, 2));
  CHECK_GRADIENTS(A * x + A.col(1), A.row(3));
  CHECK_GRADIENTS(A * x, A.diag());
  CHECK_GRADIENTS(matrix_view(x.data(), 2, 2) * x.segment(1, 2), x);
  CHECK_GRADIENTS(matrix_view(std::as_const(y).data(), 3, 3, col_major, 1), y);
  CHECK_GRADIENTS(Q[1] * Q.block(0, 1, 4, 2), Q);
  CHECK_GRADIENTS(Q * R, Q[2]);
}

TEST_CASE_FIXTURE(Complex, "complex transforms") {
  for (const Index n : {3, 5, 8}) {
    CHECK_GRADIENTS(dft(y, n) + idft(exp(y.t()), n).t(), y);
  }
  CHECK_GRADIENTS(dft2(A, 6, 3) + idft2(A, 6, 3) + dft(dft(A, 3, per_row), 6, per_col), A);
  CHECK_GRADIENTS(vstack(irdft(y, 8), irdft(y, 9)), y);
  CHECK_GRADIENTS(dft2(R) + idft(R, per_row), R);
}

TEST_CASE_FIXTURE(Real, "real transforms and convolutions") {
  CHECK_GRADIENTS(vstack(rdft(y), rdft(y, 8), rdft(y.t(), 4).t(), dft(y)), y);
  CHECK_GRADIENTS(irdft2(rdft2(A) % rdft2(A), 5, 4), A);
  for (const Conv mode : {Conv::full, Conv::same, Conv::valid}) {
    CHECK_GRADIENTS(vstack(conv(y, exp(y.segment(0, 3)), mode), conv(x.t(), y, mode).t()), y);
    CHECK_GRADIENTS(conv2(A, exp(A.block(0, 0, 3, 2)), mode), A);
    CHECK_GRADIENTS(conv2(B, M, mode), B);
  }
}

TEST_CASE_FIXTURE(Complex, "complex convolutions") {
  CHECK_GRADIENTS(conv(y, conj(y)), y);
  CHECK_GRADIENTS(conv2(A, A.col(1), Conv::same), A);
}

}  // TEST_SUITE("derivatives")
