// What the library keeps, and what a warm statement costs.
#include "support/support.hpp"

#include "support/memory.hpp"

#include <algorithm>
#include <cstdlib>

using namespace lazuli;
using namespace support;

namespace {

thread_local Index allocations = 0;

template <class Statement>
Index allocations_once_warm(const Statement& statement) {
  statement(1.5F);
  const Index before = allocations;
  for (int round = 2; round < 100; ++round) {
    statement(static_cast<float>(round));
  }
  return allocations - before;
}

}  // namespace

// Never inlined, or g++ takes them for a mismatched pair.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  void* block = std::malloc(std::max<std::size_t>(bytes, 1));
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}

TEST_SUITE("resources") {

TEST_CASE("a warm statement does not allocate") {
  const Matrix<float> A(32, 32);
  const Matrix<float> B(32, 32);
  Matrix<float> C;
  CHECK(allocations_once_warm([&](float s) { C = s * A + B; }) == 0);
  CHECK(allocations_once_warm([&](float /*s*/) { C = A.t(); }) == 0);
  CHECK(allocations_once_warm([&](float s) { C = s * 1e-30F * A + s * 1e-30F * B; }) == 0);
  if (default_device().is_gpu()) {
    CHECK(allocations_once_warm([&](float s) { C = s * A + B - A % B; }) == 0);
  }
  CHECK(allocations_once_warm([&](float s) { C = eval(s * A); }) > 0);  // so the count works
}

TEST_CASE("transforms of 350 lengths stay under 256 MiB") {
  CHECK(dft(Vector<float>(8)).at(0) == cfloat(0));
  const Index before = used_bytes();
  for (Index k = 1; k <= 350; ++k) {
    const Index n = k <= 300 ? k : (k - 300) * 2003;
    Vector<float> ones(n);
    ones.fill(1);
    std::vector<cfloat> spectrum = dft(ones).to_host();
    spectrum.front() -= static_cast<float>(n);
    const auto is_small = [&](cfloat z) { return std::abs(z) <= 1e-6F * static_cast<float>(n); };
    CHECK_MESSAGE(std::ranges::all_of(spectrum, is_small), n);
  }
  CHECK(used_bytes() - before < 256 << 20);
}

TEST_CASE("release_caches returns pooled memory, and work goes on") {
  const Vector<cfloat> x{1, 2, 3, 4};
  const auto work = [&] {
    return (spmat(x.segment(0, 3), upper) * dft(x % x).segment(0, 2)).to_host();
  };
  const auto first = work();
  const Index before = used_bytes();
  CHECK(Vector<float>(1 << 27).at(5) == 0);
  release_caches();
  CHECK(used_bytes() - before < 64 << 20);
  CHECK(work() == first);
}

TEST_CASE("a million mixed statements leave memory flat") {
  const Matrix<float> A = randu<float>(8, 8) + 8 * eye();
  const Vector<float> pool = ones<float>(4096);
  const Sparse<float> S(8, 8, {0, 3}, {1, 3}, {1, 2});
  Matrix<float> C;
  Vector<float> x(8);
  Vector<float> line;
  Scalar<float> total;
  Stream stream;
  constexpr Index statements_each = 100;
  const auto run_rounds = [&](Index first, Index last) {
    for (Index round = first; round < last; ++round) {
      for (Index k = 0; k < statements_each - 10; k += 5) {
        C = static_cast<float>(k) * A + A.t();
        C = C * A;
        x = symmat(A, upper) * A.col(k % 8);
        total = norm(x);
        line = pool.segment(0, 1 + k);
      }
      // More shapes than the plan cache holds, and new streams, graphs and arrays.
      line = 2 * pool.segment(0, 1 + round % 2000);
      stream = round % 20 == 0 ? Stream() : stream;
      const Scope scope{stream};
      capture([&] { x = S * x; })();
      x = solve(A, A.col(0));
      x = irdft(eval(rdft(Vector<float>(x))), 8);
      const Batch<float> members = ones<float>(3, 2, 2);
      line = trace(members * members);
      total = sum(x);
    }
    CHECK(total.value() == doctest::Approx(1));
  };
  constexpr Index warm = 2000;
  run_rounds(0, warm);
  const Index on_device = used_bytes();
  const Index on_host = used_host_bytes();
  run_rounds(warm, warm + 1'000'000 / statements_each);
  CHECK(used_bytes() - on_device < 4 << 20);
  CHECK(used_host_bytes() - on_host < 4 << 20);
}

}  // TEST_SUITE("resources")
