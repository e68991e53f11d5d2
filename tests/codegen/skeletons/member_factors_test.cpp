// The decompositions of a batch's members, on LAPACK's kinds of matrix and to its measures. On a
// GPU the sizes cross from a thread for each member to a team, to a block and to the vendor.
#include "support/spectra.hpp"

#include <ranges>
#include <span>

using namespace lazuli;
using namespace support;

TEST_SUITE("member_factors") {

namespace {

using Members = std::vector<Reference>;
using Sizes = std::pair<Index, Index>;

template <class T>
Batch<T> batch_of(const Members& members) {
  Batch<T> batch(std::ssize(members), members.front().rows(), members.front().cols(), row_major,
                 Device::cpu());
  for (const Scope scope{Device::cpu()};
       const Index k : std::views::iota(Index{0}, batch.count())) {
    batch[k] = matrix_of<T>(members[k]);
  }
  return batch.to(default_device());
}

template <class T>
Members members_of(const Batch<T>& batch) {
  const std::vector<T> elements = batch.to_host();
  Members members(batch.count(), Reference(batch.rows(), batch.cols()));
  for (Index k = 0; k < batch.count(); ++k) {
    std::copy_n(elements.begin() + k * members[k].size(), members[k].size(), members[k].data());
  }
  return members;
}

// Graded, clustered and repeated singular values down to `least`, at three scales.
template <class T>
Members kinds_of(Index rows, Index cols, long double least) {
  const Scope scope{Device::cpu()};
  Members members;
  for (const auto& values : spectra_down_to(least, std::min(rows, cols))) {
    const Reference a = with_singular_values<T>(values, rows, cols);
    for (const long double scale : scales_of<T>()) {
      members.push_back(reference_of(matrix_of<T>((scale > 1 ? scale / 64 : scale) * a)));
    }
  }
  return members;
}

// The same, and some of lower rank.
template <class T>
Members any_kinds_of(Index rows, Index cols) {
  Members members = kinds_of<T>(rows, cols, 10 * epsilon<T>);
  members.insert(members.end(), {Reference::Zero(rows, cols), Reference::Ones(rows, cols),
                                 Reference::Identity(rows, cols), fractions<T>(rows, cols)});
  members.back().lazy().col(cols / 2).setZero();
  return members;
}

Reference hermitian_from_lower(const Reference& a) {
  Reference whole = triangle_of(a, lower) + triangle_of(a, lower).adjoint();
  whole.lazy().diagonal() = a.lazy().diagonal().real().cast<Wide>();
  return whole;
}

auto real_parts(const Reference& column) {
  return std::span(column.data(), column.size()) |
         std::views::transform([](Wide x) { return x.real(); });
}

// Each size is a kernel of its own.
template <class Size>
std::vector<Size> sizes_to_try(std::vector<Size> everywhere, const std::vector<Size>& on_a_gpu) {
  if (default_device().is_gpu()) {
    everywhere.insert(everywhere.end(), on_a_gpu.begin(), on_a_gpu.end());
  }
  return everywhere;
}

}  // namespace

TEST_CASE_TEMPLATE("solve, inv, lu and det", T, ALL_ELEMENT_TYPES) {
  for (const Index n : sizes_to_try<Index>({3, 12}, {1, 7, 21, 33, 129})) {
    CAPTURE(n);
    Members a = kinds_of<T>(n, n, std::sqrt(epsilon<T>));
    a.push_back(general<T>(n, n));
    a.back().lazy().diagonal().head(n - 1).setZero();
    a.push_back(fractions<T>(n, n));
    Members b;
    for (const Reference& each : a) {
      b.push_back(each * fractions<T>(n, 2));
    }
    const Batch<T> A = batch_of<T>(a);
    const Batch<T> X = eval(solve(A, batch_of<T>(b))).to(Device::cpu());
    const Batch<T> inverses = eval(inv(A)).to(Device::cpu());
    const BatchLu<T> factors = lu(A);
    const Members L = members_of<T>(factors.L());
    const Members U = members_of<T>(factors.U());
    const Members P = members_of<T>(factors.P());
    const Reference logs = reference_of(logdet(A));
    for (Index k = 0; k < A.count(); ++k) {
      CAPTURE(k);
      CHECK(residual_ratio(a[k], X[k], b[k]) < pass_mark);
      if (k % 3 == 0 || k > 12) {  // the inverses of the others are out of range
        CHECK(residual_ratio(a[k], inverses[k], Reference::Identity(n, n)) < pass_mark);
      }
      CHECK(rebuilding_ratio<T>(L[k] * U[k], P[k] * a[k]) < pass_mark);
      const long double expected = U[k].lazy().diagonal().array().abs().log().sum();
      CHECK(std::abs(logs(k, 0) - expected) <= 1e-5 * (1 + std::abs(expected)));
    }
  }
}

TEST_CASE_TEMPLATE("determinants have their signs, and a kept LU solves", T, float, cdouble) {
  for (const Index n : sizes_to_try<Index>({5}, {40, 130})) {
    const Members a{0.125L * general<T>(n, n), 0.125L * general<T>(n, n).transpose(),
                    Reference::Zero(n, n)};
    const Batch<T> A = batch_of<T>(a);
    const Reference signs = reference_of(det(A / each_member(exp(max(logdet(A), -50) / n))));
    CHECK(std::abs(signs(0, 0) - determinant_of(a[0]) / std::abs(determinant_of(a[0]))) < 1e-3);
    CHECK(det(A).at(2) == T{});
    const Reference rconds = reference_of(lu(A).rcond());
    CHECK(std::abs(rconds(1, 0) * one_norm(a[1]) * one_norm(inverse_of(a[1])) - 1.0L) < 1e-3);
    CHECK(rconds(2, 0) == Wide(0));
    const Reference b = fractions<T>(n, 1);
    const Batch<T> X = lu(batch_of<T>({a[0], a[1]})).solve(matrix_of<T>(b));
    CHECK(residual_ratio(a[1], X[1], b) < pass_mark);
  }
}

TEST_CASE_TEMPLATE("chol", T, ALL_ELEMENT_TYPES) {
  for (const Index n : sizes_to_try<Index>({4}, {13, 50, 130})) {
    CAPTURE(n);
    Members a;
    for (const Reference& root : kinds_of<T>(n, n, std::pow(epsilon<T>, 0.25L))) {
      a.push_back(1 / one_norm(root) * root * root.adjoint());
    }
    const BatchCholesky<T> factors = chol(batch_of<T>(a));
    const Members L = members_of<T>(factors.L());
    const Batch<T> X = eval(factors.solve(batch_of<T>(a))).to(Device::cpu());
    for (Index k = 0; k < X.count(); ++k) {
      CHECK(rebuilding_ratio<T>(L[k] * L[k].adjoint(), a[k]) < pass_mark);
      CHECK(residual_ratio(a[k], X[k], a[k]) < pass_mark);
    }
    CHECK(std::abs(factors.rcond().at(0) * one_norm(a[0]) * one_norm(inverse_of(a[0])) - 1) < 0.02);
  }
}

TEST_CASE_TEMPLATE("qr", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : sizes_to_try<Sizes>({{7, 4}, {2, 5}}, {{1, 1}, {32, 32}, {70, 45}})) {
    CAPTURE(m);
    const Members a = any_kinds_of<T>(m, n);
    const BatchQr<T> factors = qr(batch_of<T>(a));
    const Members q = members_of<T>(factors.Q());
    const Members r = members_of<T>(factors.R());
    for (Index k = 0; k < std::ssize(a); ++k) {
      CAPTURE(k);
      CHECK(agree(r[k], triangle_of(r[k], upper)));
      CHECK(rebuilding_ratio<T>(q[k] * r[k], a[k]) < pass_mark);
      CHECK(orthogonality_ratio<T>(q[k]) < pass_mark);
    }
  }
}

