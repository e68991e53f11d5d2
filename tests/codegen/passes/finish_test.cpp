// The memory of temporaries.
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

}  // TEST_SUITE("finish")
