// Fills the kernels for packed, banded and triangular matrices.
#include <lazuli/codegen/skeletons/common/launch_builder.hpp>
#include <lazuli/codegen/skeletons/common/product_args.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/skeletons/structured/tuning.hpp>
#include <lazuli/codegen/steps/shared/slab_sizes.cuh>

namespace lazuli::detail {
namespace {

using device::divide_up;

// Adds the parameter `a`, and tells the compiler what is known of its index map.
void add_matrix(const MappedMatrix& a, ElementType type, LaunchBuilder& launch) {
  launch.add(text("Mapped<", type_name(type), '>'), "a", fields_of(a.origin, a.map, a.band));
  launch.write(a.map.row_stride == 1 ? "  a.map.row_stride = 1;\n" : "", "  a.map.stride_growth = ",
               a.map.stride_growth == 0 ? 0 : a.map.stride_growth / a.map.row_stride,
               " * a.map.row_stride;\n");
}

LaunchBuilder start_product(std::string_view skeleton, const MappedProduct& call) {
  LaunchBuilder launch(skeleton);
  add_matrix(call.a, call.stored_type, launch);
  add_product_args(call, launch);
  return launch;
}

const char* along(const ArrayRef& x) {
  return x.layout() == col_major ? "Along::depth" : "Along::width";
}

Launch tiles(const MappedProduct& call, const Machine& machine) {
  using enum ScratchArea::Kind;
  const auto [threads, side, depth, columns, resident_blocks] = tune_tiles(call);
  const std::string type = type_name(call.type);
  LaunchBuilder launch = start_product("tiles", call);
  launch.add(text("TilePartialSums<", type, '>'), "sums",
             {ScratchArea{partial_sums}, ScratchArea{counters}});
  launch.write("  Tile<", type, ", ", name_of(call.a.reading), ",\n       ",
               triangle_name(call.a.triangle), ", ", threads, ", ", side, ", ", depth, ", ",
               columns, ">(a, ", product_args, ", sums).run();\n");
  const Index slabs = divide_up(call.a.band.rows, side);
  const Index groups = divide_up(call.y.shape().cols, columns);
  return launch.finish(
      {.blocks = groups * packed_size(slabs),
       .threads = threads,
       .resident_blocks = resident_blocks,
       .partial_bytes = groups * slabs * slabs * columns * side * size_of(call.type),
       .counter_bytes = groups * slabs * Index{sizeof(unsigned)}},
      machine);
}

Launch panels(const MappedProduct& call, const Machine& machine) {
  const PanelShape shape = tune_panels(call, machine);
  const auto [height, breadth, depth, rows, cols, parts] = shape;
  LaunchBuilder launch = start_product("panels", call);
  const bool is_col_major = call.x.layout() == col_major;
  if (!call.x.lookup &&
      (is_col_major ? call.x.strided.row_stride : call.x.strided.col_stride) == 1) {
    launch.write(is_col_major ? "  x.array.row_stride = 1;\n" : "  x.array.col_stride = 1;\n");
  }
  launch.write("  Panels<", type_name(call.type), ", ", name_of(call.a.reading), ", ",
               type_name(call.stored_type), ", decltype(x),\n         ",
               triangle_name(call.a.triangle), ", ", along(call.x), ", ", height, ", ", breadth,
               ", ", depth, ", ", rows, ", ", cols, ", ", parts, ">(a, ", product_args,
               ").run();\n");
  const Shape y = call.y.shape();
  return launch.finish({.blocks = divide_up(y.rows, height) * divide_up(y.cols, breadth),
                        .threads = shape.threads(),
                        .resident_blocks = 2},
                       machine);
}

Launch strips(const MappedProduct& call, const Machine& machine) {
  constexpr int threads_per_multiprocessor = 1024;
  constexpr std::array layouts{"columns", "diagonals", "one_column"};
  const StripVariant variant = tune_strips(call);
  const auto [layout, threads, height, width] = variant;
  LaunchBuilder launch = start_product("strips", call);
  launch.write("  Strip<", type_name(call.type), ", ", name_of(call.a.reading),
               ", decltype(x),\n        BandLayout::", layouts.at(static_cast<std::size_t>(layout)),
               ", ", call.a.band.below, ", ", call.a.band.above, ", ", threads, ", ", height, ", ",
               width, ">(a, ", product_args, ").run();\n");
  const Shape y = call.y.shape();
  return launch.finish({divide_up(y.rows, height) * y.cols, threads, variant.shared_bytes(call),
                        threads_per_multiprocessor / threads},
                       machine);
}

Index letters_for_a_column(const Substitution& call) {
  const device::Band& band = call.a.band;
  return device::SlabSizes{band.rows, std::max(band.below, band.above)}.letters(size_of(call.type));
}

Launch substitution(const Substitution& call, const Machine& machine) {
  using enum ScratchArea::Kind;
  constexpr int threads = 128;
  const std::string type = type_name(call.type);
  const Index columns = call.x.shape().cols;
  const Index mail_bytes = columns * letters_for_a_column(call) * Index{sizeof(device::Letter)};
  LaunchBuilder launch("substitution");
  add_matrix(call.a, call.type, launch);
  launch.add(text("Array<", type, '>'), "x", fields_of(call.x));
  launch.add("columns", columns);
  launch.add("Letter*", "letters", {ScratchArea{counters}});
  launch.add("unsigned*", "taken", {ScratchArea{counters, mail_bytes}});
  launch.write("  const InSolvingOrder<", type, ", ", name_of(call.a.reading), ",\n      ",
               triangle_name(call.a.triangle), "> triangle{a};\n  substitute<", threads, ", ", type,
               ">(triangle, {x}, columns, letters, taken);\n");
  return launch.finish({.blocks = columns * blocks_per_column(call, machine),
                        .threads = threads,
                        .counter_bytes = mail_bytes + columns * Index{sizeof(unsigned)}},
                       machine);
}

}  // namespace

std::vector<Launch> launches_of(const MappedProduct& call, const Machine& machine) {
  switch (call.sweep) {
    case Sweep::tiles:
      return {tiles(call, machine)};
    case Sweep::panels:
      return {panels(call, machine)};
    case Sweep::strips:
      return {strips(call, machine)};
    case Sweep::vendor:
      break;
  }
  return {};
}

std::vector<Launch> launches_of(const Substitution& call, const Machine& machine) {
  if (call.by == Provider::vendor) {
    return {};
  }
  // The mailboxes stay in the stream's workspace, so a launch has only so many columns.
  constexpr Index most_letters = 1 << 22;
  const auto [rows, columns, count] = call.x.shape();
  const Index each = std::max<Index>(most_letters / (letters_for_a_column(call) + 1), 1);
  std::vector<Launch> launches;
  for (Substitution some = call; std::ssize(launches) * each < columns;) {
    const Index first = std::ssize(launches) * each;
    some.x = call.x.part({{rows, std::min(each, columns - first)}, 0, first});
    launches.push_back(substitution(some, machine));
  }
  return launches;
}

// The kernel mirrors the triangle that the vendor's routine has computed.
std::vector<Launch> launches_of(const Syrk& call, const Machine& machine) {
  if (call.only) {
    return {};
  }
  constexpr int threads = 256;
  constexpr int side = 32;
  const std::string type = type_name(call.type);
  LaunchBuilder launch("mirror");
  launch.add("n", call.n);
  launch.add(type + '*', "matrix", {call.c.address});
  launch.add("ld", call.c.ld);
  launch.write("  mirror<", threads, ", ", side, ">(n, matrix, ld, [](", type, " a) { return ",
               call.symmetry == Symmetry::hermitian ? "conj(a)" : "a", "; });\n");
  const Index tiles = divide_up(call.n, side);
  return {launch.finish({tiles * tiles, threads}, machine)};
}

}  // namespace lazuli::detail
