// Random programs, with views, aliases, temporaries and updates in place. Each runs twice: as a
// capture, and one statement at a time. LAZULI_RANDOM_CAPTURES says how many there are, and
// LAZULI_FIRST_CAPTURE which comes first.
#include "support/support.hpp"

#include <deque>
#include <random>

using namespace lazuli;
using namespace support;

TEST_SUITE("random_captures") {

namespace {

// The arrays that outlive a capture.
struct Arrays {
  explicit Arrays(Index order) : n(order) {}

  [[nodiscard]] Matrix<double> drawn(Index rows, Index cols, std::uint64_t seed) const {
    return randn<double>(rows, cols, Seed{seed}) / std::sqrt(n);
  }

  [[nodiscard]] Vector<double> all() const {
    Vector<double> elements = vstack(scalars[0], scalars[1], vectors[0], vectors[1]);
    for (const Matrix<double>* A : {&large, &thin, &by_cols, &by_rows, &third}) {
      elements = vstack(elements, reshape(*A, A->size(), 1).col(0));
    }
    return elements;
  }

  Index n;
  Matrix<double> large = drawn(2 * n, n + 1, 1);
  Matrix<double> thin = drawn(n, n / 8 + 2, 2);
  Matrix<double> by_cols = drawn(n, n, 3);
  Matrix<double> by_rows = Matrix<double>(n, n, row_major) += drawn(n, n, 4);
  Matrix<double> third = drawn(n, n, 5);
  std::array<Vector<double>, 2> vectors{drawn(n, 1, 6).col(0), drawn(n, 1, 7).col(0)};
  std::array<Scalar<double>, 2> scalars{0.5, -0.25};
};

// Chooses the operands and the destination of each statement. One seed always makes the same
// choices.
class Program {
 public:
  Program(Arrays& arrays, unsigned seed) : outer_(arrays), random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }
  [[nodiscard]] Index n() const { return outer_.n; }
  MatrixView<double> thin() { return outer_.thin; }

  MatrixView<double> matrix() {
    if (!matrices_.empty() && below(2) == 0) {
      return matrices_[matrices_.size() - 1 - below(std::min<std::size_t>(matrices_.size(), 3))];
    }
    const std::array<MatrixView<double>, 8> choices{
        outer_.by_cols,
        outer_.by_rows,
        outer_.third,
        outer_.by_cols,
        matrix_view(outer_.third.data(), n(), n(), row_major),
        outer_.large.block(0, 0, n(), n()),
        outer_.large.block(n(), 0, n(), n()),
        outer_.large.block(1, 1, n(), n())};
    return choices.at(below(choices.size()));
  }

  VectorView<double> vector() {
    if (!vectors_.empty() && below(2) == 0) {
      return vectors_.back();
    }
    const std::size_t which = below(2);
    const std::array<VectorView<double>, 6> choices{
        outer_.vectors[0],  outer_.vectors[1], outer_.vectors.at(which).reversed(),
        outer_.thin.col(1), matrix().col(1),   matrix().diag()};
    return choices.at(below(choices.size()));
  }

  Scalar<double>& scalar() {
    return !scalars_.empty() && below(2) == 0 ? scalars_.back() : outer_.scalars.at(below(2));
  }

  template <MatrixExpression E>
  void write(const E& e) {
    const std::size_t where = below(6);
    if (where < 2) {
      matrices_.emplace_back(e);
    } else if (where == 2) {
      matrices_.emplace_back(n(), n(), row_major) = e;
    } else {
      matrix().copy_from(e);
    }
  }

  template <VectorExpression E>
  void write(const E& e) {
    below(2) == 0 ? static_cast<void>(vectors_.emplace_back(e))
                  : static_cast<void>(vector().copy_from(e));
  }

  template <ScalarExpression E>
  void write(const E& e) {
    (below(2) == 0 ? scalars_.emplace_back() : scalar()) = e;
  }

 private:
  Arrays& outer_;
  std::mt19937 random_;
  std::deque<Matrix<double>> matrices_;
  std::deque<Vector<double>> vectors_;
  std::deque<Scalar<double>> scalars_;
};

// Braces fix the order in which they are chosen.
struct Picked {
  explicit Picked(Program& program) : p(program) {}

  Program& p;
  MatrixView<double> A{p.matrix()};
  MatrixView<double> B{p.matrix()};
  MatrixView<double> U{p.thin()};
  VectorView<double> x{p.vector()};
  VectorView<double> y{p.vector()};
  Scalar<double>& s{p.scalar()};
};

// None has a jump or an ill-conditioned solve, so that other rounding stays a small difference.
// clang-format off
constexpr auto statements = std::to_array<void (*)(Picked&)>({
    [](Picked& o) { o.p.write(o.A); },
    [](Picked& o) { o.p.write(o.A.t()); },
    [](Picked& o) { o.p.write(0.5 * o.A - 0.25 * o.B.t()); },
    [](Picked& o) { o.p.write(tanh(o.A) % o.B + o.A); },
    [](Picked& o) { o.p.write(o.s * o.A); },
    [](Picked& o) { o.p.write(0 * o.A + o.B); },
    [](Picked& o) { o.p.write(o.A * o.B); },
    [](Picked& o) { o.p.write(o.A * o.A.t() / 4); },
    [](Picked& o) { o.p.write(o.U * o.U.t()); },
    [](Picked& o) { o.p.write(o.A * o.U * o.U.t() + o.B); },
    [](Picked& o) { o.p.write((eye() - o.U * o.U.t()) * o.A); },
    [](Picked& o) { o.p.write(o.x * o.y.t()); },
    [](Picked& o) { o.p.write(diagmat(o.x)); },
    [](Picked& o) { o.p.write(trimat(o.A, lower)); },
    [](Picked& o) { o.p.write(symmat(o.A, upper) * o.B); },
    [](Picked& o) { o.p.write(o.A - each_row(mean(o.A, per_col))); },
    [](Picked& o) { o.p.write(roll(o.A, 1, 0) - o.B); },
    [](Picked& o) { o.p.write(softmax(o.A, per_row)); },
    [](Picked& o) { o.p.write(real(idft(dft(o.A, per_col) % o.B, per_col))); },
    [](Picked& o) { o.p.write(randn<double>(o.p.n(), o.p.n(), Seed{9}) / o.p.n()); },
    [](Picked& o) { o.p.write(eval(o.A * o.B) - o.A); },
    [](Picked& o) { o.p.write(o.x); },
    [](Picked& o) { o.p.write(o.x + o.s * o.y); },
    [](Picked& o) { o.p.write(o.A * o.x); },
    [](Picked& o) { o.p.write(tanh(o.A.t() * o.x - o.y)); },
    [](Picked& o) { o.p.write(o.A * o.B * o.x); },
    [](Picked& o) { o.p.write(sum(o.A % o.B, per_row)); },
    [](Picked& o) { o.p.write(cumsum(o.x) / o.p.n()); },
    [](Picked& o) { o.p.write(sort(o.x)); },
    [](Picked& o) { o.p.write(tanh(dot(o.x, o.y))); },
    [](Picked& o) { o.p.write(1 / (1 + norm(o.A))); },
    [](Picked& o) { o.p.write(cos(o.s) / 2); },
    [](Picked& o) { o.A += o.B * o.A / 2; },
    [](Picked& o) { o.A /= 1 + norm(o.A) / o.p.n(); },
    [](Picked& o) { o.A = 0; },
    [](Picked& o) { o.x -= o.A * o.y; },
    [](Picked& o) { o.x[linspace<Index>(2, 0, 3)] += o.y.segment(0, 3); },
    [](Picked& o) { trimat(o.A, upper) = o.B.t(); },
    [](Picked& o) { swap(o.A, o.B); },
    [](Picked& o) { fuse(assign(o.x, o.x - o.y / 2), assign(o.s, tanh(sum(o.x)))); },
    [](Picked& o) { o.p.write(solve(tanh(o.A) / o.p.n() + 2 * eye(), o.x)); },
    [](Picked& o) {
      const Matrix<double> S = tanh(o.A).t() * tanh(o.A) + 2 * eye();
      o.p.write(inv(S) * o.x);
      if (o.p.below(2) == 0) { o.p.write(o.B * inv(S)); }
    },
    [](Picked& o) {
      auto factors = lu(tanh(o.A) / o.p.n() + 2 * eye());
      o.p.write(factors.solve(o.x));
      factors = lu(tanh(o.B) / o.p.n() + 2 * eye());
      o.p.write(lu(tanh(o.A) / o.p.n() + 2 * eye()).solve(factors.solve(o.y)));
    },
    [](Picked& o) {
      const Vector<Index> whole = cast<Index>(linspace<double>(0.25, 3, o.p.n()));
      const Vector<float16> rounded = cast<float16>(linspace<double>(0, 1, o.p.n()));
      o.p.write(o.x % whole + cast<double>(rounded));
    },
    [](Picked& o) {
      const Scope scope{o.p.below(2) == 0 ? Order::as_written : Order::cheapest};
      o.p.write(o.A * o.B * o.x);
    },
});
// clang-format on

void run_program(Arrays& arrays, unsigned seed) {
  Program program(arrays, seed);
  for (std::size_t left = 2 + program.below(14); left > 0; --left) {
    Picked operands(program);  // NOLINT(misc-const-correctness): statements write its views
    statements[program.below(statements.size())](operands);
  }
}

}  // namespace

TEST_CASE("a capture gives what its statements give one by one") {
  const auto asked = [](const char* name, unsigned otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? static_cast<unsigned>(std::stoul(value)) : otherwise;
  };
  const unsigned first = asked("LAZULI_FIRST_CAPTURE", 0);
  const unsigned end = first + asked("LAZULI_RANDOM_CAPTURES", 200);
  Index forwarded = 0;
  for (unsigned seed = first; seed < end; ++seed) {
    CAPTURE(seed);
    // Only in the larger arrays does recomputing pay.
    Arrays captured(std::array{5, 16, 64, 96}.at(seed % 4));
    Arrays direct(captured.n);
    const Graph graph = capture([&] { run_program(captured, seed); });
    for (int round = 0; round < 2; ++round) {
      graph();
      run_program(direct, seed);
    }
    const Vector<double> expected = direct.all();
    CHECK(norm(captured.all() - expected).value() <= 1e-10 * norm(expected).value());
    forwarded += has_rewrite(Rewrite::Kind::forwarding, explain(graph, Target::cuda)) ? 1 : 0;
  }
  CHECK(forwarded > 0);
}

}  // TEST_SUITE("random_captures")
