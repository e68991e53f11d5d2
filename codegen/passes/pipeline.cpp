#include <lazuli/codegen/passes/passes.hpp>

namespace lazuli::detail {
namespace {

template <class Form>
Form after(const char* pass, Form form, std::ostream* trace) {
  if (trace != nullptr) {
    *trace << "after " << pass << ":\n" << form;
    verify(form);
  }
  return form;
}

// From an ordered graph to steps. If `place` finds a hazard, the graph is grouped again.
PlanData steps_for(Graph graph, const Planning& planning, std::ostream* trace) {
  for (;;) {
    const Graph groups = after("group", group(graph, planning), trace);
    Emitted emitted = emit(groups, planning);
    emitted.plan = after("emit", std::move(emitted.plan), trace);
    if (place(emitted, graph)) {
      add_waits(emitted, graph);
      merge(emitted.plan);
      return after("merge", std::move(emitted.plan), trace);
    }
  }
}

Estimate cost_of_ordered(const Graph& graph, const Planning& planning) {
  return {steps_for(sample(as_on_one_rank(graph)), planning, nullptr), planning.machine};
}

Graph ordered(Graph graph, const Planning& planning, std::ostream* trace) {
  graph = after("simplify", simplify(graph, planning.order), trace);
  return after("order", order(graph, planning, cost_of_ordered), trace);
}

PlanData pruned_steps_for(Graph graph, const Planning& planning, std::ostream* trace) {
  graph = after("sample", sample(graph), trace);
  graph = after("stream", stream(graph, planning, cost_of_ordered), trace);
  graph = after("block", block(graph, planning, cost_of_ordered), trace);
  PlanData plan = steps_for(graph, planning, trace);
  prune(plan);
  return after("prune", std::move(plan), trace);
}

Estimate cost_of_imported(const Graph& graph, const Planning& planning) {
  return {pruned_steps_for(as_on_one_rank(ordered(graph, planning, nullptr)), planning, nullptr),
          planning.machine};
}

}  // namespace

PlanData make_plan(Job job, const Planning& planning, std::ostream* trace) {
  Graph graph = after("import", import_job(job), trace);
  graph = after("differentiate", differentiate(graph), trace);
  // One rank's shortage of memory must not change the collectives that it takes part in.
  Planning of_all = planning;
  of_all.room = group_of(job) != nullptr ? Room::ample : planning.room;
  graph = after("forward", forward(graph, of_all, cost_of_imported), trace);
  graph = after("shard", shard(ordered(graph, of_all, trace), planning.checks), trace);
  PlanData plan = pruned_steps_for(graph, planning, trace);
  finish(plan);
  return after("finish", std::move(plan), trace);
}

}  // namespace lazuli::detail
