// Products in blocks, which are tiny here. Each is compared with its formula on a stored product.
#include "support/passes.hpp"

#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/buffer.hpp>

using namespace lazuli;
using namespace support;

TEST_SUITE("block") {

namespace {

// Returns the bytes of its temporaries.
Index run_in_blocks(detail::Job job) {
  detail::Planning planning{.room = detail::Room::scarce};
  planning.machine.block_bytes = 1 << 16;
  const detail::PlanData plan = make_plan(job, planning);
  verify(plan);
  const detail::Buffer temporaries(Device::cpu(), plan.temporary_bytes);
  detail::cpu_backend::run(plan.steps, {job, temporaries.data(), plan.temporary_offsets});
  return plan.temporary_bytes;
}

// Their sizes fill no whole number of blocks.
template <class T>
struct Points {
  Matrix<T> X = randn<T>(1130, 3, Seed{1}) / 2;
  Matrix<T> Y = randn<T>(1001, 3, Seed{2}) / 2;
  Vector<T> v = randu<T>(Y.rows(), Seed{3});
  Matrix<T> stored = X * Y.t();

  // `formula` takes the product.
  template <class Formula>
  void check(const Formula& formula, double tolerance = 1e-4) const {
    check(formula(X * Y.t()), formula(stored), tolerance);
  }

  template <Expression A, Expression B>
  void check(const A& in_blocks, const B& whole, double tolerance) const {
    const auto expected = eval(whole);
    auto result = expected;
    result = 0;
    CHECK(run_in_blocks(Statement(result, in_blocks)) < stored.size() * 4 / 2);
    CHECK(largest_of(abs(cast<cdouble>(result) - cast<cdouble>(expected))) <=
          tolerance * largest_of(abs(cast<cdouble>(expected))));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Points<float>, "reductions along either axis, and of all the elements") {
  check([](const auto& P) { return sum(exp(P), per_row); });
  check([](const auto& P) { return logsumexp(P, per_col); });
  check([](const auto& P) { return mean(abs(P)); });
  check([](const auto& P) { return count(P > 0.5); });
  check([&](const auto& P) { return norm(stored / 2 - P); });
  check([](const auto& P) { return argmax(round(P)); }, 0);
}

TEST_CASE_FIXTURE(Points<float>, "a second product, on either side") {
  check([&](const auto& P) { return X.t() * (stored / (P + 20)); });
  check([&](const auto& P) { return softmax(P, per_row) * Y; });
  check([&](const auto& P) { return exp(P) * Y / each_col(sum(exp(P), per_row)); });
  const auto is_earlier = each_col(arange<Index>(X.rows())) >= each_row(arange<Index>(Y.rows()));
  check([&](const auto& P) { return where(is_earlier, P, 0) * v; });
  check([&](const auto& P) { return trimat(tanh(P), lower) * Y; });
  check([&](const auto& P) { return sum(exp(trimat(P, upper, Diag::unit)), per_col); });
}

TEST_CASE_FIXTURE(Points<float>, "a formula that reduces along both axes") {
  check([](const auto& P) { return sum(softmax(P, per_col), per_row); });
}

TEST_CASE_FIXTURE(Points<float>, "distances, and the first of the nearest") {
  X = round(8 * X);
  Y = round(8 * Y);
  stored = sqdist(X, Y);
  check(argmin(sqdist(X, Y), per_col), argmin(stored, per_col), 0);
  check(median(sqdist(X, Y), per_row), median(stored, per_row), 0);
}

TEST_CASE_FIXTURE(Points<float>, "the members of a batch") {
  const Batch<float> Q = randn<float>(2, 700, 3);
  const Batch<float> K = randn<float>(2, 801, 3);
  const Batch<float> whole = Q * K.t();
  const auto check_members = [&](const auto& formula, double tolerance = 1e-4) {
    check(formula(Q * K.t()), formula(whole), tolerance);
  };
  check_members([&](const auto& S) { return softmax(trimat(S, lower), per_row) * K; });
  check_members([&](const auto& S) { return Q.t() * softmax(S, per_col); });
  check_members(
      [&](const auto& S) { return logsumexp(S + stored.block(0, 0, 700, 801), per_col); });
  check_members([](const auto& S) { return norm(S - 1); });
  check_members([](const auto& S) { return argmax(round(S)); }, 0);
  check_members([](const auto& S) { return median(S, per_row); });
}

TEST_CASE_FIXTURE(Points<cfloat>, "complex elements keep their conjugates") {
  check([&](const auto& P) { return sin(P).h() * X; });
}

TEST_CASE_FIXTURE(Points<float16>, "16-bit blocks are summed in float") {
  check([](const auto& P) { return sum(abs(P) + 100, per_row) / 1000; }, 2e-3);
}

TEST_CASE_FIXTURE(Points<float>, "no block sees what an earlier one has written") {
  const Vector<float> expected = exp(eval(Y * Y.t())) * v;
  run_in_blocks(Statement(v, exp(Y * Y.t()) * v));
  CHECK(norm(v - expected).value() <= 1e-5 * norm(expected).value());
}

}  // TEST_SUITE("block")
