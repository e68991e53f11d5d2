// Sparse
#include "support/sparse.hpp"

#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("sparse") {

namespace {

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

TEST_CASE_TEMPLATE("many columns, in any layout and alignment", T, float, cdouble) {
  for (const Reference& a :
       {scattered<T>(300, 200, 41), scattered<T>(70, 90, 5), uneven<T>(300, 700),
        scattered<T>(130, 1300, 2), scattered<T>(9, 400, 3)}) {
    const Sparse<T> S = sparse_of<T>(a);
    for (const auto& [columns, from, to, fit] : {std::tuple{2, row_major, row_major, Fit::tight},
                                                 {7, row_major, row_major, Fit::tight},
                                                 {9, col_major, col_major, Fit::padded},
                                                 {12, row_major, col_major, Fit::tight},
                                                 {32, row_major, row_major, Fit::tight},
                                                 {37, row_major, row_major, Fit::padded}}) {
      INFO(a.rows(), " ", columns);
      const TestMatrix<T> x(a.cols(), columns, from, fit);
      const TestMatrix<T> y(a.rows(), columns, to, fit);
      run(y.view, 2 * conj(S) * x.view - y.view);
      CHECK(y.holds(2.0L * a.conjugate() * x.value() - y.value()));
    }
  }
}

TEST_CASE_TEMPLATE("a large one times many columns", T, float, cdouble) {
  const Sparse<T> arrows = kron(eye<T>(60), sparse_of<T>(uneven<T>(300, 700)));
  const Sparse<T> blocks = kron(eye<T>(90), sparse_of<T>(scattered<T>(50, 90, 2)));
  for (const auto& [S, columns, layout] : {std::tuple{arrows, 6, row_major},
                                           {arrows, 101, col_major},
                                           {arrows, 128, row_major},
                                           {blocks, 7, row_major},
                                           {blocks, 70, col_major}}) {
    INFO(S.rows(), " ", columns);
    Matrix<T> X(S.cols(), columns, layout);
    X = randi(-3, 4, S.cols(), columns, Seed{1});
    Matrix<T> Y(S.rows(), columns, layout);
    Y = 1;
    run(Y, 2 * S * X - Y);
    const Scope scope{Kernels::vendor};
    CHECK(all_of(Y == 2 * S * X - 1));
  }
}

TEST_CASE_TEMPLATE("long rows gather from a copy whose rows are padded", T, float, cfloat) {
  const Sparse<T> block = Matrix<T>(randi(1, 4, 100, 120, Seed{2}));
  const Sparse<T> S = kron(eye<T>(60), block);
  for (const auto& [columns, layout] : {std::pair{17, row_major}, {35, col_major}}) {
    Matrix<T> X(S.cols(), columns, layout);
    X = randi(-3, 4, S.cols(), columns, Seed{1});
    Matrix<T> Y(S.rows(), columns, layout);
    Y = 1;
    CHECK(explain(Y, S * X, Target::cuda).steps().size() > 2);
    run(Y, 2 * S * X - Y);
    const Scope scope{Kernels::vendor};
    CHECK(all_of(Y == 2 * S * X - 1));
  }
}

TEST_CASE_TEMPLATE("several warps share each of a few long rows", T, float, cdouble) {
  const Index many = default_device().is_gpu() ? 2500 : 20;
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>{7, 500}, {3, 1000}, {33, 4100}, {many, 3001}}) {
    INFO(rows, " ", cols);
    const Matrix<T> A = randi(-3, 4, rows, cols, Seed{1});
    const Sparse<T> S = A;
    const Vector<T> x = randi(-3, 4, cols, Seed{2});
    const Vector<T> y = A * x;
    CHECK(all_of(S * x == y));
    CHECK(sum(S * x).value() == sum(y).value());
    CHECK(all_of(argmax(real(S), per_row) == argmax(real(A), per_row)));
    CHECK(all_of(round(pow(norm(S, per_row), 2)) == sum(pow(real(A), 2), per_row)));
    check_kernels_compile(explain(y, var(S, per_row) + argmax(real(S), per_row), Target::cuda));
  }
}

TEST_CASE("a warp takes many tiles of a large uneven matrix") {
  const Sparse<float> arrow = sparse_of<float>(uneven<float>(300, 700));
  const Index copies = (default_device().is_gpu() ? 1 << 26 : 1 << 16) / arrow.nonzeros() + 1;
  const Sparse<float> S = kron(eye<float>(copies), arrow);
  const Vector<float> x = randi(-3, 4, 700, Seed{1});
  const auto repeated = [&](const Vector<float>& v) { return eval(kron(ones<float>(copies), v)); };
  CHECK(all_of(S * repeated(x) == repeated(Matrix<float>(arrow) * x)));
  CHECK(all_of(sum(abs(S), per_row) == repeated(sum(abs(Matrix<float>(arrow)), per_row))));
}

TEST_CASE("the loops that follow a product with a vector share its kernel") {
  for (const Reference& a : {scattered<double>(700, 700, 131), uneven<double>(700, 700)}) {
    const Sparse<double> S = sparse_of<double>(a);
    const TestVector<double> x(700);
    Vector<double> y(700);
    CHECK(routines_of(run(y, abs(S * x.view) % x.view + 1)) == Routines{Routine::csrmv});
    CHECK(routines_of(explain(y, x.view - S * x.view, Target::cuda)) == Routines{Routine::csrmv});
    const Reference product = a * x.value();
    CHECK(agree(reference_of(y - 1), product.cwiseAbs().cast<Wide>().cwiseProduct(x.value())));

    Scalar<double> s;
    const auto both = [&](const auto& use) {
      return use(assign(y, S * x.view), assign(s, 2 * dot(x.view, y)));
    };
    const Plan plan = both([](const auto&... all) { return explain(Target::cuda, all...); });
    check_kernels_compile(plan);
    CHECK(routines_of(plan) == Routines{Routine::csrmv});
    both([](const auto&... all) { fuse(all...); });
    CHECK(agree(reference_of(y), product));
    CHECK(Wide(s.value()) == 2.0L * x.value().cwiseProduct(product).sum());
    CHECK(run(s, dot(x.view, S * x.view)).temporary_bytes() == 0);
    // Other rows still read the vector, so it is not written until they are done.
    run(x.view, abs(S * x.view));
    CHECK(x.holds(product.cwiseAbs().cast<Wide>()));
  }
}

TEST_CASE("rows of a million entries are shared out, among a million that are empty") {
  constexpr Index n = 1 << 20;
  const auto k = arange<Index>(3 * n);
  const Sparse<float> S(n, n, mod(k, 3) * (n / 2 - 1), mod(k, n), ones<float>(3 * n));
  const Vector<float> x = mod(arange<Index>(n), 4);
  const Vector<float> rows = mod(arange<Index>(n), n / 2 - 1) == 0;
  CHECK(all_of(S * x == 1.5F * n * rows));
  CHECK(dot(rows, S * x).value() == 4.5F * n);
  CHECK(all_of(S * repmat(x, 1, 8) == each_col(1.5F * n * rows)));
  CHECK(all_of(S.t() * rows == 3));
}

TEST_CASE("cuSPARSE runs where it is asked for") {
  const Vector<float> x(400);
  const Sparse<float> even = differences(400);
  CHECK(provider_for(even * x) == "generated kernel");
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
