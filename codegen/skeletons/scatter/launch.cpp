// Tunes and fills the kernels of a scatter. The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/target/scatter.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr int scatter_threads = 256;
constexpr Index rows_at_once = 8;

LaunchBuilder scattering(const char* header, const Scatter& call, Index rows) {
  LaunchBuilder launch(header);
  launch.include("half");
  launch.add("Scattering", "all", {rows, call.shape.cols, call.bins});
  launch.add(text("Strided<", type_name(call.target.type), '>'), "target", fields_of(call.target));
  return launch;
}

// How many neighbouring threads have neighbouring columns.
Index threads_across(const Scatter& call) {
  return std::min<Index>(power_of_two_from(call.shape.cols), 128);
}

Launch marking(const Scatter& call, std::uint8_t which, const Machine& machine) {
  LaunchBuilder launch = scattering("scatter", call, call.shape.rows);
  launch.add("Index*", "marks", {call.marks.value().address});
  launch.add("which", enumerator("Marking", which));
  write_lambda("label_at", call.labels, launch);
  launch.write("  mark_rows(all, which, label_at, marks);\n");
  return launch.finish({divide_up(call.shape.rows, scatter_threads), scatter_threads}, machine);
}

Launch overwriting(const Scatter& call, const Machine& machine) {
  const Index columns = power_of_two_from(call.shape.cols);
  Index across = std::min<Index>(columns, 32);
  if (call.target.layout() == col_major) {
    across = 1;
  } else if (call.terms.layout() == col_major) {
    across = std::min<Index>(across, 8);  // so that both sides move whole sectors
  }
  // A thread's columns share their row's label.
  const bool pulls = call.way == Scatter::Way::pull;
  const Index cols_each = std::min<Index>(columns / across, 4);
  const Index rows_each =
      std::clamp<Index>(32 / size_of(call.terms.result_type()) / cols_each, 1, 8);
  LaunchBuilder launch = scattering("scatter", call, call.shape.rows);
  launch.add("Index*", "marks", {call.marks.value().address});
  write_lambda("label_at", call.labels, launch);
  write_lambda("term_at", call.terms, launch);
  launch.write("  overwrite_rows<Visiting::", pulls ? "target, " : "terms, ",
               scatter_threads / across, ", ", across, ", ", rows_each, ", ", cols_each,
               ">(all, label_at, term_at, marks, target);\n");
  return launch.finish(
      {divide_up(pulls ? call.bins : call.shape.rows, scatter_threads / across * rows_each) *
           divide_up(call.shape.cols, across * cols_each),
       scatter_threads},
      machine);
}

Launch counting(const Scatter& call, const Machine& machine) {
  const Index blocks = std::min(divide_up(call.shape.rows, scatter_threads * rows_at_once),
                                16 * machine.multiprocessors);
  const Index bytes = call.bins * Index{sizeof(unsigned)};
  const bool is_on_chip = bytes <= 48 << 10 && call.shape.rows / blocks < Index{1} << 31;
  LaunchBuilder launch = scattering("scatter", call, call.shape.rows);
  write_lambda("label_at", call.labels, launch);
  launch.write("  count_rows<", scatter_threads,
               is_on_chip ? ", Counting::on_chip" : ", Counting::in_place",
               ">(all, label_at, target);\n");
  return launch.finish({blocks, scatter_threads, is_on_chip ? bytes : 0}, machine);
}

Launch adding_in_bins(const Scatter& call, const Machine& machine) {
  constexpr Index warps = 4;
  const auto [has_a_lane_for_each_column, columns, bytes] = bins_of_a_warp(call);
  const Index row_bytes = columns * size_of(call.target.type);
  const bool is_transposed = columns > 1 && call.terms.layout() == row_major;
  const Index ranges = call.target.shape().cols;
  LaunchBuilder launch = scattering("sums", call, call.shape.rows);
  launch.add("ranges", ranges);
  write_lambda("label_at", call.labels, launch);
  write_lambda("term_at", call.terms, launch);
  if (has_a_lane_for_each_column) {
    launch.write("  add_rows_in_bins<", 128 / size_of(call.target.type),
                 ">(all, ranges, label_at, term_at, target);\n");
    return launch.finish({ranges * divide_up(call.shape.cols, columns), 32, bytes}, machine);
  }
  launch.write("  add_in_bins<", type_name(call.target.type), ", ", warps, ", ", columns, ", ",
               std::clamp<Index>(64 / row_bytes, 2, 8),
               is_transposed ? ", Terms::along_rows" : ", Terms::down_columns",
               ">(all, ranges, label_at, term_at, target);\n");
  return launch.finish(
      {divide_up(ranges * divide_up(call.shape.cols, columns), warps), 32 * warps, warps * bytes},
      machine);
}

// The first launch reads the rows in sorted order, and each later one what the last has left.
std::vector<Launch> adding_in_runs(const Scatter& call, const Machine& machine) {
  const std::string type = type_name(call.terms.result_type());
  const Index across = threads_across(call);
  const auto unfinished = [&](Index first) {
    return std::vector<Field>{call.marks.value().shifted(first).address,
                              call.carried.value().shifted(first * call.shape.cols).address};
  };
  std::vector<Launch> launches;
  for (Index rows = call.shape.rows, used = 0; launches.empty() || rows > 1; used += rows) {
    LaunchBuilder launch = scattering("sums", call, rows);
    launch.add(text("Unfinished<", type, '>'), "unfinished", unfinished(used));
    if (launches.empty()) {
      launch.add("Index*", "order", {call.order.value().address});
      write_lambda("unsorted_label", call.labels, launch);
      write_lambda("unsorted_term", call.terms, launch);
      launch.write(
          "  const auto label_at = [=](Index i, Index j) { return unsorted_label(order[i], j); };\n"
          "  const auto term_at = [=](Index i, Index j) { return unsorted_term(order[i], j); };\n");
    } else {
      launch.add(text("Unfinished<", type, '>'), "left", unfinished(used - rows));
      launch.write(
          "  const auto label_at = [=](Index i, Index) { return left.labels[i]; };\n"
          "  const auto term_at = [=](Index i, Index j) { return left.sums[i * all.cols + j]; "
          "};\n");
    }
    launch.write("  add_in_runs<", type, ", ", scatter_threads, ", ", across, ", ",
                 Scatter::rows_of_a_thread, ">(all, label_at, term_at, target, unfinished);\n");
    rows = divide_up(rows, Scatter::rows_of_a_thread);
    launches.push_back(launch.finish(
        {divide_up(rows, scatter_threads / across) * divide_up(call.shape.cols, across),
         scatter_threads},
        machine));
  }
  return launches;
}

}  // namespace

std::vector<Launch> launches_of(const Scatter& call, const Machine& machine) {
  switch (call.way) {
    case Scatter::Way::overwrite:
      return {marking(call, 0, machine), marking(call, 1, machine), overwriting(call, machine)};
    case Scatter::Way::pull:
      return {marking(call, 1, machine), overwriting(call, machine)};
    case Scatter::Way::count:
      return {counting(call, machine)};
    case Scatter::Way::in_bins:
      return {adding_in_bins(call, machine)};
    case Scatter::Way::in_runs:
      break;
  }
  return adding_in_runs(call, machine);
}

}  // namespace lazuli::detail
