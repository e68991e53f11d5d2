#include <lazuli/codegen/plan/transform.hpp>

#include <lazuli/codegen/plan/passes.hpp>
#include <lazuli/codegen/plan/stage_builder.hpp>

namespace lazuli::detail {

void plan_transform(Direction direction, const Place& signal, const Place& target, PlanData& plan) {
  const auto suits_fft = [&](const Place& place) {
    return place.type == target.type && !place.conjugated && is_tight(place.strided, col_major);
  };
  const Index n = target.shape().size();
  const Place output = suits_fft(target) ? target : plan.temporary(target.type, target.shape());
  const Place input = suits_fft(signal) ? signal : output;
  if (!suits_fft(signal)) {
    copy(signal, output, plan);
  }
  plan.steps.push_back({{Routine::fft},
                        Fft{target.type, n, direction, input.address, output.address},
                        {output},
                        {input}});

  if (direction == Direction::forward) {
    copy(output, target, plan);
    return;
  }
  StageBuilder pass(target.shape());
  const Value sum = pass.load(output);
  const Value length = pass.number({static_cast<double>(n)}, real_type(target.type));
  pass.store(pass.apply(Function::divide, target.type, {sum, length}), target);
  plan_pass({Routine::fused}, {target.shape(), pass.stage()}, plan);
}

}  // namespace lazuli::detail