TEST_CASE("a kept QR fits, and refuses a member of lower rank") {
  Members a{general<float>(9, 4), fractions<float>(9, 4)};
  const Reference b = fractions<float>(9, 1);
  const Batch<float> X = qr(batch_of<float>(a)).solve(matrix_of<float>(b));
  CHECK(error_ratio(X[0], inverse_of(a[0]) * b) < pass_mark);
  a[1].lazy().col(3) = a[1].col(0) - 3.0L * a[1].col(1);
  CHECK_ERROR(eval(qr(batch_of<float>(a)).solve(matrix_of<float>(b))), NumericalError, "member 1 ",
              "singular");
}

TEST_CASE_TEMPLATE("eigh", T, ALL_ELEMENT_TYPES) {
  for (const Index n : sizes_to_try<Index>({3, 11}, {1, 8, 32, 40, 64, 70, 111})) {
    CAPTURE(n);
    Members a = any_kinds_of<T>(n, n);
    for (const auto& values : spectra_down_to(10 * epsilon<T>, n)) {
      const Reference q = orthonormal(n, n, detail::is_complex_v<T>);
      a.push_back(q * diagonal_of(column_of(values)) * q.adjoint());
    }
    const Batch<T> A = batch_of<T>(a);
    const auto [values, vectors] = eigh(A);
    const Members w = members_of(values);
    const Members v = members_of(vectors);
    const Members alone = members_of(eigvalsh(A));
    for (Index k = 0; k < A.count(); ++k) {
      CAPTURE(k);
      CHECK(rebuilding_ratio<T>(v[k] * diagonal_of(w[k]) * v[k].adjoint(),
                                hermitian_from_lower(a[k])) < pass_mark);
      CHECK(orthogonality_ratio<T>(v[k]) < pass_mark);
      CHECK(std::ranges::is_sorted(real_parts(w[k])));
      CHECK(rebuilding_ratio<T>(alone[k], w[k]) < pass_mark);
    }
  }
}

