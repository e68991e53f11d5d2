// When memory runs out.
#include "support/memory.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("shortage") {

namespace {

constexpr Index mebibyte = 1 << 20;

// Its tables or its workspace take over 100 MiB.
constexpr Index large_prime = 2'000'003;

}  // namespace

TEST_CASE("the caches give way to an array") {
  release_caches();
  Vector<cdouble> x = ones<cdouble>(large_prime);
  x = dft(x);
  const Shortage shortage(16 * mebibyte);
  CHECK(Vector<float>(16 * mebibyte).at(5) == 0);
}

TEST_CASE("a statement that has no room says how much it needs, and loses nothing") {
  constexpr Index n = 4096;
  const Vector<float> counting = linspace<float>(1, n, n);
  Matrix<float> A = ones<float>(n, n) % each_col(counting);
  Matrix<float> small{{1, 2}};
  const auto is_intact = [&] { return A.at(n - 1, 0) == n && A.at(0, n - 1) == 1; };
  {
    release_caches();
    const Shortage shortage(16 * mebibyte);
    CHECK_ERROR(A = A * A, OutOfMemory, "67108864 bytes");
    CHECK_ERROR(small = 2 * A, OutOfMemory, "67108864 bytes");
    CHECK_ERROR(capture([&] { A = A * A; }), OutOfMemory, "bytes");
    if (!default_device().is_gpu()) {
      CHECK_ERROR(A.to_host(), OutOfMemory, "[to_host]", "67108864 bytes");
    }
    CHECK(is_intact());
    CHECK(listed(small) == std::vector<float>{1, 2});
  }
  A = A * A;
  CHECK(A.at(0, 7) == n * (n + 1) / 2);
}

TEST_CASE("a product that has no room for its pieces goes to the vendor") {
  const Matrix<float> A = ones<float>(4096, 4096);
  Matrix<float> C = A;
  release_caches();
  const Shortage shortage(150 * mebibyte);
  C = 2 * A * A;
  CHECK(C.at(4095, 5) == 8192);
}

TEST_CASE("a vendor's workspace that does not fit is the same error") {
  const Vector<cdouble> x = ones<cdouble>(large_prime);
  Vector<cdouble> y = 2 * x;
  {
    release_caches();
    const Shortage shortage(16 * mebibyte);
    CHECK_ERROR(y = dft(x), OutOfMemory, "no room");
  }
  CHECK(all_of(y == 2));
  y = dft(x);
  CHECK(std::abs(y.at(0) - cdouble(large_prime)) < 1e-6);
}

TEST_CASE("sizes that overflow are refused") {
  constexpr Index vast = Index{1} << 40;
  CHECK_ERROR(Matrix<float>(vast, vast), OutOfMemory, "64 bits");
  CHECK_ERROR(Batch<float>(vast, vast, 2), OutOfMemory, "64 bits");
  CHECK_ERROR(Vector<cdouble>(Index{1} << 60), OutOfMemory, "64 bits");
  CHECK_THROWS_AS(static_cast<void>(eval(ones<float>(vast) * ones<float>(vast).t())), Error);
  CHECK_THROWS_AS(static_cast<void>(eval(sum(ones<float>(vast, vast)))), Error);
  CHECK_THROWS_AS(static_cast<void>(eval(dft(Vector<float>(4), vast * 1024))), Error);
  CHECK_THROWS_AS(static_cast<void>(eval(reshape(Vector<float>(0), vast << 2, vast << 2))), Error);
  CHECK_THROWS_AS(static_cast<void>(eval(vstack(ones<float>(vast << 22), ones<float>(vast << 22)))),
                  Error);
  CHECK_THROWS_AS(static_cast<void>(eval(pack(ones<float>(vast, vast), upper))), Error);
}

TEST_CASE("the message names the temporary that has no room") {
  constexpr Index n = 16384;
  const Vector<float> x = ones<float>(n);
  const Sparse<float> S(n, n, {0}, {0}, {1});
  Vector<float> y(n);
  release_caches();
  {
    // On a GPU, cuSOLVER's handle is the first thing not to fit.
    const Shortage shortage(16 * mebibyte);
    CHECK_THROWS_AS(y = solve(S, x), OutOfMemory);
  }
  const Shortage shortage(512 * mebibyte);
  CHECK_ERROR(y = solve(S, x), OutOfMemory, "dense 16384×16384 copy");
  CHECK_ERROR(y = solve(exp(x * x.t()), x), OutOfMemory, "16384×16384 result");
}

}  // TEST_SUITE("shortage")
