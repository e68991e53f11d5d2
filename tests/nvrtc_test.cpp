// The run-time compiler. The other suites compile the kernels of their own statements.
#include "support/support.hpp"

#include <lazuli/codegen/cuda/compiler.hpp>

#include <cstdlib>

using namespace lazuli;
using namespace support;

TEST_SUITE_BEGIN("nvrtc");

using detail::cuda_backend::cached_cubin;
using detail::cuda_backend::compile;

TEST_CASE("every skeleton compiles for old and new cards") {
  const Matrix<cdouble> A(40, 40);
  const Vector<cdouble> Ap(820);
  const auto x = solve(tbmat(A, upper), Sparse<cdouble>(40, 40) * (sum(A, per_row) + 1));
  const Plan plan =
      explain(Vector<cdouble>(),
              spmat(pack(A / hpmat(Ap, upper), lower), lower) * hbmat(A, upper) * x, Target::cuda);
  check_words(plan.source(), {"lazuli_map_", "lazuli_reduce_", "lazuli_tiles_", "lazuli_strips_",
                              "lazuli_substitution_", "lazuli_sparse_"});
  for (const int architecture : {75, 90, 120}) {
    const auto [cubin, warnings] = compile(plan.source(), architecture);
    CHECK(cubin.starts_with("\177ELF"));
    CHECK(warnings == "");
  }
}

TEST_CASE("a failure carries the compiler's log") {
  CHECK_ERROR(compile("__global__ void f() { undeclared(); }", 90), DeviceError, "undeclared");
}

TEST_CASE("the cache has an entry for each source and architecture") {
  const ScratchDirectory scratch;
  const std::filesystem::path directory = scratch.path() / "kernels";
  setenv("LAZULI_CACHE_DIR", directory.c_str(), 1);
  const std::string source = "__global__ void f() {}";
  const std::string cubin = cached_cubin(source, 90);
  CHECK(cached_cubin(source, 90) == cubin);
  CHECK(cached_cubin(source, 80) != cubin);
  CHECK(cached_cubin("__global__ void g() {}", 90) != cubin);
  CHECK(std::distance(std::filesystem::directory_iterator(directory), {}) == 3);
  unsetenv("LAZULI_CACHE_DIR");
}

TEST_SUITE_END();
