// Formulas on products that the tensor cores never store, beside the same formulas in double.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("streamed") {

namespace {

struct Size {
  Index rows;
  Index cols;
};

// No size fills a tile. Small products are streamed only where the environment forces that.
std::vector<Size> shapes() {
  if (std::getenv("LAZULI_PRODUCT_KERNEL") != nullptr) {
    return {{2, 3}, {65, 129}, {300, 64}, {17, 5001}, {20001, 200}};
  }
  return {{4101, 3303}};
}

template <Expression E>
auto streamed(const E& e) {
  auto result = eval(e);
  const Plan plan = explain(result, e, Target::cuda);
  CHECK((!plans_for_hopper() || has_rewrite(Rewrite::Kind::streaming, plan)));
  check_kernels_compile(plan);
  return result;
}

template <Expression A, Expression B>
double error_of(const A& actual, const B& expected) {
  const auto difference = eval(abs(cast<double>(actual) - expected));
  return largest_of(eval(max(difference))) / largest_of(eval(max(abs(expected))));
}

template <class T>
constexpr double tolerance = std::same_as<T, float> ? 4e-6 : 3e-3;
template <>
constexpr double tolerance<bfloat16> = 3e-2;

// The formula takes the arrays as they are, and again in double.
template <class Formula, class First, class... Arrays>
void check_formula(const Formula& formula, const First& first, const Arrays&... arrays) {
  const auto actual = streamed(formula(first, arrays...));
  const auto expected = eval(formula(eval(cast<double>(first)), eval(cast<double>(arrays))...));
  CHECK(error_of(actual, expected) < tolerance<typename First::value_type>);
}

template <class T = float>
Matrix<T> points(Index count, Index depth, Layout layout = col_major) {
  Matrix<T> X(count, depth, layout);
  X = cast<T>(randn<float>(count, depth) / std::pow(depth, 0.25));
  return X;
}

Matrix<float> whole_points(Index count, Index depth, Index range) {
  return cast<float>(randi(0, range, count, depth));
}

auto causal(Size shape, Index ahead = 0) {
  return each_col(arange<Index>(shape.rows) + ahead) >= each_row(arange<Index>(shape.cols));
}

// NaN counts as equal to itself.
template <Expression A, Expression B>
bool are_same(const A& a, const B& b) {
  return all_of(a == b || (isnan(a) && isnan(b))).value();
}

}  // namespace

TEST_CASE("reductions along either axis, and of all") {
  for (const auto [m, n] : shapes()) {
    const Matrix<float> A = points(m, 40, row_major);
    const Matrix<float> B = points(n, 40);
    const Vector<float> u = randu<float>(n);
    check_formula([](auto&& X, auto&& Y, auto&& v) { return exp(X * Y.t() / 4) * v; }, A, B, u);
    check_formula([](auto&& X, auto&& Y) { return logsumexp(X * Y.t(), per_col); }, A, B);
    check_formula([](auto&& X, auto&& Y) { return mean(abs(X * Y.t())); }, A, B);
  }
}

TEST_CASE("other matrices in the formula") {
  for (const auto [m, n] : shapes()) {
    check_formula([](auto&& W, auto&& H, auto&& V) { return norm(V - W * H.t()); }, points(m, 32),
                  points(n, 32), points(m, n));
    check_formula([](auto&& W, auto&& H, auto&& V) { return W.t() * (V / (abs(W) * abs(H).t())); },
                  points(m, 20), points(n, 20), points(m, n, row_major));
  }
}

TEST_CASE("the nearest point is the first of its distance, however far from the origin") {
  for (const auto [m, n] : shapes()) {
    const Matrix<float> X = whole_points(m, 19, 2) + 1e6;
    const Matrix<float> Y = whole_points(n, 19, 2) + 1e6;
    const Matrix<double> D = sqdist(cast<double>(X), cast<double>(Y));
    CHECK(all_of(streamed(argmin(sqdist(X, Y), per_row)) == argmin(D, per_row)));
  }
}

