// What a pass computes for one element.
#pragma once

#include <lazuli/codegen/element/element_functions.hpp>
#include <lazuli/codegen/element/reducer.hpp>
#include <lazuli/codegen/element/reducers.cuh>

#include <vector>

namespace lazuli::detail {

// An instruction of a program, and what it computes.
using Value = std::size_t;

struct Instruction {
  enum class Kind : std::uint8_t {
    load,     // input array `source`
    number,   // number `source`
    reduced,  // the result of accumulator `source`
    convert,  // the operand, to `type`
    apply,    // `function` of the operands
    call,     // `user` of the operands
  };

  Kind kind;
  ElementType type;
  std::size_t source = 0;
  std::vector<Value> operands = {};
  Function function{};
  const UserFunction* user = nullptr;

  bool operator==(const Instruction&) const = default;
};

// Instructions read only earlier ones.
using Program = std::vector<Instruction>;

struct Accumulator {
  Reducer reducer;
  ElementType type;             // of its terms
  std::vector<Value> operands;  // the term and its position, or the term, or a sum's two factors

  bool operator==(const Accumulator&) const = default;
};

}  // namespace lazuli::detail
