// Sparse
#include "support/wrappers.hpp"

#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("sparse") {

namespace {

// About one element in `one_in`, and all of the first `full` rows and columns.
template <class T>
Reference scattered(Index rows, Index cols, Index one_in, Index full = 0) {
  const Reference a = random_reference<T>(rows, cols);
  return Reference::NullaryExpr(rows, cols, [&](Index i, Index j) {
    return std::min(i, j) < full || (i * 31 + j * 17 + i * j) % one_in == 0 ? a(i, j) : Wide(0);
  });
}

// From the last element to the first.
template <class T>
Sparse<T> sparse_of(const Reference& a) {
  std::vector<Index> rows;
  std::vector<Index> cols;
  std::vector<T> values;
  for (Index k = a.size(); k-- > 0;) {
    if (a(k) != Wide(0)) {
      rows.push_back(k % a.rows());
      cols.push_back(k / a.rows());
      values.push_back(detail::narrow<T>(cdouble(a(k))));
    }
  }
  return {a.rows(), a.cols(), rows, cols, values};
}

// The second differences of n points.
Sparse<float> differences(Index n) {
  std::vector<int> rows;
  std::vector<int> cols;
  std::vector<float> values;
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(i - 1, 0); j <= i + 1 && j < n; ++j) {
      rows.push_back(i);
      cols.push_back(j);
      values.push_back(i == j ? 2 : -1);
    }
  }
  return {n, n, rows, cols, values};
}

std::string provider_for(const auto& product) {
  const auto steps = explain(Vector<cfloat>(), product, Target::cuda).steps();
  return std::ranges::find(steps, Routine::csrmv, &Step::routine)->provider;
}

}  // namespace

TEST_CASE_TEMPLATE("a sparse matrix is a factor and an operand", T, ALL_ELEMENT_TYPES) {
  for (const Reference& a :
       {scattered<T>(90, 70, 23), scattered<T>(42, 300, 2), Reference(Reference::Zero(4, 2))}) {
    INFO(a.rows(), " ", a.cols());
    const Sparse<T> S = sparse_of<T>(a);
    check_as_factor(S, a, Routine::csrmv);
    check_as_operand(S, a);
  }
}

TEST_CASE_TEMPLATE("so is one with a long row and a long column", T, double, cfloat) {
  const Reference a = scattered<T>(401, 400, 211, 1);
  const Sparse<T> S = sparse_of<T>(a);
  for (const Index inc : {1, -2}) {
    const TestVector<T> x(401, inc);
    const TestVector<T> y(400, inc);
    run(y.view, 2 * S.h() * x.view - y.view);
    CHECK(y.holds(2.0L * a.adjoint() * x.value() - y.value()));
    x.view.fill(not_a_number);
    run(x.view, S * y.view);
    CHECK(x.holds(a * reference_of(y.view)));
  }
  const TestMatrix<T> b(3, 401);
  CHECK(agree(reference_of(b.view * S), b.value() * a));
  CHECK(agree(reference_of(S.t() * b.view.t()), (b.value() * a).transpose()));
}

TEST_CASE("triplets come in any order, and repeats are summed") {
  const Sparse<double> S(2, 3, {1, 0, 1, 0, 1}, {2, 1, 0, 1, 2}, {1, 2, 3, 4, -1});
  CHECK(listed(S) == std::vector<double>{0, 6, 0, 3, 0, 0});
  CHECK(S.nonzeros() == 3);
  CHECK(S.at(1, 0) == 3);
  CHECK(listed(S * Vector<cdouble>{{0, 1}, 1, 1}) == std::vector<cdouble>{6, {0, 3}});
  CHECK(listed(S * S.t()) == std::vector<double>{36, 0, 0, 9});
  CHECK(listed(S.to(Device::cpu()).to(default_device()).t()) == listed(S.t()));
  CHECK(Sparse<float>().size() == 0);
  CHECK(listed(Sparse<float>(2, 0) * Vector<float>()) == std::vector<float>{0, 0});
}

