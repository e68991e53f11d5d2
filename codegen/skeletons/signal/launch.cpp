// Fills signal.cuh with the phases of a fused transform.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/signal/tuning.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

const char* statements_for(Transform transform) {
  if (transform == Transform::to_real) {
    return "  signal.mirror();\n  signal.inverse();\n";
  }
  return transform == Transform::inverse ? "  signal.inverse();\n" : "  signal.forward();\n";
}

void write_phase(const FusedFft& call, std::size_t k, int points, LaunchBuilder& launch) {
  const auto& [stage, range, input] = call.phases[k];
  const StagePrinter printer(stage, text("phase", k, '_'), {"element"});
  launch.add("ValidRange", printer.name("range"),
             {range.first, range.end, range.length, range.start, range.hop});
  printer.add_parameters(launch);
  const Index half = call.n / 2 + 1;
  const bool has_all_rows = range.end == call.n && range.hop == 0;
  const std::string in_range = text('<', range.end <= half ? half : call.n,
                                    has_all_rows ? ", Bounds::inside>(" : ", Bounds::checked>(",
                                    printer.name("range"), ", ");
  if (!input) {
    launch.write("  ", type_name(stage.outputs.front().type), " results[", points, "];\n");
  }
  launch.write("  signal.visit", in_range, "[&](int k, Index i, Index j, bool exists, ",
               type_name(call.type), "& element) {\n");
  for (Value value = 0; value < stage.program.size(); ++value) {
    launch.write(printer.line(value, "    ",
                              text("exists ? ", printer.element(value, "i, j"), " : ",
                                   type_name(stage.program[value].type), "{}")));
  }
  if (input) {
    launch.write("    element = ", printer.name("v", input->signal), ";\n  });\n",
                 statements_for(input->transform));
  } else {
    launch.write("    results[k] = ", printer.name("v", stage.results.front()),
                 ";\n  });\n  signal.store", in_range, printer.output(0), ", results);\n");
  }
}

}  // namespace

std::vector<Launch> launches_of(const FusedFft& call, const Machine& machine) {
  const SignalVariant variant = tune(call);
  LaunchBuilder launch("signal");
  launch.add("count", call.count);
  launch.write("  Signal<", type_name(real_type(call.type)), ", ", call.n, ", ", variant.points,
               ", ", variant.signals,
               variant.layout == col_major ? ", Beside::elements, " : ", Beside::signals, ",
               variant.pieces, "> signal(count);\n");
  for (std::size_t k = 0; k < call.phases.size(); ++k) {
    write_phase(call, k, variant.points, launch);
  }
  return {launch.finish({device::divide_up(call.count, variant.signals), variant.threads,
                         variant.shared_bytes, variant.resident_blocks},
                        machine)};
}

}  // namespace lazuli::detail
