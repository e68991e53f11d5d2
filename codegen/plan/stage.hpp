#pragma once

#include <lazuli/codegen/kernels/program.hpp>
#include <lazuli/codegen/plan/coefficient.hpp>
#include <lazuli/codegen/plan/place.hpp>

namespace lazuli::detail {

// An element program with its arrays, which all have one shape. Every input is read before any
// output is written, so an output may coincide with an input.
struct Stage {
  Program program;
  std::vector<Place> inputs;
  std::vector<Coefficient> numbers;
  std::vector<Place> outputs;
  std::vector<Value> results;  // one for each output
};

}  // namespace lazuli::detail
