// What the statements of a capture gain by being planned together.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("whole_loops") {

namespace {

constexpr Index n = 256;
constexpr Index matrix_bytes = n * n * Index{sizeof(double)};

struct Arrays {
  Matrix<double> A = randn<double>(n, n, Seed{1}) / 16;
  Matrix<double> B = randn<double>(n, n, Seed{2}) / 16;
  Matrix<double> C{n, n};
  Matrix<double> U = randn<double>(n, 4, Seed{3});
  Vector<double> x = randn<double>(n, Seed{4});
  Vector<double> y = Vector<double>(n);
};

// Replays it once, and returns its plan for a GPU.
Plan replayed(const Graph& graph) {
  Plan plan = explain(graph, Target::cuda);
  check_kernels_compile(plan);
  graph();
  return plan;
}

bool is_close(const auto& actual, const auto& expected) {
  return (norm(actual - expected) <= 1e-11 * norm(expected)).value();
}

}  // namespace

TEST_CASE("a step of Adam is one kernel, which stores no array that is made inside") {
  Vector<float> w = ones<float>(n);
  Vector<float> m(n);
  Vector<float> v(n);
  const Vector<float> g = 2 * w;
  const Plan plan = replayed(capture([&] {
    m = 0.5 * m + 0.5 * g;
    v = 0.75 * v + 0.25 * g % g;
    const Vector<float> step = m / sqrt(v);
    w -= 0.25 * step;
  }));
  CHECK(routines_of(plan) == Routines{Routine::fused});
  CHECK(plan.bytes() == 7 * n * 4);
  CHECK(all_of(w == 0.75));
}

TEST_CASE_FIXTURE(Arrays, "conjugate gradients need no fuse") {
  Vector<double> p = x;
  Vector<double> r = x;
  Scalar<double> rr = dot(r, r);
  Scalar<double> alpha;
  Scalar<double> beta;
  const Graph iteration = capture([&] {
    y = A * p;
    alpha = rr / dot(p, y);
    x += alpha * p;
    r -= alpha * y;
    beta = dot(r, r) / rr;
    rr = dot(r, r);
    p = r + beta * p;
  });
  CHECK(explain(iteration, Target::cuda).steps().size() == 2);
  const std::vector<Step> steps = explain(iteration, Target::cpu).steps();
  const Plan by_hand = explain(Target::cpu, assign(x, x + alpha * p), assign(r, r - alpha * y),
                               assign(beta, dot(r, r) / rr), assign(rr, dot(r, r)));
  REQUIRE(steps.size() == 4);
  CHECK(steps[2].bytes == by_hand.bytes());
}

TEST_CASE_FIXTURE(Arrays, "a matrix is factorised once, until it is written") {
  A += 3 * eye();
  const Matrix<double> first = A;
  const Plan plan = replayed(capture([&] {
    for (Index k = 0; k < 60; ++k) {
      C.col(k) = solve(A, B.col(k));
    }
    A *= 2;
    y = solve(A, x);
  }));
  CHECK(count_of(Routine::lu, plan) == 2);
  CHECK(is_close(first * C.block(0, 0, n, 60), B.block(0, 0, n, 60)));
  CHECK(is_close(A * y, x));
}

TEST_CASE_FIXTURE(Arrays, "a product that many statements have is computed once") {
  std::vector<Matrix<double>> sums(12, C);
  const Plan plan = replayed(capture([&] {
    for (double k = 0; Matrix<double>& sum : sums) {
      sum = A * B + ++k * A;
    }
  }));
  CHECK(count_of(Routine::gemm, plan) == 1);
  CHECK(is_close(sums.back(), A * B + 12 * A));
}

