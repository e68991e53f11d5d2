#include <lazuli/codegen/skeletons/loop/patch_printer.hpp>

namespace lazuli::detail {
namespace {

// Such an array is read once by each thread.
bool is_uniform(const ArrayRef& input) { return input.distinct_shape().size() == 1; }

std::string shifts_type(const Stencil::Shifts& shifts) {
  constexpr std::array edges{"zero", "nearest", "mirror", "wrap"};
  return text("Shifts<Beyond::", edges.at(static_cast<std::size_t>(shifts.edge)), ", ",
              shifts.reach, '>');
}

}  // namespace

std::vector<Value> pairs_in(const Stage& stage) {
  std::vector<Value> pairs;
  for (Value value = 0; value < stage.program.size(); ++value) {
    if (stage.program[value].kind == Instruction::Kind::pairwise) {
      pairs.push_back(value);
    }
  }
  return pairs;
}

void write_finish(const LoopKernel& loop, LaunchBuilder& launch) {
  const StagePrinter printer(loop.finish, "final_", results_in("state", loop.accumulators.size()));
  printer.add_parameters(launch);
  launch.write("  const auto finish = [=](Index k, const State& state) {\n", printer.lines("k, 0"));
  for (std::size_t k = 0; k < loop.finish.outputs.size(); ++k) {
    launch.write("    ", printer.output(k), "(k, 0) = ", printer.name("v", loop.finish.results[k]),
                 ";\n");
  }
  launch.write("  };\n");
}

std::string patch_type(const PatchShape& patch) {
  const auto& [down, across, width, runs_down, runs_across, columns, evaluation] = patch;
  const bool is_usual = columns == PatchShape::Columns::interleaved &&
                        evaluation == PatchShape::Evaluation::run_by_run;
  return text(
      "Patch<", down, ", ", across, ", ", width, ", ", runs_down, ", ", runs_across,
      is_usual
          ? ""
          : text(columns == PatchShape::Columns::adjacent ? ", Columns::adjacent"
                                                          : ", Columns::interleaved",
                 evaluation == PatchShape::Evaluation::all_first ? ", Evaluation::all_first" : ""),
      '>');
}

PatchPrinter::PatchPrinter(const Stage& stage, const std::string& prefix,
                           std::vector<Stencil> stencils, std::optional<ElementType> given)
    : stage_(stage),
      printer_(stage, prefix, {"given"}),
      stencils_(std::move(stencils)),
      given_(given) {}

std::string PatchPrinter::parameters() const {
  std::string list = given_ ? text(", ", type_name(*given_), " given") : "";
  for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
    if (!is_uniform(stage_.inputs[k])) {
      list += text(", ", type_name(stage_.inputs[k].type), " element", k);
    }
  }
  for (std::size_t k = 0; k < stencils_.size(); ++k) {
    const auto& [array, down, across, gathers] = stencils_[k];
    list += text(", const Neighbourhood<", type_name(array.type), ", ", down.reach + 1, ", ",
                 across.reach + 1, ">& near", k);
  }
  for (const Value value : pairs_in(stage_)) {
    list += text(", ", type_name(stage_.program[value].type), ' ', printer_.name("pair", value));
  }
  for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
    list += text(", ", type_name(stage_.outputs[k].type), "& result", k);
  }
  return list.erase(0, 2);
}

std::string PatchPrinter::line_of(Value value) const {
  for (std::size_t k = 0; k < stencils_.size(); ++k) {
    if (const auto shift = stencils_[k].gathers.find(value); shift != stencils_[k].gathers.end()) {
      return printer_.definition(
          value, "    ",
          text("near", k, ".at[", shift->second.second, "][", shift->second.first, ']'));
    }
  }
  return printer_.line(value, "    ", text("element", stage_.program[value].source));
}

void PatchPrinter::write_formula(const std::string& result_type, const std::string& result,
                                 LaunchBuilder& launch) const {
  printer_.add_parameters(launch);
  std::string for_each;
  std::vector<bool> uniform;
  for (Value value = 0; value < stage_.program.size(); ++value) {
    const Instruction& instruction = stage_.program[value];
    uniform.push_back(instruction.kind == Instruction::Kind::load
                          ? is_uniform(stage_.inputs[instruction.source])
                          : instruction.kind != Instruction::Kind::reduced &&
                                instruction.kind != Instruction::Kind::pairwise &&
                                std::ranges::all_of(instruction.operands,
                                                    [&](Value v) -> bool { return uniform[v]; }));
    if (uniform.back()) {
      launch.write(printer_.line(value, "  ", printer_.element(value, "0, 0")));
    } else {
      for_each += line_of(value);
    }
  }
  for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
    for_each += text("    result", k, " = ", printer_.name("v", stage_.results[k]), ";\n");
  }
  launch.write("  const auto ", printer_.name("formula"), " = [=](", parameters(), ") -> ",
               result_type, " {\n", for_each, "    return ", result, ";\n  };\n");
}

void PatchPrinter::write_arrays(Index rows, Index width, LaunchBuilder& launch) const {
  for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
    if (!is_uniform(stage_.inputs[k])) {
      launch.write(",\n      ", printer_.input(k));
    }
  }
  for (std::size_t k = 0; k < stencils_.size(); ++k) {
    const auto& [array, down, across, gathers] = stencils_[k];
    std::vector<Field> fields = fields_of(array);
    fields.insert(fields.end(), {down.first, array.shape().rows, across.first, array.shape().cols});
    launch.add(
        text("Stencil<", type_name(array.type), ", ", shifts_type(down), ", ", shifts_type(across),
             ", ", stencils_[k].aligned_shift(rows, width).value_or(-1), '>'),
        printer_.name("stencil", k), fields);
    launch.write(",\n      ", printer_.name("stencil", k));
  }
  for (const Value value : pairs_in(stage_)) {
    const Instruction& pair = stage_.program[value];
    const auto factor = [&](std::size_t k) {
      return text(
          "{", printer_.name("table", k),
          stage_.tables[k].layout() == col_major ? ", Adjacent::lines}" : ", Adjacent::terms}");
    };
    launch.write(
        ",\n      Pairs<", type_name(pair.type),
        pair.function == Function::multiply ? ", Pairing::product, " : ", Pairing::distance, ",
        terms_at_once(stage_.tables[pair.source]), ">{", factor(pair.source), ", ",
        factor(pair.other), ", ", printer_.name("bounds", pair.source), ".cols}");
  }
  for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
    launch.write(",\n      written(", printer_.output(k), ')');
  }
}

}  // namespace lazuli::detail
