// A scalar argument of a step. It names the statement's numbers by slot, so that a plan can be
// reused when they change.
#pragma once

#include <lazuli/codegen/plan/formula.hpp>

#include <vector>

namespace lazuli::detail {

struct NumberSlot {
  Slot slot;
  bool is_complex;
  bool conjugated;

  [[nodiscard]] Number value(Job job) const;
  bool operator==(const NumberSlot&) const = default;
};

struct Coefficient {
  double constant = 1;
  std::vector<NumberSlot> numbers = {};

  [[nodiscard]] bool is_zero() const { return constant == 0; }
  [[nodiscard]] bool is_one() const { return constant == 1 && numbers.empty(); }
  [[nodiscard]] bool is_complex() const;
  [[nodiscard]] Number value(Job job) const;
  bool operator==(const Coefficient&) const = default;
};

// Whether the numbers of the term at `id` may become one: every product of them must be normal.
bool numbers_merge_safely(const Formula& formula, NodeId id);

}  // namespace lazuli::detail
