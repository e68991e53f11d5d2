#include <lazuli/codegen/skeletons/loop/stencils.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// A thread's window has to fit its registers.
constexpr Index longest_reach = 10;
constexpr Index most_bytes_of_a_neighbourhood = 512;

// A position that is the loop's own along one axis, plus an offset.
struct Shift {
  Layout axis;  // col_major is down the loop
  Index offset;
  std::optional<Edge> edge;  // unless it never leaves the array
};

std::optional<Edge> edge_of(const Instruction& instruction) {
  constexpr std::array edges{std::pair{Function::nearest_edge, Edge::nearest},
                             std::pair{Function::mirror_edge, Edge::mirror},
                             std::pair{Function::wrap_edge, Edge::wrap}};
  const auto* const row =
      std::ranges::find(edges, instruction.function, &std::pair<Function, Edge>::first);
  return instruction.kind == Instruction::Kind::apply && row != edges.end()
             ? std::optional(row->second)
             : std::nullopt;
}

std::optional<Shift> shift_of(const Stage& stage, Value position, Index size) {
  const Instruction& made = stage.program[position];
  const std::optional<Edge> edge = edge_of(made);
  // An edge of a part of the array is not that of the array.
  if (edge && stage.numbers[stage.program[made.operands.back()].source].constant !=
                  static_cast<double>(size)) {
    return std::nullopt;
  }
  const Instruction& load = edge ? stage.program[made.operands.front()] : made;
  if (load.kind != Instruction::Kind::load || !stage.inputs[load.source].is_counter()) {
    return std::nullopt;
  }
  const ArrayRef& counter = stage.inputs[load.source];
  const auto [shape, down, across, batch_stride] = counter.strided;
  // The stride across a single column is moot.
  const bool goes_down = down == 1 && (across == 0 || shape.cols == 1);
  const bool goes_across = down == 0 && (across == 1 || shape.cols == 1);
  if (!goes_down && !goes_across) {
    return std::nullopt;
  }
  const Index offset = counter.address.offset / size_of(counter.type);
  const bool leaves = offset < 0 || offset + (goes_down ? shape.rows : shape.cols) > size;
  return Shift{goes_down ? col_major : row_major, offset,
               leaves ? std::optional(edge.value_or(Edge::zero)) : std::nullopt};
}

std::optional<Stencil::Shifts> joined(const std::vector<Shift>& shifts) {
  const auto [first, last] = std::ranges::minmax(shifts, {}, &Shift::offset);
  std::optional<Edge> edge;
  for (const Shift& shift : shifts) {
    if (shift.edge && edge && shift.edge != edge) {
      return std::nullopt;
    }
    edge = edge ? edge : shift.edge;
  }
  if (last.offset - first.offset > longest_reach) {
    return std::nullopt;
  }
  return Stencil::Shifts{edge.value_or(Edge::zero), first.offset, last.offset - first.offset};
}

std::optional<Stencil> stencil_on(const Stage& stage, std::size_t table) {
  const bool is_transposed = stage.tables[table].strided.row_stride != 1;
  const ArrayRef array = stage.tables[table].flipped({.transposed = is_transposed});
  if (!array.is_plain() || array.strided.row_stride != 1) {
    return std::nullopt;
  }
  std::vector<Value> gathers;
  std::vector<Shift> downs;
  std::vector<Shift> acrosses;
  for (Value value = 0; value < stage.program.size(); ++value) {
    const auto& [kind, type, source, operands, function, user, other] = stage.program[value];
    if (kind == Instruction::Kind::gather && source == table && operands.size() == 2) {
      const auto down = shift_of(stage, operands[is_transposed ? 1 : 0], array.shape().rows);
      const auto across = shift_of(stage, operands[is_transposed ? 0 : 1], array.shape().cols);
      if (down && across && down->axis == col_major && across->axis == row_major) {
        gathers.push_back(value);
        downs.push_back(*down);
        acrosses.push_back(*across);
      }
    }
  }
  if (gathers.size() < 2) {
    return std::nullopt;
  }
  const auto down = joined(downs);
  const auto across = joined(acrosses);
  if (!down || !across ||
      (down->reach + 1) * (across->reach + 1) * size_of(computed_type(array.type)) >
          most_bytes_of_a_neighbourhood) {
    return std::nullopt;
  }
  Stencil stencil{array, *down, *across, {}};
  for (std::size_t k = 0; k < gathers.size(); ++k) {
    stencil.gathers[gathers[k]] = {downs[k].offset - down->first,
                                   acrosses[k].offset - across->first};
  }
  return stencil;
}

}  // namespace

std::optional<Index> Stencil::aligned_shift(Index rows, Index width) const {
  const bool are_columns_aligned =
      array.alignment % (width * size_of(array.type)) == 0 &&
      (array.shape().cols == 1 || array.strided.col_stride % width == 0);
  for (Index k = 0; k <= down.reach && are_columns_aligned; ++k) {
    if (const Index top = down.first + k;
        top >= 0 && top % width == 0 && top + rows <= array.shape().rows) {
      return k;
    }
  }
  return std::nullopt;
}

std::vector<Stencil> stencils_in(const Stage& stage) {
  std::vector<Stencil> stencils;
  for (std::size_t table = 0; table < stage.tables.size(); ++table) {
    if (std::optional<Stencil> stencil = stencil_on(stage, table)) {
      stencils.push_back(std::move(*stencil));
    }
  }
  return stencils;
}

}  // namespace lazuli::detail
