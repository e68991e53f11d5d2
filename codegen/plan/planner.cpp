#include <lazuli/codegen/plan/planner.hpp>

#include <lazuli/codegen/plan/hazards.hpp>
#include <lazuli/codegen/plan/lowering.hpp>

namespace lazuli::detail {

PlanData make_plan(const Region& destination, const Formula& formula, Kernels kernels) {
  PlanData direct{kernels};
  if (destination.shape().empty()) {
    return direct;
  }
  const Statement statement(destination, formula);
  const Place target = statement.destination();
  Lowering(statement, direct).compute(formula.schedule.root, target);
  if (!overwrites_an_unread_operand(direct)) {
    return direct;
  }

  PlanData staged{kernels};
  const Place result = staged.temporary(target.type, target.shape(), target.grain());
  Lowering(statement, staged).compute(formula.schedule.root, result);
  copy(result, target, staged);
  return staged;
}

void write_signature(const Region& destination, const Formula& formula, Kernels kernels,
                     Signature& signature) {
  constexpr std::size_t most_facts_of_a_slot = 9;
  const auto nodes = formula.schedule.nodes;
  signature.resize((formula.arguments.size() + 2) * most_facts_of_a_slot + nodes.size());
  auto next = signature.begin();
  const auto add = [&](auto... facts) { ((*next++ = static_cast<Index>(facts)), ...); };
  const auto add_region = [&](const Region& region) {
    const Strided& strided = region.strided();
    add(strided.shape.rows, strided.shape.cols, strided.shape.count, strided.row_stride,
        strided.col_stride, strided.batch_stride, alignment_of(region));
  };

  add(reinterpret_cast<std::intptr_t>(nodes.data()), kernels, destination.device().index(),
      destination.type());
  add_region(destination);
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (nodes[id].is(Function::scale) || nodes[id].operation == Operation::product) {
      add(numbers_merge_safely(formula, id));
    }
  }

  for (std::size_t slot = 0; slot < formula.arguments.size(); ++slot) {
    const Argument& argument = formula.arguments[slot];
    if (const auto* region = std::get_if<const Region*>(&argument)) {
      add_region(**region);
      add(overlap_of(**region, destination), first_slot_like(formula.arguments, slot));
    } else if (const auto* number = std::get_if<Number>(&argument)) {
      add(*number == 0.0);
    } else if (const auto* window = std::get_if<const Window*>(&argument)) {
      const auto& [shape, top, left, row_step, col_step, shear] = **window;
      add(shape.rows, shape.cols, top, left, row_step, col_step, shear);
    } else {
      add(std::get<Triangle>(argument));
    }
  }
  signature.erase(next, signature.end());
}

}  // namespace lazuli::detail
