// Whether a result may go straight to its destination.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("place") {

namespace {

bool stays_direct(detail::Job job, const detail::Planning& planning = for_a_gpu) {
  detail::Graph graph = ordered(job, planning);
  const bool stays = place(emit(group(graph, planning), planning), graph);
  CHECK(stays == (graph.stores.front().route == detail::Store::Route::direct));
  // One more round always settles it.
  CHECK(place(emit(group(graph, planning), planning), graph));
  return stays;
}

}  // namespace

TEST_CASE_FIXTURE(Operands, "a step must not write over what is still to be read") {
  CHECK(stays_direct(Statement(A, A % B)));
  CHECK(stays_direct(Statement(A, B * D + A)));
  CHECK(stays_direct(Statement(A.col(0), A.block(0, 1, 64, 63) * x.segment(0, 63))));
  CHECK(!stays_direct(Statement(A, A.t() % B)));
  CHECK(!stays_direct(Statement(A, A * B)));
}

TEST_CASE_FIXTURE(Operands, "all the checks of a statement share one wait") {
  const Statement statement(y, solve(A, x) + solve(B, x));
  const auto waits_under = [&](Checks checks) {
    detail::Planning planning = for_a_gpu;
    planning.checks = checks;
    const detail::Graph graph = ordered(statement, planning);
    detail::Emitted steps = emit(group(graph, planning), planning);
    add_waits(steps, graph);
    return std::ranges::count_if(
        steps.plan.steps, [](const detail::StepData& step) { return step.stop.has_value(); });
  };
  CHECK(waits_under(Checks::immediate) == 1);
  CHECK(waits_under(Checks::deferred) == 0);
}

}  // TEST_SUITE("place")
