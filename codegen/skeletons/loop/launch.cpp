// Fills map.cuh with a loop, or reduce.cuh if it has accumulators.
#include <lazuli/codegen/skeletons/loop/patch_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

std::string state_of(const Accumulator& accumulator) {
  return state_type(accumulator.reducer, accumulator.type);
}

// For the accumulators a, b and c it gives: open a, open b, c close close
template <class Print>
std::string nested(const LoopKernel& loop, const char* open, const char* close, Print print) {
  std::string joint = print(loop.accumulators.back());
  for (std::size_t k = loop.accumulators.size() - 1; k-- > 0;) {
    joint = text(open, print(loop.accumulators[k]), ", ", joint, close);
  }
  return joint;
}

// Defines the lambda `finish`, which writes result k.
void write_finish(const LoopKernel& loop, LaunchBuilder& launch) {
  std::vector<std::string> reduced;
  for (std::string path = "state"; reduced.size() < loop.accumulators.size(); path += ".rest") {
    reduced.push_back(path + (reduced.size() + 1 < loop.accumulators.size() ? ".first" : "") +
                      ".result()");
  }
  const StagePrinter printer(loop.finish, "final_", reduced);
  printer.add_parameters(launch);
  launch.write("  const auto finish = [=](Index k, const State& state) {\n", printer.lines("k, 0"));
  for (std::size_t k = 0; k < loop.finish.outputs.size(); ++k) {
    launch.write("    ", printer.output(k), "(k, 0) = ", printer.name("v", loop.finish.results[k]),
                 ";\n");
  }
  launch.write("  };\n");
}

}  // namespace

std::vector<Launch> launches_of(const LoopKernel& call, const Machine& machine) {
  const LoopVariant variant = tune(call, machine);
  const std::string patch = patch_type(variant.patch);
  const PatchPrinter printer(call.body, "", variant.stencils);
  LaunchBuilder launch(call.reduces() ? "reduce" : "map");
  launch.add("rows", call.shape.rows);
  launch.add("cols", call.shape.cols);
  launch.write("  using State = ",
               call.reduces() ? nested(call, "Both<", ">", state_of) : "NoReducer", ";\n");
  const auto term = [&](const Accumulator& accumulator) {
    return printer.names().call(state_of(accumulator) + "::of", accumulator.operands);
  };
  printer.write_formula("State", call.reduces() ? nested(call, "{", "}", term) : "{}", launch);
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
       .partial_bytes = variant.partial_bytes,
       .counter_bytes = variant.partial_bytes > 0 ? variant.blocks() * Index{sizeof(unsigned)} : 0},
      machine)};
}

}  // namespace lazuli::detail
