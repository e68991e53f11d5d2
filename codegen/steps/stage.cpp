#include <lazuli/codegen/steps/stage.hpp>

#include <lazuli/codegen/front/flops.hpp>

namespace lazuli::detail {

Index Stage::flops() const {
  Index count = 0;
  for (const Instruction& instruction : program) {
    if (instruction.kind == Instruction::Kind::apply) {
      count += flops_of(instruction.function, instruction.type);
    } else if (instruction.kind == Instruction::Kind::call) {
      count += is_complex(instruction.type) ? 2 : 1;
    }
  }
  return count;
}

}  // namespace lazuli::detail
