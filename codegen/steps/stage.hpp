#pragma once

#include <lazuli/codegen/front/coefficient.hpp>
#include <lazuli/codegen/steps/array_ref.hpp>
#include <lazuli/codegen/steps/program.hpp>

namespace lazuli::detail {

// An element program with its arrays, which all have one shape. Every input is read before any
// output is written, so an output may coincide with an input.
struct Stage {
  Program program;
  std::vector<ArrayRef> inputs;
  std::vector<Coefficient> numbers;
  std::vector<ArrayRef> outputs;
  std::vector<Value> results;  // one for each output

  // Of one element.
  [[nodiscard]] Index flops() const;
};

}  // namespace lazuli::detail
