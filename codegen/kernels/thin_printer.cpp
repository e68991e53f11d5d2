#include <lazuli/codegen/kernels/printer.hpp>

#include <lazuli/codegen/kernels/stage_printer.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

std::string definition_of(const std::string& name, const KernelStage& stage,
                          const StagePrinter& printer) {
  std::string lines = text("  const auto ", name, " = [=](Index i, Index j) {\n");
  for (Value value = 0; value < stage.program.size(); ++value) {
    lines += printer.line(value, "    ", printer.element(value, "i, j"));
  }
  return text(lines, "    return ", printer.name("v", stage.results.front()), ";\n  };\n");
}

const char* left_of(const GramShape& gram) {
  if (!gram.symmetry) {
    return "Left::distinct";
  }
  return gram.symmetry == Symmetry::hermitian ? "Left::conjugate" : "Left::same";
}

}  // namespace

KernelText print(const ThinKernel& kernel) {
  const auto& [element, p, q] = kernel.shape;
  const std::string type = type_name(element);
  std::string parameters = "Index rows";
  std::string body =
      text("  const Neighbours<", type, "> with{w, result, columns, alpha, beta};\n");
  std::vector<const KernelStage*> stages;
  for (const KernelStage& stage : kernel.stages) {
    const std::string name = text("factor", stages.size());
    const StagePrinter printer(stage, name + '_');
    parameters += printer.parameters();
    body += definition_of(name, stage, printer);
    stages.push_back(&stage);
  }
  parameters += text(",\n    Strided<", type, "> w, Strided<", type, "> result, Index columns, ",
                     type, " alpha, ", type, " beta");
  if (const auto& gram = kernel.gram) {
    parameters += text(",\n    ", type, "* partials, unsigned* arrivals");
    body += text("  Gram<", type, ", ", p, ", ", q, ", ", left_of(*gram),
                 gram->grain == col_major ? ", Across::rows, " : ", Across::cols, ",
                 ThinShape::threads, ", ", gram->side, ", ", gram->lanes, ", ", gram->height,
                 "> gram;\n  gram.accumulate(rows, factor0, factor", stages.size() - 1,
                 ");\n  gram.finish(partials, arrivals, with);\n");
  } else {
    body += text("  multiply_rows<", p, ", ", q, ", ", ThinShape::threads, ", ",
                 kernel.shape.rows_each(), ">(rows, factor0, with);\n");
  }
  const bool holds_much = !kernel.gram && p * size_of(element) > 256;
  KernelText printed =
      kernel_text("thin", text(ThinShape::threads, holds_much ? ", 1" : ", 2"), parameters, body);
  add_headers(stages, printed);
  return printed;
}

}  // namespace lazuli::detail
