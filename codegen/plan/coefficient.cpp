#include <lazuli/codegen/plan/coefficient.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
namespace {

// The extremes that multiplying a term's numbers can reach, in any order.
struct Spread {
  int count = 0;
  double largest = 1;
  double smallest = 1;

  void include(const Formula& formula, NodeId id) {
    const ScheduleNode& node = formula.schedule[id];
    if (node.is(Function::scale)) {
      include_coefficient(formula, formula.schedule[node.child[0]]);
      include(formula, node.child[1]);
    } else if (node.is(Function::negate) || node.operation == Operation::product) {
      for (const NodeId child : node.children()) {
        include(formula, child);
      }
    }
  }

  void include_coefficient(const Formula& formula, const ScheduleNode& node) {
    if (node.operation == Operation::number) {
      const Number number = std::get<Number>(formula.arguments[node.slot]);
      const double size = number.imag() == 0 ? std::abs(number.real()) : std::abs(number);
      (size < 1 ? smallest : largest) *= size;
      ++count;
    }
  }
};

}  // namespace

Number NumberSlot::value(Job job) const {
  const auto number = argument_at<Number>(job, slot);
  return conjugated ? std::conj(number) : number;
}

bool Coefficient::is_complex() const {
  return std::ranges::any_of(numbers, &NumberSlot::is_complex);
}

Number Coefficient::value(Job job) const {
  if (numbers.empty()) {
    // Subtracting a dropped term leaves −0, and with that beta cuBLAS can read the old result.
    return is_zero() ? 0 : constant;
  }
  // Starting from a complex 1 would turn an infinite coefficient into NaN.
  Number product = numbers.front().value(job);
  for (const NumberSlot& number : std::span(numbers).subspan(1)) {
    product *= number.value(job);
  }
  return product * constant;
}

bool numbers_merge_safely(const Formula& formula, NodeId id) {
  Spread spread;
  spread.include(formula, id);
  const auto is_normal = [&](double size) {
    return is_double_precision(formula.schedule[id].type) ? std::isnormal(size)
                                                          : std::isnormal(static_cast<float>(size));
  };
  return spread.count < 2 || (is_normal(spread.largest) && is_normal(spread.smallest));
}

}  // namespace lazuli::detail
