#include "support/reference.hpp"

#include <omp.h>

using namespace lazuli;
using namespace support;

TEST_SUITE("reductions") {

namespace {

using Floats = std::vector<float>;
using Indices = std::vector<Index>;

// One patch, several blocks, several levels of merging, and thin either way.
constexpr std::array<std::pair<Index, Index>, 8> shapes{
    {{1, 1}, {1, 9}, {7, 1}, {65, 33}, {516, 300}, {4, 20000}, {40001, 3}, {129, 2500}}};

template <class E>
Reference reduced(const E& e) {
  Matrix<typename E::value_type> result;
  const Plan plan = run(result, hstack(e, zeros<typename E::value_type>(e.rows(), 0)));
  CHECK(routines_of(plan) == Routines{Routine::reduce});
  CHECK(plan.temporary_bytes() == 0);
  return reference_of(result);
}

}  // namespace

TEST_CASE_TEMPLATE("sums of a formula are one pass, in every shape and layout", T, float, cdouble) {
  for (const auto& [rows, cols] : shapes) {
    for (int mix = 0; mix < 3; ++mix) {
      INFO(rows, "×", cols, " ", mix);
      const Fit fit = mix == 2 ? Fit::padded : Fit::tight;
      const TestMatrix<T> a(rows, cols, layouts[mix % 2], fit);
      const TestMatrix<T> b(rows, cols, layouts[mix == 0 ? 0 : 1], fit);
      const Reference terms = a.value().cwiseProduct(b.value());
      CHECK(reduced(sum(a.view % b.view))(0) == terms.sum());
      CHECK(agree(reduced(sum(a.view % b.view, per_row)), terms.rowwise().sum()));
      CHECK(agree(reduced(sum(a.view % b.view, per_col)), terms.colwise().sum().transpose()));
    }
  }
}

TEST_CASE_TEMPLATE("products along either axis", T, float, cdouble) {
  for (const auto& [rows, cols] : {shapes[0], shapes[3], shapes[4], shapes[6]}) {
    // The terms are -1, 1, 2 and 1/4, so every product is exact.
    Matrix<T> a = cast<T>(where(randu<float>(rows, cols, Seed{3}) < 0.5, -1, 1));
    a.set(0, 0, 2);
    a.set(rows - 1, cols / 2, 0.25);
    const Reference terms = reference_of(a);
    CHECK(reduced(prod(a))(0) == terms.prod());
    CHECK(agree(reduced(prod(a, per_row)), terms.rowwise().prod()));
    CHECK(agree(reduced(prod(a, per_col)), terms.colwise().prod().transpose()));
  }
}

TEST_CASE("a product leaves the range only if its result does") {
  CHECK(prod(Vector<float>{0x1p100F, 0x1p100F, 3, 0x1p-100F, 0x1p-100F}).value() == 3);
  CHECK(prod(Vector<float>{0x1p100F, -0x1p100F}).value() == -infinity);
  CHECK(prod(Vector<float>{2, infinity, -3, 5}).value() == -infinity);
  CHECK(std::isnan(prod(Vector<float>{0, infinity}).value()));
  CHECK(prod(Vector<cfloat>{{0, 1}, {0, 2}, {3, 0}}).value() == cfloat(-6, 0));
  CHECK(prod(Vector<float>(0)).value() == 1);
}

TEST_CASE("products of whole numbers, of masks and of a batch's members") {
  CHECK(prod(Vector<Index>{3037000499, -3037000499}).value() == -9223372030926249001);
  CHECK(prod(Vector<Index>{Index{1} << 62, Index{1} << 62, 0}).value() == 0);
  CHECK(listed(prod(Matrix<float>{{1, 2}, {0, 3}} > 0, per_row)) == Indices{1, 0});
  Batch<float> members(3, 2, 2);
  members = members * 0 + Matrix<float>{{1, 2}, {3, 4}};
  CHECK(listed(prod(members)) == Floats{24, 24, 24});
}

TEST_CASE_TEMPLATE("extremes, and the first position of each", T, float, double) {
  for (const auto& [rows, cols] : {shapes[3], shapes[4], shapes[5]}) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> a(rows, cols, layout, Fit::tight);
      const Eigen::MatrixX<long double> values = a.value().real();
      const auto first_of = [](const auto& line, long double value) {
        return static_cast<long double>(std::ranges::find(line, value) - line.begin());
      };
      const Reference lowest = Reference::NullaryExpr(rows, 1, [&](Index i) {
        return first_of(Eigen::VectorX<long double>(values.row(i)), values.row(i).minCoeff());
      });
      CHECK(agree(reduced(argmin(a.view, per_row)), lowest));
      CHECK(reduced(argmax(a.view))(0) ==
            first_of(Eigen::VectorX<long double>(values.reshaped()), values.maxCoeff()));
      CHECK(agree(reduced(max(a.view - 9, per_col) - min(a.view + 9, per_col)),
                  (values.colwise().maxCoeff() - values.colwise().minCoeff())
                          .transpose()
                          .cast<Wide>()
                          .array() -
                      18.0L));
    }
  }
}

