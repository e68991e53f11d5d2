// spmat, hpmat, tpmat and pack
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("packed") {

TEST_CASE_TEMPLATE("each packed matrix is a factor and an operand", T, float, cdouble) {
  for (const Index n : {1, 70}) {
    for (const Triangle triangle : triangles) {
      INFO(n, " ", static_cast<int>(triangle));
      const Reference a = random_reference<T>(n, n);
      const auto check = [&](Kind kind, Routine routine, const auto& wrap) {
        const Half half(a, kind, triangle);
        const Vector<T> Ap = vector_of<T>(half.packed);
        check_as_factor(wrap(Ap), half.whole, routine);
        check_as_operand(wrap(Ap), half.whole);
      };
      check(Kind::symmetric, Routine::spmv, [&](const auto& Ap) { return spmat(Ap, triangle); });
      check(Kind::hermitian, Routine::hpmv, [&](const auto& Ap) { return hpmat(Ap, triangle); });
      const Diag diag = triangle == upper ? unit_diag : Diag::stored;
      check(diag == unit_diag ? Kind::unit : Kind::triangular, Routine::tpmv,
            [&](const auto& Ap) { return tpmat(Ap, triangle, diag); });
    }
  }
}

TEST_CASE("spmv gives the same bits each time, within rounding of the truth") {
  constexpr Index n = 1100;
  const Half half(fractions<float>(n, n), Kind::symmetric, lower);
  const Vector<float> Ap = vector_of<float>(half.packed);
  const TestVector<float> x(n, 1, Data::fractions);
  const Vector<float> first = spmat(Ap, lower) * x.view;
  const Reference sizes = (half.whole.real().cwiseAbs() * x.value().real().cwiseAbs()).cast<Wide>();
  CHECK(agree(reference_of(first), half.whole * x.value(), 4 * epsilon<float> * sizes));
  for (int round = 0; round < 50; ++round) {
    CHECK((spmat(Ap, lower) * x.view).to_host() == first.to_host());
  }
}

TEST_CASE("an infinity reaches only the rows that it belongs to") {
  const Vector<float> x{1, 1, 1};
  CHECK(listed(spmat(Vector<float>{infinity, 1, 1, 1, 1, 1}, upper) * x) ==
        std::vector{infinity, 3.0F, 3.0F});
  CHECK(listed(spmat(Vector<float>{1, 1, 1}, lower) * Vector<float>{1, infinity}) ==
        std::vector{infinity, infinity});
  CHECK(listed(tpmat(x, lower) * Vector<float>{1, infinity}) == std::vector{1.0F, infinity});
}

TEST_CASE("packed storage may be any vector") {
  constexpr Index n = 37;
  for (const Triangle triangle : triangles) {
    const Half half(random_reference<float>(n, n), Kind::symmetric, triangle);
    const Reference& a = half.whole;
    const TestVector<float> packed(half.packed.size(), triangle == upper ? 1 : -2);
    packed.view = vector_of<float>(half.packed);
    const TestVector<cfloat> z(n);
    const TestVector<float> x(n);
    const TestMatrix<float> b(n, n, row_major);
    const auto S = spmat(packed.view.t(), triangle);
    const Reference ax = a * x.value();
    check_as_operand(S, a);
    CHECK(agree(reference_of(S * z.view), a * z.value()));
    CHECK(agree(reference_of(b.view * S + S * S), b.value() * a + a * a));
    CHECK(agree(reference_of(x.view.t() * S * x.view), x.value().transpose() * ax));
    CHECK(agree(reference_of(spmat(2 * packed.view, triangle) * (S * x.view)), 2.0L * a * ax));
    CHECK(agree(reference_of((S + b.view) * x.view), ax + b.value() * x.value()));
    CHECK(agree(reference_of((S * x.view).segment(3, 5)), ax.middleRows(3, 5)));
    CHECK(agree(reference_of((b.view * S).col(2)), b.value() * a.col(2)));
    CHECK(agree(reference_of(reshape(S, 1, n * n)), a.reshaped(1, n * n)));
  }
}

TEST_CASE("only a large product unpacks its matrix, and the plan shows that") {
  for (const auto& [n, columns] : {std::pair{90, 3}, {90, 16}, {90, 17}, {256, 256}}) {
    const Half half(random_reference<double>(n, n), Kind::symmetric, upper);
    const Vector<double> Ap = vector_of<double>(half.packed);
    const TestMatrix<double> b(n, columns);
    Matrix<double> C;
    const Plan plan = run(C, spmat(Ap, upper) * b.view);
    CHECK(agree(reference_of(C), half.whole * b.value()));
    CHECK(routines_of(plan) ==
          (n == 90 ? Routines{Routine::spmv} : Routines{Routine::unpack, Routine::gemm}));
  }
}

TEST_CASE_TEMPLATE("pack keeps one triangle", T, double, cfloat) {
  constexpr Index n = 70;
  for (const Triangle triangle : triangles) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> a(n, n, layout);
      const TestVector<T> packed(n * (n + 1) / 2, layout == row_major ? 1 : -3);
      CHECK(routines_of(run(packed.view, pack(2 * a.view, triangle))) == Routines{Routine::pack});
      const Half half(2.0L * a.value(), Kind::symmetric, triangle);
      CHECK(packed.holds(half.packed));

      const Triangle other = triangle == upper ? lower : upper;
      run(packed.view, pack(spmat(packed.view, triangle), other));
      CHECK(packed.holds(Half(half.whole, Kind::symmetric, other).packed));
    }
  }
}

TEST_CASE("packed shapes are checked") {
  CHECK_ERROR(spmat(Vector<float>(7), upper), ShapeError, "[spmat]", "not 7", "6 and 10");
  CHECK_ERROR(tpmat(Vector<float>(2), upper), ShapeError, "[tpmat]", "not 2", "1 and 3");
  CHECK_ERROR(spmat(Vector<float>(6), upper) * Vector<float>(2), ShapeError, "3×3", "2×1");
  CHECK_ERROR(pack(Matrix<float>(2, 3), lower), ShapeError, "2×3");
  CHECK(eval(spmat(Vector<float>(), upper) * Vector<float>()).size() == 0);
}

}  // TEST_SUITE("packed")
