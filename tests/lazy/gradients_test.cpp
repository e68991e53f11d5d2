// What grad promises beyond its slopes: the edges, the refusals and the plans.
#include "support/gradients.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("gradients") {

namespace {

using Floats = std::vector<float>;

LAZULI_FUNCTION(doubled, (a), 2 * a)

// It is used before it has its derivative.
LAZULI_FUNCTION(cubed, (a), a * a * a)
Floats slopes_of_cubes(const Vector<float>& x) { return listed(grad(sum(cubed(x)), x)); }
LAZULI_DERIVATIVE(cubed, (a), 3 * a * a)

template <class E>
Plan plan_for_a_gpu(const E& e) {
  const typename detail::Owner<typename E::value_type, E::rank>::Type destination;
  return explain(destination, e, Target::cuda);
}

}  // namespace

TEST_CASE("a gradient is a formula like any other") {
  Vector<float> w{1, -2, 3};
  const auto slope = grad(dot(w, w), w);
  static_assert(lowers_to<decltype(slope), Routine::reduce, Routine::grad>);
  CHECK(listed(slope.t() + 1) == Floats{3, -3, 7});
  run(w, w - 0.25 * slope);
  CHECK(listed(w) == Floats{0.5, -1, 1.5});
  CHECK(listed(slope.segment(1, 2)) == Floats{-2, 3});
  CHECK(slopes_of_cubes(w) == Floats{0.75, 3, 6.75});
}

TEST_CASE("stop_grad keeps the value, and hides it from a gradient") {
  const Vector<float> x{1, 2, 3};
  CHECK(listed(stop_grad(x % x)) == Floats{1, 4, 9});
  CHECK(listed(grad(sum(x % stop_grad(x % x)), x)) == Floats{1, 4, 9});
  CHECK(listed(grad(sum(grad(sum(x % x % stop_grad(x)), x)), x)) == Floats{2, 4, 6});
  CHECK(listed(grad(sum(stop_grad(doubled(x))), x)) == Floats{0, 0, 0});
}

TEST_CASE("a complex gradient has the slope by the imaginary part as its own") {
  const Vector<cfloat> z{{1, 2}, {-3, 0.5}};
  CHECK(listed(grad(sum(3 * real(z) + 5 * imag(z)), z)) == std::vector<cfloat>{{3, 5}, {3, 5}});
  CHECK(listed(grad(real(dot(z, z)), z)) == listed(2 * z));
}

TEST_CASE("what `where` does not choose gives no NaN") {
  const Vector<float> x{4, 0, -1};
  CHECK(listed(grad(sum(where(x > 0, sqrt(x), 0)), x)) == Floats{0.25, 0, 0});
  CHECK(listed(grad(sum(where(x <= 0, x, 8 * log(x))), x)) == Floats{2, 1, 1});
  const Scalar<float> s(0);
  CHECK(listed(grad(sum(where(s != 0, sum(x / s), sum(x))), x)) == Floats{1, 1, 1});
  const Matrix<float> A{{4, 1}, {-1, 0}};
  const Vector<bool> is_valid{true, false};
  CHECK(listed(grad(sum(where(is_valid, sum(sqrt(A), per_row), 0)), A)) == Floats{0.25, 0.5, 0, 0});
  CHECK(listed(grad(sum(sqrt(relu(x))), x)) == Floats{0.25, 0, 0});
  CHECK(listed(grad(sum(log(x)[Vector<Index>{0}]), x)) == Floats{0.25, 0, 0});
  CHECK(listed(grad(sum(x + 0 * log(x)), x)) == Floats{1, 1, 1});
}

TEST_CASE("nor does what an extreme, a Scalar of 0 or a second derivative leaves out") {
  const Vector<float> x{4, 0, -1};
  CHECK(listed(grad(sum(fmax(log(x), -9)), x)) == Floats{0.25, 0, 0});
  CHECK(listed(grad(sum(x + Scalar<float>(0) * log(x)), x)) == Floats{1, 1, 1});
  const auto slope = grad(sum(where(x > 0, x % sqrt(x), 0)), x);
  CHECK(listed(grad(sum(slope), x)) == Floats{0.375, 0, 0});
}

