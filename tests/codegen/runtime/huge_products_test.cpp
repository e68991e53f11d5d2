// Products that are too large to store, at their real sizes.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("huge_products") {

namespace {

bool is_blocked(const Plan& plan) { return has_rewrite(Rewrite::Kind::blocking, plan); }

}  // namespace

TEST_CASE("the best matches come from the same blocks as their positions") {
  // Points round a circle. The product is greatest for a point and itself.
  constexpr Index n = 12000;
  const Vector<double> angles = linspace<double>(0, 6, n);
  const Matrix<double> X = hstack(cos(angles), sin(angles));
  TopK<double, Rank::matrix> best{Matrix<double>(n, 1), Matrix<Index>(n, 1)};
  const Graph search = capture([&] { best = topk(X * X.t(), 1, per_row); });
  search();
  CHECK(is_blocked(explain(search)));
  CHECK(explain(search).temporary_bytes() < n * n * 8 / 2);
  CHECK(all_of(best.indices.col(0) == arange<Index>(n)));
  CHECK(all_of(abs(best.values - 1) < 1e-15));
}

TEST_CASE("a product that would be computed twice is stored, unless it is vast") {
  const auto plan_for = [](Index points, Index depth) {
    const Matrix<float> X(points, depth);
    const auto K = exp(X * X.t());
    return explain(Vector<float>(points), sum(K / each_row(sum(K, per_col)), per_row),
                   Target::cuda);
  };
  CHECK(!is_blocked(plan_for(20000, 300)));
  CHECK(is_blocked(plan_for(200000, 300)));
}

TEST_CASE("a Gaussian kernel on 200,000 points takes under 5% of its matrix") {
  const Matrix<float> X(200000, 8);
  const Vector<float> v(X.rows());
  const Plan plan = explain(v, exp(-sqdist(X, X)) * v, Target::cuda);
  CHECK(plan.temporary_bytes() < X.rows() * X.rows() * 4 / 20);
  check_kernels_compile(plan);
}

TEST_CASE("the heads of attention take turns in a workspace of under 5% of their scores") {
  constexpr Index heads = 129;
  constexpr Index n = 2048;
  Batch<float16> Q(heads, n, 64);
  Batch<float16> mixed(heads, n, 64);
  const auto attention = [](const auto& head) {
    return softmax(head * head.t() / 8, per_row) * head;
  };
  CHECK(explain(mixed, attention(Q), Target::cuda).temporary_bytes() < heads * n * n * 2 / 20);
  if (default_device().is_gpu()) {
    Q = randn<float16>(heads, n, 64);
    mixed = attention(Q);
    for (const Index k : {0, 64, 65, 128}) {
      const Matrix<float> expected = attention(cast<float>(Q[k]));
      CHECK(norm(cast<float>(mixed[k]) - expected).value() < 2e-3 * norm(expected).value());
    }
  }
}

TEST_CASE("the best matches of each member of a batch") {
  constexpr Index n = 8400;
  const Vector<double> angles = linspace<double>(0, 6, n);
  Batch<double> X(2, n, 2);
  X[0] = hstack(cos(angles), sin(angles));
  X[1] = -2 * X[0];
  TopK<double, Rank::batch> best{Batch<double>(2, n, 1), Batch<Index>(2, n, 1)};
  const Graph search = capture([&] { best = topk(X * X.t(), 1, per_row); });
  search();
  CHECK(explain(search, Target::cpu).temporary_bytes() < n * n * 8);
  CHECK(all_of(best.indices[1].col(0) == arange<Index>(n)));
  CHECK(all_of(abs(best.values[1] - 4) < 1e-14));
}

}  // TEST_SUITE("huge_products")
