#include <lazuli/codegen/plan/passes.hpp>

#include <lazuli/codegen/plan/batch.hpp>
#include <lazuli/codegen/plan/stage_builder.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

std::vector<Place> joined(std::vector<Place> first, const std::vector<Place>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_one_block_with(const Place& from, const Place& to) {
  return from.type == to.type && from.is_plain() && to.is_plain() && !from.conjugated &&
         is_tight(to.strided, to.grain()) && from.strided.walks_like(to.strided);
}

}  // namespace

StepData step_of(Label label, Pass pass) {
  std::vector<Place> outputs = joined(pass.body.outputs, pass.finish.outputs);
  std::vector<Place> inputs = joined(pass.body.inputs, pass.finish.inputs);
  return {label, std::move(pass), std::move(outputs), std::move(inputs)};
}

std::optional<Pass> pass_of(const StepData& step) {
  if (std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count == 1) {
    return copy_pass(step.inputs.front(), step.outputs.front());
  }
  const auto* pass = std::get_if<Pass>(&step.call);
  return pass != nullptr ? std::optional(*pass) : std::nullopt;
}

void plan_pass(Label label, Pass pass, PlanData& plan) {
  const Stage& body = pass.body;
  const bool is_idle = !pass.reduces() && body.program.size() == 1 && body.inputs.size() == 1 &&
                       body.inputs.front().coincides_with(body.outputs.front());
  if (!is_idle) {
    plan.steps.push_back(step_of(label, std::move(pass)));
  }
}

Pass transposed(Pass pass) {
  pass.shape = pass.shape.transposed();
  for (std::vector<Place>* places : {&pass.body.inputs, &pass.body.outputs}) {
    std::ranges::transform(*places, places->begin(), &Place::transposed);
  }
  if (pass.keep != Keep::nothing) {
    pass.keep = pass.keep == Keep::rows ? Keep::cols : Keep::rows;
  }
  return pass;
}

Pass copy_pass(const Place& from, const Place& to) {
  StageBuilder body(to.shape());
  body.store(body.load(from), to);
  return {to.shape(), body.stage()};
}

void copy(const Place& from, const Place& to, PlanData& plan) {
  if (from.coincides_with(to) && !from.conjugated) {
    return;
  }
  if (is_one_block_with(from, to)) {
    plan.steps.push_back(
        {{Routine::copy}, Copy{from.address, to.address, to.bytes()}, {to}, {from}});
  } else if (to.shape().count > 1) {
    copy_members(from, to, plan);
  } else {
    plan_pass({Routine::copy}, copy_pass(from, to), plan);
  }
}

Place copy_to_temporary(const Place& place, ElementType type, PlanData& plan) {
  Place temporary = plan.temporary(type, place.shape());
  copy(place, temporary, plan);
  return temporary;
}

}  // namespace lazuli::detail
