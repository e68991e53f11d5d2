// Fills sparse_loop.cuh with the stages of a SparseLoop.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/loop/traffic.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/skeletons/sparse/tiling.hpp>
#include <lazuli/codegen/target/sparse.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

// One term of an extreme does as much as any number of equal ones.
bool ignores_repeats(const Accumulator& accumulator) {
  return accumulator.reducer == Reducer::min || accumulator.reducer == Reducer::max ||
         finds_position(accumulator.reducer);
}

class SparseLoopWriter {
 public:
  SparseLoopWriter(const SparseLoop& call, const Machine& machine)
      : call_(call), machine_(machine) {}

  Launch finish() && {
    launch_.add("rows", call_.terms.shape.rows);
    launch_.add("CsrPattern", "pattern", fields_of(call_.rows()));
    launch_.write("  using State = ", joint_state(call_.terms.accumulators),
                  ";\n  using Total = ", over_rows().empty() ? "Nothing" : joint_state(over_rows()),
                  ";\n");
    write_term();
    write_finish();
    const std::optional<RowTeam> team = team_for_a_loop(call_.rows().sparsity, gathers(), machine_);
    team ? write_even_rows(*team) : write_uneven_rows();
    return launch_.finish(grid_, machine_);
  }

 private:
  [[nodiscard]] bool is_whole() const { return call_.terms.reduce_to == ReduceTo::scalar; }

  [[nodiscard]] const std::vector<Accumulator>& over_rows() const {
    return is_whole() ? call_.terms.accumulators : call_.after.accumulators;
  }

  [[nodiscard]] Gathers gathers() const {
    const SparseRows& rows = call_.rows();
    const auto misses = [&](const ArrayRef& input) {
      return misses_the_first_cache(input, rows.sparsity) && !values_in_order(input, rows);
    };
    return std::ranges::any_of(call_.terms.body.inputs, misses) ? Gathers::yes : Gathers::no;
  }

  void write_term() {
    const Stage& stage = call_.terms.body;
    const StagePrinter printer(stage, "term_");
    printer.add_parameters(launch_);
    std::string lines;
    for (Value value = 0; value < stage.program.size(); ++value) {
      const Instruction& instruction = stage.program[value];
      std::string loaded = printer.element(value, "i, j");
      if (const auto values = instruction.kind == Instruction::Kind::load
                                  ? values_in_order(stage.inputs[instruction.source], call_.rows())
                                  : std::nullopt) {
        const std::string name = printer.name("values", value);
        launch_.add(text("const ", type_name(instruction.type), '*'), name, {*values});
        arrays_of_entries_ += ", " + name;
        bytes_of_an_entry_ += size_of(instruction.type);
        loaded = text("entry.value_in(", name, ')');
      }
      lines += printer.line(value, "    ", loaded);
    }
    launch_.write("  const auto term = [=](Index i, Index j, Entry entry) -> State {\n", lines,
                  "    return ", printer.joint_term(call_.terms.accumulators), ";\n  };\n");
  }

  // Gives the lines that add a row's terms outside the first pattern to `state`.
  std::string other_terms() {
    const Support& support = call_.support;
    if (support.patterns.size() == 1 && !support.band && !call_.background) {
      return {};
    }
    std::string patterns = "pattern";
    for (std::size_t k = 1; k < support.patterns.size(); ++k) {
      launch_.add("CsrPattern", text("pattern", k), fields_of(support.patterns[k]));
      patterns += text(", pattern", k);
    }
    const auto [rows, cols, below, above] = call_.band();
    launch_.add("Band", "band", {rows, cols, below, above});
    return text("    const CsrPattern patterns[] = {", patterns,
                "};\n    const RowSupport support{patterns, ", support.patterns.size(),
                support.band ? ", band" : ", {band.rows, band.cols, -1, -1}",
                "};\n    [[maybe_unused]] const Index others = band.cols - support.visit_others(i, "
                "[&](Index j) {\n      state = State::merge(state, term(i, j, {}));\n    });\n",
                call_.background ? background_terms(*call_.background) : "");
  }

  std::string background_terms(const LoopKernel& background) {
    const StagePrinter printer(background.body, "background_");
    printer.add_parameters(launch_);
    const bool needs_position =
        std::ranges::any_of(background.accumulators, finds_position, &Accumulator::reducer);
    const bool counts = !std::ranges::all_of(background.accumulators, ignores_repeats);
    return text("    if (others > 0) {\n    [[maybe_unused]] const Index j = ",
                needs_position ? "support.first_gap(i);\n" : "0;\n", printer.lines("i, j"),
                "    const State each = ", printer.joint_term(background.accumulators),
                ";\n    state = State::merge(state, ", counts ? "repeated(each, others)" : "each",
                ");\n    }\n");
  }

