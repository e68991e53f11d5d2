// A scalar argument of a step. It names the statement's numbers by slot, so that a plan can be
// reused when they change.
#pragma once

#include <lazuli/codegen/front/formula.hpp>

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

// What follows is all that a plan may know of a number's value, apart from whether it is 0.

// Numbers up to this weight lie within about 2^±24, or 2^±54 in double. Applying one early or late
// matters only for results at the very ends of their range.
inline constexpr int most_ordinary_weight = 2;

// A coefficient's size, in steps of 2^8 in float and 2^18 in double, from -3 to 3.
int weight_of(const TreeNode& number, const Formula& formula);

// A positive multiple of a definite matrix is definite. Only a job that solves is planned by that.
inline bool is_positive(Number number) { return number.real() > 0 && number.imag() == 0; }
inline bool is_negative(Number number) { return is_positive(-number); }

// The bits in the size of an Index, in steps of 16. Short ones may need no check for overflow.
int bits_of(const TreeNode& number, const Formula& formula);

// The exponent of a power, if it is one for which plain arithmetic is much faster.
std::optional<double> simple_exponent(const TreeNode& exponent, const Formula& formula);

}  // namespace lazuli::detail