TEST_CASE("distances within tight clusters keep their digits, and that of a point to itself is 0") {
  for (const auto [m, n] : shapes()) {
    const Matrix<float> places = 1000 * points(3, 70);
    const Matrix<float> X = places.rows(randi(0, 3, m)) + points(m, 70) / 8;
    const Matrix<float> Y = places.rows(randi(0, 3, n)) + points(n, 70) / 8;
    check_formula([](auto&& P, auto&& Q) { return sum(1 / (1 + sqdist(P, Q)), per_row); }, X, Y);
    CHECK(all_of(streamed(min(sqdist(X, X), per_col)) == 0));
  }
}

TEST_CASE("distances of 16-bit points") {
  for (const auto [m, n] : shapes()) {
    for (const int offset : {0, 1000}) {
      const Matrix<float16> X = cast<float16>(whole_points(m, 100, 4) + offset);
      const Matrix<float16> Y = cast<float16>(whole_points(n, 100, 4) + offset);
      const Matrix<double> D = sqdist(cast<double>(X), cast<double>(Y));
      CHECK(all_of(streamed(argmin(sqdist(X, Y), per_row)) == argmin(D, per_row)));
    }
  }
}

TEST_CASE("the best of each line") {
  for (const auto [m, n] : shapes()) {
    const Index k = std::min<Index>(10, n);
    Matrix<float> X = whole_points(m, 24, 3);
    const Matrix<float> Y = whole_points(n, 24, 3);
    X.row(1) = not_a_number * X.row(1);
    for (const Direction direction : {ascending, descending}) {
      TopK<float, Rank::matrix> best{Matrix<float>(m, k), Matrix<Index>(m, k)};
      const Graph search = capture([&] { best = topk(sqdist(X, Y), k, per_row, direction); });
      search();
      CHECK((!plans_for_hopper() ||
             has_rewrite(Rewrite::Kind::streaming, explain(search, Target::cuda))));
      check_kernels_compile(explain(search, Target::cuda));
      const auto expected = topk(eval(sqdist(X, Y)), k, per_row, direction);
      CHECK(all_of(best.indices == expected.indices));
      CHECK(are_same(best.values, expected.values));
    }
  }
}

TEST_CASE_TEMPLATE("attention", T, float, float16, bfloat16) {
  const Index depth = std::same_as<T, bfloat16> ? 45 : 128;
  for (const auto [m, n] : shapes()) {
    check_formula([](auto&& Q, auto&& K, auto&& V) { return softmax(Q * K.t() / 2, per_row) * V; },
                  points<T>(m, depth, row_major), points<T>(n, depth, row_major),
                  points<T>(n, depth, row_major));
  }
}

TEST_CASE("masks hide tiles") {
  for (const Size shape : shapes()) {
    const Matrix<float> A = points(shape.rows, 33);
    const Matrix<float> B = points(shape.cols, 33);
    const Matrix<float> C = points(shape.cols, 7);
    check_formula(
        [&](auto&& Q, auto&& K, auto&& V) {
          const auto S = where(!causal(shape, 5), -infinity, Q * K.t()) * 0.5;
          return exp(S - each_col(logsumexp(S, per_row))) * V;
        },
        A, B, C);
    check_formula([](auto&& Q, auto&& K, auto&& V) { return trimat(tanh(Q * K.t()), upper) * V; },
                  A, B, C);
    for (const int hidden : {0, 2}) {
      check_formula(
          [&](auto&& Q, auto&& K) { return sum(where(causal(shape), Q * K.t(), hidden), per_col); },
          A, B);
    }
  }
}

TEST_CASE("heads that interleave") {
  constexpr Index heads = 5;
  constexpr Index depth = 64;
  for (const auto [m, all] : shapes()) {
    const Index n = std::min<Index>(m, 1300);
    const Matrix<float16> QKV = points<float16>(n, 3 * heads * depth, row_major) * 3;
    const auto part = [&](Index k) {
      return batch_view(QKV.data() + k * heads * depth, heads, n, depth, row_major, QKV.cols(),
                        depth);
    };
    const auto attention = [&](auto&& Q, auto&& K, auto&& V) {
      return softmax(where(causal({n, n}), Q * K.t(), -infinity), per_row) * V;
    };
    Matrix<float16> O(n, heads * depth, row_major);
    const auto joined = batch_view(O.data(), heads, n, depth, row_major, O.cols(), depth);
    CHECK(run(joined, attention(part(0), part(1), part(2))).steps().size() == 1);
    CHECK(error_of(joined, eval(attention(eval(cast<double>(part(0))), eval(cast<double>(part(1))),
                                          eval(cast<double>(part(2)))))) < tolerance<float16>);
    check_formula([](auto&& Q, auto&& K) { return max(Q * K.t(), per_col); }, part(0), part(1)[2]);
  }
}

