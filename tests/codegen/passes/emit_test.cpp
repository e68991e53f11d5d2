// From groups to steps.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("emit") {

TEST_CASE_FIXTURE(Operands, "a stored value is a temporary") {
  CHECK(printed(emitted(Statement(C, exp(A) * B))) == R"(
fused tmp0:64×64 <- slot0.0:64×64
gemm dst0:64×64 <- tmp0:64×64 slot0.1:64×64
)");
}

TEST_CASE_FIXTURE(Operands, "an addend is put where the product accumulates") {
  CHECK(printed(emitted(Statement(C, A * B + exp(D)))) == R"(
fused dst0:64×64 <- slot0.2:64×64
gemm dst0:64×64 <- slot0.0:64×64 slot0.1:64×64
)");
}

TEST_CASE_FIXTURE(Operands, "a row-major product is the transposed one, as BLAS sees it") {
  const Matrix<float> R(64, 32, row_major);
  const Matrix<float> S(64, 32, row_major);
  const Statement statement(R, 2 * A * S);
  const auto gemm = std::get<detail::Gemm>(emitted(statement).steps.at(0).call);
  CHECK(std::array{gemm.m, gemm.n, gemm.k} == std::array<Index, 3>{32, 64, 64});
  CHECK(gemm.a.op == detail::Op::none);
  CHECK(gemm.b.op == detail::Op::transpose);
}

TEST_CASE_FIXTURE(Operands, "a routine may be several steps") {
  CHECK(printed(emitted(Statement(y, solve(spd(A), x)))) == R"(
fused tmp0:64×64 <- slot0.0:64×64
check tmp0:64×64 tmp1:1×1 <- tmp0:64×64 positions:64×64
copy tmp3:64×1 <- tmp0:64×1
chol tmp0:64×64 tmp2:1×1 <-
check tmp6:1×1 tmp5:14×64 <- tmp0:64×64 tmp3:64×1
check tmp7:1×1 <- tmp1:1×1 tmp2:1×1 tmp6:1×1
copy dst0:64×1 <- slot0.1:64×1
solve dst0:64×1 <- tmp0:64×64
solve dst0:64×1 <- tmp0:64×64
)");
}

}  // TEST_SUITE("emit")