TEST_CASE("NaN is the extreme, and infinity is one") {
  Vector<float> x(50000);
  x.fill(infinity);
  CHECK(argmin(x).value() == 0);
  CHECK(min(x).value() == infinity);
  x.set(40000, not_a_number);
  x.set(777, not_a_number);
  CHECK(std::isnan(min(x).value()));
  CHECK(std::isnan(max(x).value()));
  CHECK(std::isnan(norm(x).value()));
  CHECK(argmin(x).value() == 777);
  CHECK(argmax(x).value() == 777);
  CHECK(norm(x.segment(0, 9)).value() == infinity);
}

TEST_CASE_TEMPLATE("norm neither overflows nor underflows early", T, ALL_ELEMENT_TYPES) {
  using R = detail::Real<T>;
  using Limits = std::numeric_limits<R>;
  const TestMatrix<T> a(70, 90, col_major, Fit::tight, Data::fractions);
  Matrix<T> scaled;
  const auto check = [&](const auto& e, const Reference& exact) {
    CHECK(agree(reduced(e), exact, (4 * epsilon<T> * exact).array() + Wide(Limits::denorm_min())));
  };
  for (int exponent = Limits::min_exponent - 10; exponent < Limits::max_exponent - 7;
       exponent += Limits::max_exponent / 16) {
    INFO("2^", exponent);
    scaled = std::ldexp(R{1}, exponent) * a.view;
    const Reference elements = reference_of(scaled);
    check(norm(scaled), Reference::Constant(1, 1, elements.norm()));
    check(norm(scaled, per_row), elements.rowwise().norm().cast<Wide>());
  }
  CHECK(norm(Vector<T>{Limits::max(), 1, Limits::denorm_min()}).value() == Limits::max());
}

TEST_CASE("the error of a long sum stays near one rounding") {
  constexpr Index n = 1 << 25;
  Vector<float> x(n);
  x.fill(1);
  CHECK(sum(x).value() == n);
  x.fill(0.1F);
  const auto is_accurate = [](const auto& e, Index terms) {
    const double exact = double{0.1F} * static_cast<double>(terms);
    return max(abs(cast<double>(e) - exact)).value() <= 8 * epsilon<float> * exact;
  };
  CHECK(is_accurate(sum(x), n));
  CHECK(is_accurate(sum(reshape(x, 4, n / 4), per_row), n / 4));
  CHECK(is_accurate(sum(reshape(x, 128, n / 128), per_row), n / 128));
  CHECK(is_accurate(sum(reshape(x, n / 4, 4), per_col), n / 4));
}

TEST_CASE("every run gives the same bits, on any number of threads") {
  const Matrix<float> A = randn<float>(1500, 1100, Seed{3});
  const auto results = [&] { return vstack(sum(A), sum(A, per_row), norm(A, per_col)).to_host(); };
  const Floats first = results();
  const int threads = omp_get_max_threads();
  for (const int count : {1, 3, 7, threads}) {
    omp_set_num_threads(count);
    CHECK(results() == first);
  }
}

