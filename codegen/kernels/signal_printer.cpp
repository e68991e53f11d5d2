#include <lazuli/codegen/kernels/printer.hpp>

#include <lazuli/codegen/kernels/stage_printer.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

const char* statements_for(Transform transform) {
  if (transform == Transform::to_real) {
    return "  signal.mirror();\n  signal.inverse();\n";
  }
  return transform == Transform::inverse ? "  signal.inverse();\n" : "  signal.forward();\n";
}

std::string statements_for(const SignalKernel::Leg& leg, const StagePrinter& printer,
                           const SignalKernel& kernel) {
  const KernelStage& stage = leg.stage;
  const std::string with_reach =
      text('<', leg.most, leg.has_all_rows ? ", Bounds::inside>(" : ", Bounds::checked>(",
           printer.name("reach"), ", ");
  std::string visit =
      text("  signal.visit", with_reach, "[&](int k, Index i, Index j, bool exists, ",
           type_name(kernel.type), "& element) {\n");
  for (Value value = 0; value < stage.program.size(); ++value) {
    visit += printer.line(value, "    ",
                          text("exists ? ", printer.element(value, "i, j"), " : ",
                               type_name(stage.program[value].type), "{}"));
  }
  if (leg.feed) {
    return text(visit, "    element = ", printer.name("v", leg.feed->signal), ";\n  });\n",
                statements_for(leg.feed->transform));
  }
  return text("  ", type_name(stage.outputs.front().type), " results[", kernel.shape.points, "];\n",
              visit, "    results[k] = ", printer.name("v", stage.results.front()),
              ";\n  });\n  signal.store", with_reach, printer.output(0), ", results);\n");
}

}  // namespace

KernelText print(const SignalKernel& kernel) {
  const SignalShape& shape = kernel.shape;
  std::string parameters = "Index count";
  std::string body =
      text("  Signal<", type_name(real_type(kernel.type)), ", ", kernel.n, ", ", shape.points, ", ",
           shape.signals, shape.grain == col_major ? ", Beside::elements, " : ", Beside::signals, ",
           shape.pieces, "> signal(count);\n");
  std::vector<const KernelStage*> stages;
  for (const SignalKernel::Leg& leg : kernel.legs) {
    const StagePrinter printer(leg.stage, text("leg", stages.size(), '_'), {"element"});
    parameters += text(",\n    Reach ", printer.name("reach"), printer.parameters());
    body += statements_for(leg, printer, kernel);
    stages.push_back(&leg.stage);
  }
  KernelText printed = kernel_text(
      "signal", text(threads_of(shape, kernel.n), ", ", shape.blocks_per_multiprocessor),
      parameters, body);
  add_headers(stages, printed);
  printed.ask_for_shared(shared_bytes_of(shape, kernel.n, kernel.type));
  return printed;
}

}  // namespace lazuli::detail
