// Sparse matrices from formulas, from triplets on the device, and over the user's arrays.
#include "support/sparse.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("assembly") {

namespace {

// It stores just the elements that are not zero, and its products find them.
template <class T>
void check_assembled(const Sparse<T>& S, const Reference& expected) {
  CHECK(agree(reference_of(S), expected));
  CHECK(S.nonzeros() == (expected.array() != Wide(0)).count());
  CHECK(agree(reference_of(S.t() * ones<T>(S.rows())), expected.colwise().sum().transpose()));
}

Reference kronecker(const Reference& a, const Reference& b) {
  return Reference::NullaryExpr(a.rows() * b.rows(), a.cols() * b.cols(), [&](Index i, Index j) {
    return a(i / b.rows(), j / b.cols()) * b(i % b.rows(), j % b.cols());
  });
}

// The language has no ints, so their bytes go into an array of float.
class Ints {
 public:
  Ints(std::initializer_list<int> given) : Ints(std::vector(given)) {}
  explicit Ints(const std::vector<int>& given) {
    std::vector<float> words{0};  // which leaves them unaligned
    std::ranges::transform(given, std::back_inserter(words),
                           [](int k) { return std::bit_cast<float>(k); });
    words_ = Vector<float>(words);
  }

  [[nodiscard]] const int* data() const { return reinterpret_cast<const int*>(words_.data()) + 1; }

 private:
  Vector<float> words_;
};

}  // namespace

TEST_CASE_TEMPLATE("sums, multiples, transposes and products", T, ALL_ELEMENT_TYPES) {
  const Reference a = scattered<T>(60, 60, 7, 1);
  const Reference b = scattered<T>(60, 45, 11);
  const Sparse<T> A = sparse_of<T>(a);
  const Sparse<T> B = sparse_of<T>(b);
  check_assembled<T>(A + 2 * eye(), a + 2.0L * Reference::Identity(60, 60));
  check_assembled<T>(A.h() - 3 * A, a.adjoint() - 3.0L * a);
  check_assembled<T>(B.t(), b.transpose());
  check_assembled<T>(B.h() * A * B, b.adjoint() * a * b);
  check_assembled<T>(A - A, Reference::Zero(60, 60));
}

TEST_CASE_TEMPLATE("functions, triangles, masks, bands and Kronecker products", T, float, cdouble) {
  const Reference a = scattered<T>(20, 20, 3);
  const Reference b = scattered<T>(4, 7, 2);
  const Reference u = random_reference<T>(20, 3);
  const Sparse<T> A = sparse_of<T>(a);
  const Matrix<T> U = matrix_of<T>(u);
  const Reference scaled = u.col(0).asDiagonal() * a * u.col(1).asDiagonal();
  check_assembled<T>(trimat(A, lower), a.triangularView<Eigen::Lower>());
  check_assembled<T>(trimat(A * A, upper, unit_diag), (a * a).triangularView<Eigen::UnitUpper>());
  check_assembled<T>(abs(real(A - A.t())), (a - a.transpose()).real().cwiseAbs().cast<Wide>());
  check_assembled<T>(max(real(A), real(A).t()),
                     a.real().cwiseMax(a.real().transpose()).cast<Wide>());
  check_assembled<T>(hermat(A, upper), reference_of(hermat(Matrix<T>(A), upper)));
  check_assembled<T>(A % (U * U.t()), a.cwiseProduct(u * u.transpose()));
  check_assembled<T>(diagmat(U.col(0)) * A * diagmat(U.col(1)), scaled);
  check_assembled<T>(gbmat(U.t(), 25, 2, 0), reference_of(gbmat(U.t(), 25, 2, 0)));
  check_assembled<T>(kron(A, sparse_of<T>(b)), kronecker(a, b));
  check_assembled<T>(kron(eye<T>(2), A) - kron(A, U.block(0, 0, 2, 2)),
                     kronecker(Reference::Identity(2, 2), a) - kronecker(a, u.topLeftCorner(2, 2)));
  check_assembled<T>(U, u);
}

