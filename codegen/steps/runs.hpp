// Finds the runs of steps that one kernel can take over.
#pragma once

#include <lazuli/codegen/steps/conflicts.hpp>

#include <deque>

namespace lazuli::detail {

// So that a long capture is planned in linear time, steps further apart than this are never joined.
inline constexpr std::size_t farthest_joined = 24;

// `take` says whether the kernel has taken in one more step. `steps` gives what replaces them all,
// or nothing if they are better left as they are.
template <class K>
concept JointKernel = requires(K kernel, const StepData& step) {
  { kernel.take(step) } -> std::same_as<bool>;
  { std::move(kernel).steps() } -> std::same_as<std::vector<StepData>>;
};

// The steps at the front of a list, by where each goes when the run among them becomes one kernel.
class RunOfSteps {
 public:
  template <JointKernel Kernel>
  RunOfSteps(const std::deque<StepData>& steps, Kernel& kernel) : steps_(steps) {
    std::size_t end = 0;
    for (const StepData& step : steps) {
      if (step.stop || places_.size() > end + farthest_joined) {
        break;
      }
      if (commutes_with(Place::after, step) && kernel.take(step)) {
        places_.push_back(Place::inside);
        end = places_.size();
      } else if (end == 0 || step.can_fail() || step.is_collective()) {  // these keep their order
        break;
      } else {
        const bool is_free =
            commutes_with(Place::after, step) && commutes_with(Place::inside, step);
        places_.push_back(is_free ? Place::before : Place::after);
      }
    }
    places_.resize(end);
  }

  void replace(std::deque<StepData>& steps, std::vector<StepData> joint) const;

 private:
  enum class Place : std::uint8_t { before, inside, after };

  [[nodiscard]] bool commutes_with(Place place, const StepData& step) const;

  const std::deque<StepData>& steps_;
  std::vector<Place> places_;
};

// make() gives an empty kernel.
template <class Make>
void join_runs(std::vector<StepData>& steps, const Make& make) {
  std::deque<StepData> rest(std::make_move_iterator(steps.begin()),
                            std::make_move_iterator(steps.end()));
  for (steps.clear(); !rest.empty();) {
    auto kernel = make();
    const RunOfSteps run(rest, kernel);
    if (std::vector<StepData> joint = std::move(kernel).steps(); !joint.empty()) {
      run.replace(rest, std::move(joint));
    } else {
      steps.push_back(std::move(rest.front()));
      rest.pop_front();
    }
  }
}

}  // namespace lazuli::detail
