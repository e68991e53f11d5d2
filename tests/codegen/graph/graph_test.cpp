// The nodes, their facts and the verifier.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("graph") {

TEST_CASE_FIXTURE(Operands, "facts follow from the children") {
  const Matrix<float> diagonals(3, 64);
  const Statement statement(C, 2 * gbmat(diagonals, 64, 2, 0) + diagmat(x));
  const detail::Graph graph = simplified(statement);
  const detail::Expr sum = graph.stores.front().value;
  CHECK(sum->facts.is_formula);
  CHECK(sum.band().value().below == 2);
  CHECK(sum.flipped({.transposed = true}).band().value().above == 2);
  CHECK(sum.flipped({.transposed = true}).flipped({.transposed = true}) == sum);
}

TEST_CASE_FIXTURE(Operands, "the verifier refuses factors that do not fit") {
  const Statement statement(y, A * x);
  detail::Graph graph = simplified(statement);
  detail::Expr& product = graph.stores.front().value;
  product = product.with_children({product[1], product[0]});
  CHECK_ERROR(verify(graph), Error, "product does not fit its children");
}

}  // TEST_SUITE("graph")
