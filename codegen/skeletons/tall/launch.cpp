// Fills TSQR's kernels, with a launch for each level on the way up, and for Q on the way down.
#include <lazuli/codegen/skeletons/common/launch_builder.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using device::tall::Rows;

enum class TallPass : std::uint8_t { reduce, expand };

ArrayRef triangles_of(const TallQr& call, std::size_t level) {
  ArrayRef stack = call.room.shifted(call.levels[level].triangles);
  stack.strided =
      tight({call.levels[level].blocks * call.a.shape().cols, call.columns()}, row_major);
  return stack;
}

Launch tall_launch(const TallQr& call, std::size_t k, TallPass pass, const Machine& machine) {
  const TallQr::Level& level = call.levels[k];
  const Index n = call.a.shape().cols;
  const ArrayRef matrix = k == 0 ? call.a : triangles_of(call, k - 1);
  const ArrayRef sides = k == 0 ? call.b.value_or(matrix) : matrix.shifted(n);
  const bool writes_r = pass == TallPass::reduce && level.blocks == 1;
  std::vector<Field> fields;
  for (const ArrayRef& array : {matrix, sides, k == 0 ? call.q.value_or(matrix) : matrix,
                                writes_r ? call.r : triangles_of(call, k)}) {
    std::ranges::copy(fields_of(array), std::back_inserter(fields));
  }
  fields.insert(
      fields.end(),
      {call.q ? Field(call.room.shifted(level.taus).address) : Field(nullptr), level.rows,
       level.share, level.tiles, static_cast<int>(n), static_cast<int>(call.columns()),
       enumerator("tall::Rows", k == 0 ? Rows::given : Rows::triangles), pointer_to(call.is_done)});
  const std::string type = type_name(call.a.type);
  LaunchBuilder launch(pass == TallPass::reduce ? "tall_reduction" : "tall_expansion");
  launch.add(text("tall::Level<", type, '>'), "level", fields);
  if (pass == TallPass::reduce) {
    launch.add(text("tall::Notes<", type, '>'), "notes",
               {ScratchArea{ScratchArea::Kind::counters}, call.non_finite.address,
                call.r.shifted(n).address, Index{1}, call.r.strided.col_stride});
    launch.write("  tall::Reduction<", type, ", ", call.team_width(),
                 ">(level, notes).reduce();\n");
  } else {
    launch.write("  tall::Expansion<", type, ", ", call.team_width(), ">(level).expand();\n");
  }
  return launch.finish({.blocks = level.blocks,
                        .threads = static_cast<int>(call.threads()),
                        .resident_blocks = static_cast<int>(call.resident_blocks()),
                        .counter_bytes = sizeof(Index)},
                       machine);
}

}  // namespace

std::vector<Launch> launches_of(const TallQr& call, const Machine& machine) {
  std::vector<Launch> launches;
  launches.reserve(2 * call.levels.size());
  for (std::size_t k = 0; k < call.levels.size(); ++k) {
    launches.push_back(tall_launch(call, k, TallPass::reduce, machine));
  }
  for (std::size_t k = call.q ? call.levels.size() : 0; k-- > 0;) {
    launches.push_back(tall_launch(call, k, TallPass::expand, machine));
  }
  return launches;
}

}  // namespace lazuli::detail
