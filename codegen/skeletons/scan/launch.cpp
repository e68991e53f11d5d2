// Fills the kernels of a scan: one for the segments' totals, if there are several, and one for the
// sums.
#include <lazuli/codegen/skeletons/common/launch_builder.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {

std::vector<Launch> launches_of(const Scan& call, const Machine& machine) {
  using device::divide_up;
  constexpr int threads = 256;
  const Index rows = call.to.shape().rows;
  const Index cols = call.to.shape().cols;
  // Neighbouring threads take neighbouring elements.
  const int lanes = rows < 8 || (call.to.layout() == row_major && cols >= 32) ? 1 : 32;
  // Each team adds up the totals above its own segment, which limits their number.
  const Index teams_to_fill = machine.blocks_in_a_wave() * 2048 / lanes;
  const Index wanted = std::clamp<Index>(teams_to_fill / cols, 1, Index{128} * lanes);
  const Index length = lanes * std::max<Index>(divide_up(rows, wanted * lanes), 32);
  const Index teams = divide_up(rows, length) * cols;

  const std::string type = type_name(call.to.type);
  const std::string total = type_name(call.carried_type());
  const auto launch_of = [&](std::string_view work) {
    LaunchBuilder launch("scan");
    launch.add(text("Array<", type, '>'), "from", fields_of(call.from));
    launch.add(text("Array<", type, '>'), "to", fields_of(call.to));
    launch.add("Segments", "segments", {rows, cols, length});
    launch.add(total + '*', "totals", {ScratchArea{ScratchArea::Kind::partial_sums}});
    launch.write("  SegmentScan<", type, ", ", total, ", ", lanes, ">(from, segments, totals).",
                 work, ";\n");
    return launch.finish({.blocks = divide_up(teams * lanes, threads),
                          .threads = threads,
                          .partial_bytes = teams > cols ? teams * size_of(call.carried_type()) : 0},
                         machine);
  };
  if (teams == cols) {
    return {launch_of("write_sums(to)")};
  }
  return {launch_of("write_total()"), launch_of("write_sums(to)")};
}

}  // namespace lazuli::detail
