// trimat, symmat and hermat, and the products that compute only one triangle.
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("structure") {

namespace {

using enum Routine;

template <class T>
void check_products(const auto& wrapper, const Reference& a, Routine routine) {
  const Index n = a.rows();
  CHECK(agree(reference_of(wrapper.h()), a.adjoint()));
  CHECK(agree(reference_of(wrapper.row(1) * wrapper), a.row(1) * a));
  for (const Layout layout : layouts) {
    const TestMatrix<T> b(n, 19);
    const TestMatrix<T> tall(n, 19, layout);
    const TestMatrix<T> wide(19, n, layout);
    const T alpha = coefficient<T>(2, -1);
    CHECK(count_of(routine, run(tall.view, alpha * wrapper * b.view)) == 1);
    CHECK(tall.holds(Wide(alpha) * a * b.value()));
    CHECK(count_of(routine, run(wide.view, b.view.t() * wrapper.h())) == 1);
    CHECK(wide.holds(b.value().transpose() * a.adjoint()));
    run(tall.view, wrapper.t() * b.view - b.view);
    CHECK(tall.holds(a.transpose() * b.value() - b.value()));
    CHECK(count_of(routine, run(tall.view, alpha * conj(wrapper) * b.view)) == 1);
    CHECK(tall.holds(Wide(alpha) * a.conjugate() * b.value()));
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a wrapper reads only its triangle", T, double, cfloat) {
  for (const auto& [n, layout] : {std::pair{7, col_major}, {7, row_major}, {50, col_major}}) {
    const Reference a = random_reference<T>(n, n);
    for (const Triangle triangle : triangles) {
      const auto check = [&, order = layout](Kind kind, Routine with_vector, Routine with_matrix,
                                             const auto& wrap) {
        const Half half(a, kind, triangle);
        const Matrix<T> A = matrix_of<T>(half.dense, order);
        check_as_factor(wrap(A), half.whole, with_vector);
        check_products<T>(wrap(A), half.whole, with_matrix);
        const Scope scope{Kernels::vendor};
        check_products<T>(wrap(A), half.whole, with_matrix);
      };
      const Diag diag = (triangle == upper) == (layout == col_major) ? unit_diag : Diag::stored;
      check(diag == unit_diag ? Kind::unit : Kind::triangular, trmv, trmm,
            [&](const auto& A) { return trimat(A, triangle, diag); });
      check(Kind::symmetric, symv, symm, [&](const auto& A) { return symmat(A, triangle); });
      check(Kind::hermitian, hemv, symm, [&](const auto& A) { return hermat(A, triangle); });
    }
  }
}

TEST_CASE("a wrapper takes any formula, and may be written over its own matrix") {
  const TestMatrix<double> a(5, 8);
  CHECK(agree(reference_of(trimat(2 * a.view, upper).t()),
              triangle_of(2.0L * a.value(), upper).transpose()));
  const Reference square = a.value().leftCols(5);
  Matrix<double> A = a.view.block(0, 0, 5, 5);
  run(A, symmat(A, lower));
  CHECK(agree(reference_of(A), Half(square, Kind::symmetric, lower).whole));
  A = a.view.block(0, 0, 5, 5);
  run(A, trimat(A, upper) * A);
  CHECK(agree(reference_of(A), triangle_of(square, upper) * square));
  CHECK_ERROR(symmat(a.view, upper), ShapeError, "[symmat]", "5×8");
}

TEST_CASE_TEMPLATE("a symmetric product fills both triangles from one", T, ALL_ELEMENT_TYPES) {
  constexpr bool is_float = std::same_as<T, float>;
  for (const Index n : {2, 33, 101}) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> a(n, 6, layout);
      const TestMatrix<T> b(n, 6, layout);
      const TestMatrix<T> flat(6, n);
      const TestMatrix<T> c(n, n);
      const auto& A = a.view;
      const auto& B = b.view;
      const T alpha = coefficient<T>(2, -1);
      CHECK(routines_of(run(c.view, alpha * A * A.t())) == Routines{syrk});
      CHECK(c.holds(Wide(alpha) * a.value() * a.value().transpose()));
      CHECK(routines_of(run(c.view, 3 * flat.view.h() * flat.view)) == Routines{syrk});
      CHECK(c.holds(3.0L * flat.value().adjoint() * flat.value()));
      run(c.view, alpha * A * A.h());
      CHECK(c.holds(Wide(alpha) * a.value() * a.value().adjoint()));

      const Reference product = a.value() * b.value().transpose();
      CHECK(count_of(syr2k, run(c.view, A * B.t() + B * A.t())) == (is_float ? 0 : 1));
      CHECK(c.holds(product + product.transpose()));
      const Reference scaled = Wide(alpha) * a.value() * b.value().adjoint();
      run(c.view, alpha * A * B.h() + (alpha * A * B.h()).h());
      CHECK(c.holds(scaled + scaled.adjoint()));
      run(c.view, alpha * A * B.h() + alpha * B * A.h());
      CHECK(c.holds(scaled + Wide(alpha) * b.value() * a.value().adjoint()));
    }
  }
}

TEST_CASE("a chain that is symmetric as a whole ends in half a product") {
  const TestMatrix<double> x(40, 8);
  const TestMatrix<double> m(8, 8);
  const TestMatrix<double> c(40, 40, row_major);
  CHECK(count_of(syrk, run(c.view, x.view * symmat(m.view, upper) * x.view.t())) == 1);
  CHECK(c.holds(x.value() * Half(m.value(), Kind::symmetric, upper).whole * x.value().transpose()));
  CHECK(count_of(syrk, run(c.view, x.view * m.view * x.view.t())) == 0);
  CHECK(c.holds(x.value() * m.value() * x.value().transpose()));
}

TEST_CASE("half a product is chosen only at shapes where it is faster") {
  const auto plan_for = [](Index rows, Index cols, const auto& formula) {
    const Matrix<float> A(rows, cols, Device::cpu());
    const Matrix<float> C;
    return explain(C, formula(A), Target::cuda);
  };
  const auto gram = [](const auto& A) { return A.t() * A; };
  const Plan large = plan_for(1024, 2048, gram);
  CHECK(routines_of(large) == Routines{syrk});
  CHECK(has_rewrite(Rewrite::Kind::symmetry, large));
  CHECK(large.flops() < 0.51 * static_cast<double>(large.flops_as_written()));
  CHECK(routines_of(plan_for(100000, 16, gram)) == Routines{gemm});
}

TEST_CASE_TEMPLATE("no product copies a dense triangle", T, float, double) {
  for (const Index n : {40, 512, 2048}) {
    const Matrix<T> A(n, n, Device::cpu());
    const Matrix<T> C;
    for (const Index columns : {20, 300, 4096}) {
      const Matrix<T> B(n, columns, Device::cpu());
      const auto check = [&](const auto& product, Routine routine) {
        const Plan plan = explain(C, product, Target::cuda);
        // A large float product is cut into pieces instead.
        if (std::same_as<T, double> || plan.source().find("matmul::") == std::string::npos) {
          CHECK(routines_of(plan) == Routines{routine});
          CHECK(plan.temporary_bytes() == 0);
        }
      };
      check(trimat(A, lower) * B, trmm);
      check(symmat(A, upper) * B, symm);
      check(trimat(B, upper).t() * A, trmm);
      check(symmat(A, upper) * trimat(B, lower), symm);
    }
  }
}

TEST_CASE_TEMPLATE("nor one that BLAS cannot read as it lies", T, cfloat, cdouble) {
  constexpr Index n = 2048;
  const Matrix<T> A(n, n, Device::cpu());
  const Matrix<typename T::value_type> R(n, n, Device::cpu());
  const Matrix<T> B(n, n + 1, Device::cpu());
  const Matrix<T> C;
  for (const Kernels kernels : kernel_choices) {
    if (std::same_as<T, cfloat> && kernels == Kernels::fastest) {
      continue;  // which cuts a product of this size into pieces
    }
    const Scope scope{kernels};
    const auto bytes_for = [&](const auto& product) {
      return explain(C, product, Target::cuda).temporary_bytes();
    };
    CHECK(bytes_for(symmat(R, upper) * B) == 0);
    CHECK(bytes_for(trimat(A, upper) * hermat(A, lower)) == 0);
    CHECK(bytes_for(conj(trimat(A, lower)) * conj(B)) == 0);
    CHECK(bytes_for(hermat(A, upper).t() * B) == B.size() * Index{sizeof(T)});
  }
}

TEST_CASE("a triangle of another type, or of one element, under Kernels::vendor") {
  const Scope scope{Kernels::vendor};
  const Half real(random_reference<float>(33, 33), Kind::symmetric, lower);
  const Matrix<float> R = matrix_of<float>(real.dense);
  const TestMatrix<cfloat> b(33, 40);
  CHECK(agree(reference_of(symmat(R, lower) * b.view), real.whole * b.value()));
  const Matrix<cfloat> one{{cfloat(2, 3)}};
  CHECK(agree(reference_of(symmat(one, upper).h() * b.view.block(0, 0, 1, 40)),
              Wide(2, -3) * b.value().topRows(1)));
}

TEST_CASE_TEMPLATE("a triangle of any shape times many columns", T, float, cdouble) {
  for (const auto& [rows, cols] : {std::pair{37, 70}, {300, 41}}) {
    const TestMatrix<T> a(rows, cols, rows < cols ? row_major : col_major);
    const TestMatrix<T> b(cols, 19);
    const TestMatrix<T> c(rows, 19, row_major);
    for (const Triangle triangle : triangles) {
      const Reference half = triangle_of(a.value(), triangle);
      const TestMatrix<T> sum(rows, 19);
      CHECK(run(sum.view, 2 * trimat(a.view, triangle) * b.view - sum.view).temporary_bytes() == 0);
      CHECK(sum.holds(2.0L * half * b.value() - sum.value()));
      CHECK(agree(reference_of(trimat(a.view, triangle).h() * c.view), half.adjoint() * c.value()));
    }
  }
}

TEST_CASE("two structured factors are both read as they are stored") {
  constexpr Index n = 45;
  const Half hermitian(random_reference<cfloat>(n, n), Kind::hermitian, upper);
  const Half unit(random_reference<cfloat>(n, n), Kind::unit, lower);
  const Half band(random_reference<float>(n, n), Kind::symmetric, lower, 3);
  const Matrix<cfloat> H = matrix_of<cfloat>(hermitian.dense);
  const Vector<cfloat> Up = vector_of<cfloat>(unit.packed);
  const Matrix<cfloat> Ab = matrix_of<cfloat>(band.band);
  const Sparse<float> S(n, n, {0, 7, 7, 44}, {3, 0, 44, 7}, {1, 2, 3, 4});
  const Sparse<cfloat> Z(n, n, {3, 44, 9}, {7, 7, 0}, {{1, 2}, {0, -1}, {3, 1}});
  const auto check = [](const auto& a, const auto& b) {
    Matrix<cfloat> C;
    const Plan plan = run(C, a * b);
    CHECK(plan.steps().size() == 1);
    CHECK(plan.temporary_bytes() == 0);
    CHECK(agree(reference_of(C), reference_of(a) * reference_of(b)));
  };
  check(hermat(H, upper).t(), tpmat(Up, lower, unit_diag).h());
  check(hermat(H, upper).t(), sbmat(Ab, lower));
  check(sbmat(Ab, lower), tbmat(Ab, lower, unit_diag).h());
  check(sbmat(Ab, lower), S.t());
  check(Z, Z.h());
  const Matrix<float> R = matrix_of<float>(band.whole);
  check(symmat(R, lower), hermat(H, upper));
  check(eval(Z), trimat(R, upper).t());
  check(S, hermat(H, upper));
}

TEST_CASE("a large triangular product") {
  const Matrix<float> A = floor(4 * randu<float>(1024, 1024));
  const Matrix<float> B = floor(4 * randu<float>(4096, 1024));
  Matrix<float> C;
  CHECK(routines_of(run(C, B * trimat(A, upper))) == Routines{trmm});
  const Reference a = triangle_of(reference_of(A), upper);
  CHECK(
      agree(reference_of(C.block(4000, 0, 2, 1024)), reference_of(B.block(4000, 0, 2, 1024)) * a));
}

}  // TEST_SUITE("structure")
