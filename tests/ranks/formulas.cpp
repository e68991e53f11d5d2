// Every formula has the same value on split arrays as on whole ones.
#include "ranks.hpp"

#include <chrono>
#include <thread>

namespace ranks {
namespace {

// The result goes to a new array and, if it has rows, to a whole and a split one that exist.
template <class Formula>
void check_formula(const char* text, const Formula& formula) {
  for (const Index n : heights) {
    INFO(doctest::String(text), " on ", n, " rows");
    const Data whole(n, default_device());
    const Data split(n, group().split(), n == 7 ? row_major : col_major);
    auto wanted = eval(formula(whole));
    CHECK(agree(eval(formula(split)), wanted));
    if constexpr (!ScalarExpression<decltype(wanted)>) {
      for (const Device device : {default_device(), group().split()}) {
        auto placed = wanted.to(device);
        placed.fill(0);
        placed = formula(split);
        CHECK(agree(placed, wanted));
      }
    }
  }
}

}  // namespace

#define CHECK_FORMULA(...) check_formula(#__VA_ARGS__, [](const Data& d) { return __VA_ARGS__; })

TEST_CASE("elementwise work") {
  CHECK_FORMULA(2 * d.X + exp(d.Y));
  CHECK_FORMULA(where(d.X > 0, d.Y, each_row(d.w)) % each_col(d.y));
  CHECK_FORMULA(d.X + randn<double>(d.n, 4, Seed{9}) + eye());
  CHECK_FORMULA(d.X.t() - d.Y.t());
  CHECK_FORMULA((d.X + d.Y).col(2) + d.X.col(1) + arange<double>(d.n));
  CHECK_FORMULA(d.y.segment(1, d.n - 1) - d.y.segment(0, d.n - 1));
  CHECK_FORMULA(d.X.row(d.n - 1) + d.Y.row(0));
}

TEST_CASE("reductions") {
  CHECK_FORMULA(sum(d.X % d.Y) + norm(d.X) + mean(d.Y) + max(d.y) + prod(d.y) + dot(d.y, d.y));
  CHECK_FORMULA(sum(d.X, per_col) + mean(d.X, per_col) + min(d.Y, per_col) + norm(d.Y, per_col));
  CHECK_FORMULA(max(d.X.t(), per_row) + mean(d.X.t(), per_row));
  CHECK_FORMULA(sum(d.X, per_row) + argmax(d.X, per_row) + norm(d.Y.t(), per_col));
  CHECK_FORMULA(argmin(d.X, per_col) + argmax(d.y));
  CHECK_FORMULA(sum(d.X > 0) + any_of(d.y > 0.9) + all_of(d.y > 0.1) + sum(d.labels));
  CHECK_FORMULA(softmax(d.X, per_row) + softmax(d.Y, per_col));
  CHECK_FORMULA((d.X - each_row(mean(d.X, per_col))) / (1 + var(d.Y, Ddof{0})));
}

TEST_CASE("products") {
  CHECK_FORMULA(d.X * d.W + d.Y);
  CHECK_FORMULA(d.X * d.W * d.w - d.y);
  CHECK_FORMULA(d.X.t() * d.X + d.X.t() * d.Y + d.W);
  CHECK_FORMULA(d.W * d.X.t());
  CHECK_FORMULA(d.X.t() * diagmat(d.y) * d.X);
  CHECK_FORMULA(d.y.t() * d.X);
  CHECK_FORMULA(d.y.t() * d.y);
  CHECK_FORMULA(d.y * d.w.t());
  CHECK_FORMULA(d.X * d.Y.t());
  CHECK_FORMULA(d.X * trimat(d.W, lower) + d.X * inv(d.W));
  CHECK_FORMULA(exp(-sqdist(d.X, d.Y)) * d.y);
  CHECK_FORMULA((std::complex(1.0, 2.0) * d.X + d.Y).h() * d.X);
  CHECK_FORMULA(trace(d.X.t() * d.Y));
}

TEST_CASE("indices") {
  CHECK_FORMULA(argmin(sqdist(d.X, d.C), per_row));
  CHECK_FORMULA(d.X - d.C.rows(d.labels));
  CHECK_FORMULA(sum_by(d.X, d.labels, 3) + each_col(bincount(d.labels, 3)));
  CHECK_FORMULA(histogram(d.y, 0, 1, 5));
  CHECK_FORMULA(take_along(d.X, d.labels, per_row));
  CHECK_FORMULA(d.X.rows(randperm(d.n, Seed{1})));
}

TEST_CASE("gradients") {
  CHECK_FORMULA(grad(sum(log1p(exp(d.X * d.w)) - d.y % (d.X * d.w)), d.w));
  CHECK_FORMULA(grad(mean(pow(tanh(d.X * d.W) - d.Y, 2)), d.W));
  CHECK_FORMULA(grad(norm(d.X * d.W - d.Y), d.X));
}

TEST_CASE("work that gathers") {
  CHECK_FORMULA(cumsum(d.y) + roll(d.y, 1) + sort(d.y) + abs(dft(d.y)));
  CHECK_FORMULA(solve(d.X.t() * d.X + eye(), d.X.t() * d.y));
  CHECK_FORMULA(solve(spd(d.X * d.X.t() + eye()), d.y));
  CHECK_FORMULA(vstack(hstack(d.X, d.y), hstack(d.Y, d.y)));
  CHECK_FORMULA(tridiag(ones<double>(d.n - 1), d.y, ones<double>(d.n - 1)) * d.X);
  CHECK_FORMULA(reshape(d.X, 4, d.n) + median(d.y));
  CHECK_FORMULA(cast<double>(sum(cast<float16>(d.X) / 3, per_col)));
}

TEST_CASE("functions that compute at once") {
  const Data whole(23, default_device());
  const Data split(23, group().split());
  CHECK(agree(solve(split.X, split.y), solve(whole.X, whole.y)));
  CHECK(agree(qr(split.X).R(), qr(whole.X).R()));
  CHECK(agree(svd(split.X).s, svd(whole.X).s));
  CHECK(agree(cov(split.X), cov(whole.X)));
  CHECK(agree(find(split.y > 0.5), find(whole.y > 0.5)));
}

TEST_CASE("iterative solvers, with one rank slower than the others") {
  const Data whole(23, default_device());
  const Data split(23, group().split());
  const Iteration options{
      .tolerance = 1e-12, .progress = [](Index /*step*/, double /*residual*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(group().rank() == 0 ? 20 : 0));
      }};
  const auto matrix = [](const Data& d) { return d.X * d.X.t() + 5 * eye(); };
  const Vector<double> wanted = solve(matrix(whole), whole.y);
  CHECK(agree(cg(matrix(split), split.y, options).x, wanted));
  CHECK(agree(gmres(matrix(split), split.y, options).x, wanted));
}

TEST_CASE("a capture and a fuse") {
  for (const Index n : heights) {
    const auto trained = [&](Device device) {
      Data d(n, device);
      Scalar<double> loss;
      capture([&] {
        const Vector<double> errors = d.X * d.w - d.y;
        d.w -= 0.01 * d.X.t() * errors;
        d.y += 0.1 * errors / norm(errors);
        loss = dot(errors, errors);
      })(5);
      fuse(assign(d.Y, d.X * d.W), assign(d.w, d.w + loss * sum(d.Y, per_col)));
      return Vector<double>(vstack(d.w, d.y));
    };
    CHECK(agree(trained(group().split()), trained(default_device())));
  }
}

}  // namespace ranks
