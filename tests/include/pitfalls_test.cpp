// Small statements that linear-algebra libraries have got wrong, with the right results.
#include "support/support.hpp"

#include <cmath>
#include <deque>

using namespace lazuli;
using namespace support;

TEST_SUITE("pitfalls") {

namespace {

using Floats = std::vector<float>;
using Complexes = std::vector<cfloat>;

// Makes the operands of a test in one layout, as owned or as borrowed memory.
class Operands {
 public:
  explicit Operands(int variant) : layout_(layouts[variant % 2]), borrows_(variant >= 2) {}

  template <class T = float>
  MatrixView<T> matrix(std::initializer_list<std::initializer_list<std::type_identity_t<T>>> rows) {
    auto& owner = std::get<std::deque<Matrix<T>>>(owners_).emplace_back(rows, layout_);
    return borrows_ ? matrix_view(owner.data(), owner.rows(), owner.cols(), layout_)
                    : MatrixView<T>(owner);
  }

  VectorView<float> vector(std::initializer_list<float> elements) {
    return vector_view_of(matrix({elements}));
  }

  [[nodiscard]] Layout layout() const { return layout_; }

 private:
  static VectorView<float> vector_view_of(const MatrixView<float>& row) {
    return vector_view(row.data(), row.size());
  }

  Layout layout_;
  bool borrows_;
  std::tuple<std::deque<Matrix<float>>, std::deque<Matrix<cfloat>>> owners_;
};

template <class Test>
void with_all_operands(const Test& test) {
  for (int variant = 0; variant < 4; ++variant) {
    CAPTURE(variant);
    Operands operands(variant);
    test(operands);
  }
}

Matrix<float> make_P() { return {{1, 2}, {3, 4}}; }
Matrix<float> make_Q() { return {{5, 6}, {7, 8}}; }

}  // namespace

TEST_CASE("overlap") {
  with_all_operands([](Operands& make) {
    const auto P = make.matrix({{1, 2}, {3, 4}});
    P += P.t();
    CHECK(listed(P) == Floats{2, 5, 5, 8});

    Matrix<float> R({{1, 2, 3}, {4, 5, 6}}, make.layout());
    R = R.t();
    CHECK(listed(R) == Floats{1, 4, 2, 5, 3, 6});

    P = make_P();
    P = P * P;
    CHECK(listed(P) == Floats{7, 10, 15, 22});
    P = make_P();
    const auto twin = matrix_view(P.data(), 2, 2, make.layout());
    P = twin * twin;
    CHECK(listed(P) == Floats{7, 10, 15, 22});

    const auto M = make.matrix({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
    const auto B = M.block(0, 0, 2, 2);
    B = B * B;
    CHECK(listed(M) == Floats{9, 12, 3, 24, 33, 6, 7, 8, 9});

    CHECK_ERROR(vector_view(M.data(), 3, 0) = M.col(1), ShapeError, "stride of 0");
  });
}

TEST_CASE("overlap at a size where luck runs out") {
  constexpr Index n = 1000;
  Floats counting(n * n);
  Floats expected(n * n);
  for (Index k = 0; k < n * n; ++k) {
    counting[k] = static_cast<float>(k);
    const auto mirrored = k % n * n + k / n;
    expected[k] = static_cast<float>(k + mirrored);
  }
  for (const Layout layout : layouts) {
    Matrix<float> P = matrix_view(counting.data(), n, n, layout).to(default_device());
    P += P.t();
    CHECK(P.to_host() == expected);
  }
}

TEST_CASE("lifetime") {
  const auto transposed_product = [] {
    const Matrix<float> T = make_P() * make_Q();
    return T.t();
  }();
  const auto sum = [] {
    const float s = 2;
    return s * make_P() + make_Q();
  }();
  const auto with_scalar = [] { return Scalar<float>(2) * make_P().row(1); }();
  const Matrix<float> reuses_freed_memory = make_Q() % make_Q();
  CHECK(listed(transposed_product) == Floats{19, 43, 22, 50});
  CHECK(listed(sum) == Floats{7, 10, 13, 16});
  CHECK(listed(with_scalar) == Floats{6, 8});
}

TEST_CASE("layout") {
  for (int mix = 0; mix < 8; ++mix) {
    const Matrix<float> R({{1, 2, 3}, {4, 5, 6}}, layouts[mix % 2]);
    const Matrix<float> P({{1, 2}, {3, 4}}, layouts[mix / 2 % 2]);
    Matrix<float> C(3, 2, layouts[mix / 4]);
    C = R.t() * P;
    CHECK(listed(C) == Floats{13, 18, 17, 24, 21, 30});
  }
  with_all_operands([](Operands& make) {
    CHECK(listed(make.matrix({{1}, {2}, {3}}) * make.matrix({{4, 5}})) ==
          Floats{4, 5, 8, 10, 12, 15});
    CHECK(listed(make.vector({1, 2, 3}) * make.vector({4, 5}).t()) == Floats{4, 5, 8, 10, 12, 15});

    const auto Ap = make.vector({1, 2, 3, 4, 5, 6});
    const auto x = make.vector({1, 2, 3});
    for (const Triangle t : {upper, lower}) {
      const auto y = make.vector({1, 1, 1});
      y = 2 * spmat(Ap, t) * x + 3 * y;
      CHECK(listed(y) == (t == upper ? Floats{37, 49, 67} : Floats{31, 53, 65}));
    }
    CHECK_ERROR(spmat(Ap.segment(0, 5), upper), ShapeError, "5");
  });
}

TEST_CASE("strides") {
  with_all_operands([](Operands& make) {
    const auto R = make.matrix({{1, 2, 3}, {4, 5, 6}});
    const auto x = make.vector({1, 2, 3});
    CHECK((x.t() * make.vector({4, 5, 6}).reversed()).value() == 28);
    CHECK(dot(x, make.vector({4, 5, 6}).reversed()).value() == 28);
    CHECK(listed(R * x.reversed()) == Floats{10, 28});

    Vector<float> y;
    const Plan plan = run(y, R.block(0, 0, 2, 2) * make.vector({1, 1}));
    CHECK(listed(y) == Floats{3, 9});
    CHECK(routines_of(plan) == Routines{Routine::gemv});
  });
}

TEST_CASE("empty factors") {
  with_all_operands([](Operands& make) {
    const Matrix<float> none(2, 0, make.layout());
    const auto C = make.matrix({{1, not_a_number, 3}, {4, 5, 6}});
    C = none * Matrix<float>(0, 3);
    CHECK(listed(C) == Floats(6));
    const auto y = make.vector({1, 2});
    y = none * Vector<float>() + 3 * y;
    CHECK(listed(y) == Floats{3, 6});
    CHECK((Vector<float>().t() * Vector<float>()).value() == 0);
    CHECK(eval(none.t() * C + 1).cols() == 3);
  });
}

TEST_CASE("NaN under a run-time beta of 0") {
  with_all_operands([](Operands& make) {
    const volatile float beta = 0;
    const auto y = make.vector({not_a_number, infinity});
    y = 2 * make.matrix({{1, 2}, {3, 4}}) * make.vector({1, 1}) + float{beta} * y;
    CHECK(listed(y) == Floats{6, 14});
  });
}

TEST_CASE("complex") {
  with_all_operands([](Operands& make) {
    const auto Z = make.matrix<cfloat>({{{1, 1}, 2}, {0, {0, 1}}});
    CHECK(listed(Z * Z.h()) == Complexes{6, {0, -2}, {0, 2}, 1});
    CHECK(listed(Z * Z.t()) == Complexes{{4, 2}, {0, 2}, {0, 2}, -1});
    CHECK(listed(cfloat(0, 1) * make.vector({1, 2})) == Complexes{{0, 1}, {0, 2}});
  });
}

TEST_CASE("rounding") {
  CHECK(eval(0.1 * Matrix<double>{{1}} * Matrix<double>{{1}}).at(0, 0) == 0.1);
  with_all_operands([](Operands& make) {
    const float b = 1.1F;
    const float a = std::nextafter(b, 2.0F);
    const float h = 3e-7F;
    CHECK(((make.vector({a}) - make.vector({b})) / h).at(0) == (a - b) / h);
    CHECK((1e-30F * (1e-30F * make.vector({1e38F}))).at(0) == 1e-30F * (1e-30F * 1e38F));
  });
}

TEST_CASE("composition") {
  with_all_operands([](Operands& make) {
    const auto P = make.matrix({{1, 2}, {3, 4}});
    CHECK(listed((P + make.matrix({{5, 6}, {7, 8}})).t() * P) == Floats{36, 52, 44, 64});
    CHECK(listed(sqrt(make.matrix({{1, 0}, {1, 1}}) * make.matrix({{4, 9}, {12, 16}}))) ==
          Floats{2, 3, 4, 5});
    const auto A = make.matrix({{3, 4}, {5, 12}});
    CHECK(listed(sqrt(sum(A % A, per_row))) == Floats{5, 13});
    const auto R = make.matrix({{1, 2, 3}, {4, 5, 6}});
    CHECK_ERROR(R * R, ShapeError, "[matmul] 2×3 times 2×3");
  });
}

TEST_CASE("transforms") {
  with_all_operands([](Operands& make) {
    const auto X = make.matrix<cfloat>({{10}, {{-2, 2}}, {-2}}).col(0);
    CHECK(listed(irdft(X, 4)) == Floats{1, 2, 3, 4});
    CHECK(listed(X) == Complexes{10, {-2, 2}, -2});
    const Vector<cfloat> bins{15, {-2.5F, 3.440955F}, {-2.5F, 0.812299F}};
    CHECK(norm(rdft(make.vector({1, 2, 3, 4, 5})) - bins).value() < 4e-6F);
  });
}

TEST_CASE("the transpose of 2 × 3,000,000") {
  constexpr Index n = 3'000'000;
  Floats counting(2 * n);
  for (Index k = 0; k < 2 * n; ++k) {
    counting[k] = static_cast<float>(k);
  }
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    for (const Layout layout : layouts) {
      const Matrix<float> A = matrix_view(counting.data(), 2, n, layout).to(default_device());
      Matrix<float> T(n, 2, layout);  // NOLINT(misc-const-correctness): it is assigned to
      T = A.t();
      CHECK(T.to_host(layout == row_major ? col_major : row_major) == counting);
    }
  }
}

}  // TEST_SUITE("pitfalls")