TEST_CASE_FIXTURE(Arrays, "an array that is made inside is stored only if that pays") {
  const Plan chain = replayed(capture([&] {
    const Matrix<double> T = A * B;
    const Matrix<double> S = T * A;
    y = S * x;
  }));
  CHECK(chain.flops() == 3 * (2 * n * n));
  CHECK(is_close(y, eval(eval(A * B) * A) * x));

  const Plan recomputed = explain(capture([&] {
                                    const Matrix<double> T = A % A;
                                    C = T / norm(T);
                                  }),
                                  Target::cpu);
  const Plan stored = explain(capture([&] {
    const Matrix<double> T = A * B;
    C = T / norm(T);
  }));
  CHECK(recomputed.bytes() < 4 * matrix_bytes);
  CHECK(count_of(Routine::gemm, stored) == 1);
}

TEST_CASE_FIXTURE(Arrays, "a low-rank product is applied as its factors") {
  Matrix<double> D(n, n);
  const Graph graph = capture([&] {
    C = U * U.t();
    D = A * C * B;
  });
  graph();
  // At this size a GPU would lose more by another launch.
  CHECK(explain(graph, Target::cpu).flops() < n * n * n / 4);
  CHECK(is_close(C, U * U.t()));
  CHECK(is_close(D, A * C * B));
}

TEST_CASE_FIXTURE(Arrays, "no rewrite crosses eval, or a statement under Order::as_written") {
  const auto flops_of = [](const auto& statements) { return explain(capture(statements)).flops(); };
  CHECK(flops_of([&] { y = eval(A * B) * x; }) > n * n * n);
  CHECK(flops_of([&] {
          const Scope scope{Order::as_written};
          const Matrix<double> T = A * B;
          y = T * x;
        }) > n * n * n);
}

TEST_CASE_FIXTURE(Arrays, "a formula is not put off past a write to its operands") {
  const Vector<double> expected = (A + B) * x;
  capture([&] {
    const Matrix<double> T = A + B;
    A.col(3) = x;
    y = T * x;
  })();
  CHECK(is_close(y, expected));
}

TEST_CASE_FIXTURE(Arrays, "a stored difference keeps its digits, and a stored scaling its range") {
  const Vector<double> diagonal = 1e12 + x;
  const std::vector<Index> positions = arange<Index>(n).to_host();
  const Sparse<double> S(n, n, positions, positions, diagonal.to_host());
  Vector<double> scaled(n);
  A = 1e155;
  capture([&] {
    const Matrix<double> shifted = S - 1e12 * eye();
    y = shifted * x;
    const Matrix<double> small = 1e-12 * A;
    scaled = small * A.col(0);
  })();
  CHECK(is_close(y, (diagonal - 1e12) % x));
  CHECK(all_of(isfinite(scaled)));
}

TEST_CASE_FIXTURE(Arrays, "spd reads a triangle as half of a symmetric matrix") {
  A = A.t() * A + eye();
  capture([&] {
    const Matrix<double> half = trimat(A, lower);
    y = solve(spd(half), x);
  })();
  CHECK(is_close(A * y, x));
  CHECK(is_close(A * solve(spd(trimat(A, lower)), x), x));
}

TEST_CASE_FIXTURE(Arrays, "a Scalar of 0 in one statement hides no NaN in the next") {
  const Scalar<double> zero = 0;
  x.set(0, not_a_number);
  capture([&] {
    const Matrix<double> T = zero * A;
    y = T * x;
  })();
  CHECK(all_of(isnan(y)));
}

TEST_CASE("batches and signals stay on chip from one statement to the next") {
  Batch<float> Q(100, 4, 4);
  Q = 1;
  Batch<float> cubes(100, 4, 4);
  const Plan products = replayed(capture([&] {
    const Batch<float> squares = Q * Q;
    cubes = squares * Q;
  }));
  CHECK(routines_of(products) == Routines{Routine::batch});
  CHECK(all_of(all_of(cubes == 16)));

  Vector<cfloat> z = ones<cfloat>(n);
  const Plan filter = replayed(capture([&] {
    const Vector<cfloat> spectrum = dft(z);
    const Vector<cfloat> filtered = spectrum % z;
    z = idft(2 * filtered);
  }));
  CHECK(routines_of(filter) == Routines{Routine::fft});
  CHECK(all_of(abs(z - 2) < 1e-5));
}

