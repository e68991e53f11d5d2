// Decompositions and iterative solvers of split arrays.
#include "ranks.hpp"

#include <chrono>
#include <thread>

namespace ranks {

TEST_CASE("tall matrices") {
  // A rank may have fewer rows than there are columns, or none. A GPU has its own QR for the first.
  for (const Index n : {1403, 23, 7, 4}) {
    CAPTURE(n);
    const Data whole(n, default_device());
    const Data split(n, group().split());
    CHECK(agree(solve(split.X, split.y), solve(whole.X, whole.y)));
    CHECK(agree(solve(split.X, std::complex(1.0, 2.0) * split.Y),
                solve(whole.X, std::complex(1.0, 2.0) * whole.Y)));
    CHECK(agree(lstsq(split.X, split.Y), lstsq(whole.X, whole.Y)));
    const Qr<double> factors = qr(split.X);
    const Matrix<double> Q = factors.Q();
    CHECK(is_split(Q) == (group().size() > 1));
    CHECK(agree(Q * factors.R(), whole.X));
    CHECK(agree(Q.t() * Q, eye<double>(4)));
    CHECK(agree(factors.solve(split.y), solve(whole.X, whole.y)));
    const auto [U, s, V] = svd(split.X);
    CHECK(is_split(U) == (group().size() > 1));
    CHECK(agree(U * diagmat(s) * V.t(), whole.X));
    CHECK(agree(U.t() * U, eye<double>(4)));
    CHECK(agree(svdvals(split.X), svdvals(whole.X)));
  }
}

TEST_CASE("other functions that compute at once") {
  const Data whole(23, default_device());
  const Data split(23, group().split());
  CHECK(agree(cov(split.X), cov(whole.X)));
  CHECK(agree(find(split.y > 0.5), find(whole.y > 0.5)));
  CHECK(agree(expm(split.A), expm(whole.A)));
  CHECK(agree(lu(split.A).solve(split.y), solve(whole.A, whole.y)));
  CHECK(agree(abs(qr(split.X.t()).R()), abs(qr(whole.X.t()).R())));
  const auto [values, vectors] = eigh(split.Q);
  CHECK(is_split(vectors) == (group().size() > 1));
  CHECK(agree(values, eigvalsh(whole.Q)));
  CHECK(agree(qr(split.Q).solve(split.R), solve(whole.Q, whole.R)));
}

TEST_CASE("iterative solvers, with one rank slower than the others") {
  const Data whole(23, default_device());
  const Data split(23, group().split());
  const Iteration options{
      .tolerance = 1e-12, .progress = [](Index /*step*/, double /*residual*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(group().rank() == 0 ? 20 : 0));
      }};
  const auto matrix = [](const Data& d) { return d.X * d.X.t() + 5 * eye(); };
  const Vector<double> wanted = solve(matrix(whole), whole.y);
  CHECK(agree(cg(matrix(split), split.y, options).x, wanted));
  CHECK(agree(gmres(matrix(split), split.y, options).x, wanted));
}

TEST_CASE("a solver's vectors are split if its matrix is") {
  const Sparse<double> whole = laplacian(5);
  const Sparse<double> S = whole.to(group().split());
  const Vector<double> b = randn<double>(25, Seed{1});
  const Iteration options{.tolerance = 1e-12};
  const Vector<double> x = cg(S, b, options, preconditioned_by(inv(diagmat(S.diag())))).x;
  CHECK(is_split(x) == (group().size() > 1));
  CHECK(agree(whole * x, b));
  const auto [values, vectors] = eigsh(S, 2, options);
  CHECK(is_split(vectors) == (group().size() > 1));
  CHECK(agree(values, eigvalsh(whole).reversed().segment(0, 2)));
}

}  // namespace ranks
