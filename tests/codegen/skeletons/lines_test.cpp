// Reductions whose results are used on the same elements. Under Kernels::vendor each is a pass of
// its own, and in double that is what they are compared with.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("lines") {

namespace {

template <class T>
Matrix<T> drawn(Index rows, Index cols, Layout layout = col_major) {
  Matrix<T> A(rows, cols, layout);
  A = cast<T>(randn<float>(rows, cols));
  return A;
}

template <Expression E>
auto in_passes(const E& e) {
  const Scope scope{Kernels::vendor};
  return eval(e);
}

bool is_close(const auto& actual, const auto& expected, double tolerance = 1e-5) {
  return all_of(abs(cast<double>(actual) - expected) <= tolerance * max(abs(expected))).value();
}

Index kernels_on_chip(const Plan& plan) {
  return std::ranges::count_if(plan.steps(), [](const Step& step) {
    return step.reason.find("each line stays on chip") != std::string::npos;
  });
}

bool is_one_kernel(const Plan& plan) {
  return plan.steps().size() == 1 && kernels_on_chip(plan) == 1;
}

// Lines within a warp, a block and a cluster, which fill their threads or do not.
constexpr std::array<std::pair<Index, Index>, 9> line_sizes{{{2, 700},
                                                             {7, 301},
                                                             {32, 520},
                                                             {100, 37},
                                                             {1001, 24},
                                                             {1024, 9},
                                                             {4100, 36},
                                                             {20000, 3},
                                                             {70001, 2}}};

}  // namespace

TEST_CASE_TEMPLATE("softmax reads its lines once, whichever way they run", T, float, float16) {
  for (const auto& [length, count] : line_sizes) {
    for (const Layout layout : layouts) {
      INFO(length, "×", count, layout == col_major ? " along memory" : " across it");
      Matrix<T> A = drawn<T>(length, count, layout);
      const Matrix<double> expected = in_passes(softmax(cast<double>(A), per_col));
      const Plan plan = run(A, softmax(A, per_col));
      CHECK(
          (is_one_kernel(plan) || (length > 2048 && (layout == row_major || !plans_for_hopper()))));
      CHECK(is_close(A, expected, sizeof(T) == 2 ? 1e-3 : 1e-5));
    }
  }
}

TEST_CASE("a layer norm by hand is one kernel, and writes nothing beside its result") {
  for (const Layout layout : layouts) {
    for (const Fit fit : {Fit::tight, Fit::padded}) {
      const TestMatrix<double> X(44, 200, layout, fit, Data::fractions);
      const TestMatrix<double> Y(44, 200, layout, fit);
      const Vector<double> gain = randn<double>(200);
      const auto centred = X.view - each_col(mean(X.view, per_row));
      const auto normal =
          centred / each_col(sqrt(mean(centred % centred, per_row) + 1e-5)) % each_row(gain) +
          each_row(gain.reversed());
      CHECK(is_one_kernel(run(Y.view, normal)));
      CHECK(is_close(Y.view, in_passes(normal), 1e-13));
      CHECK(Y.holds(reference_of(Y.view)));
    }
  }
}

TEST_CASE("results for each line are stored once") {
  for (const Axis axis : {per_col, per_row}) {
    Matrix<float> A = drawn<float>(600, 333) + 1000;
    A.set(5, 7, -infinity);
    Vector<float> v;
    CHECK(run(v, logsumexp(A, axis)).steps().size() == 1);
    CHECK(is_close(v, in_passes(logsumexp(cast<double>(A), axis)), 1e-6));
    A.set(5, 7, 1000);
    CHECK(run(v, var(A, axis)).steps().size() == 1);
    CHECK(is_close(v, in_passes(var(cast<double>(A), axis))));
    Vector<Index> nearest;
    const auto spread = detail::spread(mean(A, axis), axis);
    CHECK(is_one_kernel(run(nearest, argmax(A - spread, axis))));
    CHECK(listed(nearest) == listed(argmax(A, axis)));
  }
}

