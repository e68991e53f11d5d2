#include <lazuli/codegen/steps/calls/own_solves.hpp>

namespace lazuli::detail {

// A block has about a thread for each column of the front.
Index SolveByPartitions::threads() const {
  if (is_narrow()) {
    return size_of(type()) > 8 ? 64 : 128;
  }
  return std::min<Index>(device::divide_up(3 * sizes.width() + sizes.sides, 32) * 32, 1024);
}

SolveByPartitions::Offsets SolveByPartitions::offsets() const {
  stairs::Level level{device::divide_up(stored.rows, sizes.width())};
  while (!level.is_top) {
    level = level.next(sizes.flight);
  }
  const Index stairs_each = level.start + sizes.flight;
  const Index runs = groups() * stairs_each * sizes.stair_size();
  const Index rooms = runs + groups() * flights() * sizes.width() * sizes.sides;
  const Index of_rows = rooms + (is_narrow() ? 0 : blocks * sizes.room_of_a_block());
  return {stairs_each, runs, rooms, of_rows, of_rows + 3 * stored.rows};
}

Accesses SolveByPartitions::accesses() const {
  Accesses all{those_present({x, pivots, room}), storage};
  if (b) {
    all.inputs.push_back(*b);
  }
  return all;
}

}  // namespace lazuli::detail