TEST_CASE("both ends of the range, infinities and NaN") {
  for (const auto [m, n] : shapes()) {
    Matrix<float> X = whole_points(m, 60, 3);
    const Matrix<float> Y = whole_points(n, 60, 3) + 1;
    const Matrix<float> V = whole_points(n, 3, 2);
    for (const float scale : {0x1p-145F, 0x1p100F}) {
      const Matrix<float> small = X * scale;
      const Matrix<float> P = small * Y.t();
      CHECK(all_of(streamed(max(small * Y.t(), per_row)) == max(P, per_row)));
      CHECK(all_of(streamed(abs(small * Y.t()) * V) == P * V));
    }
    X.block(0, 0, 1, 1) = infinity * ones<float>(1, 1);
    X.block(1, 1, 1, 1) = not_a_number * ones<float>(1, 1);
    const Matrix<float> P = X * Y.t();
    CHECK(are_same(streamed(min(X * Y.t(), per_row)), min(P, per_row)));
    CHECK(all_of(streamed(argmax(X * Y.t(), per_col)) == argmax(P, per_col)));
    CHECK(are_same(streamed(min(sqdist(X, Y), per_row)), min(eval(sqdist(X, Y)), per_row)));
    const Matrix<float> O = streamed(softmax(X * Y.t(), per_row) * (V * 3e38));
    CHECK(all_of(isfinite(O) == (each_col(arange<Index>(m)) > 1 + zeros<Index>(m, 3))));
  }
}

TEST_CASE("an extreme is found again among the elements, along either axis") {
  const auto check_found = [](const auto& D) {
    const auto is_least = each_col(min(D, per_row)) == D;
    Vector<Index> counts;
    const Plan plan = run(counts, count(is_least, per_col));
    CHECK(!has_rewrite(Rewrite::Kind::streaming, plan));
    CHECK(sum(counts).value() >= D.rows());
    Matrix<bool> all;
    CHECK(run(all, is_least).source().find("Pairing::product,") == std::string::npos);
    CHECK(all_of(any_of(all, per_row)));
  };
  const Matrix<float> X = points(4101, 64);
  const Matrix<float> Y = points(2000, 64);
  check_found(sqdist(X, Y));
  check_found(X * Y.t());
  check_found(X.block(0, 0, 900, 8) * Y.block(0, 0, 900, 8).t());
  const Matrix<float> Z = points(20000, 64);
  const auto D = sqdist(Z, Y);
  CHECK(all_of(streamed(count(D == each_col(min(D, per_row)), per_row)) >= 1));
}

TEST_CASE("what the kernel cannot take goes another way") {
  const Matrix<float> X(200000, 256);
  const Matrix<float> V(X.rows(), 65);
  const Plan wide = explain(V, tanh(X * X.t()) * V, Target::cuda);
  CHECK(!has_rewrite(Rewrite::Kind::streaming, wide));
  CHECK(has_rewrite(Rewrite::Kind::blocking, wide));
  CHECK(!has_rewrite(Rewrite::Kind::streaming,
                     explain(V.col(0), sum(lgamma(X * X.t()), per_row), Target::cuda)));
  const Vector<cfloat> z(X.rows());
  CHECK(!has_rewrite(
      Rewrite::Kind::streaming,
      explain(z, mean(exp(cfloat(0, 1) * cast<cfloat>(X * X.t())), per_row), Target::cuda)));
}

TEST_CASE("a result does not overwrite a factor that is still needed, and repeats bit for bit") {
  for (const auto [m, n] : shapes()) {
    Matrix<float> X = points(std::min<Index>(m, 5000), 64);
    const Matrix<float> expected = streamed(softmax(X * X.t(), per_row) * X);
    X = softmax(X * X.t(), per_row) * X;
    CHECK(all_of(X == expected));
  }
}

}  // TEST_SUITE("streamed")
