// gemm, gemv, outer and inner products, and chains of them.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("products") {

TEST_CASE_TEMPLATE("one gemm and no temporary, in every layout and order", T, ALL_ELEMENT_TYPES) {
  const T alpha = coefficient<T>(2, -1);
  const T beta = coefficient<T>(-1, 1);
  for (int mix = 0; mix < 8; ++mix) {
    CAPTURE(mix);
    const TestMatrix<T> a(13, 21, layouts[mix % 2]);
    const TestMatrix<T> b(9, 21, layouts[mix / 2 % 2]);
    const Reference AB = a.value() * b.value().transpose();
    const auto A = a.view;
    const auto B = b.view;
    const auto check = [&](const auto& formula, Wide times_product, Wide times_old) {
      const TestMatrix<T> c(13, 9, layouts[mix / 4]);
      const Plan plan = run(c.view, formula(c.view));
      CHECK(c.holds(times_product * AB + times_old * c.value()));
      CHECK(routines_of(plan) == Routines{Routine::gemm});
      CHECK(plan.temporary_bytes() == 0);
    };
    check([&](const auto& /*C*/) { return A * B.t(); }, 1, 0);
    check([&](const auto& C) { return alpha * A * B.t() + beta * C; }, Wide(alpha), Wide(beta));
    check([&](const auto& C) { return C * beta - A * (alpha * B).t() * 2; }, -2.0L * Wide(alpha),
          Wide(beta));
    check([&](const auto& C) { return (-(B * A.t()) - C.t()).t(); }, -1, -1);
  }
}

TEST_CASE_TEMPLATE("conjugates, in every layout", T, cfloat, cdouble) {
  for (int mix = 0; mix < 8; ++mix) {
    CAPTURE(mix);
    const TestMatrix<T> a(7, 5, layouts[mix % 2]);
    const TestMatrix<T> b(4, 7, layouts[mix / 2 % 2]);
    const TestMatrix<T> c(5, 4, layouts[mix / 4]);
    const Plan plan = run(c.view, a.view.h() * b.view.h());
    CHECK(c.holds(a.value().adjoint() * b.value().adjoint()));
    CHECK((plan.steps().size() == 1) == (mix == 0 || mix == 7));
    run(c.view, (T(0, 1) * conj(b.view) * a.view).h());
    CHECK(c.holds((Wide(0, 1) * b.value().conjugate() * a.value()).adjoint()));
  }
}

TEST_CASE_TEMPLATE("one gemv from either side, with any increments", T, ALL_ELEMENT_TYPES) {
  const T alpha = coefficient<T>(2, -1);
  for (const Layout layout : layouts) {
    for (const auto& [x_inc, y_inc] : {std::pair{1, 1}, {-2, 3}, {2, -1}}) {
      CAPTURE(x_inc);
      const TestMatrix<T> a(11, 18, layout);
      const TestVector<T> x(18, x_inc);
      const TestVector<T> y(11, y_inc);
      const Plan plan = run(y.view, 3 * y.view + alpha * a.view * x.view);
      const Reference updated = 3.0L * y.value() + Wide(alpha) * a.value() * x.value();
      CHECK(y.holds(updated));
      CHECK(routines_of(plan) == Routines{Routine::gemv});
      CHECK(plan.temporary_bytes() == 0);

      CHECK(routines_of(run(x.view, (y.view.t() * a.view).t())) == Routines{Routine::gemv});
      CHECK(x.holds(a.value().transpose() * updated));
      run(x.view, a.view.h() * y.view);
      CHECK(x.holds(a.value().adjoint() * updated));
      CHECK(agree(reference_of(y.view.h() * a.view), updated.adjoint() * a.value()));
    }
  }
}

TEST_CASE_TEMPLATE("inner and outer products", T, ALL_ELEMENT_TYPES) {
  const TestVector<T> x(5001, -2);
  const TestVector<T> y(5001, 3);
  const Reference dot = x.value().transpose() * y.value();
  Scalar<T> s;
  CHECK(routines_of(run(s, x.view.t() * y.view)) == Routines{Routine::reduce});
  CHECK(agree(reference_of(s), dot));
  CHECK(agree(reference_of(x.view.h() * y.view), x.value().adjoint() * y.value()));
  CHECK(agree(reference_of(x.view.t() * conj(y.view)),
              x.value().transpose() * y.value().conjugate()));
  CHECK(agree(reference_of(conj(x.view.t() * y.view)), dot.conjugate()));
  run(s, s - 2 * x.view.t() * -y.view);
  CHECK(agree(reference_of(s), 3.0L * dot));

  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    for (const Layout layout : layouts) {
      const TestMatrix<T> c(40, 24, layout);
      run(c.view, 2 * x.view.segment(0, 40) * y.view.segment(0, 24).h() - c.view);
      CHECK(c.holds(2.0L * x.value().topRows(40) * y.value().topRows(24).adjoint() - c.value()));
    }
  }
}

