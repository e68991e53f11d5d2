// Rules that give inverses, determinants and decompositions their factors. A matrix is factorised
// once, however often and however flipped it is used.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

#include <map>

namespace lazuli::detail {

class Factorisations {
 public:
  explicit Factorisations(Graph& graph) : graph_(graph) {}

  // For an inverse, or a piece of a decomposition.
  std::optional<Expr> for_solve(Expr x);
  // It comes second, because it takes the factors of a solve if there are any.
  std::optional<Expr> for_determinant(Expr x);

 private:
  [[nodiscard]] std::optional<Expr> known(Expr matrix, Method method) const;
  Expr factors_of(Expr matrix, Method method);
  Expr inverse_of(Expr x);

  Graph& graph_;
  std::map<std::pair<Expr, Method>, Expr> known_;
};

}  // namespace lazuli::detail
