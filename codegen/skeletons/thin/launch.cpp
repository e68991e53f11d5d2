// Tunes and fills thin.cuh. The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr int thin_threads = 256;

// Defines a lambda for each tall factor.
void write_factors(const ThinProduct& call, LaunchBuilder& launch) {
  for (std::size_t k = 0; k < call.factors.size(); ++k) {
    write_lambda(text("factor", k), call.factors[k], launch);
  }
}

const char* left_of(std::optional<Symmetry> symmetry) {
  if (!symmetry) {
    return "Left::distinct";
  }
  return symmetry == Symmetry::hermitian ? "Left::conjugate" : "Left::same";
}

// A thread's sums take 64 registers at most, and the staged rows about 32 KiB.
Grid write_gram(const ThinProduct& call, const Machine& machine, LaunchBuilder& launch) {
  const Index element = size_of(call.type);
  const Index side = element == 4 && std::min(call.p, call.q) > 4 ? 8 : 4;
  const Index down = divide_up(call.p, side);
  const Index across = divide_up(call.q, side);
  const Index columns = (call.symmetry ? down : down + across) * side;
  const Index height = std::min<Index>(power_of_two_up_to((32 << 10) / (columns * element)), 1024);
  const Index tiles = call.symmetry ? packed_size(down) : down * across;
  const Index lanes = std::min(power_of_two_up_to(thin_threads / tiles), height);
  const Index teams = thin_threads / std::min<Index>(lanes, 32);
  const Index most_blocks = 2 * machine.multiprocessors;
  const auto group = static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(most_blocks))));
  const Index blocks = std::min(divide_up(call.rows, height), most_blocks);
  const Index groups = divide_up(blocks, group);
  const bool is_row_major =
      std::ranges::any_of(call.factors.back().inputs, [](const ArrayRef& input) {
        return input.distinct_shape().rows > 1 && input.layout() == row_major;
      });

  const std::string type = type_name(call.type);
  launch.add(type + '*', "partials", {ScratchArea{ScratchArea::Kind::partial_sums}});
  launch.add("unsigned*", "arrivals", {ScratchArea{ScratchArea::Kind::counters}});
  launch.write("  Gram<", type, ", ", call.p, ", ", call.q, ", ", left_of(call.symmetry),
               is_row_major ? ", Across::cols, " : ", Across::rows, ", thin_threads, ", ", side,
               ", ", lanes, ", ", height, ", ", group,
               "> gram;\n  gram.accumulate(rows, factor0, factor", call.factors.size() - 1,
               ");\n  gram.finish(partials, arrivals, with);\n");
  return {.blocks = blocks,
          .threads = thin_threads,
          .shared_bytes = std::max(columns * (height + 2), teams * side * side) * element,
          .resident_blocks = 2,
          .partial_bytes = (blocks + groups) * call.p * call.q * element,
          .counter_bytes = (1 + groups) * Index{sizeof(unsigned)}};
}

Grid write_rows(const ThinProduct& call, LaunchBuilder& launch) {
  const Index row_bytes = call.p * size_of(call.type);
  const Index rows_each = row_bytes <= 128 ? 2 : 1;
  launch.write("  multiply_rows<", call.p, ", ", call.q, ", ", thin_threads, ", ", rows_each,
               ">(rows, factor0, with);\n");
  return {.blocks = divide_up(call.rows, thin_threads * rows_each),
          .threads = thin_threads,
          .resident_blocks = row_bytes > 256 ? 1 : 2};
}

}  // namespace

std::vector<Launch> launches_of(const ThinProduct& call, const Machine& machine) {
  const std::string type = type_name(call.type);
  LaunchBuilder launch("thin");
  launch.add("rows", call.rows);
  launch.write("  const ProductArgs<", type, "> with{w, result, columns, alpha, beta};\n");
  write_factors(call, launch);
  launch.add(text("Strided<", type, '>'), "w", fields_of(call.w.value_or(call.y)));
  launch.add(text("Strided<", type, '>'), "result", fields_of(call.y));
  launch.add("columns", call.y.shape().cols);
  launch.add("alpha", call.alpha, call.type);
  launch.add("beta", call.beta, call.type);
  const Grid grid = call.w ? write_rows(call, launch) : write_gram(call, machine, launch);
  return {launch.finish(grid, machine)};
}

}  // namespace lazuli::detail
