// Every variant of the kernels that read or write a triangle, at the edges of its tiles. These
// orders are too large for the oracle. Instead, small integers must give exactly what the dense
// product gives, which other suites hold to the oracle.
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("tiles") {

namespace {

template <class T>
Matrix<T> small_integers(Index rows, Index cols) {
  const auto part = [&] { return floor(4 * randu<detail::Real<T>>(rows, cols)) - 2; };
  return part() + coefficient<T>(0, 1) * part();
}

// The CPU has no variants.
std::vector<Index> orders() {
  return default_device().is_gpu() ? std::vector<Index>{32, 33, 64, 1024, 1025, 3073, 12289}
                                   : std::vector<Index>{513};
}

}  // namespace

TEST_CASE_TEMPLATE("packed and dense triangles of every size", T, ALL_ELEMENT_TYPES) {
  for (const Index n : orders()) {
    const Matrix<T> A = small_integers<T>(n, n);
    const Triangle triangle = n % 3 == 0 ? lower : upper;
    const Vector<T> Ap = pack(A, triangle);
    const Matrix<T> H = hermat(A, triangle);
    const Matrix<T> U = trimat(A, triangle, unit_diag);
    CHECK(all_of(hpmat(Ap, triangle) == H).value());
    for (const Index columns : {1, 2, 7}) {
      INFO(n, " ", columns);
      const Matrix<T> X = small_integers<T>(n, columns);
      CHECK(all_of(hpmat(Ap, triangle) * X == H * X).value());
      CHECK(all_of(tpmat(Ap, triangle, unit_diag) * X == U * X).value());
      CHECK(all_of(trimat(A, triangle, unit_diag).h() * X == U.h() * X).value());
    }
    Vector<T> updated;
    updated = Ap;
    hpmat(updated, triangle) += A.col(0) * A.col(0).h();
    const Matrix<T> unpacked = hpmat(updated, triangle);
    CHECK(all_of(unpacked == H + A.col(0) * A.col(0).h()).value());
  }
}

TEST_CASE_TEMPLATE("triangles times many columns", T, ALL_ELEMENT_TYPES) {
  std::vector<std::pair<Index, Index>> sizes{{201, 33}};
  if (default_device().is_gpu()) {
    sizes.insert(sizes.end(), {{20, 17000}, {64, 16500}, {520, 515}, {1030, 1025}, {2050, 1100}});
  }
  for (const auto& [n, columns] : sizes) {
    INFO(n, " ", columns);
    const Matrix<T> A = small_integers<T>(n, n);
    const Matrix<T> X = small_integers<T>(n, columns);
    const Triangle triangle = n % 4 == 0 ? lower : upper;
    const Vector<T> Ap = pack(A, triangle);
    const Matrix<T> H = hermat(A, triangle);
    const Matrix<T> U = trimat(A, triangle, unit_diag);
    CHECK(all_of(hermat(A, triangle) * X == H * X).value());
    CHECK(all_of(X.t() * hpmat(Ap, triangle) == X.t() * H).value());
    CHECK(all_of(tpmat(Ap, triangle, unit_diag) * X == U * X).value());
    CHECK(all_of(trimat(A, triangle, unit_diag).h() * hermat(A, triangle) == U.h() * H).value());
  }
}

TEST_CASE_TEMPLATE("bands of every width", T, float, cdouble) {
  const Index n = default_device().is_gpu() ? 9001 : 700;
  for (const Index k : {1, 8, 31, 64, 130, 600}) {
    INFO(k);
    const Matrix<T> Ab = small_integers<T>(2 * k + 1, n);
    const auto check = [&](const auto& band) {
      const Matrix<T> dense = band;
      // The second is large enough for the tallest strips.
      for (const Index columns : {Index{1}, default_device().is_gpu() ? 240 / k + 3 : 2}) {
        const Matrix<T> X = small_integers<T>(dense.cols(), columns);
        Matrix<T> Y;
        run(Y, band * X);
        CHECK(all_of(Y == dense * X).value());
      }
    };
    check(hbmat(Ab.block(0, 0, k + 1, n), k % 2 == 0 ? upper : lower));
    check(gbmat(Ab, n - 50, k, k));
    check(gbmat(Ab, n + 900, k + 1, k - 1).h());
  }
}

}  // TEST_SUITE("tiles")