TEST_CASE("a NaN spoils its own line only") {
  Matrix<float> A = drawn<float>(70, 50);
  A.set(69, 49, not_a_number);
  A.set(0, 3, not_a_number);
  CHECK(listed(find(any_of(isnan(eval(softmax(A, per_col))), per_col))) ==
        std::vector<Index>{3, 49});
  CHECK(listed(find(isnan(eval(var(A, per_row))))) == std::vector<Index>{0, 69});
}

TEST_CASE("lines that are too long for the chip are reduced in one pass all the same") {
  Matrix<float> A = drawn<float>(40, 30000) + 100000;
  Vector<float> v;
  CHECK(run(v, var(A, per_row)).steps().size() == 1);
  CHECK(is_close(v, in_passes(var(cast<double>(A), per_row)), 1e-6));
  Scalar<float> s;
  CHECK(run(s, var(A)).steps().size() == 1);
  CHECK(s.value() == doctest::Approx(in_passes(var(cast<double>(A))).value()).epsilon(1e-6));

  A -= 100000;
  A.row(1) = -infinity;
  A.set(2, 77, infinity);
  A.set(2, 78, infinity);
  A.set(3, 29999, not_a_number);
  A.row(4).segment(0, 20000) = -infinity;
  CHECK(run(v, logsumexp(A, per_row)).steps().size() == 1);
  CHECK(listed(v.segment(1, 2)) == std::vector{-infinity, infinity});
  CHECK(std::isnan(v.at(3)));
  CHECK(is_close(v.segment(4, 36), in_passes(logsumexp(cast<double>(A), per_row)).segment(4, 36)));
  CHECK(listed(find(isnan(eval(var(A, per_row))))) == std::vector<Index>{1, 2, 3, 4});

  Matrix<float> P;
  CHECK(run(P, softmax(A, per_row)).steps().size() <= 2);
  CHECK(listed(find(all_of(isnan(P), per_row))) == std::vector<Index>{1, 2, 3});
  CHECK(is_close(P.row(4), in_passes(softmax(cast<double>(A.row(4))))));
}

TEST_CASE("quotients and variances keep their infinities, zeros and last bits") {
  const Matrix<float> A{{3e38F, 1, -0.0F, 0}, {0.75F, 1e-40F, 2, 0}, {infinity, -1e-45F, 7, 1}};
  Matrix<float> Q;
  CHECK(is_one_kernel(run(Q, A / each_row(min(abs(A), per_col)))));
  const Matrix<float> expected = in_passes(A / each_row(min(abs(A), per_col)));
  CHECK(all_of(Q == expected || (isnan(Q) && isnan(expected))));
  const Matrix<double> B = drawn<double>(300, 300);
  CHECK(all_of(eval(B / each_row(max(B, per_col))) == in_passes(B / each_row(max(B, per_col)))));
  CHECK(var(1e20F * drawn<float>(300, 300)).value() == infinity);
}

TEST_CASE("a vector is one line") {
  for (const Index n : {3, 513, 5000}) {
    Vector<cfloat> z = randn<cfloat>(n);
    CHECK(is_one_kernel(run(z, z / norm(z))));
    CHECK(norm(z).value() == doctest::Approx(1));
  }
}

TEST_CASE("a last reduction runs across the lines, or over all of them") {
  for (const Layout layout : layouts) {
    const Matrix<float> X = drawn<float>(44004, 100, layout);
    const Matrix<double> wide = cast<double>(X);
    const Vector<float> w = randn<float>(100) / 10;
    const Vector<float> y = randu<float>(X.rows());
    Vector<float> g = w;
    const Plan gradient = run(g, g - 0.5 * X.t() * (sigmoid(X * g) - y));
    CHECK(kernels_on_chip(gradient) == 1);
    CHECK(gradient.bytes() < 6 * X.size());
    const Vector<double> v = cast<double>(w);
    CHECK(is_close(g, in_passes(v - 0.5 * wide.t() * (sigmoid(wide * v) - cast<double>(y)))));

    CHECK(kernels_on_chip(run(g, X.t() * X * w)) == 1);
    CHECK(is_close(g, in_passes(wide.t() * wide * v)));
    CHECK(listed(g) == listed(X.t() * X * w));

    Scalar<float> entropy;
    const auto entropy_of = [](const auto& A) { return mean(log(softmax(A, per_row))); };
    CHECK(kernels_on_chip(run(entropy, entropy_of(X))) == 1);
    CHECK(entropy.value() == doctest::Approx(in_passes(entropy_of(wide)).value()));
  }
}

