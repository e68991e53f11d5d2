#include <lazuli/codegen/cpu/interpreter.hpp>

#include <lazuli/codegen/cpu/operations.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {

using Kind = Instruction::Kind;

Interpreter::Interpreter(const Stage& stage, const Bindings& bindings, Index capacity)
    : stage_(stage), bindings_(bindings) {
  const auto words_for = [&](const Instruction& instruction) {
    return static_cast<std::size_t>(
        device::divide_up(capacity * size_of(instruction.type), sizeof(Number)));
  };
  std::size_t words = 0;
  for (const Instruction& instruction : stage.program) {
    words += words_for(instruction);
  }
  memory_.resize(words);
  registers_.reserve(stage.program.size());

  Number* next = memory_.data();
  for (const Instruction& instruction : stage.program) {
    const auto is_fixed = [&](Value operand) { return registers_[operand].is_fixed; };
    Register made{next, next, nullptr, instruction.kind == Kind::number};
    next += words_for(instruction);
    if (instruction.kind == Kind::load) {
      made.is_fixed = stage.inputs[instruction.source].distinct_shape().size() == 1;
    } else if (!instruction.operands.empty()) {
      const bool reads_tables =
          instruction.kind == Kind::gather || instruction.kind == Kind::pair_at;
      made.operation = reads_tables ? nullptr : operation_for(instruction, stage.program);
      made.is_fixed = std::ranges::all_of(instruction.operands, is_fixed);
    }
    registers_.push_back(made);
    if (made.is_fixed) {
      compute(registers_.size() - 1, {0, 0, {capacity, 1}}, made.buffer);
    }
  }
}

void* Interpreter::room_for_reduced(std::size_t accumulator) {
  for (Value value = 0; value < registers_.size(); ++value) {
    const Instruction& instruction = stage_.program[value];
    if (instruction.kind == Kind::reduced && instruction.source == accumulator) {
      return registers_[value].buffer;
    }
  }
  return nullptr;
}

void Interpreter::compute(Value value, const Block& block, void* room) {
  const Instruction& instruction = stage_.program[value];
  Register& result = registers_[value];
  if (instruction.kind == Kind::load) {
    const ArrayRef& input = stage_.inputs[instruction.source];
    // Of several outputs, one may write over the input that another copies.
    const bool must_copy =
        stage_.outputs.size() > 1 && std::ranges::count(stage_.results, value) > 0;
    result.elements = must_copy ? nullptr : in_place(input, block, bindings_);
    if (result.elements == nullptr) {
      gather(input, block, room, bindings_);
      result.elements = room;
    }
  } else if (instruction.kind == Kind::number) {
    with_element_type(instruction.type, [&]<class T>(T /*zero*/) {
      std::fill_n(static_cast<T*>(room), block.shape.size(),
                  bindings_.value<T>(stage_.numbers[instruction.source]));
    });
  } else if (instruction.kind == Kind::pairwise) {  // the BLAS has the products
    distances_in(block, stage_.tables[instruction.source], stage_.tables[instruction.other], room,
                 bindings_);
    result.elements = room;
  } else if (instruction.kind != Kind::reduced) {
    std::array<const void*, most_operands> operands{};
    std::ranges::transform(instruction.operands, operands.begin(),
                           [&](Value v) { return this->value(v); });
    if (instruction.kind == Kind::gather) {
      gather_at(stage_.tables[instruction.source], operands.data(), block.shape.size(), room,
                bindings_);
    } else if (instruction.kind == Kind::pair_at) {
      pairs_at(instruction, stage_, operands.data(), block.shape.size(), room, bindings_);
    } else {
      result.operation(room, operands.data(), block.shape.size());
    }
    result.elements = room;
  }
}

void Interpreter::compute(const Block& block) {
  for (Value value = 0; value < registers_.size(); ++value) {
    if (!registers_[value].is_fixed) {
      compute(value, block, registers_[value].buffer);
    }
  }
}

void Interpreter::compute_gathered(Index count,
                                   const std::function<void(const ArrayRef&, void*)>& load) {
  for (Value value = 0; value < registers_.size(); ++value) {
    const Instruction& instruction = stage_.program[value];
    const Register& result = registers_[value];
    if (!result.is_fixed) {
      instruction.kind == Kind::load ? load(stage_.inputs[instruction.source], result.buffer)
                                     : compute(value, {0, 0, {count, 1}}, result.buffer);
    }
  }
}

void Interpreter::store(const Block& block) {
  for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
    scatter(value(stage_.results[k]), stage_.outputs[k], block, bindings_);
  }
}

void Interpreter::compute_and_store(const Block& block) {
  const Value last = registers_.size() - 1;
  const bool reads_direct = stage_.outputs.size() == 1 && stage_.results.front() == last;
  void* const output = reads_direct ? in_place(stage_.outputs.front(), block, bindings_) : nullptr;
  for (Value value = 0; value <= last; ++value) {
    if (!registers_[value].is_fixed) {
      compute(value, block, value == last && output != nullptr ? output : registers_[value].buffer);
    }
  }
  if (value(last) != output) {
    store(block);
  }
}

}  // namespace lazuli::detail::cpu_backend