  // Gives the lines that compute and store element i of a stage.
  std::string results_of(const Stage& stage, const StagePrinter& printer) {
    printer.add_parameters(launch_);
    std::string lines = printer.lines("i, 0");
    for (std::size_t k = 0; k < stage.outputs.size(); ++k) {
      lines +=
          text("    ", printer.output(k), "(i, 0) = ", printer.name("v", stage.results[k]), ";\n");
    }
    return lines;
  }

  void write_finish() {
    const LoopKernel& after = call_.after;
    std::string lines = other_terms();
    if (is_whole()) {
      lines += "    return state;\n";
    } else {
      const StagePrinter printer(after.body, "row_",
                                 results_in("state", call_.terms.accumulators.size()));
      lines += results_of(after.body, printer);
      lines += text("    return ", printer.joint_term(after.accumulators), ";\n");
    }
    launch_.write("  const auto finish = [=](Index i, State state) -> Total {\n", lines, "  };\n");
  }

  void write_even_rows(RowTeam team) {
    const auto [lanes, depth] = team;
    const bool streams = streams_its_entries(team, call_.rows().sparsity, bytes_of_an_entry_);
    grid_.threads = over_rows().empty() ? std::max(lanes, 128) : 512;
    launch_.write("  const auto work = [&](Index block) {\n    return reduce_even_rows<",
                  grid_.threads, ", ", lanes, ", ", depth,
                  streams ? ", Loads::streaming" : ", Loads::cached",
                  ">(block, rows, pattern, term, finish);\n  };\n");
    // Each block that takes part in a reduction ends with a fence.
    const Index blocks = divide_up(call_.terms.shape.rows * lanes, grid_.threads);
    write_run(blocks, std::clamp<Index>(blocks / (32 * machine_.blocks_in_a_wave()), 1, 2));
  }

  void write_uneven_rows() {
    const SparseRows& rows = call_.rows();
    const Index state_bytes = joint_state_bytes(call_.terms.accumulators);
    const int joined = tiles_for_a_loop(rows.sparsity, gathers(), machine_);
    const Index tiles = count_of_tiles(rows, joined);
    grid_.threads = threads_for_tiles;
    grid_.resident_blocks = resident_warps_for_tiles * 32 / threads_for_tiles;
    launch_.write("  const auto work = [&](Index block) {\n    return UnevenRows<", grid_.threads,
                  ", ", terms_in_a_run(state_bytes, gathers()),
                  ", State>(block, rows, pattern, tiles, are_aligned(", arrays_of_entries_,
                  "))\n        .reduce(term, finish);\n  };\n");
    write_run(divide_up(tiles, grid_.threads / 32), 1);
    add_tiles(rows, joined, tiles, state_bytes, grid_, launch_);
  }

  // If the rows are reduced too, each block does `together` pieces of the work.
  void write_run(Index pieces, Index together) {
    if (over_rows().empty()) {
      grid_.blocks = pieces;
      return launch_.write("  work(blockIdx.x);\n");
    }
    using enum ScratchArea::Kind;
    const Index total_bytes = joint_state_bytes(over_rows());
    grid_.blocks = divide_up(pieces, together);
    grid_.shared_bytes = grid_.threads * total_bytes;
    grid_.partial_bytes = 2 * grid_.blocks * total_bytes;
    grid_.counter_bytes = grid_.blocks * Index{sizeof(unsigned)};
    launch_.add("pieces", pieces);
    launch_.add("PartialSums", "sums",
                {static_cast<int>(grid_.blocks), static_cast<int>(together),
                 ScratchArea{partial_sums}, ScratchArea{counters}});
    const Stage& last = is_whole() ? call_.after.body : call_.after.finish;
    const std::string lines =
        results_of(last, StagePrinter(last, "final_", results_in("total", over_rows().size())));
    launch_.write("  Reduction<BlockOfWork<", grid_.threads,
                  ">, ReduceTo::scalar, Total>(pieces, 1, sums)\n"
                  "      .run(work, [=](Index i, const Total& total) {\n",
                  lines, "  });\n");
  }

  const SparseLoop& call_;
  const Machine& machine_;
  LaunchBuilder launch_{"sparse_loop"};
  Grid grid_{};
  std::string arrays_of_entries_ = "pattern.cols";
  Index bytes_of_an_entry_ = sizeof(int);
};

}  // namespace

std::vector<Launch> launches_of(const SparseLoop& call, const Machine& machine) {
  return {SparseLoopWriter(call, machine).finish()};
}

}  // namespace lazuli::detail
