#include <lazuli/codegen/front/coefficient.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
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

int bits_of(const TreeNode& number, const Formula& formula) {
  constexpr int step = 16;
  if (number.type != ElementType::index) {
    return 0;
  }
  const double size = std::abs(std::get<Number>(formula.arguments[number.slot]).real());
  return (std::ilogb(std::max(size, 1.0)) / step + 1) * step;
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
