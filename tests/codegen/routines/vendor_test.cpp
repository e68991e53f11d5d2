// Where NVIDIA's libraries have known bugs or promise nothing; see docs/vendors.md. These need a
// GPU.
#include "support/memory.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("vendor") {

namespace {

// -1, 0 or 1, so that every product here is exact.
template <class T>
Matrix<T> small_integers(Index rows, Index cols) {
  return cast<T>(floor(3 * randu<float>(rows, cols)) - 1);
}

}  // namespace

TEST_CASE_TEMPLATE("a sum that is split unevenly loses no terms", T, float16, bfloat16, float,
                   cfloat) {
  const Matrix<double> exact = small_integers<double>(70'000, 512);
  const Scope scope{Kernels::vendor};
  const auto check_depth = [&](const Matrix<T>& A, Index side, Index k) {
    const auto gram = [&](const auto& X) {
      return eval(X.block(0, 0, k, side).t() * X.block(0, side, k, side));
    };
    const Matrix<T> expected = cast<T>(gram(exact));
    for (const Precision precision : {Precision::full, Precision::tf32}) {
      const Scope chosen{precision};
      CHECK_MESSAGE(all_of(gram(A) == expected), side, " ", k);
    }
  };
  for (const Layout layout : layouts) {
    Matrix<T> A(exact.rows(), exact.cols(), layout);
    A = cast<T>(exact);
    for (const Index side : {64, 128, 256}) {
      for (Index splits = 2; splits <= 32; ++splits) {
        // Each split has a whole number of stages, and some terms are left over.
        for (const Index rest : {1, 8, 16}) {
          check_depth(A, side, splits * 2048 + rest);
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("batches on the tensor cores, deep or many", T, float, cfloat) {
  for (const auto& [members, side, k] : {std::array<Index, 3>{2, 64, 20488}, {70'000, 17, 19}}) {
    const Batch<T> A = floor(3 * randu<float>(members, side, k)) - 1;
    const Matrix<T> B = small_integers<T>(k, side);
    const Batch<T> expected = A * A.h() + A * B;
    const Scope scope{Precision::tf32};
    CHECK(all_of(all_of(eval(A * A.h() + A * B) == expected)));
  }
}

TEST_CASE("a 16-bit product at any alignment") {
  const Matrix<float16> A = small_integers<float16>(520, 520);
  const Matrix<float> exact = cast<float>(A);
  Matrix<float16> C(520, 520);
  for (const Index top : {0, 1, 2, 4, 8}) {
    const auto part = [&](auto& X) { return X.block(top, 0, 512, 512); };
    part(C) = part(A) * part(A).t();
    CHECK(all_of(cast<float>(part(C)) == eval(part(exact) * part(exact).t())));
  }
}

TEST_CASE("a 16-bit product with columns over 2 GiB apart") {
  if (!has_room_for(18)) {
    return;
  }
  constexpr Index ld = (Index{1} << 30) + 64;
  Vector<float16> memory(7 * ld + 256);
  const auto A = matrix_view(memory.data(), 256, 8, col_major, ld);
  const Matrix<float16> tight = small_integers<float16>(256, 8);
  const Matrix<float16> B = small_integers<float16>(256, 256);
  A = tight;
  CHECK(all_of(eval(A.t() * B) == eval(tight.t() * B)));
  A = B * tight;
  CHECK(all_of(A == eval(B * tight)));
}

TEST_CASE("a gemv whose columns times ld or incy pass 32 bits") {
  if (!has_room_for(45)) {
    return;
  }
  constexpr Index step = Index{1} << 28;
  const Scope scope{Kernels::vendor};
  const Matrix<cdouble> tight = small_integers<cdouble>(40, 10);
  const Vector<cdouble> x = linspace<double>(1, 10, 10);
  const Vector<cdouble> z = tight * x;
  {
    Vector<cdouble> memory(9 * step + 40);
    const auto A = matrix_view(memory.data(), 40, 10, col_major, step);
    A = tight;
    Vector<cdouble> y = z;
    y = A * x.reversed() + 2 * y;
    CHECK(all_of(y == eval(tight * x.reversed() + 2 * z)));
    CHECK(all_of(eval(A.t() * z) == eval(tight.t() * z)));
  }
  release_caches();
  const Matrix<float> B = small_integers<float>(40, 20);
  const Vector<float> v = cast<float>(real(z));
  Vector<float> memory(19 * step + 1);
  for (const Index inc : {step, -step}) {
    const auto y = vector_view(memory.data(), 20, inc);
    y = B.t() * v;
    CHECK(all_of(y == eval(B.t() * v)));
  }
}

TEST_CASE("an epilogue scales the product and not the bias") {
  const Matrix<float16> W = small_integers<float16>(256, 64);
  const Matrix<float16> X = small_integers<float16>(64, 128);
  const Vector<float16> b = small_integers<float16>(256, 1).col(0);
  Matrix<float16> Y;
  CHECK(run(Y, relu(2 * W * X + each_col(b))).steps().front().provider == "cublasLtMatmul");
  CHECK(all_of(Y == relu(2 * eval(W * X) + each_col(b))));
}

TEST_CASE("cuSPARSE ignores NaN in the old result") {
  const Sparse<float> S(3, 2, {0, 2}, {1, 0}, {2, 3});
  Vector<float> y{not_a_number, not_a_number, infinity};
  const Scope scope{Kernels::vendor};
  check_words(std::string(run(y, S * Vector<float>{5, 7}).steps().front().provider), {"cusparse"});
  CHECK(listed(y) == std::vector<float>{14, 0, 15});
}

TEST_CASE("a strided real transform leaves its input alone") {
  const Scope scope{Kernels::vendor};
  for (const Index n : {6, 127, 1000, 4096, 8191, 1 << 17}) {
    const Matrix<float> X = randn<float>(4, n);
    const std::vector<float> before = X.to_host();
    CHECK(norm(irdft(eval(rdft(X, per_row)), n, per_row) - X).value() < 1e-5 * norm(X).value());
    CHECK(X.to_host() == before);
  }
}

}  // TEST_SUITE("vendor")
