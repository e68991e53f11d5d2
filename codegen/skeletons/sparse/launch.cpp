// Fills the kernels for products with many columns, and for substitution.
#include <lazuli/codegen/skeletons/common/product_args.hpp>
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/skeletons/sparse/tiling.hpp>
#include <lazuli/codegen/target/sparse.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr int substituting_threads = 256;

LaunchBuilder start_sparse_product(const SparseProduct& call) {
  LaunchBuilder launch("sparse_product");
  launch.add("rows", call.y.shape().rows);
  launch.add(text("Csr<", type_name(call.a.type), '>'), "a", fields_of(call.rows, call.a.address));
  return launch;
}

const char* use_of(const ArrayRef& a) {
  return name_of(a.conjugated ? device::Use::conjugated : device::Use::plain);
}

Launch by_columns(SparseProduct call, const Machine& machine) {
  const Shape y = call.y.shape();
  const Sparsity& sparsity = call.rows.sparsity;
  const std::string type = type_name(call.type);
  const int width = call.x.lookup ? 1 : run_width(call.x);
  const Index columns = columns_in_a_group(call);
  const Index groups = divide_up(y.cols, columns);
  call.x = call.x.transposed();
  LaunchBuilder launch = start_sparse_product(call);
  add_product_args(call, launch);
  launch.write(
      !call.x.lookup && call.x.strided.col_stride == 1 ? "  x.array.col_stride = 1;\n" : "",
      "  using X = ",
      !call.x.lookup && call.x.strided.row_stride == 1 ? text("Contiguous<", type, '>')
                                                       : "decltype(x)",
      ";\n  const ColumnGroups<", use_of(call.a), ", ", columns, ", ", width, ", ", type,
      ", X> product(", product_args, ");\n");
  if (has_even_rows(sparsity)) {
    const auto [lanes, depth] = team_for_rows(sparsity);
    launch.write("  product.multiply_even_rows<", lanes, ", ", depth, ">(rows, a);\n");
    const int threads = threads_for_rows(y.rows * lanes * groups, machine);
    return launch.finish({divide_up(y.rows * lanes, threads) * groups, threads}, machine);
  }
  const Index bytes = columns * size_of(call.type);
  const int joined = tiles_for_a_warp(sparsity, groups, machine);
  const Index tiles = count_of_tiles(call.rows, joined);
  Grid grid{divide_up(tiles, threads_for_tiles / 32) * groups, threads_for_tiles};
  launch.write("  product.multiply_uneven_rows<", grid.threads, ", ",
               terms_in_a_run(bytes, Gathers::yes), ">(rows, a, tiles);\n");
  add_tiles(call.rows, joined, tiles * groups, bytes, grid, launch);
  return launch.finish(grid, machine);
}

Launch by_runs(const SparseProduct& call, const Machine& machine) {
  const Shape y = call.y.shape();
  const std::string type = type_name(call.type);
  const auto [width, runs, across, share, depth] = team_for_runs(call, run_width(call.x));
  const Index groups = divide_up(y.cols, across * runs * width);
  const bool writes_runs = run_width(call.y) >= width && call.y.strided.col_stride == 1;
  LaunchBuilder launch = start_sparse_product(call);
  launch.add(text("Array<", type, '>'), "x", fields_of(call.x.transposed()));
  launch.add(text("Array<", type, '>'), "y", fields_of(call.y.transposed()));
  launch.add("columns", y.cols);
  launch.add("alpha", call.alpha, call.type);
  launch.add("beta", call.beta, call.type);
  launch.write("  const RowRuns<", use_of(call.a), ", ", across, ", ", runs, ", ", width, ", ",
               depth, ", ", type, writes_runs ? ", Contiguous<" : ", Strided<", type,
               ">> product({x}, {y}, columns, alpha, beta);\n");
  if (call.sweep == SparseProduct::Sweep::rows) {
    launch.write("  product.multiply_rows<", share, ">(rows, a);\n");
    const int threads = share * across > 32
                            ? static_cast<int>(share * across)
                            : threads_for_rows(y.rows * share * across * groups, machine);
    return launch.finish({divide_up(y.rows * share * across, threads) * groups, threads}, machine);
  }
  const int joined = tiles_for_a_team(call.rows.sparsity, across * groups, machine);
  const Index tiles = count_of_tiles(call.rows, joined);
  Grid grid{divide_up(tiles * across, threads_for_tiles) * groups, threads_for_tiles};
  launch.write("  product.multiply_tiles(rows, a, tiles);\n");
  add_tiles(call.rows, joined, tiles * groups, across * runs * width * size_of(call.type), grid,
            launch);
  return launch.finish(grid, machine);
}

Launch substitution_phase(const SparseSubstitution& call, const char* phase, Index blocks,
                          int lanes, const Machine& machine) {
  using enum SparseArray::Part;
  std::vector<Field> fields = fields_of(call.rows, call.values.address);
  std::ranges::copy(fields_of(call.diagonal), std::back_inserter(fields));
  fields.emplace_back(address_of(call.rows, call.triangle == lower ? lower_order : upper_order));
  std::ranges::copy(fields_of(call.b), std::back_inserter(fields));
  std::ranges::copy(fields_of(call.x), std::back_inserter(fields));
  fields.insert(fields.end(), {call.x.shape().rows, call.x.shape().cols,
                               ScratchArea{ScratchArea::Kind::partial_sums}});
  LaunchBuilder launch("sparse_substitution");
  launch.add(text("SparseTriangle<", type_name(call.x.type), ", ", type_name(call.values.type),
                  ", ", triangle_name(call.triangle), ", ", lanes, '>'),
             "triangle", fields);
  launch.write("  triangle.", phase, "();\n");
  return launch.finish(
      {.blocks = blocks, .threads = substituting_threads, .partial_bytes = sizeof(Index)}, machine);
}

}  // namespace

std::vector<Launch> launches_of(const SparseProduct& call, const Machine& machine) {
  if (call.sweep == SparseProduct::Sweep::vendor) {
    return {};
  }
  return {call.sweep == SparseProduct::Sweep::columns ? by_columns(call, machine)
                                                      : by_runs(call, machine)};
}

std::vector<Launch> launches_of(const SparseSubstitution& call, const Machine& machine) {
  const Sparsity& sparsity = call.rows.sparsity;
  const int lanes = has_even_rows(sparsity) ? team_for_rows(sparsity).lanes : 32;
  const Index elements = call.x.shape().size();
  const Index solving =
      std::min(divide_up(elements * lanes, substituting_threads), 4 * machine.multiprocessors);
  return {substitution_phase(call, "mark_unsolved", divide_up(elements, substituting_threads),
                             lanes, machine),
          substitution_phase(call, "solve", solving, lanes, machine)};
}

}  // namespace lazuli::detail
