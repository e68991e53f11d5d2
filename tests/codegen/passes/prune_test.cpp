// Steps and outputs that nothing reads.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("prune") {

namespace {

std::string pruned(detail::Job job) {
  detail::PlanData plan = emitted(job);
  merge(plan);
  prune(plan);
  return printed(plan);
}

}  // namespace

TEST_CASE_FIXTURE(Operands, "a step whose result nothing reads is dropped") {
  const Statement statement(C, exp(A) * B);
  detail::PlanData plan = emitted(statement);
  plan.steps.insert(plan.steps.begin() + 2, plan.steps.front());
  prune(plan);
  CHECK(printed(plan) == R"(
fused tmp0:64×64 <- slot0.0:64×64
gemm dst0:64×64 <- tmp0:64×64 slot0.1:64×64
)");
}

TEST_CASE_FIXTURE(Operands, "a loop does not store a transient array that it alone reads") {
  const Statement first(C, exp(A));
  const Statement second(D, C % C);
  const Statement third(y, C.col(1));
  std::array job{first.assignment(), second.assignment(), third.assignment()};
  job[0].lifetime = detail::Lifetime::transient;
  CHECK(pruned(detail::Job(job).first(1)) == "\n");
  CHECK(pruned(detail::Job(job).first(2)) == R"(
fused dst1:64×64 <- slot0.0:64×64
)");
  CHECK(pruned(job) == R"(
fused dst0:64×64 dst1:64×64 <- slot0.0:64×64
copy dst2:64×1 <- slot2.0:64×1
)");
}

}  // TEST_SUITE("prune")
