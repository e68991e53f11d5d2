#include <lazuli/codegen/steps/members.hpp>

#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

// A gather across memory would be slower than a copy that transposes each member on chip.
bool is_better_copied(const ArrayRef& members, Uneven uneven) {
  const Shape shape = members.shape();
  const Index largest =
      uneven == Uneven::copied_if_small ? largest_fused_member : largest_factorised_member;
  return shape.rows * shape.cols <= largest * largest ||
         (!members.is_counter() && accessor_for(members) == Accessor::transposed &&
          members.distinct_shape() == shape);
}

Position position_in(const Joining& joining, const LoopBuilder::Reader& read,
                     StageBuilder& builder) {
  const Value i = read(ArrayRef::counter(joining.matrix, 0, 1, 0));
  const Value j = read(ArrayRef::counter(joining.matrix, 0, 0, 1));
  if (joining.matrix.rows == joining.members.rows) {
    const auto [member, col] = builder.divided(j, joining.members.cols);
    return {i, col, member};
  }
  const auto [col, row] = builder.divided(i, joining.members.rows);
  return {row, col, j};
}

}  // namespace

std::optional<ArrayRef> as_matrix(ArrayRef members, Shape matrix) {
  const auto [shape, down, across, batch_stride] = members.strided;
  if (matrix.cols == shape.count && members.is_one_line()) {
    members.strided = {matrix, members.strided.increment(), member_stride(members)};
  } else if (matrix.rows == shape.rows &&
             (shape.count == 1 || batch_stride == shape.cols * across)) {
    members.strided = {matrix, down, across};
  } else {
    return std::nullopt;
  }
  return members;
}

ArrayRef members_as_columns(ArrayRef members, Steps& plan) {
  if (members.lookup || members.packed) {
    members = copy_to_temporary(members, members.type, plan);
  } else if (!members.is_one_line()) {
    const ArrayRef tight = plan.temporary(members.type, members.shape());
    plan.add({Routine::copy}, BatchCopy{members, tight});
    members = tight.flipped({.conjugated = members.conjugated});
  }
  const auto [rows, cols, count] = members.shape();
  return as_matrix(members, {rows * cols, count}).value();
}

Value with_members_joined(const Joining& joining, LoopBuilder& loop, Steps& plan,
                          const std::function<Value()>& emit) {
  const auto read_members = [&, read = loop.reader()](const ArrayRef& array) {
    const ArrayRef members = array.repeated_over(joining.members);
    const bool is_strided = array.is_plain() || array.is_counter();
    if (const auto matrix = is_strided ? as_matrix(members, joining.matrix) : std::nullopt) {
      return read(*matrix);
    }
    if (joining.uneven != Uneven::gathered && is_better_copied(array, joining.uneven)) {
      return read(members_as_columns(array, plan).repeated_over(joining.matrix));
    }
    return loop.builder.gather(members, position_in(joining, read, loop.builder));
  };
  return loop.reading(read_members, emit);
}

void write_members(const Emit& formula, const ArrayRef& target, Uneven uneven, Steps& plan,
                   LoopColumns wanted) {
  const Flip orientation{.transposed = target.layout() == row_major};
  const ArrayRef upright = target.flipped(orientation);
  const ArrayRef room =
      upright.is_one_line() ? upright : plan.temporary(target.type, upright.shape());
  const auto [rows, cols, count] = room.shape();
  const auto wide =
      wanted == LoopColumns::of_members ? as_matrix(room, {rows, cols * count}) : std::nullopt;
  const ArrayRef columns = wide ? *wide : members_as_columns(room, plan);
  LoopBuilder loop(columns.shape(), {Routine::batch});
  loop.columns = wide ? LoopKernel::Columns::of_a_matrix : LoopKernel::Columns::members;
  const Value value = with_members_joined(
      {upright.shape(), columns.shape(), wide ? Uneven::gathered : uneven}, loop, plan, [&] {
        return loop.through([&](const ArrayRef& ref) { return ref.flipped(orientation); },
                            [&] { return formula(loop); });
      });
  loop.close(value, columns, plan);
  if (!upright.is_one_line()) {
    plan.add({Routine::copy}, BatchCopy{room, upright});
  }
}

void copy_members(const ArrayRef& from, const ArrayRef& to, Steps& plan) {
  if (from.type == to.type && !from.conjugated) {
    return plan.add({Routine::copy}, BatchCopy{from, to});
  }
  write_members([&](LoopBuilder& loop) { return loop.load(from); }, to, Uneven::copied_if_small,
                plan);
}

}  // namespace lazuli::detail