TEST_CASE_TEMPLATE("svd", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : sizes_to_try<Sizes>({{3, 3}, {5, 9}}, {{1, 1},
                                                                   {20, 2},
                                                                   {32, 32},
                                                                   {50, 37},
                                                                   {67, 67},
                                                                   {100, 128},
                                                                   {300, 6},
                                                                   {4000, 3},
                                                                   {130, 129}})) {
    CAPTURE(m);
    const Members a = any_kinds_of<T>(m, n);
    const Batch<T> A = batch_of<T>(a);
    const auto [U, s, V] = svd(A);
    const Members u = members_of(U);
    const Members w = members_of(s);
    const Members v = members_of(V);
    const Members alone = members_of(svdvals(A));
    for (Index k = 0; k < A.count(); ++k) {
      CAPTURE(k);
      CHECK(rebuilding_ratio<T>(u[k] * diagonal_of(w[k]) * v[k].adjoint(), a[k]) < pass_mark);
      CHECK(orthogonality_ratio<T>(u[k]) < pass_mark);
      CHECK(orthogonality_ratio<T>(v[k]) < pass_mark);
      CHECK(std::ranges::is_sorted(real_parts(w[k]), std::greater{}));
      CHECK(rebuilding_ratio<T>(alone[k], w[k]) < pass_mark);
    }
  }
}

TEST_CASE_TEMPLATE("many large members take narrower teams than a few do", T, float, cdouble) {
  const Index count = default_device().is_gpu() ? 300 : 3;
  for (const Index n : {31, 33, 50, 64}) {
    CAPTURE(n);
    const Batch<T> A = randn<T>(count, n, n, Seed{1});
    const Batch<T> H = A + A.h();
    const auto is_near = [&](const Batch<T>& found, const Batch<T>& wanted) {
      const auto limit = static_cast<double>(pass_mark * epsilon<T> * n);
      return max(norm(found - wanted) / norm(wanted)).value() < limit;
    };
    const Batch<T> identity = 0 * A + eye();
    const auto pivoted = lu(A);
    CHECK(is_near(pivoted.L() * pivoted.U(), pivoted.P() * A));
    const auto reflected = qr(A);
    CHECK(is_near(reflected.Q() * reflected.R(), A));
    CHECK(is_near(reflected.Q().h() * reflected.Q(), identity));
    const Batch<T> S = H + 8 * n * identity;
    const auto roots = chol(S);
    CHECK(is_near(roots.L() * roots.U(), S));
    CHECK(is_near(S * solve(S, A), A));
    const auto [values, vectors] = eigh(H);
    CHECK(is_near((vectors % each_row(values)) * vectors.h(), H));
    const auto [U, s, V] = svd(A);
    CHECK(is_near((U % each_row(s)) * V.h(), A));
    CHECK(is_near(U.h() * U, identity));
  }
}

