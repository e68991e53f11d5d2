#include <lazuli/codegen/kernels/printer.hpp>

#include <lazuli/codegen/kernels/device_headers.hpp>
#include <lazuli/codegen/kernels/stage_printer.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <functional>
#include <set>

namespace lazuli::detail {
namespace {

const char* name_of(Keep keep) {
  if (keep == Keep::nothing) {
    return "Keep::nothing";
  }
  return keep == Keep::rows ? "Keep::rows" : "Keep::cols";
}

// Appends a header after those that it includes, unless it is there already.
void include(std::string_view name, std::set<std::string_view>& included, std::string& source) {
  if (!included.insert(name).second) {
    return;
  }
  const DeviceHeader header = device_header(name);
  for (const std::string_view dependency : header.includes) {
    include(dependency, included, source);
  }
  source += header.text;
}

}  // namespace

void KernelText::ask_for_shared(Index bytes) {
  if (bytes > most_shared_bytes) {
    throw Error(text("[kernel] internal error: ", name, " needs ", bytes,
                     " bytes of shared memory, which some GPUs lack"));
  }
  extra_shared_bytes = bytes;
}

KernelText kernel_text(std::string_view skeleton, const std::string& launch_bounds,
                       const std::string& parameters, const std::string& body) {
  const std::string rest = text('(', parameters, ") {\n", body, "}\n");
  const std::string name =
      text("lazuli_", skeleton, '_', std::hex, std::hash<std::string>{}(launch_bounds + rest));
  return {
      name,
      {skeleton},
      text("extern \"C\" __global__ void __launch_bounds__(", launch_bounds, ")\n", name, rest)};
}

void add_headers(const std::vector<const KernelStage*>& stages, KernelText& kernel) {
  kernel.headers.insert(kernel.headers.end(), {"half", "functions"});
  for (const KernelStage* stage : stages) {
    for (const auto& [accessor, header] :
         {std::pair{Accessor::mapped, "mapped"}, {Accessor::sparse, "csr"}}) {
      if (std::ranges::count(stage->inputs, accessor, &KernelArray::accessor) > 0) {
        kernel.headers.emplace_back(header);
      }
    }
    if (std::ranges::count(stage->program, Instruction::Kind::call, &Instruction::kind) > 0) {
      kernel.headers.emplace_back("built_ins");
    }
  }
}

KernelText print(const PassKernel& kernel) {
  const auto& [down, across, width, runs_down, runs_across] = kernel.patch;
  const std::string patch =
      text("Patch<", down, ", ", across, ", ", width, ", ", runs_down, ", ", runs_across, '>');
  std::string parameters = "Index rows, Index cols" + body_parameters(kernel);
  std::string body =
      text("  using State = ", state_type(kernel), ";\n", formula_definition(kernel));

  const bool reduces = !kernel.accumulators.empty();
  if (reduces) {
    parameters += ",\n    Split split" + finish_parameters(kernel);
    body += text(finish_definition(kernel), "  Reduction<", patch, ", ", name_of(kernel.keep),
                 ", State>(rows, cols, split).run(formula, finish");
  } else if (kernel.goes_in_pairs()) {
    body += text("  map_in_pairs<", patch, ", ", PassKernel::paired_side, ">(rows, cols, formula");
  } else {
    body += text("  map<", patch, ">(rows, cols, formula");
  }
  KernelText printed = kernel_text(reduces ? "reduce" : "map", text(kernel.patch.threads()),
                                   parameters, text(body, formula_arrays(kernel), ");\n"));
  add_headers({&kernel.body, &kernel.finish}, printed);
  return printed;
}

KernelText print(const MirrorKernel& kernel) {
  const std::string type = type_name(kernel.type);
  const char* image = kernel.symmetry == Symmetry::hermitian ? "conj(a)" : "a";
  return kernel_text("mirror", text(MirrorKernel::threads),
                     text("Index n, ", type, "* matrix, Index ld"),
                     text("  mirror<", MirrorKernel::threads, ", ", MirrorKernel::side,
                          ">(n, matrix, ld, [](", type, " a) { return ", image, "; });\n"));
}

KernelText print(const CheckKernel& /*kernel*/) {
  return kernel_text(
      "check", "1",
      "Finding<Index> non_finite, Finding<int> info, Finding<Index> dependent,\n"
      "    Index code_if_refused, Index code_if_overflow, Verdict verdict",
      "  judge(non_finite, info, dependent, code_if_refused, code_if_overflow, verdict);\n");
}

KernelText print(const PivotKernel& kernel) {
  const std::string type = type_name(kernel.type);
  return kernel_text(
      "pivot_trials", text(PivotKernel::threads),
      text("PivotTest<", type, "> test, TrialList* list, Index* dependent, unsigned* arrivals,\n",
           "    TrialStage stage"),
      text("  test.how = static_cast<Factored>(", static_cast<int>(kernel.how),
           ");  // so that the other methods are not compiled\n  PivotTrials<", type, ", ",
           PivotKernel::threads, ">(test, list, dependent, arrivals).run(stage);\n"));
}

KernelText print(const MendKernel& kernel) {
  return kernel_text(
      "mend", text(MendKernel::threads),
      text("Convolved<", type_name(kernel.type), "> convolved, Index runs, int runs_per_block"),
      text("  mend_runs<", MendKernel::threads, ">(convolved, runs, runs_per_block);\n"));
}

std::string translation_unit(std::span<const KernelText> kernels) {
  if (kernels.empty()) {
    return {};
  }
  std::string source = "#define LAZULI_KERNEL\n";
  std::set<std::string_view> printed;
  for (const KernelText& kernel : kernels) {
    for (const std::string_view header : kernel.headers) {
      include(header, printed, source);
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
