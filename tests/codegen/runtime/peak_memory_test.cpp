// The pool keeps what is freed, so a GPU's memory in use after a statement is its peak.
#include "support/support.hpp"

#include "support/memory.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("peak_memory") {

TEST_CASE("a statement needs its operands and the temporaries that explain reports") {
  constexpr Index n = 8192;
  constexpr Index matrix_bytes = n * n * Index{sizeof(float)};
  // The handles of cuBLAS and cuSOLVER, and the pool's rounding.
  constexpr Index overhead = 192 << 20;
  const Matrix<float> A = randu<float>(n, n) + n * eye();
  const Matrix<float> B = randu<float>(n, n);
  Matrix<float> C(n, n);
  const auto matrices_used = [&](const auto& e) {
    C = e;  // loads the vendor's kernels, which stay
    release_caches();
    const Index before = used_bytes();
    const Index reported = explain(C, e).temporary_bytes();
    C = e;
    const Index used = used_bytes() - before;
    CHECK(used <= reported + overhead);
    CHECK(used >= reported - overhead);
    return reported / matrix_bytes;
  };
  // The pieces of two factors, which each product overwrites.
  CHECK(matrices_used(A * B + B * A - A * A) <= 4);
  const Scope scope{Kernels::vendor};
  CHECK(matrices_used(A * B + B * A - A * A) == 0);
  CHECK(matrices_used(A * B * B * B.t() * A * A) <= 2);
  CHECK(matrices_used(inv(A) * B + B * inv(A)) <= 3);
}

}  // TEST_SUITE("peak_memory")
