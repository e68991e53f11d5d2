// The ways in which a formula can hold a product, beside the same formula under Kernels::vendor.
// The environment makes the streamed kernel take them, although they are small.
#include "support/accuracy.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("streamed_forms") {

namespace {

template <Expression E>
void check_form(const E& e, int line) {
  INFO("line ", line);
  auto actual = eval(e);
  CHECK(has_rewrite(Rewrite::Kind::streaming, explain(actual, e)));
  const Scope scope{Kernels::vendor};
  const auto expected = eval(e);
  const auto ours = eval(cast<double>(actual)).to_host();
  const auto theirs = eval(cast<double>(expected)).to_host();
  REQUIRE(ours.size() == theirs.size());
  using T = E::value_type;
  const double rounding = sizeof(T) == 2 ? 2e-2 : 1e-4;
  const double tolerance = std::integral<T> ? 0 : rounding;
  CHECK(std::ranges::equal(ours, theirs, [&](double a, double b) {
    return a == b || std::abs(a - b) / (1 + std::abs(b)) <= tolerance ||
           (std::isnan(a) && std::isnan(b));
  }));
}
#define CHECK_FORM(...) check_form(__VA_ARGS__, __LINE__)

// Eighths, so that the products are exact and their ties are the same either way.
template <class... Sizes>
auto eighths(Sizes... sizes) {
  return eval(cast<float>(randi(-4, 5, Index{sizes}...)) / 8);
}

constexpr Index m = 150;
constexpr Index n = 270;
constexpr Index depth = 21;

struct Arrays {
  Matrix<float> X = eighths(m, depth);
  Matrix<float> Y = eighths(n, depth);
  Matrix<float> M = eighths(m, n);
  Matrix<float> V = eighths(n, 5);
  Vector<float> u = eighths(m);
  Vector<float> v = eighths(n);
};

}  // namespace

TEST_CASE("reducers, broadcasts and types") {
  if (!has_product_kernel()) {
    return;
  }
  const auto [X, Y, M, V, u, v] = Arrays();
  const auto P = X * Y.t();
  const Scalar<float> scale = norm(u) / 4;
  CHECK_FORM(count(P > M, per_col));
  CHECK_FORM(any_of(P > 2, per_row));
  CHECK_FORM(prod(1 + P / 64, per_row));
  CHECK_FORM(var(P + each_col(u), per_col));
  CHECK_FORM(max(scale * P - each_row(v), per_row) - min(scale * P - each_row(v), per_row));
  CHECK_FORM(argmin(P, per_row) + argmax(P, per_row));
  CHECK_FORM(sum(cast<double>(P) % cast<double>(M)));
  CHECK_FORM(argmin(round(P)));
  CHECK_FORM(u.t() * tanh(P) * v);
  CHECK_FORM(u.t() * abs(sqdist(Y, X).t() - 3));
  CHECK_FORM(norm(P - abs(X) * abs(Y).t() + roll(M, 1, 2), per_col));
  CHECK_FORM(sum(abs(X * X.t() - eye() + symmat(M.block(0, 0, m, m), upper)), per_row));
  CHECK_FORM(
      max(relu(X).block(3, 1, 100, 20) * Y.rows(randi(0, n, 99, Seed{1})).t().block(0, 0, 20, 99)));
}

TEST_CASE("second products and masks") {
  if (!has_product_kernel()) {
    return;
  }
  const auto [X, Y, M, V, u, v] = Arrays();
  const auto P = X * Y.t();
  const auto i = each_col(arange<Index>(m));
  const auto j = each_row(arange<Index>(n));
  CHECK_FORM(X.t() * softmax(P, per_col));
  CHECK_FORM(softmax(P, per_col) * V);
  CHECK_FORM(softmax(-sqdist(X, Y), per_row) * v);
  CHECK_FORM(2 * exp(P) / each_col(sum(exp(P), per_row)) * sin(V) + each_col(u));
  CHECK_FORM(softmax(where(i - 100 > j, P, -infinity), per_row) * V);
  CHECK_FORM(softmax(where(2 * i + j < 200, P, -3), per_row) * V);
  CHECK_FORM(softmax(where(abs(i - j) < 9, P, -infinity), per_row) * V);
  CHECK_FORM(trimat(P, lower, Diag::unit).t() * X);
  CHECK_FORM(sum(exp(trimat(P.t(), lower).t()), per_row));
  CHECK_FORM(abs(cast<float16>(X) * cast<float16>(Y).t()) * cast<float16>(V) +
             cast<float16>(mean(abs(P))));
  CHECK_FORM(softmax(softmax(P, per_row) * Y * Y.t(), per_row) * V);
}

TEST_CASE("the deepest factors, and a long formula") {
  if (!has_product_kernel()) {
    return;
  }
  CHECK_FORM(abs(eighths(m, 256) * eighths(256, n)) * eighths(n, 64));
  CHECK_FORM(abs(eighths(m, 224) * eighths(224, n)) * eighths(n, 128));
  CHECK_FORM(abs(cast<float16>(eighths(m, 512)) * cast<float16>(eighths(512, n))) *
             abs(cast<float16>(eighths(n, 128))));
  const auto [X, Y, M, V, u, v] = Arrays();
  CHECK_FORM(sum(exp(-sqdist(X, Y) / 8) % M.rows(randi(0, m, m, Seed{2})), per_row));
}

TEST_CASE("batches") {
  if (!has_product_kernel()) {
    return;
  }
  const auto [X, Y, M, V, u, v] = Arrays();
  const Batch<float> Q = eighths(3, m, depth);
  const Batch<float> K = eighths(3, n, depth);
  const Vector<float> w = eighths(3);
  const auto S = Q * K.t();
  CHECK_FORM(logsumexp(S + M, per_row));
  CHECK_FORM(argmax(Q * Y.t(), per_col));
  CHECK_FORM(norm(each_member(w) % (X * K.t())));
  CHECK_FORM(mean(abs(S - X * Y.t()), per_col));
  CHECK_FORM(softmax(S, per_row) * V);
  CHECK_FORM(Q.t() * softmax(S, per_col));
  CHECK_FORM(trimat(S, upper, Diag::unit) * K);
  CHECK_FORM(relu(S) * v);
  CHECK_FORM(argmin(S));
  for (const Axis axis : {per_row, per_col}) {
    const auto best = topk(S, 3, axis);
    const auto expected = topk(eval(S), 3, axis);
    CHECK(all_of(all_of(best.indices == expected.indices && best.values == expected.values)));
  }
}

TEST_CASE("the best of each column, and a result with gaps") {
  if (!has_product_kernel()) {
    return;
  }
  const auto [X, Y, M, V, u, v] = Arrays();
  const Matrix<float> P = X * Y.t();
  const auto best = topk(X * Y.t(), 3, per_col);
  CHECK(all_of(best.indices == topk(P, 3, per_col).indices));
  CHECK(all_of(best.values == topk(P, 3, per_col).values));

  Matrix<double> wide(m + 2, 9, row_major);
  wide.block(1, 1, m, 5) = cast<double>(abs(X * Y.t()) * V);
  CHECK(all_of(wide == pad(cast<double>(abs(P) * V), 1, 1, 1, 3)));
}

}  // TEST_SUITE("streamed_forms")