TEST_CASE("the arithmetic after reductions joins their pass") {
  const Matrix<float> A{{3, 4}, {5, 12}};
  const Vector<float> r{1, 2};
  const Vector<float> p{2, 4};
  CHECK(listed(sqrt(sum(A % A, per_row))) == Floats{5, 13});
  CHECK(reduced(dot(r, r) / dot(p, r + r))(0) == 0.25L);
  CHECK(
      agree(reduced(mean(A, per_col) * Scalar<float>(2) - r), reference_of(Vector<float>{7, 14})));
  CHECK(listed(mean(A, per_row).t() + r.t()) == Floats{4.5, 10.5});
  CHECK(conj(sum(cfloat(0, 1) * A)).value() == cfloat(0, -24));

  // These do not fit one pass: other shapes, other axes, and too many at once.
  CHECK((sum(A) / sum(r)).value() == 8);
  CHECK(listed(sum(A, per_row) - sum(A, per_col)) == Floats{-1, 1});
  CHECK((sum(A) + min(A) + max(A) + sum(A % A) + argmax(A) + sum(-A)).value() == 212);
}

TEST_CASE("a reduction is an operand like any other") {
  Matrix<float> A{{1, 2}, {3, 6}};
  CHECK(sum(pow(A - mean(A), 2)).value() == 14);
  CHECK(max(sum(A, per_row) % sum(A, per_col)).value() == 72);
  CHECK(listed(A * sum(A, per_row)) == Floats{21, 63});
  CHECK(sum(A, per_col).at(1) == 8);
  CHECK((0 * sum(A * not_a_number)).value() == 0);
  CHECK(routines_of(run(A, A - each_row(mean(A, per_col)))) == Routines{Routine::reduce});
  CHECK(listed(A) == Floats{-1, -2, 1, 2});
}

TEST_CASE("a result may overlap its terms") {
  const TestMatrix<float> a(600, 600);
  run(a.view.row(5), sum(a.view, per_row).t());
  Reference expected = a.value();
  expected.lazy().row(5) = a.value().rowwise().sum().transpose();
  CHECK(a.holds(expected));

  Scalar<float> s = 2;
  CHECK(run(s, sum(s * ones<float>(100000)) / s + s).temporary_bytes() == 0);
  CHECK(s.value() == 100002);
}

TEST_CASE("dot conjugates its first operand, and trace adds the diagonal") {
  const Vector<cfloat> z{{0, 1}, 2};
  const Matrix<float> P{{1, 2}, {3, 4}};
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    CHECK(dot(z, z).value() == cfloat(5));
    CHECK(dot(z.t(), P.row(1)).value() == cfloat(8, -3));
    CHECK(dot(Vector<float>{1, 2, 3}, Vector<float>{4, 5, 6}.reversed()).value() == 28);
  }
  CHECK(dot(P, P).value() == 30);
  CHECK(trace(P % P + eye()).value() == 19);
  CHECK_ERROR(dot(z, Vector<cfloat>(3)), ShapeError, "[dot]", "2×1", "3×1");
  CHECK_ERROR(trace(P.block(0, 0, 1, 2)), ShapeError, "[trace]", "1×2");
}

TEST_CASE("reductions of nothing") {
  const Matrix<float> none(3, 0);
  CHECK((sum(none) + norm(none)).value() == 0);
  CHECK(listed(sum(none, per_row) + 1) == Floats{1, 1, 1});
  CHECK(std::isnan(mean(none).value()));
  CHECK(argmax(none, per_col).to_host() == Indices{});
  CHECK_ERROR(max(none), ShapeError, "[max]", "3×0");
  CHECK_ERROR(argmin(none, per_row), ShapeError, "[argmin]");
}

}  // TEST_SUITE("reductions")
