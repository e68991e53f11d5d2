// Matrices so large that a GPU cuts their factorisations and substitutions in halves.
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("halves") {

TEST_CASE("most of a large factorisation or substitution is products") {
  constexpr Index n = 8300;
  const Matrix<float> G = randn<float>(n, n, Seed{1});
  Matrix<float> S = G * G.t() / n + 0.001F * eye();
  const Matrix<float> L = chol(S).L();
  const auto is_near = [](const Matrix<double>& error, double size) {
    return norm(error).value() < pass_mark * epsilon<float> * size;
  };
  CHECK(is_near(cast<double>(L) * cast<double>(L).t() - cast<double>(S), norm(S).value()));
  for (const Layout layout : layouts) {
    Matrix<float> X(n, 1100, layout);
    const auto B = G.block(0, 0, n, 1100);
    X = solve(trimat(L, lower), B);
    CHECK(is_near(cast<double>(L) * cast<double>(X) - cast<double>(B),
                  (norm(L) * norm(X)).value() / std::sqrt(n)));
    X = (B.t() * inv(trimat(L, lower))).t();
    CHECK(is_near(cast<double>(L).t() * cast<double>(X) - cast<double>(B),
                  (norm(L) * norm(X)).value() / std::sqrt(n)));
  }
  S.set(6000, 6000, -1);
  CHECK_ERROR(chol(S), NumericalError, "not positive definite", "6001×6001");
}

}  // TEST_SUITE("halves")
