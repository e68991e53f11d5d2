#include <lazuli/codegen/front/coefficient.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
namespace {

constexpr int most_ordinary_weight = 2;

// How far multiplying a term's numbers can go up and down, in any order.
struct Spread {
  int count = 0;
  int up = 0;
  int down = 0;
  bool has_product = false;

  void include(const Formula& formula, NodeId id) {
    const TreeNode& node = formula.schedule[id];
    has_product = has_product || node.operation == Operation::product;
    if (node.is(Function::scale)) {
      if (const TreeNode& left = formula.schedule[node.child[0]];
          left.operation == Operation::number) {
        const int weight = weight_of(left, formula);
        (weight < 0 ? down : up) += std::abs(weight);
        ++count;
      }
      include(formula, node.child[1]);
    } else if (node.is(Function::negate) || node.operation == Operation::product) {
      for (const NodeId child : node.children()) {
        include(formula, child);
      }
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

int weight_of(const TreeNode& number, const Formula& formula) {
  const Number value = std::get<Number>(formula.arguments[number.slot]);
  const double size = std::max(std::abs(value.real()), std::abs(value.imag()));
  const int binades = is_double_precision(number.type) ? 18 : 8;
  constexpr int most = most_ordinary_weight + 1;
  return size == 0 ? 0 : std::clamp(std::ilogb(size) / binades, -most, most);
}

bool is_ordinary(const TreeNode& coefficient, const Formula& formula) {
  return coefficient.operation == Operation::number &&
         std::abs(weight_of(coefficient, formula)) <= most_ordinary_weight;
}

bool numbers_merge_safely(const Formula& formula, NodeId id) {
  // Even numbers of no weight could overflow together.
  constexpr int most_numbers = 6;
  Spread spread;
  spread.include(formula, id);
  return (spread.count == 1 && !spread.has_product) ||
         (spread.count <= most_numbers && std::max(spread.up, spread.down) <= most_ordinary_weight);
}

std::optional<double> simple_exponent(const TreeNode& exponent, const Formula& formula) {
  if (exponent.operation == Operation::number) {
    for (const double simple : {2.0, 3.0, 0.5, -1.0}) {
      if (std::get<Number>(formula.arguments[exponent.slot]) == simple) {
        return simple;
      }
    }
  }
  return std::nullopt;
}

}  // namespace lazuli::detail
