// The formulas that gradients become.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("differentiate") {

TEST_CASE_FIXTURE(Operands, "a gradient is the formula that one derives by hand") {
  CHECK(printed(differentiate(detail::import_job(Statement(y, grad(sum(exp(A * x)), x))))) == R"(
%0 = in0 : 64×64
%1 = in1 : 64×1
%2 = product %0 %1 : 64×1
%3 = exp %2 : 64×1
%4 = product %0' %3 : 64×1
dst0 <- %4
)");
}

TEST_CASE_FIXTURE(Operands, "stop_grad leaves nothing behind") {
  CHECK(printed(differentiate(detail::import_job(Statement(C, stop_grad(A * B).t() + D)))) ==
        printed(detail::import_job(Statement(C, (A * B).t() + D))));
}

}  // TEST_SUITE("differentiate")