TEST_CASE("a formula is not computed again for each member of a batch") {
  const Matrix<float> A(8, 8);
  Batch<float> members(1000, 8, 8);
  const Graph graph = capture([&] {
    const Matrix<float> weights = exp(-A % A);
    members %= weights;
  });
  CHECK(explain(graph, Target::cpu).flops() == (1000 + 3) * 64);
}

TEST_CASE_FIXTURE(Arrays, "an array that anything else can still see is stored") {
  std::optional<MatrixView<const double>> view;
  std::optional<Graph> reader;
  capture([&] {
    const Matrix<double> seen = A + B;
    const Matrix<double> read = A - B;
    view.emplace(seen);
    reader = capture([&] { C = 2 * read; });
    y = seen * x + read * x;
  })();
  reader.value()();
  CHECK(all_of(view.value() == A + B));
  CHECK(all_of(C == 2 * (A - B)));
}

TEST_CASE_FIXTURE(Arrays, "a solve fails even if nothing needs its result") {
  const auto replay = [&](double weight) {
    capture([&] {
      const Vector<double> solution = solve(C, x);
      y = x + weight * solution;
    })();
    synchronize();
  };
  CHECK_ERROR(replay(0), NumericalError, "singular");
  CHECK_ERROR(replay(1), NumericalError, "singular");
}

TEST_CASE_FIXTURE(Arrays, "a stored matrix is known to be definite") {
  const Plan plan = replayed(capture([&] {
    C = A * spd(B.t() * B) * A.t() + 0.5 * eye();
    y = solve(C, x);
  }));
  CHECK(count_of(Routine::chol, plan) == 1);
  CHECK(is_close(C * y, x));
}

TEST_CASE_FIXTURE(Arrays, "only a positive multiple of the identity keeps a Gram matrix definite") {
  for (const double shift : {0.5, -0.5}) {
    const Plan plan = run(y, solve(U * U.t() / 4 + shift * eye(), x));
    CHECK(count_of(shift > 0 ? Routine::chol : Routine::lu, plan) == 1);
    CHECK(is_close(U * U.t() * y / 4 + shift * y, x));
  }
}

TEST_CASE_FIXTURE(Arrays, "the CPU computes half of a deep Gram matrix") {
  const Matrix<double> X = vstack(A, B);
  CHECK(count_of(Routine::syrk, explain(C, X.t() * X + A, Target::cpu)) == 1);
  CHECK(count_of(Routine::syrk, explain(C, A.t() * A, Target::cpu)) == 0);
  C = X.t() * X + A;
  CHECK(is_close(C, A.t() * A + B.t() * B + A));
}

TEST_CASE_FIXTURE(Arrays, "a long iteration is cut into kernels of bounded size") {
  const Graph graph = capture([&] {
    for (int k = 0; k < 5000; ++k) {
      y += 1;
    }
  });
  graph();
  CHECK(all_of(y == 5000));
  CHECK(explain(graph).steps().size() > 8);
  CHECK(explain(graph).steps().size() < 100);
}

TEST_CASE_FIXTURE(Arrays, "a plan numbers the arrays through all the parts of a graph") {
  const Graph inner = capture([&] { y = A * x; });
  const Graph outer = capture([&] {
    inner();
    x = B * y;
  });
  const Plan plan = explain(outer, Target::cpu);
  REQUIRE(plan.steps().size() == 2);
  CHECK(plan.steps()[1].outputs.front().name == "dst1");
  CHECK(plan.steps()[1].inputs.front().name == "in2");
  CHECK(explain(capture([] {})).steps().empty());
}

}  // TEST_SUITE("whole_loops")
