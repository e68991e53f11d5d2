// Runs the planner as far as a given pass, for the tests of that pass.
#pragma once

#include "support.hpp"

#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/core/text.hpp>

namespace support {

namespace detail = lazuli::detail;

// A job of one assignment. Its graphs point into it.
template <class Root>
class Statement {
 public:
  template <class D, class E>
  Statement(const D& destination, const E& e)
      : destination_(destination.storage().region),
        tree_(detail::right_side(destination, e)),
        flattened_(tree_),
        assignment_{&destination_, flattened_.formula()} {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() = default;

  [[nodiscard]] const detail::Assignment& assignment() const { return assignment_; }
  // NOLINTNEXTLINE(google-explicit-constructor): it stands wherever a pass takes a job
  operator detail::Job() const { return {&assignment_, 1}; }

 private:
  detail::Region destination_;
  Root tree_;
  detail::Flattened<Root> flattened_;
  detail::Assignment assignment_;
};

template <class D, class E>
Statement(const D& destination, const E& e)
    -> Statement<detail::Plain<decltype(detail::right_side(destination, e))>>;

inline constexpr detail::Planning for_a_gpu{.machine = detail::nominal_gpu()};

inline detail::Graph simplified(detail::Job job) {
  return simplify(differentiate(import_job(job)), lazuli::Order::cheapest);
}

// It knows nothing of overlap or of merging, so that only the passes up to here are tested.
inline detail::Estimate estimate_before_merging(const detail::Graph& graph,
                                                const detail::Planning& planning) {
  return {emit(group(graph, planning), planning).plan, planning.machine};
}

inline detail::Graph ordered(detail::Job job, const detail::Planning& planning = for_a_gpu) {
  return order(simplified(job), planning, estimate_before_merging);
}

inline detail::Graph grouped(detail::Job job, const detail::Planning& planning = for_a_gpu) {
  return group(ordered(job, planning), planning);
}

inline detail::PlanData emitted(detail::Job job, const detail::Planning& planning = for_a_gpu) {
  return emit(grouped(job, planning), planning).plan;
}

// It starts on a new line, as the raw strings that it is compared with do.
template <class Form>
std::string printed(const Form& form) {
  verify(form);
  return detail::text('\n', form);
}

// Arrays for the statements. Only their shapes and addresses matter.
struct Operands {
  lazuli::Matrix<float> A{64, 64};
  lazuli::Matrix<float> B{64, 64};
  lazuli::Matrix<float> C{64, 64};
  lazuli::Matrix<float> D{64, 64};
  lazuli::Vector<float> x = lazuli::Vector<float>(64);
  lazuli::Vector<float> y = lazuli::Vector<float>(64);
};

}  // namespace support
