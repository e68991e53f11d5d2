// What a kernel computes for one element, and the arrays that it does so on.
#pragma once

#include <lazuli/codegen/front/coefficient.hpp>
#include <lazuli/codegen/steps/array_ref.hpp>

#include <vector>

namespace lazuli::detail {

// An instruction of a program, and what it computes.
using Value = std::size_t;

struct Instruction {
  enum class Kind : std::uint8_t {
    load,      // input array `source`
    gather,    // table `source`, at the row, the column and perhaps the member in the operands
    pairwise,  // a row of table `source` with one of table `other`: those of the loop's row and
               // column
    pair_at,   // the same, with the two rows in the operands
    number,    // number `source`
    reduced,   // the result of accumulator `source`
    convert,   // the operand, to `type`
    apply,     // `function` of the operands
    call,      // `user` of the operands
  };

  Kind kind;
  ElementType type;
  std::size_t source = 0;
  std::vector<Value> operands = {};
  Function function{};
  const UserFunction* user = nullptr;
  std::size_t other = 0;

  [[nodiscard]] Index flops() const;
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

// Whether a value changes down a loop, and across it.
struct Varying {
  bool down = false;
  bool across = false;
};

// An element program with its arrays. All but the tables have one shape. Every input is read before
// any output is written, so an output may coincide with an input.
struct Stage {
  Program program;
  std::vector<ArrayRef> inputs;
  std::vector<Coefficient> numbers;
  std::vector<ArrayRef> outputs;
  std::vector<Value> results;  // one for each output
  std::vector<ArrayRef> tables = {};

  // Of one element.
  [[nodiscard]] Index flops() const;
  [[nodiscard]] ElementType result_type() const { return program[results.front()].type; }
  // Of the skeletons, only the loop's can run such a stage.
  [[nodiscard]] bool has_pairs() const;
  // The same work, with the two loops exchanged.
  [[nodiscard]] Stage transposed() const;
  // For each value. The results of accumulators count as those of columns.
  [[nodiscard]] std::vector<Varying> varying() const;
  // The order in which the loop should go to follow a gather through memory, if there is one.
  [[nodiscard]] std::optional<Layout> layout_of(const Instruction& gather) const;
  // That of the outputs, or else of most of what it reads.
  [[nodiscard]] Layout layout() const;
};

enum class Accessor : std::uint8_t {
  contiguous,
  transposed,
  repeated,
  strided,
  counter,
  packed,
  mirrored,
  mapped,  // these two are looked up
  sparse,
};

Accessor accessor_for(const ArrayRef& ref);
// The same for an input, which is mirrored if it is packed, unless the stage keeps to its triangle.
Accessor accessor_in(const Stage& stage, const ArrayRef& ref);

}  // namespace lazuli::detail
