// What is stored, and what is computed by its consumer.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("group") {

TEST_CASE_FIXTURE(Operands, "a loop takes in all elementwise work") {
  CHECK(printed(grouped(Statement(y, sqrt(sum(A % B, per_row))))) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = multiply %0 %1 : 64×64
%3 = sum %2 : 64×1
%4 = sqrt %3 : 64×1
dst0 <- %4
)");
}

TEST_CASE_FIXTURE(Operands, "gemm takes in a coefficient and an addend, but no formula") {
  CHECK(printed(grouped(Statement(C, 2 * exp(A) * B + D))) == R"(
%0 = in0 : 64×64
%1 = exp %0 : 64×64
%2 = stored %1 : 64×64
%3 = in1 : 64×64
%4 = in2 : 64×64
%5 = product_call %2 %3 %4 : 64×64
dst0 <- %5
)");
}

TEST_CASE_FIXTURE(Operands, "a reduction is stored before it is spread over its own operand") {
  CHECK(printed(grouped(Statement(C, A / max(A)))) == R"(
%0 = in0 : 64×64
%1 = max %0 : 1×1
%2 = stored %1 : 1×1
%3 = divide %0 %2 : 64×64
dst0 <- %3
)");
}

TEST_CASE_FIXTURE(Operands, "a product that is read twice is stored once") {
  const Statement statement(C, sin(A * B) + cos((A * B).t()));
  const detail::Graph graph = grouped(statement);
  CHECK(graph.shared.size() == 1);
  CHECK(printed(graph) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = product_call %0 %1 : 64×64
%3 = stored %2 : 64×64
%4 = sin %3 : 64×64
%5 = cos %3' : 64×64
%6 = add %4 %5 : 64×64
dst0 <- %6
)");
}

}  // TEST_SUITE("group")
