// What the ranks send each other.
#include "ranks.hpp"

namespace ranks {
namespace {

using Sent = std::vector<std::pair<Routine, Index>>;  // with the number of elements

Sent sent_by(const Plan& plan) {
  Sent sent;
  for (const Step& step : plan.steps()) {
    if (step.routine == Routine::allreduce || step.routine == Routine::allgather) {
      sent.emplace_back(step.routine, step.outputs.front().rows * step.outputs.front().cols);
    }
  }
  return sent;
}

// A group of one sends nothing.
Sent among_several(const Sent& sent) { return group().size() > 1 ? sent : Sent{}; }

}  // namespace

TEST_CASE("work on the rows sends nothing") {
  const Data d(23, group().split());
  CHECK(sent_by(explain(d.Y, softmax(d.X * d.W + each_row(d.w), per_row))).empty());
  CHECK(sent_by(explain(d.labels, argmin(sqdist(d.X, d.C), per_row))).empty());
}

TEST_CASE("a gradient and a Gram matrix are one sum of the result's size") {
  const Data d(23, group().split());
  const auto z = d.X * d.w;
  CHECK(sent_by(explain(d.w, grad(sum(log1p(exp(z)) - d.y % z), d.w))) ==
        among_several({{Routine::allreduce, 4}}));
  CHECK(sent_by(explain(d.W, d.X.t() * d.X)) == among_several({{Routine::allreduce, 16}}));
}

TEST_CASE("a kernel matrix gathers the points and the vector, and sums by label no rows") {
  const Data d(1000, group().split());
  Sent sent = sent_by(explain(d.y, exp(-sqdist(d.X, d.X)) * d.y));
  std::ranges::sort(sent);
  CHECK(sent == among_several({{Routine::allgather, 1000}, {Routine::allgather, 4000}}));
  for (const auto& [routine, size] : sent_by(explain(d.C, sum_by(d.X, d.labels, 3)))) {
    CHECK(size <= 12);
  }
}

TEST_CASE("a group of one has the plan of whole arrays") {
  const Group alone(MPI_COMM_SELF);
  CHECK(alone.split() == default_device());
}

}  // namespace ranks
