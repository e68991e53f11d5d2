// The run-time compiler. The other suites compile the kernels of their own statements.
#include "support/support.hpp"

#include <lazuli/codegen/cuda/compiler.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

using namespace lazuli;
using namespace support;

TEST_SUITE("nvrtc") {

using detail::cuda_backend::cached_cubin;
using detail::cuda_backend::cached_cubins;
using detail::cuda_backend::compile;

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

TEST_CASE("sources that compile side by side keep their order, and any one can fail") {
  const ScratchDirectory scratch;
  setenv("LAZULI_CACHE_DIR", scratch.path().c_str(), 1);
  std::vector<std::string> sources;
  for (const char name : {'a', 'b', 'c', 'd', 'e'}) {
    sources.push_back(std::string("__global__ void ") + name + "() {}");
  }
  const std::vector<std::string> cubins = cached_cubins(sources, 90);
  REQUIRE(cubins.size() == sources.size());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    CHECK(cubins[k] == compile(sources[k], 90));
  }
  sources[1] = "undeclared x;";
  CHECK_ERROR(cached_cubins(sources, 90), DeviceError, "undeclared");
  unsetenv("LAZULI_CACHE_DIR");
}

TEST_CASE("8 processes start on one empty cache") {
  const ScratchDirectory scratch;
  const std::filesystem::path directory = scratch.path() / "a" / "kernels";
  const std::string source = "__global__ void f() {}";
  const std::string cubin = compile(source, 90);
  setenv("LAZULI_CACHE_DIR", directory.c_str(), 1);
  constexpr int processes = 8;
  for (int k = 0; k < processes; ++k) {
    if (fork() == 0) {
      _exit(cached_cubin(source, 90) == cubin && cached_cubin(source, 90) == cubin ? 0 : 1);
    }
  }
  for (int k = 0; k < processes; ++k) {
    int status = -1;
    CHECK(wait(&status) > 0);
    CHECK(status == 0);
  }
  CHECK(std::distance(std::filesystem::directory_iterator(directory), {}) == 1);
  unsetenv("LAZULI_CACHE_DIR");
}

TEST_CASE("a card that the compiler does not know") {
  const std::string source = "__global__ void f() {}";
  check_words(compile(source, 990), {".target sm_", ".entry"});
  CHECK_ERROR(compile(source, 35), DeviceError, "compute capability 3.5", "LAZULI_DEVICE=cpu");
}
}  // TEST_SUITE("nvrtc")