TEST_CASE("empty operands, assignment, and a formula that is too dense") {
  const Sparse<double> none(3, 3);
  Sparse<double> S = differences<double>(3);
  const Reference s = reference_of(S);
  check_assembled<double>(none - S, -s);
  check_assembled<double>(S * none + kron(none, eye<double>(1)) + abs(none.t()),
                          Reference::Zero(3, 3));
  check_assembled<double>(Sparse<double>(3, 0) * Sparse<double>(0, 2), Reference::Zero(3, 2));
  CHECK(Sparse<double>(2 * Sparse<double>(0, 4)).cols() == 4);
  S += eye();
  S *= S;
  check_assembled<double>(S, (s + Reference::Identity(3, 3)) * (s + Reference::Identity(3, 3)));
  check_assembled<cdouble>(S, reference_of(S));
  CHECK_ERROR(S = S + Sparse<double>(2, 2), ShapeError, "3×3", "2×2");
  CHECK_ERROR(S = exp(differences<double>(100'000)), ShapeError, "100000×100000", "dense");
  CHECK_ERROR(S = kron(eye<double>(100'000), differences<double>(100'000)), ShapeError, "limit");
  CHECK(S.rows() == 3);
  CHECK(Sparse<double>(2 * S.to(Device::cpu()) + eye()).device() == Device::cpu());
}

TEST_CASE_TEMPLATE("triplets in columns of the language", T, float, cdouble) {
  const Vector<Index> rows = randi(0, 30, 5000, Seed{1});
  const Vector<Index> cols = randi(0, 200, 5000, Seed{2}) % (arange<Index>(5000) < 3000);
  const Vector<T> values = randi(-4, 5, 5000, Seed{3});
  Reference expected = Reference::Zero(33, 200);
  const auto [i, j, v] = std::tuple{rows.to_host(), cols.to_host(), values.to_host()};
  for (std::size_t k = 0; k < i.size(); ++k) {
    expected(i[k], j[k]) += Wide(v[k]);
  }
  CHECK(agree(reference_of(Sparse<T>(33, 200, rows, cols, values)), expected));
  const auto k = arange<Index>(4);
  check_assembled<T>({4, 5, k.reversed(), k + 1, ones<T>(4)},
                     reference_of(pad(flipud(eye<T>(4)), 0, 0, 1, 0)));
  CHECK(Sparse<T>(2, 2, Vector<Index>(), Vector<Index>(), Vector<T>()).nonzeros() == 0);
  CHECK_ERROR(Sparse<T>(3, 9, k, k, ones<T>(4)), ShapeError, "entry 3", "(3, 3)", "3×9");
  CHECK_ERROR(Sparse<T>(9, 9, k, k - 1, ones<T>(4)), ShapeError, "entry 0", "(0, -1)");
  CHECK_ERROR(Sparse<T>(9, 9, k, k, ones<T>(3)), ShapeError, "4 rows", "3 values");
}

TEST_CASE("millions of repeats are summed accurately, and the same way each time") {
  constexpr Index n = 1 << 21;
  const std::vector<Index> zeros(n);
  const Vector<Index> at(zeros);
  const Vector<float> values = randu<float>(n, Seed{1});
  const float total = Sparse<float>(1, 1, at, at, values).at(0, 0);
  CHECK(total == doctest::Approx(sum(cast<double>(values)).value()).epsilon(2e-6));
  CHECK(Sparse<float>(1, 1, at, at, values).at(0, 0) == total);
  CHECK(Sparse<float>(1, 1, zeros, zeros, std::vector<float>(n, 1)).at(0, 0) == n);
}

TEST_CASE("a view of uneven rows needs no alignment") {
  const Reference a = uneven<float>(300, 700);
  std::vector<int> starts{0};
  std::vector<int> cols;
  std::vector<float> values{0};
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < a.cols(); ++j) {
      if (a(i, j) != Wide(0)) {
        cols.push_back(j);
        values.push_back(static_cast<float>(a(i, j).real()));
      }
    }
    starts.push_back(static_cast<int>(cols.size()));
  }
  const Ints own_starts(starts);
  const Ints own_cols(cols);
  const Vector<float> own_values(values);
  const auto view = csr_view(300, 700, own_starts.data(), own_cols.data(), own_values.data() + 1);
  const Matrix<float> X = randi(-3, 4, 700, 3, Seed{1});
  CHECK(agree(reference_of(view * X), a * reference_of(X)));
  CHECK(agree(reference_of(view * X.col(0)), a * reference_of(X.col(0))));
}

TEST_CASE("a view reads the user's values at each use") {
  const Ints starts{0, 2, 2, 4};
  const Ints cols{0, 2, 0, 1};
  Vector<double> values{1, 2, 3, 4};
  const auto view = csr_view(3, 3, starts.data(), cols.data(), values.data());
  const Sparse<double> copy = view;
  Vector<double> y(3);
  Matrix<double> Y(3, 2);
  const Graph products = capture([&] {
    y = view.t() * ones<double>(3);
    Y = view.t() * ones<double>(3, 2);
  });
  for (const double scale : {1, 10}) {
    values *= scale;
    products();
    CHECK(listed(y / scale) == std::vector<double>{4, 4, 2});
    CHECK(listed(Y.col(1)) == listed(y));
    CHECK(listed(view * ones<double>(3) / scale) == std::vector<double>{3, 0, 7});
    CHECK(Sparse<double>(view.t() * view).at(0, 0) == 10 * scale * scale);
  }
  CHECK(sum(copy).value() == 10);
  values.segment(0, 3) = sum(view, per_col);
  CHECK(listed(values) == std::vector<double>{40, 40, 20, 40});
}

TEST_CASE("a view's indices are checked") {
  const Vector<float> values(3);
  const auto view = [&](const Ints& starts, const Ints& cols) {
    return csr_view(2, 4, starts.data(), cols.data(), values.data()).rows();
  };
  CHECK(view({0, 2, 3}, {1, 3, 0}) == 2);
  CHECK(view({0, 0, 0}, {}) == 2);
  CHECK_ERROR(view({1, 2, 3}, {1, 3, 0}), ShapeError, "starts at 1");
  CHECK_ERROR(view({0, 3, 2}, {1, 2, 3}), ShapeError, "row 1", "starts at 3", "ends at 2");
  CHECK_ERROR(view({0, 2, -3}, {1, 2, 3}), ShapeError, "row 1", "-3");
  CHECK_ERROR(view({0, 2, 3}, {1, 4, 0}), ShapeError, "entry 1", "column 4", "2×4");
  CHECK_ERROR(view({0, 2, 3}, {1, 2, -1}), ShapeError, "entry 2", "column -1");
  CHECK_ERROR(view({0, 1, 3}, {1, 2, 2}), ShapeError, "row 1", "column 2 follows column 2");
}

}  // TEST_SUITE("assembly")
