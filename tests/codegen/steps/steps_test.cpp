// The verifier of steps.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("steps") {

TEST_CASE_FIXTURE(Operands, "it refuses a plan that misuses a temporary") {
  const Statement statement(C, exp(A) * B);
  detail::PlanData plan = emitted(statement);
  CHECK_NOTHROW(verify(plan));
  SUBCASE("read first") {
    std::swap(plan.steps.at(0), plan.steps.at(1));
    CHECK_ERROR(verify(plan), Error, "'gemm' reads a temporary that has no value");
  }
  SUBCASE("too small") {
    plan.temporary_sizes.front() -= 4;
    CHECK_ERROR(verify(plan), Error, "goes past the end of a temporary");
  }
}

}  // TEST_SUITE("steps")
