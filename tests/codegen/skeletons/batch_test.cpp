// Batches, member by member against Eigen. Sizes up to 16 share a kernel, and larger ones do not.
#include "support/reference.hpp"

#include <functional>
#include <sstream>

using namespace lazuli;
using namespace support;

TEST_SUITE("batch") {

namespace {

// The members stand side by side in a guarded matrix.
template <class T>
struct TestBatch {
  TestBatch(Index count, Index rows, Index cols, Layout layout = col_major)
      : storage(layout == col_major ? rows : count * rows,
                layout == col_major ? count * cols : cols, layout, Fit::tight),
        view(batch_view(storage.view.data(), count, rows, cols, layout)) {}

  Reference operator[](Index k) const {
    const bool is_wide = view.layout() == col_major;
    return storage.value().block(is_wide ? 0 : k * view.rows(), is_wide ? k * view.cols() : 0,
                                 view.rows(), view.cols());
  }

  TestMatrix<T> storage;
  BatchView<T> view;
};

using Members = std::function<Reference(Index)>;

template <class T>
bool has_members(const std::vector<T>& elements, Index count, const Members& expected,
                 long double tolerance) {
  auto element = elements.begin();
  for (Index k = 0; k < count; ++k) {
    const Reference member = expected(k);
    Reference actual(member.rows(), member.cols());
    if (elements.end() - element < member.size()) {
      return false;
    }
    std::copy_n(element, member.size(), actual.data());
    element += member.size();
    if (!((actual - member).norm() <= tolerance * member.norm())) {
      return false;
    }
  }
  return element == elements.end();
}

template <BatchExpression E>
bool is(const E& e, const Members& expected, long double tolerance = 0) {
  return has_members(e.to_host(), e.count(), expected, tolerance);
}

template <BatchExpression E>
Plan plan_for(const E& e) {
  const Batch<typename E::value_type> result;
  return explain(result, e, Target::cuda);
}

bool is_one_kernel(const Plan& plan) {
  return routines_of(plan) == Routines{Routine::batch} && plan.temporary_bytes() == 0;
}

}  // namespace

TEST_CASE("a batch owns its members, and lends each as a view") {
  Batch<float> Q(3, 2, 2, row_major);
  Q[1] = Matrix<float>{{1, 2}, {3, 4}};
  Q[2].fill(5);
  const Batch<float> copy = Q;
  Q.fill(1);
  CHECK(copy.count() == 3);
  CHECK(copy.size() == 12);
  CHECK(copy.to_host() == std::vector<float>{0, 0, 0, 0, 1, 3, 2, 4, 5, 5, 5, 5});
  CHECK(listed(copy.to(Device::cpu())[1]) == std::vector<float>{1, 2, 3, 4});
  Q.col(1) = copy.diag();
  CHECK(listed(Q[1]) == std::vector<float>{1, 1, 1, 4});
  Q = zeros<float>(2, 1, 3) + 7;
  std::ostringstream out;
  out << Q;
  CHECK(out.str() == "7 7 7\n\n7 7 7");
  CHECK(Batch<float>().count() == 0);
  CHECK(eval(zeros<float>(0, 2, 2) * zeros<float>(0, 2, 2)).size() == 0);
  CHECK(listed(ones<float>(2, 1, 0) * ones<float>(2, 0, 1)) == std::vector<float>{0, 0});
}

TEST_CASE("sizes that do not fit are refused with both shapes") {
  const Batch<float> A(3, 2, 4);
  CHECK_ERROR(A + ones<float>(5, 2, 4), ShapeError, "3×2×4", "5×2×4");
  CHECK_ERROR(A * ones<float>(1, 4, 2), ShapeError, "[matmul]", "members differ");
  CHECK_ERROR(A * A, ShapeError, "[matmul]", "inner sizes");
  CHECK_ERROR(solve(A, A), ShapeError, "3×2×4", "not square");
  CHECK_ERROR(A[3], ShapeError, "member 3", "batch of 3");
  CHECK_ERROR(Batch<float>(-1, 2, 2), ShapeError, "negative");
  CHECK_ERROR(Batch<float>(Index{1} << 62, 2, 2), OutOfMemory, "64 bits");
}

TEST_CASE("a random batch is the same numbers as one long vector") {
  const std::vector<float> numbers = randu<float>(60, Seed{3}).to_host();
  CHECK(randu<float>(5, 3, 4, Seed{3}).to_host() == numbers);
  CHECK(randu<float>(5, 3, 4, Seed{3}).t().to_host(row_major) == numbers);
  CHECK(randn<double>(2, 20, 17, Seed{3}).t().to_host(row_major) ==
        randn<double>(680, Seed{3}).to_host());
}

TEST_CASE_TEMPLATE("elementwise work, parts and reductions", T, double, cfloat) {
  for (const auto& [count, rows, cols] :
       {std::array<Index, 3>{300, 3, 5}, {4, 20, 17}, {1, 2, 3}}) {
    const TestBatch<T> a(count, rows, cols);
    const TestBatch<T> b(count, cols, rows, count == 4 ? row_major : col_major);
    const TestMatrix<T> m(rows, cols);
    const auto& A = a.view;
    const auto& B = b.view;
    CHECK(is(2 * A - B.h() % m.view,
             [&](Index k) { return 2.0L * a[k] - b[k].adjoint().cwiseProduct(m.value()); }));
    CHECK(is((A + eye()).block(1, 1, 1, 2), [&](Index k) {
      return (a[k] + Reference(Reference::Identity(a[k].rows(), a[k].cols()))).block(1, 1, 1, 2);
    }));
    const Reference sums = reference_of(sum(A - B.t()));
    const Reference traces = reference_of(trace(A * B));
    for (const Index k : {Index{0}, count - 1}) {
      CHECK(sums(k) == (a[k] - b[k].transpose()).sum());
      CHECK(traces(k) == (a[k] * b[k]).trace());
      CHECK(argmax(real(B)).at(k) == argmax(real(B[k])).value());
      CHECK(mean(A).at(k) == mean(A[k]).value());
    }
    B = A.t();
    CHECK(is(B, [&](Index k) { return a[k].transpose(); }));
  }
}

TEST_CASE_TEMPLATE("products of every size", T, float, cdouble) {
  const bool is_gpu = default_device().is_gpu();
  for (const Index n :
       is_gpu ? std::vector<Index>{1, 2, 3, 6, 8, 15, 16, 17} : std::vector<Index>{3, 17}) {
    CAPTURE(n);
    const Index count = n < 8 ? 700 : 37;
    const Index m = n % 3 == 0 ? n + 1 : n;
    const TestBatch<T> a(count, m, n);
    const TestBatch<T> p(count, n, n, n % 2 == 0 ? col_major : row_major);
    const TestBatch<T> c(count, m, m, n == 15 ? row_major : col_major);
    const TestMatrix<T> f(m, n);
    const TestVector<T> x(n, -1);
    CHECK(is(a.view * p.view, [&](Index k) { return a[k] * p[k]; }));
    CHECK(is(2 * conj(a.view) * x.view,
             [&](Index k) { return 2.0L * a[k].conjugate() * x.value(); }));
    const Plan plan = explain(c.view, f.view * p.view * a.view.h() + c.view, Target::cuda);
    CHECK(is_one_kernel(plan) == (n <= 16));
    c.view = f.view * p.view * a.view.h() + c.view;
    CHECK(is(c.view, [&](Index k) { return f.value() * p[k] * a[k].adjoint() + c[k]; }));
    CHECK(c.storage.holds(reference_of(c.storage.view)));
  }
}

TEST_CASE("a small statement is one kernel, also in place") {
  const TestBatch<float> p(50, 6, 6);
  const TestBatch<float> f(50, 6, 6);
  Batch<float> P = p.view;
  const auto& F = f.view;
  CHECK(is_one_kernel(run(P, F * P * F.t() + eye())));
  P = p.view;
  CHECK(is_one_kernel(run(P, F * P)));
  CHECK(is(P, [&](Index k) { return f[k] * p[k]; }));
  P = p.view;
  P = P[0] * P.t();
  CHECK(is(P, [&](Index k) { return p[0] * p[k].transpose(); }));
  const auto gain = P * F.t() * inv(spd(F * P * F.t() + eye()));
  CHECK(is_one_kernel(plan_for(gain)));
  check_kernels_compile(plan_for(gain + solve(F, P)));
  const Scope scope{Kernels::vendor};
  CHECK(plan_for(F * P).steps().front().provider == "cublasGemmStridedBatchedEx");
  check_kernels_compile(plan_for(inv(F) + P.t()));
}

TEST_CASE("a shared operand may be a product, or keep its structure") {
  for (const auto& [count, n] : {std::array<Index, 2>{1, 2}, {1, 18}, {5, 18}}) {
    const TestBatch<double> a(count, n, n, row_major);
    const TestMatrix<double> m(n, n);
    const auto& A = a.view;
    const auto& M = m.view;
    const Reference lower_part = m.value().triangularView<Eigen::Lower>();
    CHECK(is(A + M * M.t(), [&](Index k) { return a[k] + m.value() * m.value().transpose(); }));
    CHECK(is(A * trimat(M, lower), [&](Index k) { return a[k] * lower_part; }));
    CHECK(is(-A * eye() + diagmat(M.diag()) * A,
             [&](Index k) { return Reference(m.value().diagonal().asDiagonal() * a[k]) - a[k]; }));
    CHECK(sum(A).at(count - 1) == sum(A[count - 1]).value());
    CHECK(explain(Vector<double>(), sum(A), Target::cuda).temporary_bytes() == 0);
  }
  const Sparse<float> S(20000, 20000, std::vector{7}, std::vector{9}, {3});
  CHECK(listed(sum(S * ones<float>(2, 20000, 1))) == std::vector<float>{3, 3});
  CHECK(plan_for(S * ones<float>(2, 20000, 1)).temporary_bytes() < 1000000);
}

TEST_CASE("a kernel never writes a matrix that its other blocks read") {
  Batch<float> P = ones<float>(50000, 2, 2);
  Batch<float> one = ones<float>(1, 2, 2);
  const Batch<float> other = 3 * one;
  CHECK(explain(Target::cuda, assign(P, one[0] * P), assign(one, other * other)).steps().size() >
        1);
  fuse(assign(P, one[0] * P), assign(one, other * other));
  CHECK(all_of(all_of(P == 2)).value());
}

TEST_CASE("a coefficient of 0 drops a product of batches") {
  const auto bad = not_a_number * ones<float>(3, 2, 2);
  const Scalar<float> zero = 0;
  CHECK(listed(sum(0 * bad * bad + bad * (zero * bad) + 1)) == std::vector<float>{4, 4, 4});
  CHECK(listed(sum((0 * bad).t() * bad * bad + (zero * bad).t() * bad)) ==
        std::vector<float>{0, 0, 0});
  CHECK(listed(sum(cast<float>(ones<float16>(2, 3, 20) * ones<float16>(2, 20, 1)))) ==
        std::vector<float>{60, 60});
}

TEST_CASE_TEMPLATE("solves, inverses and Cholesky factors", T, float, cdouble) {
  const bool is_gpu = default_device().is_gpu();
  for (const Index n :
       is_gpu ? std::vector<Index>{1, 4, 6, 11, 16, 20} : std::vector<Index>{4, 20}) {
    CAPTURE(n);
    constexpr Index count = 70;
    const long double tolerance = 200 * epsilon<T>;
    const TestBatch<T> g(count, n, n);
    const TestBatch<T> b(count, n, 3, row_major);
    // Its large elements are off the diagonal, so it needs pivoting.
    const Matrix<T> J = eye<T>(n);
    Matrix<T> rotated(n, n);
    for (Index i = 0; i < n; ++i) {
      rotated.row(i) = J.row((i + 1) % n);
    }
    const Batch<T> A = g.view + 20 * n * rotated;
    const Batch<T> S = A.h() * A;
    const Batch<T> X = A * b.view;
    const Batch<T> Y = S * b.view;
    const auto right = [&](Index k) { return b[k]; };
    CHECK(is(solve(A, X), right, tolerance));
    CHECK(is((X.h() * inv(A).h()).h(), right, tolerance));
    CHECK(is(eval(inv(A)) * X, right, tolerance));
    CHECK(is((Y.t() * inv(spd(S)).t()).t(), right, tolerance));
    const auto factors = chol(S);
    CHECK(is(factors.solve(Y), right, tolerance));
    CHECK(is(factors.L() * factors.U(), [&](Index k) { return reference_of(S[k]); }, tolerance));
    CHECK(all_of(trimat(factors.L()[1], lower) == factors.L()[1]).value());
    CHECK(is(solve(A[2], A[2] * b.view), right, tolerance));
    CHECK(is((b.view.t() * A[2] * inv(A[2])).t(), right, tolerance));
  }
}

// With so many members a thread has each, and with a few they share a block's threads.
TEST_CASE("statements that update the same members share a kernel") {
  for (const Index count : {20001, 70}) {
    const Matrix<float> F = randi(-1, 2, 4, 4, Seed{1});
    const Batch<float> given = randi(-3, 4, count, 4, 4, Seed{2});
    const auto update = [&](Batch<float>& P, Batch<float>& R) {
      P = F * P + given;
      R = P.t() * P + 300 * eye();
      P -= P.t() * F;
      R = solve(spd(R), P);
    };
    Batch<float> P = given;
    Batch<float> R = given;
    const Graph step = capture([&] { update(P, R); });
    const Plan plan = explain(step, Target::cuda);
    CHECK(routines_of(plan) == Routines{Routine::batch});
    CHECK((plan.source().find("WorkUnit::member>") != std::string::npos) == (count > 70));
    check_kernels_compile(plan);
    step();
    Batch<float> each_p = given;
    Batch<float> each_r = given;
    const Scope scope{Kernels::vendor};
    update(each_p, each_r);
    CHECK(P.to_host() == each_p.to_host());
    CHECK(max(norm(R - each_r)).value() < 1e-5);
  }
}

TEST_CASE("a line that is repeated over members with long columns") {
  for (const Layout layout : layouts) {
    const TestBatch<float> a(3, 68, 65, layout);
    const Vector<float> v = randi(-3, 4, 65, Seed{1});
    const Batch<float> found = a.view % each_row(v) - each_col(sum(a.view, per_row));
    CHECK(is(found, [&](Index k) {
      return a[k] * Reference(reference_of(diagmat(v)) - Reference::Ones(65, 65));
    }));
  }
}

TEST_CASE("members that fail become NaN, and the error names the first") {
  for (const Index n : {3, 18}) {
    CAPTURE(n);
    const Index count = n == 3 || default_device().is_gpu() ? 70000 : 100;
    Batch<float> A = zeros<float>(count, n, n) + 2 * eye();
    A[count - 1].set(1, 0, infinity);
    A[41].set(2, 2, 0);
    A[57].set(0, 0, -2);
    Batch<float> X;
    CHECK_ERROR(X = solve(A, ones<float>(n)) + 1, NumericalError, "[solve]", "member 41 ",
                "singular");
    CHECK(lazuli::count(all_of(isnan(X))).value() == 2);
    CHECK(lazuli::count(all_of(X == 1.5F)).value() == count - 3);
    A[41] = A[0];
    CHECK_ERROR(X = inv(A), NumericalError, "member " + std::to_string(count - 1), "non-finite");
    CHECK_ERROR(chol(A), NumericalError, "[chol]", "member 57 ", "not positive definite");

    const auto step = capture([&] { X = inv(spd(A)); });
    step();
    CHECK_ERROR(synchronize(), NumericalError, "member 57 ");
    CHECK(lazuli::count(any_of(isnan(X))).value() == 2);
  }
}

}  // TEST_SUITE("batch")
