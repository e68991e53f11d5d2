// Huge products that are only reduced. Each is compared with the same formula on a stored product.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("blocks") {

namespace {

// Their product is just large enough for blocks on this device, and fills no whole number of them.
template <class T>
struct Points {
  Index n = (default_device().is_gpu() ? 17001 : 3001) * (sizeof(T) > 4 ? 3 : 4) / 4;
  Matrix<T> X = randn<T>(n + 130, 3, Seed{1}) / 2;
  Matrix<T> Y = randn<T>(n, 3, Seed{2}) / 2;
  Vector<T> v = randu<T>(n, Seed{3});
  Matrix<T> stored = X * Y.t();

  // `formula` takes the product.
  template <class Formula>
  void check(const Formula& formula, double tolerance = 1e-4) const {
    check(formula(X * Y.t()), formula(stored), tolerance);
  }

  template <Expression A, Expression B>
  void check(const A& in_blocks, const B& whole, double tolerance) const {
    const auto expected = eval(whole);
    auto result = eval(expected);
    const Plan plan = explain(result, in_blocks);
    CHECK(has_rewrite(Rewrite::Kind::blocking, plan));
    CHECK(plan.temporary_bytes() < stored.size() * 4 * (sizeof(T) > 4 ? 2 : 1) * 2 / 3);
    result = 0;
    result = in_blocks;
    CHECK(max(abs(cast<cdouble>(result) - cast<cdouble>(expected))).value() <=
          tolerance * max(abs(cast<cdouble>(expected))).value());
  }
};

}  // namespace

TEST_CASE_FIXTURE(Points<float>, "reductions along either axis, and of all the elements") {
  check([](const auto& P) { return sum(exp(P), per_row); });
  check([](const auto& P) { return logsumexp(P, per_col); });
  check([](const auto& P) { return var(P.t(), per_col); });
  check([](const auto& P) { return mean(abs(P)); });
  check([](const auto& P) { return count(P > 0.5); });
  check([&](const auto& P) { return norm(stored / 2 - P); });
}

TEST_CASE_FIXTURE(Points<float>, "a second product, on either side") {
  check([&](const auto& P) { return tanh(P) * v; });
  check([&](const auto& P) { return X.t() * (stored / (P + 20)); });
  check([&](const auto& P) { return softmax(P, per_row) * Y; });
  check([&](const auto& P) { return exp(P) * Y / each_col(sum(exp(P), per_row)); });
  check([&](const auto& P) {
    return where(each_col(arange<Index>(n + 130)) >= each_row(arange<Index>(n)), P, 0) * v;
  });
}

TEST_CASE_FIXTURE(Points<float>, "distances, and the positions of the nearest") {
  X = round(8 * X);  // so that there are ties
  Y = round(8 * Y);
  stored = sqdist(X, Y);
  check(argmin(sqdist(X, Y), per_row), argmin(stored, per_row), 0);
  check(median(sqdist(X, Y), per_row), median(stored, per_row), 0);

  for (const Axis axis : {per_row, per_col}) {
    const auto nearest = [&](const auto& distances) { return topk(distances, 3, axis, ascending); };
    auto found = nearest(stored);
    const auto expected = found;
    found.indices = 0;
    found.values = 0;
    const Graph search = capture([&] { found = nearest(sqdist(X, Y)); });
    search();
    CHECK(has_rewrite(Rewrite::Kind::blocking, explain(search)));
    CHECK(all_of(found.indices == expected.indices && found.values == expected.values));
  }
}

TEST_CASE_FIXTURE(Points<cfloat>, "complex elements keep their conjugates") {
  check([&](const auto& P) { return sin(P).h() * X; });
  check([](const auto& P) { return norm(conj(sqrt(P + 40)) % P, per_col); });
}

TEST_CASE_FIXTURE(Points<float16>, "16-bit blocks are summed in float") {
  check([&](const auto& P) { return sum(abs(P) + 100, per_row) / n; }, 2e-3);
}

TEST_CASE_FIXTURE(Points<float>, "no block sees what an earlier one has written") {
  const Vector<float> expected = exp(eval(Y * Y.t())) * v;
  v = exp(Y * Y.t()) * v;
  CHECK(norm(v - expected).value() <= 1e-5 * norm(expected).value());
}

TEST_CASE_FIXTURE(Points<float>,
                  "a product that would be computed twice is stored, if it is not vast") {
  const auto is_blocked = [](const Matrix<float>& Z) {
    const auto K = exp(Z * Z.t());
    const Vector<float> y(Z.rows());
    return has_rewrite(Rewrite::Kind::blocking,
                       explain(y, sum(K / each_row(sum(K, per_col)), per_row), Target::cuda));
  };
  CHECK(!is_blocked(Matrix<float>(20000, 256)));
  CHECK(is_blocked(Matrix<float>(200000, 8)));
}

TEST_CASE("a Gaussian kernel on 200,000 points takes under 5% of its matrix") {
  const Matrix<float> X(200000, 8);
  const Vector<float> v(X.rows());
  const Plan plan = explain(v, exp(-sqdist(X, X)) * v, Target::cuda);
  CHECK(plan.temporary_bytes() < X.rows() * X.rows() * 4 / 20);
  check_kernels_compile(plan);
}

}  // TEST_SUITE("blocks")
