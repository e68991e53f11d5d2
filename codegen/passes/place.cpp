#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/steps/arrays.hpp>

#include <ranges>

namespace lazuli::detail {
namespace {

// Whether the step has read all of input `k` that it is about to write over.
bool reads_in_time(const StepData& step, std::size_t k) {
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  if (loop != nullptr && loop->reduces() && k < loop->body.inputs.size()) {
    return loop->reduce_to ==
           ReduceTo::scalar;  // else one result is written while another is summed
  }
  const auto* product = std::get_if<TiledProduct>(&step.call);
  const bool is_in_epilogue = product != nullptr && k < product->finish.inputs.size();
  const bool works_in_place =
      loop != nullptr || is_in_epilogue || std::holds_alternative<Scan>(step.call) ||
      std::holds_alternative<Geam>(step.call) || std::holds_alternative<Fft>(step.call);
  return works_in_place && step.inputs[k].coincides_with(step.outputs.front());
}

bool writes_destination(const StepData& step) {
  return std::ranges::any_of(step.outputs, [](const ArrayRef& output) {
    return output.address.home == BufferKind::destination;
  });
}

bool overwrites_an_unread_operand(std::span<const StepData> steps, const ArrayRef& destination) {
  bool written = false;
  for (const StepData& step : steps) {
    const bool writes = writes_destination(step);
    for (std::size_t k = 0; k < step.inputs.size(); ++k) {
      const ArrayRef& input = step.inputs[k];
      const bool is_at_risk = input.address.home == BufferKind::operand &&
                              input.overlap_with(destination) != Overlap::none;
      if (is_at_risk && (written || (writes && !reads_in_time(step, k)))) {
        return true;
      }
    }
    written = written || writes;
  }
  return false;
}

// A step that checks and then writes knows nothing of the checks before it.
bool writes_before_a_check(std::span<const StepData> steps) {
  const auto first = std::ranges::find_if(steps, writes_destination);
  const bool follows_the_only_check = first != steps.end() && first->checks() &&
                                      std::ranges::count_if(steps, &StepData::checks) == 1;
  return !follows_the_only_check && std::ranges::any_of(first, steps.end(), &StepData::checks);
}

template <class Step>
std::span<Step> steps_of(std::size_t store, std::span<Step> all,
                         std::span<const std::size_t> ends) {
  return all.first(ends[store]).subspan(store == 0 ? 0 : ends[store - 1]);
}

}  // namespace

bool place(const Emitted& emitted, Graph& graph) {
  bool all_stay = true;
  for (std::size_t k = 0; k < graph.stores.size(); ++k) {
    Store& store = graph.stores[k];
    const auto steps = steps_of(k, std::span(emitted.plan.steps), emitted.ends);
    // A piece goes to a new array, which nobody sees if its decomposition fails.
    const bool must_survive =
        emitted.plan.planning.checks == Checks::immediate && !store.value.is(Operation::piece);
    if (store.route == Store::Route::direct &&
        (overwrites_an_unread_operand(steps, destination_array(graph, store)) ||
         (must_survive && writes_before_a_check(steps)))) {
      store.route = Store::Route::through_a_temporary;
      all_stay = false;
    }
  }
  return all_stay;
}

void add_waits(Emitted& emitted, const Graph& graph) {
  bool has_members_to_wait_for = false;
  for (std::size_t k = 0;
       k < graph.stores.size() && emitted.plan.planning.checks == Checks::immediate; ++k) {
    const auto steps = steps_of(k, std::span(emitted.plan.steps), emitted.ends);
    const auto backwards = std::views::reverse(steps);
    if (const auto last = std::ranges::find_if(backwards, &StepData::checks);
        last != backwards.end()) {
      last->stop = graph.stores[k].assignment;
    }
    has_members_to_wait_for |= std::ranges::any_of(steps, &StepData::fails_by_member);
    // The pieces of a decomposition come from one kernel, so the wait follows the last.
    const bool goes_on =
        k + 1 < graph.stores.size() && graph.stores[k + 1].value.is(Operation::piece);
    if (!goes_on && !steps.empty() && std::exchange(has_members_to_wait_for, false)) {
      steps.back().stop = graph.stores[k].assignment + (graph.stores[k].temporary ? 0 : 1);
    }
  }
}

}  // namespace lazuli::detail
