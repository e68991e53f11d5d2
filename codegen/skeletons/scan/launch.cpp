// Tunes and fills scan.cuh. The constants here were measured on an H100.
#include <lazuli/codegen/element/reducer_states.hpp>
#include <lazuli/codegen/skeletons/loop/patch_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr Index scan_threads = 256;

PatchShape shaped(Index down, Index width, Index runs_down, Index runs_across) {
  return {static_cast<int>(down), static_cast<int>(scan_threads / down), static_cast<int>(width),
          static_cast<int>(runs_down), static_cast<int>(runs_across)};
}

// A thread has a state for each of its runs. A line that takes several patches has 16 threads or
// more in each, so its board has few levels.
PatchShape patch_down(Shape shape, const Traffic& traffic, Index run, Index states) {
  const Index lines = power_of_two_from(shape.cols);
  const Index longest =
      std::max(traffic.transposes ? 32 : scan_threads * states, scan_threads * states / lines);
  const Index runs = std::min(power_of_two_from(divide_up(shape.rows, run)), longest);
  const Index down = std::clamp(runs / states, std::min<Index>(runs, 32), scan_threads);
  return shaped(down, traffic.width, runs / down * run / traffic.width, states * down / runs);
}

PatchShape patch_across(Shape shape, const Traffic& traffic, Index states) {
  const Index length = power_of_two_from(shape.cols);
  const Index run = std::min(length, 2 * states);
  const Index lines = power_of_two_from(shape.rows / traffic.width);
  const Index down = std::min(scan_threads / std::min<Index>(length / run, 16), lines);
  PatchShape patch = shaped(down, traffic.width, traffic.width == 1 && lines > down ? 2 : 1, run);
  patch.columns = PatchShape::Columns::adjacent;
  return patch;
}

// The neighbours down a column that a thread scans by itself. Merging products is dear, so threads
// do less of it with each other.
Index run_down(const Scan& call, Index width) {
  const Index runs = call.reducer == Reducer::prod && call.shape.rows >= 1024 ? 4 : 1;
  return runs * (width > 1 ? width : widest_access / size_of(call.term_type()));
}

PatchShape patch_for(const Scan& call, Index state_bytes) {
  Stage all = call.finish;
  all.inputs.insert(all.inputs.end(), call.terms.inputs.begin(), call.terms.inputs.end());
  Traffic traffic = traffic_of(call.shape, all);
  if (traffic.width * size_of(call.term_type()) > widest_access) {
    traffic.width = widest_access / size_of(call.term_type());
  }
  const Index run = run_down(call, traffic.width);
  const Index elements = widest_access * 8 / size_of(call.term_type());
  const Index states =
      call.lines == ReduceTo::per_col
          ? std::clamp<Index>(64 / state_bytes, 2, std::max<Index>(elements / run, 2))
          : std::max<Index>((call.reducer == Reducer::prod ? 128 : 64) / state_bytes, 2);
  PatchShape patch = call.lines == ReduceTo::per_col ? patch_down(call.shape, traffic, run, states)
                                                     : patch_across(call.shape, traffic, states);
  if (!call.terms.tables.empty() || !call.finish.tables.empty()) {
    patch.evaluation = PatchShape::Evaluation::all_first;
  }
  return patch;
}

Launch clearing(Index words, const Machine& machine) {
  LaunchBuilder launch("scan");
  launch.add("Posting*", "words", {ScratchArea{ScratchArea::Kind::partial_sums}});
  launch.add("count", words);
  launch.write("  clear_board(words, count);\n");
  return launch.finish({.blocks = divide_up(words, scan_threads),
                        .threads = scan_threads,
                        .partial_bytes = words * Index{sizeof(std::uint64_t)}},
                       machine);
}

}  // namespace

std::vector<Launch> launches_of(const Scan& call, const Machine& machine) {
  const Index state_bytes = state_bytes_of(call.reducer, call.carried_type());
  const PatchShape patch = patch_for(call, state_bytes);
  const bool goes_down = call.lines == ReduceTo::per_col;
  const Index run = goes_down ? run_down(call, patch.width) : patch.runs_across;
  const Shape patches{divide_up(call.shape.rows, patch.height()),
                      divide_up(call.shape.cols, patch.breadth())};
  const auto [patches_per_band, bands, count] = goes_down ? patches : patches.transposed();
  Index entries = 0;
  for (Index level = patches_per_band; level > 1;
       level = divide_up(level, goes_down ? patch.down : patch.across)) {
    entries += level;
  }

  const Index blocks_ahead = goes_down && entries > 0 ? machine.multiprocessors : 0;

  const std::string type = type_name(call.term_type());
  const PatchPrinter terms(call.terms, "term_");
  const PatchPrinter finish(call.finish, "final_", {}, call.term_type());
  LaunchBuilder launch("scan");
  launch.add("rows", call.shape.rows);
  launch.add("cols", call.shape.cols);
  launch.add("ScanBoard", "board",
             {static_cast<int>(patches_per_band), static_cast<int>(blocks_ahead), entries,
              ScratchArea{ScratchArea::Kind::partial_sums}});
  terms.write_formula(type, terms.names().name("v", call.terms.results.front()), launch);
  finish.write_formula("NoReducer", "{}", launch);
  launch.write("  using State = ", state_type(call.reducer, call.carried_type()),
               ";\n  static_assert(sizeof(State) <= ", state_bytes, ");\n  Scan<",
               patch_type(patch), goes_down ? ", ReduceTo::per_col, " : ", ReduceTo::per_row, ",
               run, ", State, ", type, "> scan(rows, cols, board);\n  scan.read(term_formula");
  terms.write_arrays(call.shape.rows, patch.width, launch);
  launch.write(");\n  scan.write(final_formula");
  finish.write_arrays(call.shape.rows, patch.width, launch);
  launch.write(");\n");

  // Each warp leaves a state for each of its runs, unless its lanes have different lines.
  const Index elements = patch.height() * patch.breadth();
  const Index in_a_warp = goes_down ? 1 : std::min(patch.down, 32);
  const Index shared_bytes =
      std::max({elements / run / 32 * in_a_warp * state_bytes,
                goes_down && run > patch.width ? elements * size_of(call.term_type()) : 0,
                bytes_to_transpose(call.terms, patch), bytes_to_transpose(call.finish, patch)});
  const Launch scan =
      launch.finish({patches.size(), scan_threads, shared_bytes, goes_down ? 3 : 2}, machine);
  if (entries == 0) {
    return {scan};
  }
  const Index lines = goes_down ? patch.breadth() : patch.height();
  return {clearing(bands * entries * lines * state_bytes / Index{sizeof(unsigned)}, machine), scan};
}

}  // namespace lazuli::detail
