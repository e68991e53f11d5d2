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

TEST_CASE("a routine may be several steps") {
  const Matrix<float> S(200, 200);
  const Vector<float> b(200);
  const Vector<float> solution(200);
  CHECK(printed(emitted(Statement(solution, solve(spd(S), b)))) == R"(
fused tmp0:200×200 <- slot0.0:200×200
check tmp0:200×200 tmp1:1×1 <- tmp0:200×200 positions:200×200
copy tmp3:200×1 <- tmp0:200×1
chol tmp0:200×200 tmp2:1×1 <-
check tmp6:1×1 tmp5:14×200 <- tmp0:200×200 tmp3:200×1
check tmp7:1×1 <- tmp1:1×1 tmp2:1×1 tmp6:1×1
copy dst0:200×1 <- slot0.1:200×1
solve dst0:200×1 <- tmp0:200×200
solve dst0:200×1 <- tmp0:200×200
)");
}

}  // TEST_SUITE("emit")
