// The element functions. One row defines a function for the planner and both back ends.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// ROW(name, operands, form on a GPU's elements a and b, form on Eigen arrays a and b)
// `scale` is a product whose first operand is a coefficient; `unless_zero` lets a 0 drop its term.
// clang-format off
#define LAZULI_ELEMENT_FUNCTIONS(ROW)                                                  \
  ROW(negate,      1, -a,                             -a)                              \
  ROW(conjugate,   1, conj(a),                        a.conjugate())                   \
  ROW(add,         2, a + b,                          a + b)                           \
  ROW(subtract,    2, a - b,                          a - b)                           \
  ROW(multiply,    2, a * b,                          a * b)                           \
  ROW(divide,      2, a / b,                          quotient(a, b))                  \
  ROW(scale,       2, a * b,                          a * b)                           \
  ROW(unless_zero, 2, is_zero(a) ? decltype(b){} : b, (a != zero(a)).select(b, 0))
// clang-format on

namespace lazuli::detail {

enum class Function : std::uint8_t {
#define LAZULI_ENUMERATOR(name, operands, device_form, eigen_form) name,
  LAZULI_ELEMENT_FUNCTIONS(LAZULI_ENUMERATOR)
#undef LAZULI_ENUMERATOR
};

struct FunctionEntry {
  std::string_view name;
  int operands;
  std::string_view device_form;
};

inline constexpr std::array function_table{
#define LAZULI_ENTRY(name, operands, device_form, eigen_form) \
  FunctionEntry{#name, operands, #device_form},
    LAZULI_ELEMENT_FUNCTIONS(LAZULI_ENTRY)
#undef LAZULI_ENTRY
};

constexpr const FunctionEntry& entry_of(Function function) {
  return function_table[static_cast<std::size_t>(function)];
}

}  // namespace lazuli::detail
