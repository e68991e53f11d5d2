// Repeated work is done once, sums accumulate, and a product with a sum may be multiplied out.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("sharing") {

namespace {

using enum Routine;

// Large enough that a product costs more than a pass. Results are checked through a few columns.
constexpr Index n = 512;

template <class T>
struct Operands {
  TestMatrix<T> a{n, n};
  TestMatrix<T> b{n, n, row_major};
  Reference probe = random_reference<double>(n, 2);

  [[nodiscard]] Reference ab(const Reference& x) const { return a.value() * (b.value() * x); }
  [[nodiscard]] Reference probed(const Matrix<T>& C) const { return reference_of(C) * probe; }
};

}  // namespace

TEST_CASE_TEMPLATE("a repeated product is computed once", T, float, cdouble) {
  const Operands<T> o;
  const auto& A = o.a.view;
  const auto& B = o.b.view;
  const Reference adjoint = o.b.value().adjoint() * (o.a.value().adjoint() * o.probe);
  Matrix<T> C;
  const auto check = [&](const auto& e, const Reference& expected) {
    const Plan plan = run(C, e);
    CHECK(agree(o.probed(C), expected));
    CHECK(count_of(gemm, plan) == 1);
    CHECK(has_rewrite(Rewrite::Kind::sharing, plan));
    CHECK(plan.flops() < 0.51 * static_cast<double>(plan.flops_as_written()));
  };
  check(A * B + A * B, 2.0L * o.ab(o.probe));
  check(2 * A * B - B.h() * (3 * A.h()), 2.0L * o.ab(o.probe) - 3.0L * adjoint);
  check((A + B) * B - (B + A) * B + A, o.a.value() * o.probe);
}

TEST_CASE("formulas that only look alike are not shared") {
  const TestMatrix<cdouble> a(12, 12);
  const TestMatrix<cdouble> b(12, 12);
  const auto& A = a.view;
  const auto& B = b.view;
  const Reference& p = a.value();
  const Reference& q = b.value();
  CHECK(agree(reference_of((A * B) % (B * A)), (p * q).cwiseProduct(q * p)));
  CHECK(agree(reference_of((A * B) % (A.t() * B.t())),
              (p * q).cwiseProduct(p.transpose() * q.transpose())));
  CHECK(agree(reference_of((A * B) % (conj(A) * B)), (p * q).cwiseProduct(p.conjugate() * q)));
  CHECK(agree(reference_of((A - B) * (B - A)), (p - q) * (q - p)));
  for (const double second : {2.0, 3.0, 2.0}) {  // the cached plan must not outlive their equality
    CHECK(agree(reference_of((A + 2 * B) * (A + second * B)),
                (p + 2.0L * q) * (p + Wide(second) * q)));
  }
  const Matrix<double> noise = randu<double>(12, 12) * real(A) - randu<double>(12, 12) * real(A);
  CHECK(any_of(noise != 0).value());
}

TEST_CASE("a repeated formula, transform or reduction is stored once") {
  const TestMatrix<double> a(40, 40);
  const auto& A = a.view;
  Matrix<double> C;
  CHECK(count_of(fused, run(C, (A % A) * (A % A).t())) == 1);
  const Reference squares = a.value().cwiseProduct(a.value());
  CHECK(agree(reference_of(C), squares * squares.transpose()));
  CHECK(count_of(reduce, run(C, sum(A) * A + A.t() * sum(A))) == 1);
  CHECK(agree(reference_of(C), a.value().sum() * (a.value() + a.value().transpose())));
  const Vector<cdouble> z;
  CHECK(count_of(fft, explain(z, dft(A.col(0)) % conj(dft(A.col(0))))) == 1);
}

TEST_CASE("the statements of a fuse share a product until one changes a factor") {
  const Operands<float> o;
  Matrix<float> A = o.a.view;
  const auto& B = o.b.view;
  Matrix<float> C(n, n);
  Matrix<float> D(n, n);
  CHECK(count_of(gemm, explain(assign(C, A * B), assign(D, 2 * (A * B).t()))) == 1);
  fuse(assign(C, A * B), assign(D, 2 * (A * B).t()));
  CHECK(agree(o.probed(C), o.ab(o.probe)));
  CHECK(agree(reference_of(D), 2.0L * reference_of(C).transpose()));

  fuse(assign(C, A * B), assign(C, 0 * C), assign(D, A * B));
  CHECK(agree(o.probed(D), o.ab(o.probe)));
  fuse(assign(C, A * B), assign(A, -A), assign(D, A * B));
  CHECK(agree(o.probed(D), -o.ab(o.probe)));
}

