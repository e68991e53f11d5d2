// Writes an element program value by value, then adds it to a plan as one pass.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

class PassBuilder {
 public:
  // An instruction of the program.
  using Value = std::size_t;

  // A single row, column or element is repeated to fill the output.
  Value load(const Place& place);
  // These take only the precision from a type: a result is complex if an operand is.
  Value number(Coefficient coefficient, ElementType precision);
  Value apply(Function function, ElementType precision, Value a,
              std::optional<Value> b = std::nullopt);
  Value multiply(const Coefficient& coefficient, ElementType precision, Value value);
  [[nodiscard]] ElementType type_of(Value value) const { return program_[value].type; }

  // `result` must be the newest value. A pass that would change nothing is left out.
  void store(Value result, const Place& output, Label label, PlanData& plan);

 private:
  Value add(const Instruction& instruction);
  Value convert(Value value, ElementType type);

  Program program_;
  std::vector<Place> inputs_;
  std::vector<Coefficient> numbers_;
};

// Converts, conjugates and unpacks as the two places require.
void copy(const Place& from, const Place& to, PlanData& plan);

// A tight, column-major copy.
Place copy_to_temporary(const Place& place, ElementType type, PlanData& plan);

}  // namespace lazuli::detail
