#include <lazuli/codegen/steps/batch_loops.hpp>

#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {

ArrayRef members_as_columns(ArrayRef members, Steps& plan) {
  if (members.lookup || members.packed) {
    members = copy_to_temporary(members, members.type, plan);
  } else if (!members.is_one_line()) {
    const ArrayRef tight = plan.temporary(members.type, members.shape());
    plan.add({Routine::copy}, BatchCopy{members, tight});
    members = tight.flipped({.conjugated = members.conjugated});
  }
  const auto [rows, cols, count] = members.shape();
  members.strided = {{rows * cols, count}, members.strided.increment(), member_stride(members)};
  return members;
}

void write_members(const Emit& formula, const ArrayRef& target, Steps& plan) {
  const Flip turn{.transposed = target.layout() == row_major};
  const ArrayRef turned = target.flipped(turn);
  const ArrayRef room = turned.is_one_line() ? turned : plan.temporary(target.type, turned.shape());
  const ArrayRef columns = members_as_columns(room, plan);
  LoopBuilder loop(columns.shape(), {Routine::batch});
  loop.columns = LoopKernel::Columns::members;
  const Value value =
      loop.through([&](const ArrayRef& ref) { return members_as_columns(ref.flipped(turn), plan); },
                   [&] { return formula(loop); });
  loop.close(value, columns, plan);
  if (!turned.is_one_line()) {
    plan.add({Routine::copy}, BatchCopy{room, turned});
  }
}

void copy_members(const ArrayRef& from, const ArrayRef& to, Steps& plan) {
  if (from.type == to.type && !from.conjugated) {
    return plan.add({Routine::copy}, BatchCopy{from, to});
  }
  write_members([&](LoopBuilder& loop) { return loop.load(from); }, to, plan);
}

}  // namespace lazuli::detail
