// Which products are formed.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("order") {

TEST_CASE_FIXTURE(Operands, "a chain takes the order with the fewest operations") {
  CHECK(printed(ordered(Statement(y, A * B * x))) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = in2 : 64×1
%3 = matmul %1 %2 : 64×1
%4 = matmul %0 %3 : 64×1
dst0 <- %4
)");
}

TEST_CASE_FIXTURE(Operands, "unless the order is pinned") {
  detail::Planning planning = for_a_gpu;
  planning.order = Order::as_written;
  CHECK(printed(ordered(Statement(y, A * B * x), planning)) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = matmul %0 %1 : 64×64
%3 = in2 : 64×1
%4 = matmul %2 %3 : 64×1
dst0 <- %4
)");
}

TEST_CASE_FIXTURE(Operands, "a diagonal factor is a scaling") {
  CHECK(printed(ordered(Statement(C, diagmat(x) * A))) == R"(
%0 = in0 : 64×1
%1 = each_col %0 : 64×64
%2 = in1 : 64×64
%3 = multiply %1 %2 : 64×64
dst0 <- %3
)");
}

TEST_CASE_FIXTURE(Operands, "a sum is multiplied out if the machine's figures say that it pays") {
  const Statement statement(y, (A + B * D) * x);
  CHECK(printed(ordered(statement, {.machine = detail::cpu_machine()})) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×1
%2 = matmul %0 %1 : 64×1
%3 = in2 : 64×64
%4 = in3 : 64×64
%5 = matmul %4 %1 : 64×1
%6 = matmul %3 %5 : 64×1
%7 = add %2 %6 : 64×1
dst0 <- %7
)");
  // At this size, one more launch costs a GPU more than the product does.
  CHECK(printed(ordered(statement, for_a_gpu)) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×64
%2 = in2 : 64×64
%3 = matmul %1 %2 : 64×64
%4 = add %0 %3 : 64×64
%5 = in3 : 64×1
%6 = matmul %4 %5 : 64×1
dst0 <- %6
)");
}

}  // TEST_SUITE("order")
