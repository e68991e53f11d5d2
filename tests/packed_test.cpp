// spmat and pack
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE_BEGIN("packed");

namespace {

// Walks BLAS's order directly, and so shares no formula with the library.
Reference unpacked(const Reference& packed, Index n, Triangle triangle) {
  Reference full(n, n);
  Index next = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = triangle == upper ? 0 : j; i < (triangle == upper ? j + 1 : n); ++i) {
      full(i, j) = full(j, i) = packed(next++);
    }
  }
  return full;
}

}  // namespace

TEST_CASE_TEMPLATE("one spmv, at the edges of every tile size", T, ALL_ELEMENT_TYPES) {
  const T alpha = coefficient<T>(2, -1);
  const T beta = coefficient<T>(-3, 1);
  for (const Index n : {1, 2, 31, 32, 33, 100, 1024, 1025, 1088, 3073}) {
    const TestVector<T> packed(n * (n + 1) / 2);
    for (const Triangle triangle : {upper, lower}) {
      const TestVector<T> x(n, n % 2 == 0 ? 1 : -2);
      const Reference Ax = unpacked(packed.value(), n, triangle) * x.value();
      for (const Kernels kernels : kernel_choices) {
        INFO(n, " ", static_cast<int>(triangle), " ", static_cast<int>(kernels));
        const Scope scope{kernels};
        const TestVector<T> y(n, triangle == upper ? 3 : -1);
        const Plan plan =
            run(y.view, alpha * spmat(packed.view, triangle) * x.view + beta * y.view);
        CHECK(y.holds(Wide(alpha) * Ax + Wide(beta) * y.value()));
        CHECK(routines_of(plan) == Routines{Routine::spmv});
        CHECK(plan.temporary_bytes() == 0);
        CHECK(plan.source().empty() == (kernels == Kernels::vendor && !detail::is_complex_v<T>));
      }
    }
  }
}

TEST_CASE("spmv gives the same bits each time, within rounding of the truth") {
  constexpr Index n = 3200;
  const TestVector<float> packed(n * (n + 1) / 2, 1, Data::fractions);
  const TestVector<float> x(n, 1, Data::fractions);
  const Reference A = unpacked(packed.value(), n, lower);
  const Vector<float> first = spmat(packed.view, lower) * x.view;
  const Reference sizes = (A.real().cwiseAbs() * x.value().real().cwiseAbs()).cast<Wide>();
  CHECK(agree(reference_of(first), A * x.value(), 4 * epsilon<float> * sizes));
  for (int round = 0; round < 50; ++round) {
    CHECK((spmat(packed.view, lower) * x.view).to_host() == first.to_host());
  }
}

TEST_CASE("an infinity in spmv reaches only the rows that it belongs to") {
  const Vector<float> x{1, 1, 1};
  CHECK(listed(spmat(Vector<float>{infinity, 1, 1, 1, 1, 1}, upper) * x) ==
        std::vector{infinity, 3.0F, 3.0F});
  CHECK(listed(spmat(Vector<float>{1, 1, 1}, lower) * Vector<float>{1, infinity}) ==
        std::vector{infinity, infinity});
}

TEST_CASE_TEMPLATE("a packed matrix is an operand like any other", T, float, cdouble) {
  constexpr Index n = 37;
  for (const Triangle triangle : {upper, lower}) {
    const TestVector<T> packed(n * (n + 1) / 2, triangle == upper ? 1 : -2);
    const TestVector<T> x(n);
    const TestMatrix<T> b(n, n, row_major);
    const auto S = spmat(packed.view, triangle);
    const Reference A = unpacked(packed.value(), n, triangle);
    const Reference Ax = A * x.value();

    const TestMatrix<T> c(n, n, triangle == upper ? row_major : col_major);
    CHECK(routines_of(run(c.view, S)) == Routines{Routine::unpack});
    CHECK(c.holds(A));
    CHECK(routines_of(run(c.view, 2 * S.h() - b.view)) == Routines{Routine::fused});
    CHECK(c.holds(2.0L * A.adjoint() - b.value()));
    run(c.view, b.view * S + S * S);
    CHECK(c.holds(b.value() * A + A * A));
    CHECK(agree(reference_of(x.view.h() * S), x.value().adjoint() * A));
    CHECK(agree(reference_of(conj(S) * x.view), A.conjugate() * x.value()));
    CHECK(agree(reference_of(x.view.t() * S * x.view), x.value().transpose() * Ax));
    CHECK(agree(reference_of(spmat(packed.view + packed.view, triangle) * (S * x.view)),
                2.0L * A * Ax));
    CHECK(agree(reference_of((S * x.view).segment(3, 5)), Ax.middleRows(3, 5)));
    CHECK(agree(reference_of((b.view * S).col(2)), b.value() * A.col(2)));
    CHECK(agree(reference_of(S.row(4)), A.row(4)));
  }
}

TEST_CASE_TEMPLATE("pack keeps one triangle", T, double, cfloat) {
  constexpr Index n = 70;
  for (const Triangle triangle : {upper, lower}) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> a(n, n, layout);
      const TestVector<T> packed(n * (n + 1) / 2, layout == row_major ? 1 : -3);
      CHECK(routines_of(run(packed.view, pack(a.view + 1, triangle))) == Routines{Routine::pack});
      const Reference kept = triangle == upper ? a.value() : Reference(a.value().transpose());
      const Reference expected = Reference::NullaryExpr(
          n, n, [&](Index i, Index j) { return kept(std::min(i, j), std::max(i, j)) + 1.0L; });
      CHECK(agree(unpacked(reference_of(packed.view), n, triangle), expected));

      const Triangle other = triangle == upper ? lower : upper;
      run(packed.view, pack(spmat(packed.view, triangle), other));
      CHECK(agree(unpacked(reference_of(packed.view), n, other), expected));
    }
  }
}

TEST_CASE("packed shapes are checked") {
  CHECK_ERROR(spmat(Vector<float>(7), upper), ShapeError, "not 7", "6 and 10");
  CHECK_ERROR(spmat(Vector<float>(6), upper) * Vector<float>(2), ShapeError, "3×3", "2×1");
  CHECK_ERROR(pack(Matrix<float>(2, 3), lower), ShapeError, "2×3");
  CHECK(eval(spmat(Vector<float>(), upper) * Vector<float>()).size() == 0);
}

TEST_SUITE_END();