TEST_CASE_TEMPLATE("any formula is an operand", T, float, cdouble) {
  const TestMatrix<T> a(6, 9);
  const TestMatrix<T> b(9, 4, row_major);
  const TestMatrix<T> d(6, 4);
  const TestMatrix<T> c(6, 4, row_major);
  const auto [A, B, D, C] = std::tuple(a.view, b.view, d.view, c.view);
  const Reference AB = a.value() * b.value();
  const Reference& old = d.value();
  const Scalar<T> s = 3;

  CHECK(run(C, A * B - 2 * D).temporary_bytes() == 0);
  CHECK(c.holds(AB - 2.0L * old));
  CHECK(run(C, D % D + A * B).temporary_bytes() == 0);
  CHECK(c.holds(old.cwiseProduct(old) + AB));
  CHECK(count_of(Routine::gemm, run(C, A * B - 3 * A * B + A * -B)) == 1);
  CHECK(c.holds(-3.0L * AB));
  CHECK(run(C, (A * B + 1) % D / 2).temporary_bytes() == 0);
  CHECK(c.holds((AB.cwiseProduct(old) + old) / 2.0L));
  run(C, (A * B + 2 * A * B) % (A * B) - D);
  CHECK(c.holds(3.0L * AB.cwiseProduct(AB) - old));
  run(C, (A + A % A) * (2 * (B - 3 * B)));
  CHECK(c.holds(-4.0L * (a.value() + a.value().cwiseProduct(a.value())) * b.value()));
  CHECK(count_of(Routine::gemm, run(C, s * A * (B * (s + 1)))) == 1);
  CHECK(c.holds(12.0L * AB));
  CHECK(run(C, A * B + s * C).temporary_bytes() == 0);
  CHECK(c.holds(37.0L * AB));
  run(C, s * (A * B) - s * C);
  CHECK(c.holds(-108.0L * AB));
}

TEST_CASE("real and complex factors mix") {
  const TestMatrix<float> a(6, 9);
  const TestMatrix<cfloat> z(9, 6);
  const TestMatrix<cfloat> c(6, 6);
  run(c.view, a.view * z.view + cfloat(0, 1) * a.view * a.view.t());
  const Reference AA = a.value() * a.value().transpose();
  const Reference first = a.value() * z.value() + Wide(0, 1) * AA;
  CHECK(c.holds(first));
  run(c.view, a.view * a.view.t() - c.view);
  CHECK(c.holds(AA - first));
}

TEST_CASE("a chain takes its cheapest order") {
  const TestMatrix<double> a(30, 40);
  const TestMatrix<double> b(40, 30);
  const TestVector<double> x(30);
  const Reference ABx = a.value() * b.value() * x.value();
  Vector<double> y(30);
  CHECK(routines_of(run(y, 2 * a.view * b.view * x.view + y)) ==
        Routines{Routine::gemv, Routine::gemv});
  CHECK(agree(reference_of(y), 2.0L * ABx));
  CHECK(agree(reference_of(x.view.t() * a.view * b.view * x.view), x.value().transpose() * ABx));
  CHECK(run(y, x.view * x.view.t() * x.view).flops() == 4 * 30);
  CHECK(agree(reference_of(y), x.value() * x.value().transpose() * x.value()));
  CHECK(routines_of(explain(y, eval(a.view * b.view) * x.view)) == Routines{Routine::gemv});
}

TEST_CASE_TEMPLATE("products keep full precision", T, ALL_ELEMENT_TYPES) {
  constexpr Index k = 64;
  const TestMatrix<T> a(128, k, col_major, Fit::tight, Data::fractions);
  const TestMatrix<T> b(k, 128, col_major, Fit::tight, Data::fractions);
  const Reference sizes =
      a.value().cwiseAbs().template cast<Wide>() * b.value().cwiseAbs().template cast<Wide>();
  // The pass mark of netlib's testers, which TF32 misses by far.
  CHECK(agree(reference_of(a.view * b.view), a.value() * b.value(), 16 * epsilon<T> * sizes));
}

TEST_CASE("a long float sum keeps counting past 2^24") {
  constexpr Index n = 1 << 25;
  Matrix<float> ones(2, n);
  ones.fill(1);
  CHECK((ones.row(0) * ones.row(1).t()).value() == n);
  // cuBLAS's gemv rounds here, by an amount that depends on the card: allow a pairwise sum's bound.
  CHECK(std::abs(eval(ones * ones.row(1).t()).at(1) - n) <= std::log2(n) * epsilon<float> * n);
}

}  // TEST_SUITE("products")