TEST_CASE("bad triplets are refused with their numbers") {
  using S = Sparse<float>;
  CHECK_ERROR(S(2, 3, {0, 2}, {0, 1}, {1, 1}), ShapeError, "entry 1", "(2, 1)", "2×3");
  CHECK_ERROR(S(2, 3, {0}, {-1}, {1}), ShapeError, "entry 0", "(0, -1)");
  CHECK_ERROR(S(2, 3, {0, 1}, {0}, {1, 1}), ShapeError, "2 rows", "1 columns", "2 values");
  CHECK_ERROR(S(-2, 3), ShapeError, "negative");
  CHECK_ERROR(S(Index{1} << 31, 3), ShapeError, "2147483648×3", "limit");
  CHECK_ERROR(S(2, 3) * Vector<float>(2), ShapeError, "2×3", "2×1");
}

TEST_CASE("rows of like length take our kernel, and others cuSPARSE") {
  const Vector<float> x(400);
  const Sparse<float> even = differences(400);
  CHECK(provider_for(even * x) == "generated kernel");
  const Sparse<float> arrow = sparse_of<float>(scattered<float>(400, 400, 211, 1));
  CHECK(provider_for(arrow.t() * x) == "cusparseSpMV");
  CHECK(provider_for(sparse_of<cfloat>(scattered<cfloat>(400, 400, 211, 1)).h() * x) ==
        "cusparseSpMV");
  const Scope scope{Kernels::vendor};
  CHECK(provider_for(even * x) == "cusparseSpMV");
  CHECK(listed(Sparse<float>(1, 2, {0, 0}, {0, 1}, {2, 3}) * Vector<cfloat>{{0, 1}, 1}) ==
        std::vector<cfloat>{{3, 2}});
}

TEST_CASE("a large one is never dense, in chains, sums and parts") {
  constexpr Index n = 1 << 20;
  const Sparse<float> S = differences(n);
  const Vector<float> x = ones<float>(n);
  Vector<float> y;
  const auto first = [&](const auto& e) {
    CHECK(run(y, e).temporary_bytes() <= 3 * Index{sizeof(float)} * n);
    return y.at(0);
  };
  CHECK(first(S.t() * S * x) == 2);
  CHECK(first(inv(diagmat(S.diag())) * S * x) == 0.5F);
  CHECK(first((S + 3 * eye()) * x) == 4);
  CHECK(first(S.row(1).t()) == -1);
  CHECK((x.t() * S * x).value() == 2);
  CHECK(first(sum(S, per_row)) == 1);
  CHECK(sum(S).value() == 2);
  CHECK(norm(S).value() == doctest::Approx(std::sqrt(6.0 * n - 2)));
  CHECK(norm(Sparse<float>(n, n)).value() == 0);
  y = x;
  CHECK(first(S * y - y) == 0);
}

TEST_CASE("the transposed product gives the same bits each time, from any thread") {
  const Reference a = scattered<float>(500, 300, 7, 1).cwiseProduct(fractions<float>(500, 300));
  const Vector<float> x = randn<float>(500);
  for (const Kernels kernels : kernel_choices) {
    const Sparse<float> S = sparse_of<float>(a);
    std::array<std::vector<float>, 4> results;
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::vector<float>& result : results) {
      threads.emplace_back([&] {
        const Scope scope{kernels};
        result = (S.t() * x).to_host();
      });
    }
    threads.clear();
    CHECK(results.front().size() == 300);
    CHECK(std::ranges::count(results, results.front()) == 4);
  }
}

TEST_CASE("a capture keeps the matrix, and transposes it before the first replay") {
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    Vector<float> x{1, 1};
    const Graph step =
        capture([&] { x = 2 * Sparse<float>(2, 2, {0, 0, 1}, {0, 1, 1}, {1, 2, 3}).t() * x + x; });
    step();
    step();
    CHECK(listed(x) == std::vector<float>{9, 89});
  }
}

}  // TEST_SUITE("sparse")
