// Fills map.cuh with a loop, or reduce.cuh if it has accumulators.
#include <lazuli/codegen/skeletons/loop/patch_printer.hpp>
#include <lazuli/codegen/skeletons/loop/symmetric_pairs.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {

std::vector<Launch> launches_of(const LoopKernel& call, const Machine& machine) {
  if (auto launches = by_symmetric_pairs(call, machine)) {
    return std::move(*launches);
  }
  const LoopVariant variant = tune(call, machine);
  const std::string patch = patch_type(variant.patch);
  const PatchPrinter printer(call.body, "", variant.stencils);
  LaunchBuilder launch(call.reduces() ? "reduce" : "map");
  launch.add("rows", call.shape.rows);
  launch.add("cols", call.shape.cols);
  launch.write("  using State = ", joint_state(call.accumulators), ";\n");
  printer.write_formula("State", printer.names().joint_term(call.accumulators), launch);
  if (call.reduces()) {
    using enum ScratchArea::Kind;
    constexpr std::array targets{"scalar", "per_row", "per_col"};
    launch.add("PartialSums", "sums",
               {variant.blocks_per_group, variant.patches_per_block, ScratchArea{partial_sums},
                ScratchArea{counters}});
    write_finish(call, launch);
    launch.write("  static_assert(sizeof(State) <= ", variant.state_bytes, ");\n  Reduction<",
                 patch, ", ReduceTo::", targets.at(static_cast<std::size_t>(call.reduce_to)),
                 ", State>(rows, cols, sums).run(formula, finish");
  } else if (variant.goes_in_pairs) {
    launch.write("  map_in_pairs<", patch, ", ", paired_side, ">(rows, cols, formula");
  } else {
    launch.write("  map<", patch, ">(rows, cols, formula");
  }
  printer.write_arrays(call.shape.rows, variant.patch.width, launch);
  launch.write(");\n");
  return {launch.finish(
      {.blocks = variant.blocks(),
       .threads = variant.patch.threads(),
       .shared_bytes = variant.shared_bytes,
       .resident_blocks = call.body.has_pairs() ? std::optional(2) : std::nullopt,
       .partial_bytes = variant.partial_bytes,
       .counter_bytes = variant.partial_bytes > 0 ? variant.blocks() * Index{sizeof(unsigned)} : 0},
      machine)};
}

}  // namespace lazuli::detail