TEST_CASE("a NaN stays out of the other results of scalings, convolutions and scans") {
  const Vector<float> given{1, 2, not_a_number};
  const Vector<float> k{1, 1, 1};
  const auto slope_of = [&](const auto& e) {
    return listed(grad(sum(where(arange<Index>(e.size()) < 2, e, 0)), k));
  };
  CHECK(slope_of(diagmat(given) * k) == Floats{1, 2, 0});
  CHECK(slope_of(conv(given, k)) == Floats{3, 1, 0});
  CHECK(slope_of(cumprod(given % k)) == Floats{3, 2, 0});
}

TEST_CASE("a distant point costs the other distances no digits") {
  for (const Index depth : {1, 6}) {
    const Matrix<float> X = pad(Vector<float>{0, 1, 1e8}, 0, 0, 0, depth - 1);
    const Matrix<float> Y = pad(Vector<float>{0.3F, 1.4F}, 0, 0, 0, depth - 1);
    CHECK(grad(sum(exp(-sqdist(X, Y))), X).at(0, 0) == doctest::Approx(0.94276).epsilon(1e-4));
  }
}

TEST_CASE("rows with missing data are left out of a fit, unless they are chosen") {
  const Matrix<float> X{{1, 2}, {not_a_number, 1}, {3, -1}};
  const Vector<float> w{1, 1};
  Vector<bool> is_whole{true, false, true};
  const auto slope = grad(sum(where(is_whole, X * w, 0)), w);
  CHECK(listed(slope) == Floats{4, 1});
  is_whole = true;
  CHECK(std::isnan(slope.at(0)));
}

TEST_CASE("a slope that has overflowed is not taken for 0") {
  const Vector<float> z{100};
  CHECK(std::isnan(grad(sum(log1p(exp(z))), z).at(0)));
  CHECK(std::isnan(grad(sum(where(z > 0, log1p(exp(z)), 0)), z).at(0)));
}

TEST_CASE("softmax, logsumexp and norm keep their stable forms") {
  const Vector<float> z{1000, 1000, -infinity};
  CHECK(listed(grad(logsumexp(z), z)) == Floats{0.5, 0.5, 0});
  CHECK(listed(grad(sum(softmax(z).segment(0, 1)), z)) == Floats{0.25, -0.25, 0});
  const Matrix<float> A{{0, 0}, {0x3p100, 0x4p100}};
  CHECK(listed(grad(sum(norm(A, per_row)), A)) == Floats{0, 0, 0.6F, 0.8F});
  const Vector<float> zero(2);
  CHECK(listed(grad(norm(zero), zero)) == Floats{0, 0});
  CHECK(listed(grad(sum(grad(pow(norm(zero), 2), zero)), zero)) == Floats{2, 2});
}

TEST_CASE("a product has its slopes, although running products would overflow") {
  const Vector<float> x{0x1p100, 0x1p100, 0x1p-100, 0x1p-100};
  CHECK(listed(grad(prod(x), x)) == Floats{0x1p-100, 0x1p-100, 0x1p100, 0x1p100});
}

TEST_CASE("at a tie the first takes all, and at a kink the slope is 0") {
  const Vector<float> x{2, 0, 2};
  CHECK(listed(grad(max(x), x)) == Floats{1, 0, 0});
  CHECK(listed(grad(sum(max(x, 2) + 10 * max(2, x)), x)) == Floats{1, 0, 1});
  CHECK(listed(grad(sum(abs(x) + relu(x)), x)) == Floats{2, 0, 2});
  CHECK(listed(grad(sum(clamp(x, 0, 2)), x)) == Floats{1, 1, 1});
  CHECK(listed(grad(dot(sort(x), Vector<float>{1, 2, 3}), x)) == Floats{2, 1, 3});
}

TEST_CASE("a plan is not taken for another place in the variable") {
  const Vector<float> x{1, 2, 3, 4, 5, 6, 7, 8, 9};
  for (const Index first : {0, 4, 8}) {
    Floats expected(9);
    expected[first] = 1;
    CHECK(listed(grad(sum(x.segment(first, 1)), x)) == expected);
  }
}