TEST_CASE("the members of a batch have lines too") {
  const Batch<float> Q = randn<float>(7, 50, 30);
  Batch<float> P;
  CHECK(is_one_kernel(run(P, softmax(Q, per_col))));
  CHECK(is_close(P[6], in_passes(softmax(cast<double>(Q[6]), per_col))));
  const Matrix<float> shared = drawn<float>(50, 30);
  run(P, softmax(Q, per_col) + shared);
  CHECK(is_close(P[6], in_passes(cast<double>(softmax(Q[6], per_col) + shared))));
}

TEST_CASE("statements of a capture share the lines, unless one reads them in another order") {
  Matrix<double> A = drawn<double>(90, 90);
  const Matrix<double> first = A;
  Matrix<double> B(90, 90);
  Vector<double> lengths(90);
  const Graph graph = capture([&] {
    lengths = norm(A, per_col);
    A /= each_row(lengths);
    B = A - each_row(max(A, per_col));
    A = B % each_col(lengths);
  });
  const Plan plan = explain(graph, Target::cuda);
  check_kernels_compile(plan);
  CHECK(plan.steps().size() == 2);
  graph();
  const Matrix<double> unit = in_passes(first / each_row(norm(first, per_col)));
  CHECK(is_close(
      A, in_passes((unit - each_row(max(unit, per_col))) % each_col(norm(first, per_col)))));
}

TEST_CASE_TEMPLATE("lines that run across the members of a batch", T, float, float16) {
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>{128, 96}, {67, 70}, {64, 64}, {200, 1000}}) {
    CAPTURE(rows);
    const Batch<T> X = cast<T>(randn<float>(5, rows, cols, Seed{1}));
    const Vector<T> gains = cast<T>(randn<float>(cols, Seed{2}));
    const Vector<T> scales = cast<T>(1 + arange<float>(5));
    const auto normalised = [&](const auto& A, const auto& scale) {
      return (A - each_col(mean(A, per_row))) / each_col(stddev(A, per_row)) % each_row(gains) %
             scale;
    };
    Batch<T> Y = X;
    CHECK(routines_of(run(Y, normalised(Y, each_member(scales)))) == Routines{Routine::reduce});
    Batch<T> transposed(5, cols, rows, row_major);
    CHECK(routines_of(run(transposed, softmax(X.t(), per_col))) == Routines{Routine::reduce});
    const double tolerance = sizeof(T) == 2 ? 3e-3 : 1e-5;
    for (Index k = 0; k < X.count(); ++k) {
      const auto is_near = [&](const auto& found, const Matrix<T>& wanted) {
        return (norm(cast<float>(found - wanted)) / norm(cast<float>(wanted))).value() < tolerance;
      };
      CHECK(is_near(Y[k], normalised(X[k], (k + 1) * ones<T>(rows, cols))));
      CHECK(is_near(transposed[k].t(), softmax(X[k], per_row)));
    }
  }
}

TEST_CASE("a loop over whole members is not taken for one over their rows") {
  const Batch<float> D = randn<float>(128, 64, 64, Seed{1});
  Batch<float> E = D;
  Batch<float> H = D;
  const Graph both = capture([&] {
    E = softmax(D, per_row);
    H = 2 * D;
  });
  CHECK(explain(both, Target::cuda).steps().size() == 2);
  both();
  CHECK(H.to_host() == eval(D + D).to_host());
  CHECK(max(max(abs(sum(E, per_row) - 1))).value() < 1e-5);
}

}  // TEST_SUITE("lines")
