// What an elementwise pass computes for one element.
#pragma once

#include <lazuli/codegen/kernels/element_functions.hpp>
#include <lazuli/core/element.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace lazuli::detail {

struct Instruction {
  enum class Kind : std::uint8_t {
    load,     // input array operands[0]
    number,   // number operands[0]
    convert,  // instruction operands[0], to `type`
    apply,    // `function` of the instructions in `operands`
  };

  Kind kind;
  ElementType type;
  std::array<std::size_t, 2> operands{};
  Function function{};

  bool operator==(const Instruction&) const = default;
};

// Instructions read only earlier ones, and the last is the result.
using Program = std::vector<Instruction>;

}  // namespace lazuli::detail