TEST_CASE("a sum of products accumulates in the destination") {
  const TestMatrix<double> a(30, 40);
  const TestMatrix<double> b(40, 30);
  const TestMatrix<double> c(30, 30);
  const TestMatrix<double> d(30, 30);
  const Plan plan = run(c.view, a.view * b.view - 2 * d.view * d.view + 3 * c.view);
  CHECK(c.holds(a.value() * b.value() - 2.0L * d.value() * d.value() + 3.0L * c.value()));
  CHECK(plan.temporary_bytes() == 0);
  CHECK(has_rewrite(Rewrite::Kind::accumulation, plan));

  const Reference old = reference_of(c.view);
  CHECK(run(c.view, c.view - (a.view * b.view - d.view * d.view)).temporary_bytes() == 0);
  CHECK(c.holds(old - a.value() * b.value() + d.value() * d.value()));

  Matrix<double> huge{{1e20}};
  const Matrix<double> one{{1}};
  huge = eval(huge) * one - huge + one;
  CHECK(huge.at(0, 0) == 1);

  const Scope pinned{Order::as_written};
  CHECK(explain(c.view, a.view * b.view + d.view * d.view + c.view).temporary_bytes() > 0);
}

TEST_CASE("a product with a sum of products is multiplied out, unless the order is pinned") {
  const TestMatrix<double> u(n, 10);
  const TestMatrix<double> v(10, n);
  const TestVector<double> x(n);
  const auto e = 2 * (eye() - u.view * v.view) * x.view;
  const Reference expected = 2.0L * (x.value() - u.value() * (v.value() * x.value()));
  Vector<double> y;
  const Plan plan = run(y, e);
  CHECK(agree(reference_of(y), expected));
  CHECK(has_rewrite(Rewrite::Kind::distribution, plan));
  CHECK(plan.flops() < 50 * n);
  const Scope scope{Order::as_written};
  CHECK(run(y, e).flops() > n * n);
  CHECK(agree(reference_of(y), expected));
}

TEST_CASE("only the diagonal of a multiplied-out product is computed") {
  const TestMatrix<cdouble> k(n, 3);
  const TestMatrix<cdouble> h(3, n);
  const TestMatrix<cdouble> p(n, n);
  const auto e = 2 * (eye() - k.view * h.view) * p.view;
  const Reference expected = 2.0L * (p.value() - k.value() * h.value() * p.value());
  Vector<cdouble> d;
  CHECK(run(d, e.diag()).flops() < 30 * n * n);
  CHECK(agree(reference_of(d), expected.diagonal()));
  CHECK(agree(reference_of(e.diag().t()), expected.diagonal().transpose()));
  CHECK(agree(reference_of(e.diag().h()), expected.diagonal().adjoint()));
  CHECK(Wide(trace(e).value()) == expected.trace());
}

TEST_CASE("a division does not end a chain") {
  const TestMatrix<double> a(n, n);
  const TestVector<double> x(n);
  Vector<double> y;
  CHECK(run(y, a.view * a.view.t() / 4 * x.view).flops() < 5 * n * n);
  CHECK(agree(reference_of(y), a.value() * a.value().transpose() * x.value() / 4.0L));

  const Vector<double> v = ones<double>(n) * 2;
  Matrix<double> reflected;
  CHECK(run(reflected, (eye() - 2 * v * v.t() / (v.t() * v)) * a.view).flops() < 10 * n * n);
  const Reference expected = a.value() - Reference::Ones(n, n) * a.value() * Wide(2.0L / n);
  CHECK((reference_of(reflected) - expected).norm() < 1e-14L * expected.norm());
}

TEST_CASE("the table shows the rewrites and the operations as written") {
  const Matrix<float> A(100, 100);
  const Vector<float> y(100);
  std::ostringstream table;
  table << explain(y, A * inv(A) * y);
  check_words(table.str(),
              {"as written", "4020000", "regrouping: factors are multiplied as 1*(2*3)",
               "solve: a 100×100 matrix is solved by LU", "bytes of temporaries"});
}

}  // TEST_SUITE("sharing")
