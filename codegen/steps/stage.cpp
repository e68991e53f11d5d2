#include <lazuli/codegen/steps/stage.hpp>

#include <lazuli/codegen/front/flops.hpp>

#include <algorithm>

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

Accessor accessor_for(const ArrayRef& ref) {
  if (ref.is_counter()) {
    return Accessor::counter;
  }
  if (ref.lookup) {
    return ref.lookup->scheme == StorageScheme::sparse ? Accessor::sparse : Accessor::mapped;
  }
  if (ref.packed) {
    return Accessor::packed;
  }
  if (ref.strided.row_stride == 0) {
    return Accessor::repeated;
  }
  if (ref.strided.row_stride == 1) {
    return Accessor::contiguous;
  }
  const bool along_rows = ref.shape().cols > 1 && ref.strided.col_stride == 1;
  return along_rows ? Accessor::transposed : Accessor::strided;
}

Accessor accessor_in(const Stage& stage, const ArrayRef& ref) {
  const auto keeps_to_it = [&](const ArrayRef& output) {
    return output.write_mask && output.write_mask->triangle == ref.packed;
  };
  return ref.packed && std::ranges::none_of(stage.outputs, keeps_to_it) ? Accessor::mirrored
                                                                        : accessor_for(ref);
}

}  // namespace lazuli::detail
