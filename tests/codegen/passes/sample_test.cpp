// Work on sparse formulas, turned into work on their entries.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("sample") {

namespace {

struct SparseOperands : Operands {
  Sparse<float> S{64, 64, {0, 5, 5}, {1, 2, 9}, {1, 2, 3}};
};

}  // namespace

TEST_CASE_FIXTURE(SparseOperands, "a product under a sparse mask is computed at its entries") {
  CHECK(printed(sample(ordered(Statement(y, sum(S % (A * B), per_row))))) == R"(
%0 = wrap : 64×64
%1 = in0 : 64×64
%2 = in1 : 64×64
%3 = sampled_multiply %1 %2' : 64×64
%4 = multiply %0 %3 : 64×64
%5 = sum %4 : 64×1
dst0 <- %5
)");
}

TEST_CASE_FIXTURE(SparseOperands, "a formula times many columns has its entries stored") {
  CHECK(printed(sample(ordered(Statement(C, abs(S) * A)))) == R"(
%0 = wrap : 64×64
%1 = abs %0 : 64×64
%2 = entries %0 %1 : 3×1
%3 = stored %2 : 3×1
%4 = wrap %3 : 64×64
%5 = in0 : 64×64
%6 = matmul %4 %5 : 64×64
dst0 <- %6
)");
}

TEST_CASE_FIXTURE(SparseOperands, "a sparse triangle is not factorised") {
  CHECK(printed(sample(ordered(Statement(y, solve(trimat(S, lower), x))))) == R"(
%0 = in0 : 64×1
%1 = wrap : 64×64
%2 = wrap %1 : 64×64
%3 = part %2 : 64×1
%4 = stored %3 : 64×1
%5 = entries %1 %2 : 3×1
%6 = stored %5 : 3×1
%7 = substitution %0 %4 %6 : 64×1
dst0 <- %7
)");
}

TEST_CASE_FIXTURE(SparseOperands, "a formula that fills the zeros is left alone") {
  const Statement statement(C, exp(S) * A);
  CHECK(printed(sample(ordered(statement))) == printed(ordered(statement)));
}

}  // TEST_SUITE("sample")
