#include <lazuli/codegen/steps/runs.hpp>

namespace lazuli::detail {

bool RunOfSteps::commutes_with(Place place, const StepData& step) const {
  for (std::size_t k = 0; k < places_.size(); ++k) {
    if (places_[k] == place && !every_conflict(steps_[k], step, never)) {
      return false;
    }
  }
  return true;
}

void RunOfSteps::replace(std::deque<StepData>& steps, std::vector<StepData> joint) const {
  std::vector<StepData> before;
  for (const Place place : places_) {
    if (place != Place::inside) {
      (place == Place::before ? before : joint).push_back(std::move(steps.front()));
    }
    steps.pop_front();
  }
  for (std::vector<StepData>* part : {&joint, &before}) {
    steps.insert(steps.begin(), std::make_move_iterator(part->begin()),
                 std::make_move_iterator(part->end()));
  }
}

}  // namespace lazuli::detail
