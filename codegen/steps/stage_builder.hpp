// Writes an element program value by value. A value that is asked for twice is computed once.
#pragma once

#include <lazuli/codegen/steps/calls.hpp>

#include <functional>

namespace lazuli::detail {

// Of an element, as Index values.
struct Position {
  Value row;
  Value col;
  std::optional<Value> member = {};
};

class StageBuilder {
 public:
  explicit StageBuilder(Shape shape, Stage start = {}) : shape_(shape), stage_(std::move(start)) {}

  // A single row, column or element is repeated to fill the stage. 16-bit elements become float.
  Value load(const ArrayRef& ref);
  Value number(const Coefficient& coefficient, ElementType type);
  Value whole_number(Index value) {
    return number({static_cast<double>(value)}, ElementType::index);
  }
  // An element of any array, or 0 if the position is outside it.
  Value gather(ArrayRef table, const Position& position);
  // `function` is as the operation of that name has it. Both arrays are real, and of one type.
  Value pairwise(Function function, ArrayRef of_rows, ArrayRef of_cols);
  // The same for any two rows. The arrays are row-major and of one type, which may be complex.
  Value pair_at(Function function, ArrayRef of_rows, ArrayRef of_cols, const Position& position);
  Value reduced(std::size_t accumulator, ElementType type);
  // Rounds to `type`, and is then held in the type that is computed with.
  Value convert(Value value, ElementType type);
  // These take only the precision from a type: they work in complex numbers if an operand is one.
  Value apply(Function function, ElementType precision, std::vector<Value> operands);
  Value call(const UserFunction& function, ElementType precision, std::vector<Value> operands);
  Value multiply(const Coefficient& coefficient, ElementType precision, Value value);
  // The quotient and the remainder of a position.
  std::pair<Value, Value> divided(Value position, Index by);

  // It replaces an earlier store to the same elements.
  void store(Value value, const ArrayRef& output);

  // Continues with a stage whose accumulators now have the given positions. What it loads from
  // this one's outputs is handed over in registers. Returns what each of its values became.
  std::vector<Value> append(const Stage& later, std::span<const std::size_t> accumulators);
  // The same, where this gives each of its inputs.
  std::vector<Value> append(const Stage& later, std::span<const std::size_t> accumulators,
                            const std::function<Value(const ArrayRef&)>& read);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] ElementType type_of(Value value) const { return stage_.program[value].type; }
  [[nodiscard]] const Stage& stage() const { return stage_; }

 private:
  Value add(const Instruction& instruction);
  Value as_stored(const ArrayRef& ref);
  Value as_exactly(Value value, ElementType type);
  [[nodiscard]] ElementType working_type(ElementType precision,
                                         const std::vector<Value>& operands) const;

  Shape shape_;
  Stage stage_;
};

}  // namespace lazuli::detail
