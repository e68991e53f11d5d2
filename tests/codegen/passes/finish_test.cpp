// Dead steps, and the memory of temporaries.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("finish") {

TEST_CASE_FIXTURE(Operands, "temporaries share memory unless a step has both alive") {
  const Statement statement(C, sin(sin(sin(A * B) * D) * A) * B);
  detail::PlanData plan = emitted(statement);
  finish(plan);
  CHECK(plan.temporary_sizes.size() > 2);
  CHECK(plan.temporary_bytes == 2 * 64 * 64 * 4);
}

TEST_CASE_FIXTURE(Operands, "a step whose result nothing reads is dropped") {
  const Statement statement(C, exp(A) * B);
  detail::PlanData plan = emitted(statement);
  plan.steps.insert(plan.steps.begin() + 2, plan.steps.front());
  finish(plan);
  CHECK(printed(plan) == R"(
fused tmp0:64×64 <- slot0.0:64×64
gemm dst0:64×64 <- tmp0:64×64 slot0.1:64×64
)");
}

}  // TEST_SUITE("finish")
