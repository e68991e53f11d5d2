// Several steps as one kernel.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("merge") {

namespace {

detail::PlanData merged(detail::Job job) {
  detail::PlanData plan = emitted(job);
  merge(plan);
  return plan;
}

}  // namespace

TEST_CASE_FIXTURE(Operands, "loops of one shape are joined") {
  const Statement first(C, exp(A));
  const Statement second(D, C % B);
  const std::array job{first.assignment(), second.assignment()};
  CHECK(emitted(job).steps.size() == 2);
  CHECK(printed(merged(job)) == R"(
fused dst0:64×64 dst1:64×64 <- slot0.0:64×64 slot1.1:64×64
)");
}

TEST_CASE_FIXTURE(Operands, "but not if one reads elements that another thread writes") {
  const Statement first(C, exp(A));
  const Statement second(D, C.t() % B);
  const std::array job{first.assignment(), second.assignment()};
  CHECK(printed(merged(job)) == R"(
fused dst0:64×64 <- slot0.0:64×64
fused dst1:64×64 <- slot1.0:64×64 slot1.1:64×64
)");
}

TEST_CASE_FIXTURE(Operands, "a filter is one kernel") {
  const Vector<cfloat> z(256);
  const Vector<cfloat> h(256);
  const Vector<cfloat> w(256);
  const Statement statement(w, idft(dft(z) % h));
  CHECK(emitted(statement).steps.size() > 1);
  CHECK(printed(merged(statement)) == R"(
fft dst0:256×1 <- slot0.0:256×1 slot0.2:256×1
)");
}

}  // TEST_SUITE("merge")
