#include <lazuli/codegen/kernels/kernel.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>

#include <algorithm>

namespace lazuli::detail {

using device::divide_up;

namespace {

Index size_of_state(Reducer reducer, ElementType type) {
  if (finds_position(reducer)) {
    return 2 * Index{sizeof(Index)};
  }
  if (reducer == Reducer::product) {
    return 2 * size_of(complex_type(type));
  }
  return reducer == Reducer::norm ? 3 * size_of(real_type(type)) : size_of(type);
}

}  // namespace

std::vector<bool> KernelStage::uniform_values() const {
  std::vector<bool> uniform;
  uniform.reserve(program.size());
  for (const Instruction& instruction : program) {
    uniform.push_back(instruction.kind == Instruction::Kind::load
                          ? inputs[instruction.source].is_uniform
                          : instruction.kind != Instruction::Kind::reduced &&
                                std::ranges::all_of(instruction.operands,
                                                    [&](Value v) -> bool { return uniform[v]; }));
  }
  return uniform;
}

bool PassKernel::goes_in_pairs() const {
  return accumulators.empty() && std::max(patch.height(), patch.breadth()) <= paired_side &&
         std::ranges::count(body.inputs, Accessor::mirrored, &KernelArray::accessor) > 0;
}

Index PassKernel::state_bytes() const {
  constexpr Index widest_alignment = 16;
  Index bytes = 0;
  for (const auto& [reducer, type, operands] : accumulators) {
    const Index size = size_of_state(reducer, type);
    bytes += accumulators.size() == 1 ? size : divide_up(size, widest_alignment) * widest_alignment;
  }
  return bytes;
}

Index PassKernel::shared_bytes() const {
  Index bytes = patch.threads() * state_bytes();
  for (const KernelArray& input : body.inputs) {
    if (input.accessor == Accessor::transposed || input.accessor == Accessor::mirrored) {
      bytes = std::max(bytes, patch.height() * (patch.breadth() + 1) * size_of(input.type));
    }
  }
  return bytes;
}

}  // namespace lazuli::detail
