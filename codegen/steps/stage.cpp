#include <lazuli/codegen/steps/stage.hpp>

#include <lazuli/codegen/front/flops.hpp>

#include <algorithm>

namespace lazuli::detail {

Index Instruction::flops() const {
  if (kind == Kind::call) {
    return is_complex(type) ? 2 : 1;
  }
  return kind == Kind::apply ? flops_of(function, type) : 0;
}

Index Stage::flops() const {
  Index count = 0;
  for (const Instruction& instruction : program) {
    count += instruction.flops();
    if (instruction.kind == Instruction::Kind::pairwise ||
        instruction.kind == Instruction::Kind::pair_at) {
      count += (instruction.function == Function::multiply ? 2 : 3) *
               tables[instruction.source].shape().cols;
    }
  }
  return count;
}

bool Stage::has_pairs() const {
  return std::ranges::count(program, Instruction::Kind::pairwise, &Instruction::kind) > 0;
}

std::vector<Varying> Stage::varying() const {
  std::vector<Varying> all;
  for (const Instruction& instruction : program) {
    const Shape own = instruction.kind == Instruction::Kind::load
                          ? inputs[instruction.source].distinct_shape()
                          : Shape{1, 1};
    Varying axes{own.rows > 1, own.cols > 1 || instruction.kind == Instruction::Kind::reduced};
    axes = instruction.kind == Instruction::Kind::pairwise ? Varying{true, true} : axes;
    for (const Value operand : instruction.operands) {
      axes = {axes.down || all[operand].down, axes.across || all[operand].across};
    }
    all.push_back(axes);
  }
  return all;
}

Stage Stage::transposed() const {
  Stage stage = *this;
  for (std::vector<ArrayRef>* arrays : {&stage.inputs, &stage.outputs}) {
    std::ranges::transform(*arrays, arrays->begin(), &ArrayRef::transposed);
  }
  for (Instruction& instruction : stage.program) {
    if (instruction.kind == Instruction::Kind::pairwise) {
      std::swap(instruction.source, instruction.other);
    }
  }
  return stage;
}

std::optional<Layout> Stage::layout_of(const Instruction& gather) const {
  const ArrayRef& table = tables[gather.source];
  const Shape distinct = table.distinct_shape();
  if (table.is_counter() || distinct.rows * distinct.cols == 1) {
    return std::nullopt;
  }
  const bool by_rows = distinct.rows == 1 || (distinct.cols > 1 && table.layout() == row_major);
  const auto [down, across] = varying()[gather.operands[by_rows ? 1 : 0]];
  if (down == across) {
    return std::nullopt;
  }
  return down ? col_major : row_major;
}

Layout Stage::layout() const {
  if (!outputs.empty()) {
    return outputs.front().layout();
  }
  Index by_rows = 0;
  for (const ArrayRef& input : inputs) {
    const Shape distinct = input.distinct_shape();
    const bool is_row_major =
        distinct.rows == 1 || (distinct.cols > 1 && input.layout() == row_major);
    by_rows += is_row_major ? input.bytes() : -input.bytes();
  }
  for (const Instruction& instruction : program) {
    if (const auto own =
            instruction.kind == Instruction::Kind::gather ? layout_of(instruction) : std::nullopt) {
      by_rows += (own == row_major ? 1 : -1) * tables[instruction.source].bytes();
    }
  }
  return by_rows > 0 ? row_major : col_major;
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
