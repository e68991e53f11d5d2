// Packed and triangle wrappers as destinations.
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("triangles") {

namespace {

// `holds(whole)` says whether the destination's storage is that of this matrix.
template <class T>
void check_updates(const auto& C, Reference c, const auto& holds, Routine for_rank_k) {
  const Index n = c.rows();
  const TestVector<T> x(n, -1);
  const TestVector<T> y(n, 2);
  const auto check = [&](const auto& e, const Reference& value, Routine routine) {
    const Plan plan = run(C, e);
    c = value;
    CHECK(holds(c));
    CHECK(count_of(routine, plan) == 1);
    CHECK((plan.steps().size() == 1) == (routine != Routine::gemm));
  };
  check(C + 2 * x.view * x.view.h(), c + 2.0L * x.value() * x.value().adjoint(), Routine::pack);
  const Reference outer = x.value() * y.value().adjoint();
  check(C - x.view * y.view.h() - y.view * x.view.h(), c - outer - outer.adjoint(), Routine::pack);
  const TestMatrix<T> thin(n, 3);
  check(C + thin.view * thin.view.h(), c + thin.value() * thin.value().adjoint(), Routine::pack);

  const TestMatrix<T> a(n, 40);
  const TestMatrix<T> b(n, 40);
  check(2 * C - a.view * a.view.h(), 2.0L * c - a.value() * a.value().adjoint(), for_rank_k);
  const Reference half = a.value() * b.value().adjoint();
  run(C, a.view * b.view.h() + b.view * a.view.h() - C);
  CHECK(holds(half + half.adjoint() - c));
}

}  // namespace

TEST_CASE_TEMPLATE("rank updates write one triangle, and a real diagonal", T, float, cdouble) {
  constexpr Index n = 67;
  for (const Triangle triangle : triangles) {
    const Half start(random_reference<T>(n, n), Kind::hermitian, triangle);
    const auto stored = [&](const Reference& whole) {
      return Half(whole, Kind::symmetric, triangle);
    };
    Vector<T> Ap = vector_of<T>(start.packed);
    check_updates<T>(
        hpmat(Ap, triangle), start.whole,
        [&](const Reference& c) { return agree(reference_of(Ap), stored(c).packed); },
        Routine::gemm);
    for (const Layout layout : layouts) {
      Matrix<T> A = matrix_of<T>(start.dense, layout);
      const bool is_readable = layout == col_major || !detail::is_complex_v<T>;
      check_updates<T>(
          hermat(A, triangle), start.whole,
          [&](const Reference& c) { return are_alike(reference_of(A), stored(c).dense); },
          is_readable ? Routine::syrk : Routine::gemm);
    }
  }
}

TEST_CASE("herk ignores the old diagonal's imaginary part, and a beta of 0 the old triangle") {
  const TestMatrix<cfloat> a(9, 6);
  const Half start(random_reference<cfloat>(9, 9), Kind::hermitian, upper);
  Matrix<cfloat> C = matrix_of<cfloat>(start.dense);
  const Reference gram = a.value() * a.value().adjoint();
  CHECK(routines_of(run(hermat(C, upper), hermat(C, upper) + a.view * a.view.h())) ==
        Routines{Routine::syrk});
  CHECK(are_alike(reference_of(C), Half(start.whole + gram, Kind::symmetric, upper).dense));
  C.fill(not_a_number);
  symmat(C, lower) = a.view * a.view.t() + 0 * symmat(C, lower);
  CHECK(are_alike(reference_of(C),
                  Half(a.value() * a.value().transpose(), Kind::symmetric, lower).dense));
}

TEST_CASE("a triangle takes its part of any formula, and leaves the rest") {
  using Floats = std::vector<float>;
  const Matrix<float> start{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  Matrix<float> A = start;
  trimat(A, lower, unit_diag) = -start;
  CHECK(listed(A) == Floats{1, 2, 3, -4, 5, 6, -7, -8, 9});
  trimat(A.block(0, 0, 2, 3), upper) = 2 * eye();
  CHECK(listed(A) == Floats{2, 0, 0, -4, 2, 0, -7, -8, 9});
  run(trimat(A.block(0, 0, 3, 1), lower, unit_diag), (start + 1) * start.block(0, 0, 3, 1));
  CHECK(listed(A.col(0)) == Floats{2, 78, 114});

  Vector<float> Ap{1, 2, 3, 4, 5, 6};
  tpmat(Ap, upper, unit_diag) *= 10;
  CHECK(listed(Ap) == Floats{1, 20, 3, 40, 50, 6});
  spmat(Ap, lower) = symmat(start, upper);
  CHECK(listed(Ap) == Floats{1, 2, 3, 5, 6, 9});
  CHECK_ERROR(spmat(Ap, lower) = Matrix<float>(2, 2), ShapeError, "3×3", "2×2");
  CHECK(listed(Ap) == Floats{1, 2, 3, 5, 6, 9});
}

TEST_CASE("the right side is read before the triangle is written") {
  constexpr Index n = 130;
  for (const Triangle triangle : triangles) {
    const TestMatrix<double> a(n, n);
    const auto merged = [&](const Reference& old, const Reference& value) {
      return old - triangle_of(old, triangle) + triangle_of(value, triangle);
    };
    run(symmat(a.view, triangle), a.view.t());
    const Reference transposed = merged(a.value(), a.value().transpose());
    CHECK(a.holds(transposed));
    run(trimat(a.view, triangle), a.view * a.view.t());
    CHECK(a.holds(merged(transposed, transposed * transposed.transpose())));

    const Half half(random_reference<double>(n, n), Kind::symmetric, triangle);
    Vector<double> Ap = vector_of<double>(half.packed);
    const auto S = spmat(Ap, triangle);
    run(S, S + Ap.segment(0, n) * Ap.segment(0, n).t());
    const Reference head = half.packed.topRows(n);
    CHECK(agree(reference_of(S), half.whole + head * head.transpose()));
  }
}

TEST_CASE("a triangle is a destination in fuse and capture") {
  Matrix<float> A{{1, 2}, {3, 4}};
  Matrix<float> B(2, 2);
  const Vector<float> x{1, 10};
  const Graph step = capture(
      [&] { fuse(assign(symmat(A, upper), symmat(A, upper) + x * x.t()), assign(B, A + 1)); });
  step();
  step();
  CHECK(listed(B) == std::vector<float>{4, 23, 4, 205});
}

}  // TEST_SUITE("triangles")
