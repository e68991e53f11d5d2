// One stage of a kernel as pieces of CUDA source.
#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

namespace lazuli::detail {

// Stages share a function, so the names of each have a prefix.
class StagePrinter {
 public:
  // `reduced` has the result of each accumulator.
  StagePrinter(const Stage& stage, std::string prefix, std::vector<std::string> reduced = {})
      : stage_(stage), prefix_(std::move(prefix)), reduced_(std::move(reduced)) {}

  [[nodiscard]] std::string name(const char* kind) const { return prefix_ + kind; }
  [[nodiscard]] std::string name(const char* kind, std::size_t k) const;
  [[nodiscard]] std::string call(const std::string& function,
                                 const std::vector<Value>& operands) const;

  // The joint state of one term of each accumulator.
  [[nodiscard]] std::string joint_term(std::span<const Accumulator> accumulators) const;

  // These also include the headers that the stage needs.
  void add_parameters(LaunchBuilder& launch) const;
  void add_numbers(LaunchBuilder& launch) const;

  [[nodiscard]] std::string definition(Value value, const char* indent,
                                       const std::string& as) const;
  // Defines the value. If it comes from an array, `loaded` is what it is.
  [[nodiscard]] std::string line(Value value, const char* indent, const std::string& loaded) const;
  // The same, for a value whose last operand is the same for many elements. A real quotient is
  // then quicker. It needs the header `shared_divisor`.
  [[nodiscard]] std::string line_with_shared_operand(Value value, const char* indent) const;
  // Defines all the values, for the element with these indices.
  [[nodiscard]] std::string lines(const char* indices) const;
  // That element of the array which the value loads, if it is a load.
  [[nodiscard]] std::string element(Value value, const char* indices) const;

  // The accessors of its arrays.
  [[nodiscard]] std::string input(std::size_t k) const;
  [[nodiscard]] std::string output(std::size_t k) const;

 private:
  [[nodiscard]] std::string computed(Value value) const;
  void add_tables(LaunchBuilder& launch) const;
  [[nodiscard]] std::string user_function(Value value) const;

  const Stage& stage_;
  std::string prefix_;
  std::vector<std::string> reduced_;
};

// How many neighbours in any of its rows one instruction can move.
int run_width(const ArrayRef& rows);

// Strides of 0 and 1 are written out, so that elements of a row or a column share their arithmetic.
// It needs the header `gather`.
std::string with_known_strides(const ArrayRef& array, const std::string& parameter);

// Adds a stage's parameters, and defines a lambda that gives its one result for the element (i, j).
void write_lambda(const std::string& name, const Stage& stage, LaunchBuilder& launch);

// The state of a reducer, for terms of this type.
std::string state_type(Reducer reducer, ElementType type);
// The states of several accumulators nest in one, which has these results.
std::string joint_state(std::span<const Accumulator> accumulators);
std::vector<std::string> results_in(std::string state, std::size_t accumulators);

}  // namespace lazuli::detail
