// A scalar argument of a step. It names the statement's numbers by slot, so that a plan can be
// reused when they change.
#pragma once

#include <lazuli/codegen/plan/formula.hpp>

#include <vector>

namespace lazuli::detail {

struct NumberSlot {
  std::size_t slot;
  bool is_complex;
  bool conjugated;

  [[nodiscard]] Number value(Arguments arguments) const;
};

struct Coefficient {
  double constant = 1;
  std::vector<NumberSlot> numbers = {};

  [[nodiscard]] bool is_zero() const { return constant == 0; }
  [[nodiscard]] bool is_one() const { return constant == 1 && numbers.empty(); }
  [[nodiscard]] bool is_complex() const;
  [[nodiscard]] Number value(Arguments arguments) const;
  // Whether multiplying the numbers together stays among the normal values of `type`.
  [[nodiscard]] bool merges_safely(Arguments arguments, ElementType type) const;
};

// Whether every product of a statement's non-zero numbers is normal, even in float.
bool all_numbers_merge_safely(Arguments arguments);

}  // namespace lazuli::detail
