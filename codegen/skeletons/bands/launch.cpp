// Fills partitions.cuh.
#include <lazuli/codegen/skeletons/batch/stack_fields.hpp>
#include <lazuli/codegen/skeletons/checks/own_check.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

// The diagonal so far right of the main one, indexed by its rows. Storage is indexed by columns.
ArrayRef diagonal_by_rows(const SolveByPartitions& call, Index offset) {
  const Index row = call.stored.above + (call.flip.transposed ? offset : -offset);
  const ArrayRef& whole = call.storage.front();
  ArrayRef diagonal = whole.shifted(row * whole.strided.row_stride);
  if (call.storage.size() > 1) {
    diagonal = call.storage[std::clamp<Index>(row, 0, std::ssize(call.storage) - 1)];
  }
  return diagonal.shifted(call.flip.transposed ? 0 : offset * diagonal.strided.col_stride);
}

std::vector<Field> system_fields(const SolveByPartitions& call) {
  std::vector<Field> fields;
  for (Index d = 0; d < (call.is_narrow() ? 3 : 1); ++d) {
    const ArrayRef diagonal = diagonal_by_rows(call, d - call.sizes.below);
    fields.insert(fields.end(), {diagonal.address, diagonal.strided.col_stride});
  }
  if (!call.is_narrow()) {
    fields.emplace_back(
        (diagonal_by_rows(call, 1).address.offset - diagonal_by_rows(call, 0).address.offset) /
        size_of(call.type()));
  }
  const auto [n, cols, below, above] = call.stored;
  const bool is_definite = call.check.method == Method::cholesky;
  const device::OnDiagonal unless_unit =
      is_definite ? device::OnDiagonal::real : device::OnDiagonal::like_the_rest;
  fields.insert(
      fields.end(),
      {n, n, call.flip.transposed ? above : below, call.flip.transposed ? below : above,
       enumerator("Use", call.flip.conjugated ? device::Use::conjugated : device::Use::plain),
       enumerator("OnDiagonal", call.diag == Diag::unit ? device::OnDiagonal::unit : unless_unit)});
  std::ranges::copy(stack_fields({call.b, call.x}), std::back_inserter(fields));
  fields.emplace_back(call.columns());
  for (Index k = 0; k < 3; ++k) {
    fields.emplace_back(call.room.shifted(call.offsets().of_rows + k * n).address);
  }
  return fields;
}

const char* pivoting_for(Method method) {
  if (method == Method::lu) {
    return "partial";
  }
  return method == Method::cholesky ? "definite" : "triangular";
}

}  // namespace

std::vector<Launch> launches_of(const SolveByPartitions& call, const Machine& machine) {
  const auto [below, above, sides, flight] = call.sizes;
  const SolveByPartitions::Offsets offsets = call.offsets();
  const std::string type = type_name(call.type());
  const std::string types =
      text(type, ", stairs::", call.is_narrow() ? "Separate" : "Even", "Diagonals<", type, '>');
  const Index shared_bytes = shared_bytes_of(call, machine);
  LaunchBuilder launch("partitions");
  launch.add(text("stairs::System<", types, '>'), "system", system_fields(call));
  launch.add(text("stairs::Storage<", type, '>'), "storage",
             {call.room.address, call.room.shifted(offsets.runs).address,
              call.room.shifted(offsets.rooms).address, pointer_to(call.pivots),
              offsets.stairs_each, call.flights()});
  launch.add("stairs::Sizes", "sizes", {below, above, sides, flight});
  add_own_check(call.check, call.x ? *call.x : call.pivots.value(), launch);
  launch.add("stairs::Notes*", "notes", {ScratchArea{ScratchArea::Kind::counters}});
  constexpr Index note_bytes = 256;
  launch.write("  static_assert(sizeof *notes <= ", note_bytes, ");\n  stairs::Partitions<", types,
               ", stairs::Pivoting::", pivoting_for(call.check.method), ",\n      stairs::Sizes{",
               call.is_narrow() ? text(below, ", ", above, ", ", sides, ", ", flight) : "", "}, ",
               call.threads(), ">(system, storage, sizes, ", shared_bytes > 0 ? "true" : "false",
               ", check, notes).solve();  // with ", shared_bytes, " bytes of shared memory\n");
  return {launch.finish({.blocks = call.blocks,
                         .threads = static_cast<int>(call.threads()),
                         .shared_bytes = shared_bytes,
                         .resident_blocks = static_cast<int>(resident_blocks_of(call, machine)),
                         .counter_bytes = note_bytes},
                        machine)};
}

}  // namespace lazuli::detail
