// The tables that choose how a group is run.
#include "support/passes.hpp"

#include <lazuli/codegen/passes/select.hpp>
#include <lazuli/codegen/steps/arrays.hpp>

using namespace lazuli;
using namespace support;

TEST_SUITE("select") {

namespace {

detail::Selection selection_for(detail::Job job) {
  const detail::Graph graph = grouped(job);
  return select_root(graph.stores.front().value, destination_array(graph, graph.stores.front()));
}

std::string_view objection_to_geam(detail::Job job) {
  const detail::Graph graph = grouped(job);
  const detail::Store& store = graph.stores.front();
  return reason_against_geam(store.value, destination_array(graph, store), job).value_or("none");
}

}  // namespace

TEST_CASE_FIXTURE(Operands, "the first row that applies is taken") {
  using detail::RunAs;
  CHECK(selection_for(Statement(C, A)).how == RunAs::copy);
  CHECK(selection_for(Statement(C, A.t())).how == RunAs::sum);
  CHECK(selection_for(Statement(C, A % B)).how == RunAs::loop);
  CHECK(selection_for(Statement(C, A * B + D)).how == RunAs::product);
  CHECK(selection_for(Statement(y, cumsum(x))).how == RunAs::scan);
  CHECK(selection_for(Statement(y, sort(x))).how == RunAs::routine);
  CHECK(selection_for(Statement(trimat(C, lower), A + B)).routine == Routine::pack);
}

TEST_CASE_FIXTURE(Operands, "a row against the vendor has its reason") {
  const Scalar<float> s = 2;
  CHECK(objection_to_geam(Statement(C, 2 * A + B)) == "none");
  CHECK(objection_to_geam(Statement(C, s * A + B)) ==
        "cuBLAS keeps NaN under a Scalar coefficient of 0");
}

}  // TEST_SUITE("select")
