#include <lazuli/codegen/skeletons/lines/members.hpp>

#include <lazuli/codegen/steps/stage_builder.hpp>

#include <numeric>

namespace lazuli::detail {
namespace {

// With fewer, most of a cluster would be idle.
constexpr Index fewest_lines_of_a_member = 64;

// The builder gives a value that the stage has already as it is.
bool reads_members_in_order(const Instruction& gather, const LoopKernel& loop) {
  const ArrayRef& table = loop.body.tables[gather.source];
  const auto [rows, cols, count] = table.shape();
  if (loop.shape != Shape{rows, cols * count} || (!table.is_plain() && !table.is_counter())) {
    return false;
  }
  StageBuilder builder(loop.shape, loop.body);
  const Value row = builder.load(ArrayRef::counter(loop.shape, 0, 1, 0));
  const auto [member, col] =
      builder.divided(builder.load(ArrayRef::counter(loop.shape, 0, 0, 1)), cols);
  return gather.operands == std::vector{row, col, member};
}

ArrayRef cut_into_members(ArrayRef matrix, Index columns_each) {
  const auto [shape, down, across, unused] = matrix.strided;
  matrix.strided = {
      {shape.rows, columns_each, shape.cols / columns_each}, down, across, columns_each * across};
  return matrix;
}

ArrayRef joined_with_a_jump(ArrayRef members) {
  const auto [shape, down, across, batch_stride] = members.strided;
  members.strided = {{shape.rows, shape.cols * shape.count}, down, across};
  members.jump = batch_stride - shape.cols * across;
  members.is_gathered = false;
  for (const Index elements : {members.jump, shape.cols * across}) {
    members.alignment = std::gcd(members.alignment, elements * size_of(members.type));
  }
  return members;
}

}  // namespace

std::optional<Index> columns_of_each_member(const LoopKernel& loop) {
  for (const Instruction& gather : loop.body.program) {
    if (gather.kind == Instruction::Kind::gather && reads_members_in_order(gather, loop)) {
      const Index columns = loop.body.tables[gather.source].shape().cols;
      return columns >= fewest_lines_of_a_member ? std::optional(columns) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<LoopKernel> with_members_loaded(LoopKernel loop, Index columns_each,
                                              Flip orientation) {
  const LoopKernel given = loop;
  Stage& stage = loop.body;
  const Shape members{given.shape.rows, columns_each, given.shape.cols / columns_each};
  if (members.size() != given.shape.size() || stage.has_pairs() ||
      (orientation.transposed && given.reduces())) {
    return std::nullopt;
  }
  for (std::vector<ArrayRef>* arrays : {&stage.inputs, &stage.outputs}) {
    for (ArrayRef& array : *arrays) {
      if (!array.is_plain() && !array.is_counter()) {
        return std::nullopt;
      }
      array = joined_with_a_jump(cut_into_members(array, columns_each).flipped(orientation));
    }
  }
  for (Instruction& value : stage.program) {
    if (value.kind == Instruction::Kind::pair_at) {
      return std::nullopt;
    }
    if (value.kind == Instruction::Kind::gather) {
      const ArrayRef& table = given.body.tables[value.source];
      if (table.shape() != members || !reads_members_in_order(value, given)) {
        return std::nullopt;
      }
      value = {Instruction::Kind::load, value.type, stage.inputs.size()};
      stage.inputs.push_back(joined_with_a_jump(table.flipped(orientation)));
    }
  }
  stage.tables.clear();
  if (orientation.transposed) {
    loop.shape = {columns_each, members.rows * members.count};
  }
  return loop;
}

}  // namespace lazuli::detail
