// What the ranks send each other, and how much memory that takes.
#include "ranks.hpp"

namespace ranks {
namespace {

using Sent = std::vector<std::pair<std::string, Index>>;  // with the bytes that this rank receives

Sent sent_by(const Plan& plan) {
  Sent sent;
  for (const Step& step : plan.steps()) {
    if (step.routine == Routine::exchange) {
      sent.emplace_back(step.provider.substr(step.provider.find(' ') + 1), step.bytes);
    }
  }
  return sent;
}

Index bytes_received(const Plan& plan) {
  Index total = 0;
  for (const auto& [kind, bytes] : sent_by(plan)) {
    total += bytes;
  }
  return total;
}

// A group of one sends nothing.
Sent among_several(const Sent& sent) { return group().size() > 1 ? sent : Sent{}; }

constexpr Index each = sizeof(double);

// What has to fit on a rank beside its part of these arrays is the plan's temporaries.
Index peak_of(const Plan& plan, const auto&... arrays) {
  return plan.temporary_bytes() + each * (arrays.local().size() + ...);
}

struct Large {
  static constexpr Index n = 600'000;

  explicit Large(Device device) : X(n, 16, device), y(n, device), z(n, device), labels(n, device) {}

  Matrix<double> X;
  Vector<double> y;
  Vector<double> z;
  Vector<Index> labels;
  Vector<double> w = Vector<double>(16);
  Matrix<double> C = Matrix<double>(12, 16);
  Matrix<double> G = Matrix<double>(16, 16);
};

lazuli::Graph k_means_step(const Matrix<double>& X, Vector<Index>& labels,
                           Matrix<double>& centres) {
  return capture([&] {
    labels = argmin(sqdist(X, centres), per_row);
    centres = sum_by(X, labels, centres.rows()) / each_col(bincount(labels, centres.rows()));
  });
}

// The steps of the graph that cg replays.
Plan step_of_cg(const Sparse<double>& S, const Vector<double>& like) {
  const auto matrix = [&](const Vector<double>& v) { return S * v; };
  const auto identity = detail::preconditioner_among("cg", like.size());
  return detail::ConjugateGradients<double, decltype(matrix), decltype(identity)>(matrix, identity,
                                                                                  like, {})
      .plan();
}

}  // namespace

TEST_CASE("work on the rows sends nothing") {
  const Data d(23, group().split());
  CHECK(sent_by(explain(d.Y, softmax(d.X * d.W + each_row(d.w), per_row))).empty());
  CHECK(sent_by(explain(d.labels, argmin(sqdist(d.X, d.C), per_row))).empty());
  CHECK(sent_by(explain(d.R, solve(d.Q, d.R))).empty());
}

TEST_CASE("a gradient, a Gram matrix and a step of k-means are one sum of the result's size") {
  Data d(23, group().split());
  const auto z = d.X * d.w;
  CHECK(sent_by(explain(d.w, grad(sum(log1p(exp(z)) - d.y % z), d.w))) ==
        among_several({{"allreduce", 4 * each}}));
  CHECK(sent_by(explain(d.W, d.X.t() * d.X)) == among_several({{"allreduce", 16 * each}}));
  // The sums, the counts and the check of the labels.
  CHECK(sent_by(explain(k_means_step(d.X, d.labels, d.C))) ==
        among_several({{"allreduce", (12 + 3 + 1) * each}}));
}

TEST_CASE("the collectives of a statement travel together, and so do those of a loop") {
  Data d(23, group().split());
  CHECK(sent_by(explain(d.w, sum(d.X, per_col) / max(d.y) + argmin(d.Y, per_col))).size() ==
        (group().size() > 1 ? 1 : 0));
  const lazuli::Graph step = capture([&] {
    d.W -= d.X.t() * d.Y;
    d.w -= d.X.t() * d.y;
  });
  CHECK(sent_by(explain(step)) == among_several({{"allreduce", 20 * each}}));
}

TEST_CASE("a stencil and a step of cg exchange one halo") {
  constexpr Index side = 40;
  const bool is_at_an_end = group().rank() == 0 || group().rank() == group().size() - 1;
  const Matrix<double> U(side, side, group().split());
  CHECK(sent_by(explain(U, roll(U, 1, 0) + roll(U, -1, 0) + roll(U, 0, 1) + roll(U, 0, -1) -
                               4 * U)) == among_several({{"sendrecv", 2 * side * each}}));
  const Plan plan =
      step_of_cg(laplacian(side).to(group().split()), Vector<double>(side * side, group().split()));
  const Sent sent = sent_by(plan);
  REQUIRE(sent.size() == (group().size() > 1 ? 3 : 0));
  if (group().size() > 1) {
    CHECK(sent[0] == Sent::value_type{"sendrecv", (is_at_an_end ? 1 : 2) * side * each});
    CHECK(sent[1] == Sent::value_type{"allreduce", each});
    CHECK(sent[2].first == "allreduce");
    CHECK(sent[2].second <= 2 * each);
  }
}

TEST_CASE("least squares sends triangles, however many rows there are") {
  for (const Index n : {100, 1000}) {
    const Data d(n, group().split());
    CHECK(sent_by(explain(d.w, solve(d.X, d.y))) ==
          among_several({{"allgather", each * (group().size() - 1) * 4 * 5}}));
  }
}

TEST_CASE("for a kernel matrix, each rank receives the other points once") {
  const Data d(1000, group().split());
  const Plan plan = explain(d.y, exp(-sqdist(d.X, d.X)) * d.y);
  CHECK(bytes_received(plan) == (d.n - d.y.local().size()) * 5 * each);
  // Each turn of the ring has its work between the start of a transfer and the wait for it.
  const auto& steps = plan.steps();
  CHECK(std::ranges::count_if(steps, [](const Step& step) {
          return step.provider.ends_with(" wait");
        }) == group().size() - 1);
  const auto is_idle = [](const Step& one, const Step& next) {
    return one.routine == Routine::exchange && next.provider.ends_with(" wait");
  };
  CHECK(std::ranges::adjacent_find(steps, is_idle) == steps.end());
}

TEST_CASE("a rank needs at most 3/p of the memory that one would") {
  const auto peaks_on = [](Device device) {
    Large d(device);
    const auto z = d.X * d.w;
    const Sparse<double> S = laplacian(200).to(device);
    const Vector<double> v(S.rows(), device);
    // A split matrix has two lists of columns, and cg has three vectors beside its temporaries.
    const Index sparse =
        S.nonzeros() / (is_split(v) ? group().size() : 1) * (is_split(v) ? 16 : 12);
    return std::array{peak_of(explain(d.w, grad(sum(log1p(exp(z)) - d.y % z), d.w)), d.X, d.y),
                      peak_of(explain(k_means_step(d.X, d.labels, d.C)), d.X, d.labels),
                      peak_of(explain(d.G, d.X.t() * d.X), d.X),
                      peak_of(step_of_cg(S, v), v, v, v) + sparse,
                      peak_of(explain(d.w, solve(d.X, d.y)), d.X, d.y),
                      peak_of(explain(d.z, exp(-sqdist(d.X, d.X)) * d.y), d.X, d.y, d.z)};
  };
  constexpr Index padding = 1024;  // each temporary begins on a multiple of 256 bytes
  const auto of_one = peaks_on(default_device());
  const auto of_each = peaks_on(group().split());
  for (std::size_t k = 0; k < of_one.size(); ++k) {
    CAPTURE(k);
    CHECK((of_each[k] - padding) * group().size() <= 3 * of_one[k]);
  }
}

TEST_CASE("the transpose of a sparse matrix sends back only its halo") {
  constexpr Index side = 40;
  const Sparse<double> S = laplacian(side).to(group().split());
  const Vector<double> x(side * side, group().split());
  CHECK(bytes_received(explain(x, S.t() * x)) <= 2 * side * each);
}

TEST_CASE("what has no split form says that it gathers") {
  const Data d(23, group().split());
  CHECK(gathers(explain(d.y, solve(d.A, d.y))) == (group().size() > 1));
}

TEST_CASE("a group of one has whole arrays, so its statements are those of a program without one") {
  const Group alone(MPI_COMM_SELF);
  CHECK(alone.split() == default_device());
}

}  // namespace ranks
