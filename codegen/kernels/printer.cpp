#include <lazuli/codegen/kernels/printer.hpp>

#include <lazuli/codegen/kernels/device_headers.hpp>
#include <lazuli/core/text.hpp>

#include <functional>
#include <set>

namespace lazuli::detail {
namespace {

std::string type_name(ElementType type) {
  const char* real = is_double_precision(type) ? "double" : "float";
  return is_complex(type) ? text("Complex<", real, '>') : real;
}

std::string accessor(const KernelArray& array, const std::string& name) {
  const std::string type = type_name(array.type);
  switch (array.accessor) {
    case Accessor::contiguous:
      return text("Contiguous<", type, ">{{", name, "}}");
    case Accessor::transposed:
      return text("Transposed<", type, ">{{", name, "}}");
    case Accessor::repeated:
      return text("Repeated<", type, ">{{", name, "}}");
    case Accessor::strided:
      return text("Strided<", type, ">{", name, '}');
    case Accessor::packed_upper:
      return text("Packed<", type, ", PackedUpper>{", name, ", rows}");
    case Accessor::packed_lower:
      break;
  }
  return text("Packed<", type, ", PackedLower>{", name, ", rows}");
}

std::string value_of(const Instruction& instruction, const Program& program) {
  const auto [a, b] = instruction.operands;
  switch (instruction.kind) {
    case Instruction::Kind::load:
      return text("element", a);
    case Instruction::Kind::number:
      return text("number", a);
    case Instruction::Kind::convert:
      return text("Convert<", type_name(instruction.type), ">::from(v", a, ')');
    case Instruction::Kind::apply:
      break;
  }
  const FunctionEntry& entry = entry_of(instruction.function);
  const bool is_binary = entry.operands == 2;
  return text("[](", type_name(program[a].type), " a",
              is_binary ? text(", ", type_name(program[b].type), " b") : "", ") { return ",
              entry.device_form, "; }(v", a, is_binary ? text(", v", b) : "", ')');
}

std::string formula(const ElementwiseKernel& kernel) {
  std::string lines = "  const auto formula = [=](";
  for (std::size_t k = 0; k < kernel.inputs.size(); ++k) {
    lines += text(k == 0 ? "" : ", ", type_name(kernel.inputs[k].type), " element", k);
  }
  lines += ") {\n";
  for (std::size_t k = 0; k < kernel.program.size(); ++k) {
    const Instruction& instruction = kernel.program[k];
    lines += text("    const ", type_name(instruction.type), " v", k, " = ",
                  value_of(instruction, kernel.program), ";\n");
  }
  return lines + text("    return v", kernel.program.size() - 1, ";\n  };\n");
}

KernelText named(std::string_view skeleton, const std::string& launch_bounds,
                 const std::string& parameters, const std::string& body) {
  const std::string rest = text('(', parameters, ") {\n", body, "}\n");
  const std::string name =
      text("lazuli_", skeleton, '_', std::hex, std::hash<std::string>{}(launch_bounds + rest));
  return {
      name, skeleton,
      text("extern \"C\" __global__ void __launch_bounds__(", launch_bounds, ")\n", name, rest)};
}

}  // namespace

KernelText print(const ElementwiseKernel& kernel) {
  std::string parameters =
      text("Index rows, Index cols, Array<", type_name(kernel.output.type), "> output");
  std::string arrays = accessor(kernel.output, "output");
  for (std::size_t k = 0; k < kernel.inputs.size(); ++k) {
    parameters += text(",\n    Array<", type_name(kernel.inputs[k].type), "> input", k);
    arrays += ",\n      " + accessor(kernel.inputs[k], text("input", k));
  }
  for (const Instruction& instruction : kernel.program) {
    if (instruction.kind == Instruction::Kind::number) {
      parameters +=
          text(",\n    ", type_name(instruction.type), ' ', value_of(instruction, kernel.program));
    }
  }

  const auto* map = std::get_if<MapSkeleton>(&kernel.skeleton);
  const std::string_view skeleton = map != nullptr ? "map" : "tile";
  const std::string tuning = map != nullptr ? text(map->width, ", ", map->runs)
                                            : text(std::get<TileSkeleton>(kernel.skeleton).side);
  return named(skeleton, text(kernel.threads), parameters,
               text(formula(kernel), "  ", skeleton, '<', kernel.threads, ", ", tuning,
                    ">(rows, cols, formula, ", arrays, ");\n"));
}

KernelText print(const PackedKernel& kernel) {
  const std::string type = type_name(kernel.type);
  return named(
      "packed", text(kernel.threads, ", ", kernel.blocks_per_multiprocessor),
      text("Index n, ", type, " alpha, ", type, " beta, const ", type, "* packed,\n", "    Array<",
           type, "> x, Array<", type, "> y, ", type, "* partial_sums, unsigned* arrivals"),
      text("  PackedTile<", type, ", ", kernel.triangle == upper ? "PackedUpper" : "PackedLower",
           ", ", kernel.threads, ", ", kernel.side, ", ", kernel.depth, ">(\n",
           "      {n, alpha, beta, packed, {x}, {y}, partial_sums, arrivals}).run();\n"));
}

std::string translation_unit(std::span<const KernelText> kernels) {
  if (kernels.empty()) {
    return {};
  }
  std::string source =
      text(device_header("element"), device_header("indexing"), device_header("access"));
  std::set<std::string_view> printed;
  for (const KernelText& kernel : kernels) {
    if (printed.insert(kernel.skeleton).second) {
      source += device_header(kernel.skeleton);
    }
  }
  source += "\nnamespace lazuli::detail::device {\n";
  for (const KernelText& kernel : kernels) {
    if (printed.insert(kernel.name).second) {
      source += '\n' + kernel.definition;
    }
  }
  return source + "\n}  // namespace lazuli::detail::device\n";
}

}  // namespace lazuli::detail
