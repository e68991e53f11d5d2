// The constants here were measured on an H100 and an H200.
#include <lazuli/codegen/skeletons/lines/tuning.hpp>

#include <lazuli/codegen/skeletons/lines/phases.hpp>
#include <lazuli/codegen/skeletons/loop/traffic.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr Index usual_line_threads = 256;
constexpr Index most_line_threads = 512;
// A thread that keeps so much needs 64 registers. It may keep twice as much where it has to.
constexpr Index usual_kept_bytes = 128;

struct LineBudget {
  Index share;  // the elements that a thread should have
  Index width;
  Index element_bytes;
  Index most_blocks;
  Index least_stretch;  // in bytes, of the lines side by side
};

std::optional<LineVariant> along_memory(Shape shape, const LineBudget& budget) {
  const auto [share, width, element_bytes, most_blocks, least_stretch] = budget;
  const Index runs = shape.rows / width;
  // A smaller team spends less on shuffles, but moves shorter stretches of memory.
  const Index fewest = std::min(std::max<Index>(16 / width, 1), power_of_two_from(runs));
  const Index wanted = std::max(power_of_two_from(divide_up(shape.rows, share)), fewest);
  const Index all = std::min(wanted, most_line_threads * most_blocks);
  if (wanted > 2 * all) {
    return std::nullopt;
  }
  const Index blocks =
      all <= most_line_threads ? 1 : std::min(all / usual_line_threads, most_blocks);
  const Index sharers = all / blocks;
  const Index positions = divide_up(runs, all) * width;
  const Index teams = std::clamp(usual_line_threads / sharers, Index{1},
                                 std::max(power_of_two_from(shape.cols), 32 / sharers));
  const Index lines = std::clamp<Index>(share / positions, 1, std::min<Index>(8, shape.cols));
  return LineVariant{
      col_major, teams, sharers, blocks, width, positions, power_of_two_up_to(lines)};
}

// The more lines a cluster has, the longer are the stretches of memory that it moves.
std::optional<LineVariant> across_memory(Shape shape, const LineBudget& budget) {
  struct Choice {
    Index stretch;
    Index threads;
    Index blocks;
    Index shares;
  };
  constexpr std::array<Choice, 9> best_first{{{128, 256, 1, 1},
                                              {128, 512, 1, 1},
                                              {128, 512, 2, 1},
                                              {128, 512, 4, 1},
                                              {128, 512, 8, 1},
                                              {64, 512, 1, 1},
                                              {64, 512, 8, 1},
                                              {64, 512, 1, 2},
                                              {64, 512, 8, 2}}};
  const auto [share, width, element_bytes, most_blocks, least_stretch] = budget;
  const Index all_teams = power_of_two_from(shape.cols / width);
  for (const auto [stretch, threads, blocks, shares] : best_first) {
    const Index fewest = power_of_two_from(divide_up(shape.rows, shares * share / width * blocks));
    const Index teams = std::min(threads / fewest, all_teams);
    if (blocks <= most_blocks &&
        (teams == all_teams || teams * width * element_bytes >= std::max(stretch, least_stretch))) {
      const Index sharers = std::max(fewest, 32 / teams);
      const Index positions = divide_up(shape.rows, sharers * blocks);
      return LineVariant{row_major, teams, sharers, blocks, width, positions, width};
    }
  }
  return std::nullopt;
}

// The order in which most of the elements lie in memory, and how they can be moved.
std::pair<Layout, Traffic> traffic_of_lines(const LineKernel& call) {
  Stage stage = call.body;
  std::erase_if(stage.outputs, is_of_lines);
  const Layout layout = call.shape.cols == 1 ? col_major : stage.layout();
  std::erase_if(stage.inputs, is_of_lines);
  return {layout, layout == row_major ? traffic_of(call.shape.transposed(), stage.transposed())
                                      : traffic_of(call.shape, stage)};
}

// Where there is too little work to fill the chip, more threads shorten it, up to a block for a
// line.
Index share_for_few_lines(Shape shape, Layout layout, const Machine& machine) {
  const Index side_by_side = layout == row_major ? 32 : 1;
  return power_of_two_from(
      std::max({divide_up(shape.size(), most_line_threads * machine.blocks_in_a_wave()),
                divide_up(shape.rows, most_line_threads) * side_by_side, Index{4}}));
}

// A kernel that also reduces across the lines keeps its blocks, and gives each of them many lines.
void fill_the_chip(const LineKernel& call, Index kept_bytes, const Machine& machine,
                   LineVariant& variant) {
  const bool stays = !call.across.empty();
  const Index resident_threads = kept_bytes <= (stays ? 96 : 160) ? 1024 : 512;
  variant.resident_blocks = std::clamp<Index>(resident_threads / variant.threads(), 1, 16);
  const Index resident = variant.resident_blocks * machine.multiprocessors / variant.blocks;
  const Index each = call.lines_of_a_member.value_or(call.shape.cols);
  variant.clusters = divide_up(each, variant.teams * variant.lines) * (call.shape.cols / each);
  if (stays) {
    // A thread's running sums stay short, so that their rounding errors do.
    constexpr Index longest_chain = 512;
    const Index waves = divide_up(variant.clusters * variant.lines, resident * longest_chain);
    variant.clusters = std::min(variant.clusters, waves * resident);
    variant.clusters_ahead = variant.resident_blocks == 1 ? resident : 0;
  } else if (variant.layout == col_major && variant.sharers >= 32) {
    variant.clusters_ahead = resident / 2;
  }
}

}  // namespace

std::optional<LineVariant> tune(const LineKernel& call, const Machine& machine) {
  const Shape shape = call.shape;
  const auto [layout, traffic] = traffic_of_lines(call);
  if (traffic.transposes) {
    return std::nullopt;
  }
  Index bytes = std::max<Index>(Phases(call).kept_bytes(), sizeof(float));
  // Across memory, each element of a run has a line of its own, whose states go to every thread.
  const Index widest = layout == row_major && call.across.empty() ? 2 : traffic.width;
  const Index width = std::min(
      {traffic.width, widest, power_of_two_up_to(std::max<Index>(usual_kept_bytes / bytes, 1))});
  for (const auto& [reducer, type, operands] : call.across) {
    bytes += state_bytes_of(reducer, type) / (layout == row_major ? width : 1);
  }
  const Index most = power_of_two_up_to((call.across.empty() ? 1 : 2) * usual_kept_bytes / bytes);
  const Index share = std::max(std::min(most, share_for_few_lines(shape, layout, machine)), width);
  // With a reduction across the lines, larger clusters and shorter stretches are slower than two
  // passes.
  const Index in_a_cluster = call.across.empty() ? 8 : 2;
  const LineBudget budget{share, width, traffic.widest_element,
                          machine.has_warpgroups ? in_a_cluster : 1,
                          call.across.empty() ? 64 : 128};
  const Shape of_one{shape.rows, call.lines_of_a_member.value_or(shape.cols)};
  std::optional<LineVariant> variant =
      layout == row_major ? across_memory(of_one, budget) : along_memory(of_one, budget);
  const Index kept_bytes = variant ? variant->positions * variant->lines * bytes : 0;
  if (!variant || kept_bytes > usual_kept_bytes * 5 / 2) {
    return std::nullopt;
  }
  fill_the_chip(call, kept_bytes, machine, *variant);
  return variant;
}

}  // namespace lazuli::detail