TEST_CASE("the gradient has the type of its variable") {
  const Matrix<float> A = cast<float>(randi(-2, 3, 40, 24, Seed{1}));
  const Vector<float> x = cast<float>(randi(-2, 3, 24, Seed{2}));
  const Matrix<float> exact = 2 * A * x * x.t();
  const auto check_in = [&]<class T>(T /*zero*/) {
    const Matrix<T> W = cast<T>(A);
    Matrix<T> G;
    run(G, grad(sum(pow(cast<float>(W * cast<T>(x)), 2)), W));
    CHECK(listed(cast<float>(G)) == listed(exact));
  };
  check_in(float16{});
  check_in(bfloat16{});
  check_in(double{});
}

TEST_CASE("empty arrays have empty gradients, and add nothing") {
  const Matrix<float> none(0, 3);
  const Vector<float> x{1, 2, 3};
  CHECK(eval(grad(sum(none * x), none)).cols() == 3);
  CHECK(listed(grad(sum(exp(none * x)), x)) == Floats{0, 0, 0});
  CHECK(listed(grad(sum(x.segment(3, 0)), x)) == Floats{0, 0, 0});
}

TEST_CASE("what has no gradient is refused, and the destination stays as it was") {
  const Matrix<float> W{{2, 1}, {1, 3}};
  const Vector<float> x{1, 2};
  Vector<float> g{7};
  const Vector<float> stored = W * x;
  CHECK_ERROR(g = grad(sum(stored), x), Error, "does not occur", "stored");
  CHECK_ERROR(grad(sum(lu(W).solve(x)), W), Error, "does not occur", "factorisation");
  CHECK_ERROR(grad(sum(W.col(0)), W.col(1)), Error, "does not occur");
  CHECK_ERROR(g = grad(sum(doubled(x)), x), Error, "doubled", "LAZULI_DERIVATIVE");
  CHECK_ERROR(g = grad(sum(lstsq(W, x)), W.col(0)), Error, "SVD", "solve(A, b)");
  CHECK(listed(g) == Floats{7});
  CHECK(listed(grad(sum(doubled(x) % stored + lu(W).solve(W * stored)), stored))[0] ==
        doctest::Approx(3));
  CHECK_ERROR(eval(grad(sum(take_along(W, Vector<Index>{0, 2}, per_row)), W)), ShapeError,
              "2 is out of range");
  CHECK_ERROR(eval(grad(sum(x[Vector<Index>{5}]), x)), ShapeError, "5 is out of range");
}

TEST_CASE("cg takes a Hessian times a vector") {
  const Matrix<double> X = randn<double>(50, 6, Seed{1});
  const Vector<double> y = randu<double>(50, Seed{2}) < 0.5;
  Vector<double> w(6);
  const auto slope = grad(sum(log1p(exp(X * w)) - y % (X * w)), w);
  for (int step = 0; step < 6; ++step) {
    w -= cg([&](const auto& v) { return grad(dot(slope, v), w); }, slope).x;
  }
  CHECK(norm(slope).value() < 1e-10);
}

TEST_CASE("a solve and its gradient share one factorisation") {
  const Matrix<float> A = randn<float>(300, 300, Seed{1});
  const Vector<float> b(300);
  CHECK(count_of(Routine::lu, plan_for_a_gpu(grad(norm(solve(A, b)) + logdet(A), A))) == 1);
  CHECK(count_of(Routine::chol,
                 plan_for_a_gpu(grad(dot(b, solve(spd(A), b)) + logdet(spd(A)), A))) == 1);
}

TEST_CASE("the gradient of a logistic loss reads the data once") {
  const Matrix<float> X(1 << 14, 256, row_major);
  const Vector<float> w(256);
  const Vector<float> y(1 << 14);
  const Plan plan = plan_for_a_gpu(grad(sum(log1p(exp(X * w)) - y % (X * w)), w));
  check_kernels_compile(plan);
  CHECK(plan.bytes() < 6 * X.size());
}