// A GPU starts from rough vectors, which are hardest to tell apart in these.
TEST_CASE_TEMPLATE("spectra that come in close pairs, and in clusters of every width", T, float,
                   cdouble) {
  constexpr Index n = 61;
  const auto wilkinson = [](Index i, Index j) {
    return Wide(i == j ? std::abs(i - n / 2) : Index{std::abs(i - j) == 1});
  };
  Members a{Reference::NullaryExpr(n, n, wilkinson)};
  const Reference q = orthonormal(n, n, detail::is_complex_v<T>);
  for (int exponent = 1 - std::numeric_limits<detail::Real<T>>::digits; exponent < 0;
       exponent += 3) {
    const long double width = std::ldexp(1.0L, exponent);
    const auto value = [&](Index i, Index /*j*/) { return Wide(i % 3 - 1 + width * i / n); };
    a.push_back(reference_of(
        matrix_of<T>(q * diagonal_of(Reference::NullaryExpr(n, 1, value)) * q.adjoint())));
  }
  const auto [values, vectors] = eigh(batch_of<T>(a));
  const auto [U, s, V] = svd(batch_of<T>(a));
  const auto check = [&](const Members& left, const Members& middle, const Members& right) {
    for (std::size_t k = 0; k < a.size(); ++k) {
      CAPTURE(k);
      CHECK(rebuilding_ratio<T>(left[k] * diagonal_of(middle[k]) * right[k].adjoint(), a[k]) <
            pass_mark);
      CHECK(orthogonality_ratio<T>(left[k]) < pass_mark);
      CHECK(orthogonality_ratio<T>(right[k]) < pass_mark);
    }
  };
  check(members_of(vectors), members_of(values), members_of(vectors));
  check(members_of(U), members_of(s), members_of(V));
}

TEST_CASE_TEMPLATE("members whose Gram matrices leave the range", T, float, double) {
  constexpr Index n = 64;
  constexpr int top = std::numeric_limits<T>::max_exponent;
  const Batch<T> A = randu<T>(3, n, n, Seed{1});
  const Batch<T> wanted = svdvals(A);
  for (const int exponent : {top / 2 - 2, top * 3 / 5, -top * 3 / 5}) {
    const T scale = std::ldexp(T{1}, exponent);
    const Batch<T> found = svdvals(eval(scale * A));
    CHECK(max(norm(found / scale - wanted) / norm(wanted)).value() < pass_mark * epsilon<T>);
  }
}

TEST_CASE("a member that is not finite is named") {
  for (const Index n : sizes_to_try<Index>({3}, {40, 130})) {
    CAPTURE(n);
    Batch<float> A = randu<float>(50, n, n, Seed{1}) + n * eye();
    A[37].set(2, 0, not_a_number);
    CHECK_ERROR(lu(A), NumericalError, "[lu]", "member 37 ", "non-finite");
    CHECK_ERROR(qr(A), NumericalError, "[qr]", "member 37 ", "non-finite");
    CHECK_ERROR(eigh(A), NumericalError, "[eigh]", "member 37 ", "non-finite");
    CHECK_ERROR(svd(A), NumericalError, "[svd]", "member 37 ", "non-finite");
    CHECK(all_of(all_of(isfinite(eigh(A.t()).vectors))).value());
  }
}

TEST_CASE("no members, empty members, and shapes that are refused") {
  CHECK(svd(Batch<float>(0, 3, 2)).U.size() == 0);
  CHECK(eigh(Batch<float>(4, 0, 0)).values.count() == 4);
  CHECK(qr(Batch<float>(2, 3, 0)).Q().rows() == 3);
  CHECK(listed(det(Batch<float>(2, 0, 0))) == std::vector<float>{1, 1});
  CHECK_ERROR(eigh(Batch<float>(2, 3, 4)), ShapeError, "[eigh]", "not square");
  CHECK_ERROR(lu(Batch<float>(2, 3, 4)), ShapeError, "[lu]", "not square");
  CHECK_ERROR(det(Batch<float>(2, 3, 4)), ShapeError, "not square");
}

TEST_CASE("large spectra start from rough vectors") {
  const Scope scope{Device::cpu()};
  const Batch<cfloat> A(4, 70, 70);
  const Plan plan = explain(capture([&] { static_cast<void>(svd(A)); }), Target::cuda);
  CHECK(count_of(Routine::svd, plan) == 2);
  check_kernels_compile(plan);
}

TEST_CASE("the formulas round a small solve share its kernel") {
  const Batch<float> F = randn<float>(100, 24, 24, Seed{1});
  const Plan plan = explain(Batch<float>(), 2 * solve(F + 9 * eye(), F.col(0)) - 1, Target::cuda);
  CHECK(routines_of(plan) == Routines{Routine::batch});
  CHECK(plan.temporary_bytes() == 0);
  check_kernels_compile(plan);
}

}  // TEST_SUITE("member_factors")
