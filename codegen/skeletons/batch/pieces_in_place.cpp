// A kernel that has a block for each member writes a piece where it is wanted, if all that follows
// is a copy.
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/conflicts.hpp>

namespace lazuli::detail {
namespace {

// The copy's target, in the shape of the piece.
std::optional<ArrayRef> target_of_copy(const StepData& step, const ArrayRef& piece) {
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  if (loop == nullptr || step.stop || loop->reduces() || loop->body.program.size() != 1 ||
      step.inputs.size() != 1 || step.outputs.size() != 1) {
    return std::nullopt;
  }
  const auto is_like_the_piece = [&](const ArrayRef& array) {
    return array.is_plain() && !array.conjugated && array.type == piece.type &&
           array.shape().size() == piece.shape().size() && is_tight(array.strided, col_major);
  };
  ArrayRef target = step.outputs.front();
  if (step.inputs.front().address != piece.address || !is_like_the_piece(step.inputs.front()) ||
      !is_like_the_piece(target)) {
    return std::nullopt;
  }
  target.strided = piece.strided;
  return target;
}

void write_in_place(std::size_t maker, std::size_t piece, std::vector<StepData>& steps) {
  BatchFactorise call = std::get<BatchFactorise>(steps[maker].call);
  const auto uses_it = [&](const StepData& step) { return uses(step, call.results[piece]); };
  const auto first = steps.begin() + static_cast<std::ptrdiff_t>(maker);
  const auto copy = std::find_if(first + 1, steps.end(), uses_it);
  if (copy == steps.end() || std::any_of(copy + 1, steps.end(), uses_it)) {
    return;
  }
  const std::optional<ArrayRef> target = target_of_copy(*copy, call.results[piece]);
  const auto is_in_the_way = [&](const StepData& step) {
    return step.stop || step.is_collective() || uses(step, *target);
  };
  if (target && std::none_of(first, copy, is_in_the_way)) {
    call.results[piece] = *target;
    *first = StepData(first->label, std::move(call));
    steps.erase(copy);
  }
}

}  // namespace

void write_pieces_in_place(PlanData& plan) {
  for (std::size_t k = 0; k < plan.steps.size(); ++k) {
    if (const auto* call = std::get_if<BatchFactorise>(&plan.steps[k].call)) {
      for (std::size_t piece = call->results.size(); piece-- > 0;) {
        write_in_place(k, piece, plan.steps);
      }
    }
  }
}

}  // namespace lazuli::detail
