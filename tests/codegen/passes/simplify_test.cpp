// The identities that always pay.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("simplify") {

TEST_CASE_FIXTURE(Operands, "a term with a coefficient of zero is not computed") {
  CHECK(printed(simplified(Statement(C, 0 * (A * B) + exp(D)))) == R"(
%0 = 0 : 64×64
%1 = in0 : 64×64
%2 = exp %1 : 64×64
%3 = add %0 %2 : 64×64
dst0 <- %3
)");
}

TEST_CASE_FIXTURE(Operands, "a product is one list of factors, with its coefficients outside") {
  CHECK(printed(simplified(Statement(y, (2 * A) * (B * x)))) == R"(
%0 = number : 1×1
%1 = in0 : 64×64
%2 = in1 : 64×64
%3 = in2 : 64×1
%4 = product %1 %2 %3 : 64×1
%5 = scale %0 %4 : 64×1
dst0 <- %5
)");
}

TEST_CASE_FIXTURE(Operands, "a solve and a determinant read one factorisation") {
  CHECK(printed(simplified(Statement(y, det(A) * solve(A, x)))) == R"(
%0 = in0 : 64×64
%1 = factorise_lu %0 : 64×64
%2 = pivot_term %1 : 64×1
%3 = prod %2 : 1×1
%4 = inverse %1 : 64×64
%5 = in1 : 64×1
%6 = product %4 %5 : 64×1
%7 = scale %3 %6 : 64×1
dst0 <- %7
)");
}

}  // TEST_SUITE("simplify")