TEST_CASE("several gradients share one forward pass") {
  const Matrix<float> X(512, 512);
  const Matrix<float> W1(512, 512);
  const Matrix<float> W2(512, 512);
  Matrix<float> G1(512, 512);
  Matrix<float> G2(512, 512);
  Scalar<float> value;
  const auto loss = sum(pow(W2 * tanh(W1 * X) - X, 2));
  const Graph step = capture(
      [&] { fuse(assign(value, loss), assign(G1, grad(loss, W1)), assign(G2, grad(loss, W2))); });
  CHECK(count_of(Routine::gemm, explain(step, Target::cuda)) == 5);
}

TEST_CASE("what the formula does not store, its gradient does not store") {
  constexpr Index n = 100'000;
  const Matrix<float> Q(n, 16);
  const Matrix<float> K(n, 16);
  const Vector<float> w(n);
  const Vector<float> beside(n - 1);
  const Batch<float> heads(8, 1 << 14, 16);
  const auto of_heads = sum(sum(pow(softmax(heads * heads.t(), per_row) * heads, 2)));
  CHECK(plan_for_a_gpu(grad(of_heads, heads)).temporary_bytes() < Index{2} << 30);
  const auto attention = sum(pow(softmax(Q * K.t(), per_row) * K, 2));
  for (const Plan& plan : {plan_for_a_gpu(grad(sum(logsumexp(Q * K.t(), per_row)), K)),
                           plan_for_a_gpu(grad(attention, Q)), plan_for_a_gpu(grad(attention, K)),
                           plan_for_a_gpu(grad(norm(exp(-sqdist(Q, Q)) * w), Q)),
                           plan_for_a_gpu(grad(norm(solve(tridiag(beside, w, beside), w)), beside)),
                           plan_for_a_gpu(grad(norm(diagmat(w) * Q), w))}) {
    CHECK(plan.temporary_bytes() < 4 * n * n / 25);
  }
}

TEST_CASE("a gradient keeps the structure and the order of its products") {
  constexpr Index n = 5000;
  const Matrix<float> U(n, 4);
  const Vector<float> w(n);
  const Vector<float> beside(n - 1);
  const Scalar<float> s(1);
  for (const Plan& plan :
       {plan_for_a_gpu(grad(norm(solve(eye() - s * tridiag(beside, w, beside), w)), s)),
        plan_for_a_gpu(grad(norm((U * U.t() + s * eye()) * w), s)),
        plan_for_a_gpu(grad(sum(where(w > 0, U * U.t() * w, 0)), w))}) {
    CHECK(plan.flops() < 1000 * n);
  }
}

TEST_CASE("a gradient grows no faster than the square of its formula") {
  const Vector<float> x = linspace<float>(0, 1, 50);
  const auto twice = [](const auto& e) { return sin(shift(sin(shift(e, 1)), -1)); };
  const auto often = [&](const auto& e) { return twice(twice(twice(e))); };
  CHECK(plan_for_a_gpu(grad(sum(often(often(often(x)))), x)).flops() < 50 * 2000);
}

TEST_CASE("a gradient in blocks or tiles is the one that is stored whole") {
  const Matrix<float> Q = randn<float>(1100, 16, Seed{1}) / 4;
  const Matrix<float> K = randn<float>(1000, 16, Seed{2});
  const Matrix<float> P = softmax(Q * K.t(), per_row);
  Matrix<float> G;
  run(G, grad(sum(logsumexp(Q * K.t(), per_row)), K));
  CHECK((norm(G - P.t() * Q) / norm(G)).value() < 1e-5);
}

TEST_CASE("a plan that took a Gram matrix for definite is not used for a negative shift") {
  const Matrix<double> X{{1, 0}, {0, 3}};
  for (const double shift : {4.0, -4.0}) {
    const Matrix<double> G = grad(det(X * X.t() + shift * eye()), X);
    CHECK(std::abs(G.at(0, 0) - 2 * (9 + shift)) < 1e-12);
  }
}

}  // TEST_SUITE("gradients")
