// From trees to a graph.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("import") {

TEST_CASE_FIXTURE(Operands, "a repeat is one node, whichever way round it is written") {
  CHECK(printed(detail::import_job(Statement(C, (A + B) % (B + A)))) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = add %0 %1 : 64×64
%3 = multiply %2 %2 : 64×64
dst0 <- %3
)");
}

TEST_CASE_FIXTURE(Operands, "a transpose sinks to the operands") {
  CHECK(printed(detail::import_job(Statement(C, (A * B + D).t()))) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = product %0' %1' : 64×64
%3 = in2 : 64×64
%4 = add %2 %3' : 64×64
dst0 <- %4
)");
}

TEST_CASE_FIXTURE(Operands, "an array that an earlier statement wrote is another value") {
  const Statement first(C, exp(A));
  const Statement second(A, C + B);
  const Statement third(D, exp(A));
  const std::array job{first.assignment(), second.assignment(), third.assignment()};
  CHECK(printed(detail::import_job(job)) == R"(
%0 = in0 : 64×64
%1 = exp %0 : 64×64
%2 = in1.1 : 64×64
%3 = in2 : 64×64
%4 = add %2 %3 : 64×64
%5 = in0.1 : 64×64
%6 = exp %5 : 64×64
dst0 <- %1
dst1 <- %4
dst2 <- %6
)");
}

TEST_CASE_FIXTURE(Operands, "an empty destination has no store") {
  CHECK(detail::import_job(Statement(C.block(0, 0, 0, 4), A.block(0, 0, 0, 4))).stores.empty());
}

}  // TEST_SUITE("import")
