#include <lazuli/codegen/passes/lowering/draft.hpp>

#include <lazuli/codegen/passes/lowering/lowering.hpp>
#include <lazuli/codegen/passes/merge.hpp>
#include <lazuli/codegen/passes/place/hazards.hpp>
#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/skeletons/batch/fusion.hpp>
#include <lazuli/codegen/skeletons/signal/fusion.hpp>
#include <lazuli/codegen/steps/loops.hpp>

#include <ranges>

namespace lazuli::detail {
namespace {

struct Draft {
  PlanData plan;
  SharedWork shared = {};
};

bool is_unsafe(const Statement& statement, std::span<const StepData> steps, Checks checks) {
  // A piece goes to a new array, which nobody sees if its decomposition fails.
  const bool must_survive =
      checks == Checks::immediate && statement.root().operation != Operation::piece;
  return overwrites_an_unread_operand(steps, statement.destination()) ||
         (must_survive && writes_before_a_check(steps));
}

ArrayRef temporary_like(const ArrayRef& target, PlanData& plan) {
  ArrayRef room = target.packed ? plan.temporary(target.type, {packed_size(target.shape().rows), 1})
                                      .as_packed(*target.packed)
                                : plan.temporary(target.type, target.shape(), target.layout());
  room.write_mask = target.write_mask;
  return room;
}

// One wait serves all of a statement's checks. But a batch is written even if some members fail.
void add_waits(std::span<StepData> steps, std::size_t assignment) {
  const auto is_check = [](const StepData& step) {
    return std::holds_alternative<Check>(step.call);
  };
  const auto backwards = std::views::reverse(steps);
  if (const auto last = std::ranges::find_if(backwards, is_check); last != backwards.end()) {
    last->stop = assignment;
  }
  if (std::ranges::any_of(steps, &StepData::fails_by_member)) {
    steps.back().stop = assignment + 1;
  }
}

void add_statement(const Statement& statement, Numbering& numbering, const std::set<Key>& kept,
                   Draft& draft) {
  const auto compute = [&](Draft& into, const ArrayRef& target) {
    Lowering(statement, numbering, kept, into.shared, into.plan)
        .compute(statement.schedule().root, target);
  };
  const std::size_t first = draft.plan.steps.size();
  const Checks checks = draft.plan.planning.checks;
  const ArrayRef target = statement.destination();
  Draft direct = draft;
  compute(direct, target);
  if (is_unsafe(statement, std::span(direct.plan.steps).subspan(first), checks)) {
    const ArrayRef result = temporary_like(target, draft.plan);
    compute(draft, result);
    copy(result, target, draft.plan);
  } else {
    draft = std::move(direct);
  }
  if (checks == Checks::immediate) {
    add_waits(std::span(draft.plan.steps).subspan(first), statement.assignment());
  }
}

}  // namespace

PlanData draft_plan(std::span<const Statement> statements, Numbering& numbering,
                    const std::set<Key>& kept, Planning planning) {
  Draft draft{PlanData(planning)};
  for (const Statement& statement : statements) {
    add_statement(statement, numbering, kept, draft);
  }
  if (planning.machine.is_gpu() && planning.kernels == Kernels::fastest) {
    fuse_members(draft.plan.steps);
  }
  fuse_transforms(draft.plan.steps);
  merge_loops(draft.plan.steps);
  return std::move(draft.plan);
}

}  // namespace lazuli::detail
