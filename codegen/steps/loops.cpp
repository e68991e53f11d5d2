#include <lazuli/codegen/steps/loops.hpp>

#include <lazuli/codegen/steps/stage_builder.hpp>

#include <algorithm>
#include <lazuli/codegen/steps/batch_loops.hpp>

namespace lazuli::detail {
namespace {

bool is_one_block_with(const ArrayRef& from, const ArrayRef& to) {
  return from.type == to.type && from.is_plain() && to.is_plain() && !from.conjugated &&
         is_tight(to.strided, to.layout()) && from.strided.walks_like(to.strided);
}

}  // namespace

std::optional<LoopKernel> loop_of(const StepData& step) {
  if (std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count == 1) {
    return copy_loop(step.inputs.front(), step.outputs.front());
  }
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  return loop != nullptr ? std::optional(*loop) : std::nullopt;
}

void add_loop(Label label, LoopKernel loop, Steps& plan) {
  const Stage& body = loop.body;
  const bool is_idle = !loop.reduces() && body.program.size() == 1 && body.inputs.size() == 1 &&
                       body.inputs.front().coincides_with(body.outputs.front());
  if (!is_idle) {
    plan.add(label, std::move(loop));
  }
}

LoopKernel copy_loop(const ArrayRef& from, const ArrayRef& to) {
  StageBuilder body(to.shape());
  body.store(body.load(from), to);
  return {to.shape(), body.stage()};
}

void copy(const ArrayRef& from, const ArrayRef& to, Steps& plan) {
  if (from.coincides_with(to) && !from.conjugated) {
    return;
  }
  if (is_one_block_with(from, to)) {
    plan.add({Routine::copy}, Copy{from, to, to.bytes()});
  } else if (to.shape().count > 1) {
    copy_members(from, to, plan);
  } else {
    add_loop({Routine::copy}, copy_loop(from, to), plan);
  }
}

ArrayRef copy_to_temporary(const ArrayRef& ref, ElementType type, Steps& plan) {
  ArrayRef temporary = plan.temporary(type, ref.shape());
  copy(ref, temporary, plan);
  return temporary;
}

}  // namespace lazuli::detail
