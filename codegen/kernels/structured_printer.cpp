#include <lazuli/codegen/kernels/printer.hpp>

#include <lazuli/codegen/kernels/stage_printer.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

const char* name_of(device::Use use) {
  constexpr std::array names{"Use::none", "Use::plain", "Use::conjugated"};
  return names.at(static_cast<std::size_t>(use));
}

std::string name_of(device::Reading reading) {
  constexpr std::array diagonals{"like_the_rest", "real", "unit"};
  return text("Reading{", name_of(reading.direct), ", ", name_of(reading.turned),
              ", OnDiagonal::", diagonals.at(static_cast<std::size_t>(reading.diagonal)), '}');
}

// The first two arguments of each skeleton.
std::string type_and_reading(const MappedKind& kind) {
  return text(type_name(kind.type), ", ", name_of(kind.reading));
}

// Tells the compiler what is known of the index map.
std::string known_map(const MappedKind& kind) {
  return text(kind.is_contiguous ? "  a.map.row_stride = 1;\n" : "", "  a.map.bend = ", kind.bend,
              " * a.map.row_stride;\n");
}

std::string matrix_parameter(const MappedKind& kind) {
  return text("Mapped<", type_name(kind.type), "> a");
}

std::string type_of_x(ElementType type, const std::optional<LookupKind>& x) {
  return x ? text("LookedUp<", type_name(type), ", Unfolded<", name_of(x->reading),
                  x->scheme == Scheme::sparse ? ", Csr<" : ", Mapped<", type_name(x->type), ">>>")
           : text("Strided<", type_name(type), '>');
}

std::string neighbour_parameters(ElementType type, const std::optional<LookupKind>& x = {}) {
  const std::string name = type_name(type);
  return text(", ", type_of_x(type, x), " x, Strided<", name, "> y, Index columns,\n    ", name,
              " alpha, ", name, " beta");
}

constexpr const char* neighbours = "{x, y, columns, alpha, beta}";

}  // namespace

KernelText print(const TileKernel& kernel) {
  const MappedKind& kind = kernel.kind;
  return kernel_text(
      "tiles", text(kernel.threads, ", ", kernel.blocks_per_multiprocessor),
      text(matrix_parameter(kind), neighbour_parameters(kind.type), ", Meeting<",
           type_name(kind.type), "> meeting"),
      text(known_map(kind), "  Tile<", type_and_reading(kind), ",\n       ",
           half_name(kind.triangle), ", ", kernel.threads, ", ", kernel.side, ", ", kernel.depth,
           ", ", kernel.columns, ">(a, ", neighbours, ", meeting).run();\n"));
}

KernelText print(const PanelKernel& kernel) {
  const MappedKind& kind = kernel.kind;
  const auto [height, breadth, depth, rows, cols, parts] = kernel.shape;
  const char* adjacent =
      kernel.x_grain == col_major ? "  x.array.row_stride = 1;\n" : "  x.array.col_stride = 1;\n";
  return kernel_text("panels", text(kernel.shape.threads(), ", 2"),
                     text("Mapped<", type_name(kernel.stored_type), "> a") +
                         neighbour_parameters(kind.type, kernel.x),
                     text(known_map(kind), kernel.x_is_contiguous ? adjacent : "", "  Panels<",
                          type_and_reading(kind), ", ", type_name(kernel.stored_type),
                          ", decltype(x),\n         ", half_name(kind.triangle),
                          kernel.x_grain == col_major ? ", Along::depth, " : ", Along::width, ",
                          height, ", ", breadth, ", ", depth, ", ", rows, ", ", cols, ", ", parts,
                          ">(a, ", neighbours, ").run();\n"));
}

KernelText print(const SplitKernel& kernel) {
  return kernel_text("split", text(SplitKernel::threads, ", 2"),
                     text("Mapped<float> a", neighbour_parameters(ElementType::float32),
                          ", const float* row_scales, const float* col_scales"),
                     text("  a.map.bend = 0;\n  finish_split<", name_of(kernel.reading),
                          kernel.x_grain == col_major ? ", Along::depth, " : ", Along::width, ",
                          SplitKernel::side, ", ", SplitKernel::threads, ">(\n      a, ",
                          neighbours, ", row_scales, col_scales);\n"));
}

KernelText print(const StripKernel& kernel) {
  constexpr int threads_per_multiprocessor = 1024;
  constexpr std::array grains{"Grain::columns", "Grain::diagonals", "Grain::one_column"};
  const MappedKind& kind = kernel.kind;
  KernelText printed = kernel_text(
      "strips", text(kernel.threads, ", ", threads_per_multiprocessor / kernel.threads),
      matrix_parameter(kind) + neighbour_parameters(kind.type, kernel.x),
      text(known_map(kind), "  Strip<", type_and_reading(kind), ", decltype(x),\n        ",
           grains.at(static_cast<std::size_t>(kernel.grain)), ", ", kernel.below, ", ",
           kernel.above, ", ", kernel.threads, ", ", kernel.height, ", ", kernel.width, ">(a, ",
           neighbours, ").run();\n"));
  printed.ask_for_shared(kernel.shared_bytes());
  return printed;
}

KernelText print(const SubstitutionKernel& kernel) {
  const MappedKind& kind = kernel.kind;
  return kernel_text("substitution", text(SubstitutionKernel::threads),
                     text(matrix_parameter(kind), ", Array<", type_name(kind.type),
                          "> x, Index columns, Progress* progress"),
                     text(known_map(kind), "  Substitution<", type_and_reading(kind),
                          ",\n               ", half_name(kind.triangle), ", ",
                          SubstitutionKernel::threads, ">(a, {x}, columns, progress).run();\n"));
}

KernelText print(const RowKernel& kernel) {
  return kernel_text(
      "sparse", text(RowKernel::threads),
      text("Index rows, Csr<", type_name(kernel.stored_type), "> a",
           neighbour_parameters(kernel.type, kernel.x)),
      text("  multiply_by_rows<", name_of(kernel.use), ", ", RowKernel::threads, ", ", kernel.lanes,
           ", ", kernel.columns, ">(\n      rows, a, Neighbours<", type_name(kernel.type),
           ", decltype(x)>", neighbours, ");\n"));
}

}  // namespace lazuli::detail
