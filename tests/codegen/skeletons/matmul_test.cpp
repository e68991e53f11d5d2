// The product kernels at small sizes. CTest forces each of them on in turn.
#include "support/accuracy.hpp"
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("matmul") {

namespace {

template <class D, class E>
Plan run_tiled(D&& destination, const E& e) {
  const Plan plan = run(destination, e);
  CHECK(is_tiled(plan));
  return plan;
}

template <class T>
Matrix<T> integers(Index rows, Index cols) {
  return matrix_of<T>(random_reference<T>(rows, cols));
}

template <Expression E>
Matrix<typename E::value_type> by_vendor(const E& e) {
  const Scope scope{Kernels::vendor};
  return e;
}

template <Expression A, Expression B>
bool are_same(const A& a, const B& b) {
  return all_of(a == b || (isnan(a) && isnan(b))).value();
}

struct Sizes {
  Index m;
  Index n;
  Index k;
};

// Around the edges of a unit, a chunk, a tile and a pair of tiles, and deep enough for slices.
constexpr std::array<Sizes, 7> sizes{{{2, 3, 2},
                                      {8, 8, 8},
                                      {64, 64, 64},
                                      {65, 63, 129},
                                      {128, 256, 72},
                                      {260, 257, 31},
                                      {4, 5, 4099}}};

}  // namespace

TEST_CASE_TEMPLATE("small integers are exact in every layout", T, float, cfloat) {
  if (!has_product_kernel()) {
    return;
  }
  const T alpha = coefficient<T>(2, -1);
  for (const auto& [m, n, k] : sizes) {
    for (const Fit fit : {Fit::tight, Fit::padded}) {
      for (const Layout of_a : layouts) {
        for (const Layout of_c : layouts) {
          INFO(m, "×", k, " by ", n);
          const TestMatrix<T> A(m, k, of_a, fit);
          const TestMatrix<T> B(n, k, col_major, fit);
          const TestMatrix<T> C(m, n, of_c, fit);
          run_tiled(C.view, alpha * A.view * B.view.h() - C.view);
          CHECK(C.holds(Wide(alpha) * (A.value() * B.value().adjoint()) - C.value()));
        }
      }
    }
  }
}

TEST_CASE("formulas on the factors and on the result are in the same step") {
  if (!has_product_kernel()) {
    return;
  }
  const Matrix<float> A = integers<float>(132, 50);
  const Matrix<float> B = integers<float>(50, 70);
  const Matrix<float> C = integers<float>(70, 132);
  const Vector<float> w = B.col(0);
  const Vector<float> b = A.col(0);
  const auto check_one_step = [](const auto& e) {
    Matrix<float> D;
    CHECK(run_tiled(D, e).steps().size() == 1);
    CHECK(are_same(D, by_vendor(e)));
  };
  check_one_step(sin(A * B) % C.t());
  check_one_step(C.t() + A * B + each_col(b));
  check_one_step(relu(A * B - each_row(C.col(0))));
  check_one_step(A * diagmat(w) * B);
  check_one_step(abs(A - each_col(b)) * (B % B + 1));
  // The zeros round a factor are not put through its formula.
  check_one_step((A + 1) * (1 / (2 * cast<float>(B > 0) - 1)));
}

TEST_CASE("the right side is read before the destination is written") {
  if (!has_product_kernel()) {
    return;
  }
  const Matrix<float> A = integers<float>(300, 300);
  const Matrix<float> B = integers<float>(300, 300);
  const auto check_in_place = [&](const auto& formula) {
    Matrix<float> C = B;
    run_tiled(C, formula(C));
    CHECK(are_same(C, by_vendor(formula(B))));
  };
  check_in_place([&](const auto& C) { return A * C + C; });
  check_in_place([&](const auto& C) { return A * B + C.t(); });
  check_in_place([&](const auto& C) { return A * A.t() - C; });
  check_in_place([&](const auto& C) { return A * B + each_col(C.col(7)); });
}

TEST_CASE_TEMPLATE("a symmetric result is computed once and mirrored", T, float, cfloat) {
  if (!has_product_kernel()) {
    return;
  }
  for (const auto& [n, k] : {std::pair<Index, Index>{33, 3000}, {300, 70}, {129, 1}}) {
    const TestMatrix<T> X(k, n);
    const Reference gram = X.value().adjoint() * X.value();
    const TestMatrix<T> G(n, n);
    run_tiled(G.view, X.view.h() * X.view + G.view);
    CHECK(G.holds(gram + G.value()));

    const TestMatrix<T> half(n, n);
    run(trimat(half.view, upper), X.view.h() * X.view);
    CHECK(half.holds(triangle_of(gram - half.value(), upper) + half.value()));

    const Matrix<T> Z = randn<T>(k, n);
    const Matrix<T> S = Z.h() * Z;
    CHECK(all_of(S == S.h()).value());
  }
}

TEST_CASE_TEMPLATE("a wrapped factor is read from its triangle", T, float, cfloat) {
  if (!has_product_kernel()) {
    return;
  }
  constexpr Index n = 330;
  const Reference a = random_reference<T>(n, n);
  const TestMatrix<T> B(n, 140);
  for (const Triangle triangle : triangles) {
    const auto check_from_both_sides = [&](const auto& A, const Reference& whole) {
      Matrix<T> C;
      run_tiled(C, A * B.view);
      CHECK(agree(reference_of(C), whole * B.value()));
      run_tiled(C, B.view.t() * A);
      CHECK(agree(reference_of(C), B.value().transpose() * whole));
    };
    const Half unit(a, Kind::unit, triangle);
    const Half hermitian(a, Kind::hermitian, triangle);
    check_from_both_sides(trimat(matrix_of<T>(unit.dense), triangle, unit_diag), unit.whole);
    check_from_both_sides(hermat(matrix_of<T>(hermitian.dense), triangle), hermitian.whole);
  }
}

TEST_CASE("the zeros of a triangle do not spread the other factor's NaN") {
  if (!has_product_kernel()) {
    return;
  }
  const Matrix<float> A = ones<float>(200, 200);
  Matrix<float> B = ones<float>(200, 40);
  B.set(150, 3, not_a_number);
  Matrix<float> C;
  run_tiled(C, trimat(A, lower) * B);
  CHECK(C.at(149, 3) == 150);
  CHECK(sum(cast<float>(isnan(C))).value() == 50);
}

TEST_CASE_TEMPLATE("the members of a batch are multiplied together", T, float, cfloat) {
  if (!has_product_kernel()) {
    return;
  }
  const auto drawn = [](Index rows, Index cols) -> Batch<T> {
    return cast<T>(floor(5 * randu<float>(5, rows, cols))) * coefficient<T>(1, 2);
  };
  const Batch<T> A = drawn(131, 70);
  const Batch<T> B = drawn(260, 70);
  Batch<T> C;
  Batch<T> D;
  run_tiled(C, A * B.h());
  run_tiled(D, A[2] * B.h());
  for (Index k = 0; k < A.count(); ++k) {
    CHECK(all_of(C[k] == by_vendor(A[k] * B[k].h())).value());
    CHECK(all_of(D[k] == by_vendor(A[2] * B[k].h())).value());
  }
}

TEST_CASE_TEMPLATE("a product of batches takes in formulas", T, float, float16) {
  if (!has_product_kernel()) {
    return;
  }
  for (const Index depth : {72, 35}) {
    const auto drawn = [](Index rows, Index cols) -> Batch<T> {
      return cast<T>(floor(3 * randu<float>(3, rows, cols)) - 1);
    };
    const Batch<T> A = drawn(136, depth);
    const Batch<T> B = drawn(270, depth);
    const Vector<T> b = cast<T>(arange<float>(136));
    Batch<T> C = drawn(136, 270);
    const Batch<T> old = C;
    Batch<T> D;
    run_tiled(C, relu(abs(A) * B.t() + each_col(b)) - C);
    run_tiled(D, 2 * (A[1] * B.t()).t() + roll(old, 1, 0).t());
    for (Index k = 0; k < A.count(); ++k) {
      CHECK(are_same(C[k], by_vendor(relu(abs(A[k]) * B[k].t() + each_col(b)) - old[k])));
      CHECK(are_same(D[k], by_vendor(2 * B[k] * A[1].t() + roll(old[k], 1, 0).t())));
    }
    CHECK(count_of(Routine::gemm, explain(C, softmax(2 * (A * B.t()), per_col))) == 1);
  }
}

TEST_CASE_TEMPLATE("16-bit factors are summed in float and rounded once", T, float16, bfloat16) {
  if (!has_product_kernel()) {
    return;
  }
  for (const auto& [m, n, k] : sizes) {
    for (const Layout of_a : layouts) {
      for (const Layout of_b : layouts) {
        INFO(m, "×", k, " by ", n);
        Matrix<T> A(m, k, of_a);
        Matrix<T> B(k, n, of_b);
        A = cast<T>(integers<float>(m, k));
        B = cast<T>(integers<float>(k, n));
        Matrix<T> C = cast<T>(integers<float>(m, n));
        const Matrix<double> exact = abs(cast<double>(A) * cast<double>(B)) + cast<double>(C);
        run_tiled(C, abs(A * B) + C);
        CHECK(all_of(C == eval(cast<T>(exact))).value());
      }
    }
  }
}

TEST_CASE("a permutation moves every float unchanged") {
  if (!has_product_kernel()) {
    return;
  }
  constexpr Index n = 200;
  const Matrix<float> identity = eye<float>(n);
  const Matrix<float> P = vstack(identity.block(7, 0, n - 7, n), identity.block(0, 0, 7, n));
  for (const auto& [name, A, B] : straining_factors(n, n, n)) {
    INFO(name);
    Matrix<float> C;
    run_tiled(C, P * A);
    CHECK(all_of(C == vstack(A.block(7, 0, n - 7, n), A.block(0, 0, 7, n))).value());
    run_tiled(C, B * identity);
    CHECK(all_of(C == B).value());
  }
  const Matrix<float> largest = std::numeric_limits<float>::max() * ones<float>(n, n);
  CHECK(all_of(P * largest == largest).value());
}

TEST_CASE("NaN and infinities come out where float arithmetic puts them") {
  if (!has_product_kernel()) {
    return;
  }
  for (const Index depth : {100, 5000}) {
    Matrix<float> A = integers<float>(300, depth);
    Matrix<float> B = integers<float>(depth, 270);
    A.set(5, 7, not_a_number);
    A.set(200, 99, infinity);
    A.set(200, 3, -infinity);
    B.set(64, 260, infinity);
    A.row(130).fill(0x1p127F);
    B = where(isinf(B), B, abs(B));
    for (const Precision precision : {Precision::full, Precision::split}) {
      const Matrix<float> expected = by_vendor(A * B);
      const Scope scope{precision};
      Matrix<float> C;
      run_tiled(C, A * B);
      CHECK(are_same(C, expected));
    }
  }
}

TEST_CASE("the error is within float's bound, and no larger than cuBLAS's") {
  if (!has_product_kernel()) {
    return;
  }
  for (const auto& [m, n, k] : {Sizes{1000, 1100, 160},
                                {1000, 1100, 300},
                                {1000, 1100, 2048},
                                {40, 41, 1 << 20},
                                {130, 131, 1 << 20}}) {
    for (const FloatFactors& factors : straining_factors(m, n, k)) {
      check_accuracy(factors);
    }
  }
}

TEST_CASE("every run gives the same bits, also in a graph") {
  if (!has_product_kernel()) {
    return;
  }
  for (const auto& [n, k] : {std::pair<Index, Index>{700, 500}, {70, 50000}}) {
    const Matrix<float> A = randn<float>(n, k);
    const Matrix<float> B = randn<float>(k, n);
    Matrix<float> first;
    run_tiled(first, A * B);
    Matrix<float> C(n, n);
    const Graph step = capture([&] { C = A * B; });
    for (int round = 0; round < 5; ++round) {
      C.fill(0);
      step();
      CHECK(all_of(C == first).value());
      CHECK(all_of(eval(A * B) == first).value());
    }
  }
}

}  // TEST_SUITE("matmul")
