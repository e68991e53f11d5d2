#include <lazuli/codegen/plan/coefficient.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
namespace {

// Within a factor of 2 of the modulus, and NaN if either part is.
double magnitude(Number value) { return std::abs(value.real()) + std::abs(value.imag()); }

bool is_normal(Number value, ElementType type) {
  const double size = magnitude(value);
  return is_double_precision(type) ? std::isnormal(size) : std::isnormal(static_cast<float>(size));
}

}  // namespace

Number NumberSlot::value(Arguments arguments) const {
  const Number number = std::get<Number>(arguments[slot]);
  return conjugated ? std::conj(number) : number;
}

bool Coefficient::is_complex() const {
  return std::ranges::any_of(numbers, &NumberSlot::is_complex);
}

Number Coefficient::value(Arguments arguments) const {
  if (numbers.empty()) {
    return constant;
  }
  // Starting from a complex 1 would turn an infinite coefficient into NaN.
  Number product = numbers.front().value(arguments);
  for (const NumberSlot& number : std::span(numbers).subspan(1)) {
    product *= number.value(arguments);
  }
  return product * constant;
}

bool Coefficient::merges_safely(Arguments arguments, ElementType type) const {
  Coefficient partial;
  return std::ranges::all_of(numbers, [&](const NumberSlot& number) {
    partial.numbers.push_back(number);
    return partial.numbers.size() == 1 || is_normal(partial.value(arguments), type);
  });
}

bool all_numbers_merge_safely(Arguments arguments) {
  int count = 0;
  double largest = 1;
  double smallest = 1;
  for (const Argument& argument : arguments) {
    const auto* number = std::get_if<Number>(&argument);
    if (number != nullptr && *number != 0.0) {
      ++count;
      largest *= std::max(2 * magnitude(*number), 1.0);
      smallest *= std::min(magnitude(*number) / 2, 1.0);
    }
  }
  return count < 2 ||
         (is_normal(largest, ElementType::float32) && is_normal(smallest, ElementType::float32));
}

}  // namespace lazuli::detail
