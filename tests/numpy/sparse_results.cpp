// sparse_results <matrix.mtx> <folder>: saves what sparse_results.py expects of a definite matrix.
#include <lazuli/lazuli.hpp>

#include <filesystem>
#include <iostream>

using namespace lazuli;

int main(int argc, char** argv) try {
  const std::vector<std::filesystem::path> paths(argv, argv + argc);
  const auto S = load<Sparse<double>>(paths.at(1));
  const auto X = load<Matrix<double>>(paths.at(2) / "X.npy");
  const auto b = X.col(0);
  const auto keep_sparse = [&](const std::string& name, const Sparse<double>& result) {
    save(paths.at(2) / (name + ".mtx"), result);
  };
  const auto keep = [&](const std::string& name, const auto& e) {
    save(paths.at(2) / (name + ".npy"), Matrix<double>(e));
  };

  const auto L = trimat(S, lower);
  keep_sparse("sum", L.t() - S + 2 * eye());
  keep_sparse("product", L * S);
  keep_sparse("kron", kron(S, X.block(0, 0, 2, 3)));
  keep_sparse("sampled", S % (X * X.t()));
  keep_sparse("scaled", diagmat(b) * abs(S));
  keep("columns", L * X);
  keep("max", max(L, per_row));
  keep("norm", norm(L, per_col));
  keep("substitution", solve(L, X));

  const Iteration sharp{.tolerance = 1e-10};
  keep("cg", cg(S, S * b, sharp, preconditioned_by(inv(diagmat(S.diag())))).x);
  keep("gmres", gmres(S + L, (S + L) * b, sharp, preconditioned_by(inv(L))).x);
  keep("largest", eigsh(S, 4).values);
  keep("smallest", eigsh(S, 3, ascending, sharp).values);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
