// Fills map.cuh with a loop, or reduce.cuh if it has accumulators.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/loop/tuning.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

std::string state_type(const Accumulator& accumulator) {
  return text(entry_of(accumulator.reducer).name, "_state<", type_name(accumulator.type), ", ",
              type_name(real_type(accumulator.type)), '>');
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

// Such an array is read once by each thread.
bool is_uniform(const ArrayRef& input) { return input.distinct_shape().size() == 1; }

// Defines the lambda `formula`. What is the same for every element is computed outside it.
void write_formula(const LoopKernel& loop, const StagePrinter& printer, LaunchBuilder& launch) {
  const Stage& body = loop.body;
  std::string for_each;
  std::vector<bool> uniform;
  for (Value value = 0; value < body.program.size(); ++value) {
    const Instruction& instruction = body.program[value];
    uniform.push_back(instruction.kind == Instruction::Kind::load
                          ? is_uniform(body.inputs[instruction.source])
                          : std::ranges::all_of(instruction.operands,
                                                [&](Value v) -> bool { return uniform[v]; }));
    if (uniform.back()) {
      launch.write(printer.line(value, "  ", printer.element(value, "0, 0")));
    } else {
      for_each += printer.line(value, "    ", text("element", instruction.source));
    }
  }
  std::string parameters;
  for (std::size_t k = 0; k < body.inputs.size(); ++k) {
    if (!is_uniform(body.inputs[k])) {
      parameters += text(", ", type_name(body.inputs[k].type), " element", k);
    }
  }
  for (std::size_t k = 0; k < body.outputs.size(); ++k) {
    parameters += text(", ", type_name(body.outputs[k].type), "& result", k);
    for_each += text("    result", k, " = v", body.results[k], ";\n");
  }
  const auto term = [&](const Accumulator& accumulator) {
    return printer.call(state_type(accumulator) + "::of", accumulator.operands);
  };
  launch.write("  const auto formula = [=](", parameters.erase(0, 2), ") -> State {\n", for_each,
               "    return ", loop.reduces() ? nested(loop, "{", "}", term) : "{}", ";\n  };\n");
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

// They match the parameters of `formula`.
void write_accessors(const Stage& body, const StagePrinter& printer, LaunchBuilder& launch) {
  for (std::size_t k = 0; k < body.inputs.size(); ++k) {
    if (!is_uniform(body.inputs[k])) {
      launch.write(",\n      ", printer.input(k));
    }
  }
  for (std::size_t k = 0; k < body.outputs.size(); ++k) {
    launch.write(",\n      written(", printer.output(k), ')');
  }
}

}  // namespace

std::vector<Launch> launches_of(const LoopKernel& call, const Machine& machine) {
  const LoopVariant variant = tune(call, machine);
  const auto& [down, across, width, runs_down, runs_across] = variant.patch;
  const std::string patch =
      text("Patch<", down, ", ", across, ", ", width, ", ", runs_down, ", ", runs_across, '>');
  const StagePrinter printer(call.body, "");
  LaunchBuilder launch(call.reduces() ? "reduce" : "map");
  launch.add("rows", call.shape.rows);
  launch.add("cols", call.shape.cols);
  printer.add_parameters(launch);
  launch.write("  using State = ",
               call.reduces() ? nested(call, "Both<", ">", state_type) : "NoReducer", ";\n");
  write_formula(call, printer, launch);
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
  write_accessors(call.body, printer, launch);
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
