// The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/loop/tuning.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

using device::divide_up;

// The patch that would be best for a large, square loop. All are powers of two.
struct Ideal {
  Index threads;
  Index width;
  Index share;  // elements for each thread
  Index height;
  Index tallest_for_one_thread = 1;
  Index most_down = threads;
};

// The bytes of each array that a thread has in flight. A reduction of few arrays needs more to fill
// the memory system, unless it is short of registers or instructions first.
Index bytes_in_flight(const LoopKernel& loop, const Traffic& traffic) {
  if (!loop.reduces() || traffic.arrays > 2) {
    return 16;
  }
  if (traffic.width * traffic.widest_element < widest_access ||
      std::ranges::any_of(loop.accumulators, finds_position, &Accumulator::reducer)) {
    return 32;
  }
  return traffic.arrays == 2 || loop.reduce_to == ReduceTo::per_row ? 64 : 128;
}

Ideal ideal_for_transposing(const LoopKernel& loop, const Traffic& traffic) {
  const bool is_wide = traffic.widest_element > 4;
  // Few elements for each thread shorten a launch that is all latency.
  const bool is_small_and_packed = traffic.is_packed && loop.shape.size() <= 1 << 18;
  if (traffic.arrays > 7 || is_small_and_packed || (is_wide && loop.reduces()) ||
      loop.accumulators.size() > 2) {
    return {256, 1, 4, 32};
  }
  if (loop.reduces()) {
    // More threads with a smaller share each: the transpose and the states compete for registers.
    return {512, std::min<Index>(traffic.width, 4), 8, 64};
  }
  if (is_wide) {
    return {512, 1, 4, 64};
  }
  if (traffic.is_packed && traffic.arrays <= 3) {
    return {256, 1, 16, 64};
  }
  if (traffic.width > 4 && traffic.arrays <= 3) {
    return {256, traffic.width, 32, 64};
  }
  // A tall patch writes fewer part-filled sectors at its unaligned ends.
  return {512, 1, 8, traffic.width == 1 || traffic.arrays > 2 ? 128 : 64};
}

Ideal ideal_for(const LoopKernel& loop, const Traffic& traffic) {
  if (traffic.transposes) {
    return ideal_for_transposing(loop, traffic);
  }
  if (traffic.is_packed) {
    // No column starts on a cache line, so a patch is tall.
    const Index share = (traffic.arrays > 4 ? 32 : 64) / std::max<Index>(traffic.widest_element, 4);
    return {128, 1, share, 64 * share};
  }
  const Index share = std::min<Index>(bytes_in_flight(loop, traffic) / traffic.widest_element, 32);
  if (!loop.reduces()) {
    return {256, traffic.width, share, 256};
  }
  // A warp's run of rows, or as much of a column as there is.
  const Index height = loop.reduce_to == ReduceTo::per_row ? 32 * traffic.width : 256 * share;
  // A thread that has a short column to itself needs no shuffles, and the cache joins its loads.
  return {256, traffic.width, share, height,
          loop.body.outputs.empty() ? std::min<Index>(share, 8) : 1};
}

// A thread's window should be much larger than its neighbourhood, and still fit its registers.
Ideal ideal_for_stencils(const std::vector<Stencil>& stencils, const Traffic& traffic) {
  const Index width = std::min<Index>(traffic.width, 4);
  const bool is_wide = std::ranges::any_of(
      stencils, [](const Stencil& stencil) { return stencil.across.reach >= 4; });
  Index columns = is_wide ? 8 : 4;
  const auto window_bytes = [&] {
    Index bytes = 0;
    for (const auto& [array, down, across, gathers] : stencils) {
      bytes += (width + down.reach) * (columns + across.reach) * size_of(computed_type(array.type));
    }
    return bytes;
  };
  while (columns > 1 && window_bytes() > 640) {
    columns /= 2;
  }
  return {128, width, width * columns, 64 * width};
}

// A gather comes after the load of its position, so more of them have to be in flight.
Ideal ideal_for_gathers(const LoopKernel& loop, const Traffic& traffic, const Machine& machine) {
  const Stage& body = loop.body;
  const Index share = std::clamp<Index>(
      64 / traffic.widest_element / power_of_two_up_to(std::max<Index>(traffic.arrays / 2, 1)),
      traffic.width, 16);
  const bool goes_across = std::ranges::any_of(body.program, [&](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::gather &&
           body.layout_of(instruction) == row_major;
  });
  if (goes_across) {
    // A warp covers whole sectors both ways.
    return {256, 1, std::max<Index>(share, 4), 32, 1, 8};
  }
  if (loop.reduce_to == ReduceTo::per_row && loop.shape.rows >= 1024 * machine.blocks_in_a_wave()) {
    return {256, 1, share, 256};  // each thread has its results to itself
  }
  return {256, traffic.width, share,
          loop.reduce_to == ReduceTo::per_col ? 256 * share : 64 * traffic.width};
}

PatchShape fitted(const Ideal& ideal, Shape shape) {
  const Index elements = ideal.threads * ideal.share;
  Index height = shape.cols == 1 ? elements : ideal.height;
  // A small loop takes one launch whatever its patch, so it asks for no kernel of its own.
  if (shape.size() >= (1 << 15)) {
    height = std::min(std::max(height, elements / power_of_two_from(shape.cols)),
                      power_of_two_from(shape.rows));
  }
  height = std::clamp(height, ideal.width, elements);
  const Index down =
      height <= ideal.tallest_for_one_thread
          ? 1
          : std::min(height / ideal.width, height > ideal.height ? ideal.threads : ideal.most_down);
  const Index across = ideal.threads / down;
  return {static_cast<int>(down), static_cast<int>(across), static_cast<int>(ideal.width),
          static_cast<int>(height / down / ideal.width),
          static_cast<int>(elements / height / across)};
}

// A thread has a rectangle of pairs, so that each term that it reads serves many. It has few
// results, whose states take registers, and so do other arrays.
PatchShape patch_for_pairs(const LoopKernel& loop) {
  Stage arrays = loop.body;
  arrays.tables.clear();
  const Traffic traffic = traffic_of(loop.shape, arrays);
  const auto moves_down = [](const ArrayRef& array) {
    return !array.is_counter() && array.distinct_shape().rows > 1;
  };
  const bool moves_any = !arrays.outputs.empty() || std::ranges::any_of(arrays.inputs, moves_down);
  const Index unless_moving = loop.shape.rows % 4 == 0 ? 4 : 1;
  const auto width =
      static_cast<int>(moves_any ? std::min<Index>(traffic.width, 4) : unless_moving);
  const auto is_double = [](const Instruction& value) {
    return is_double_precision(value.type) && !is_integer(value.type);
  };
  const int longer =
      (moves_any ? 8 : 16) / (std::ranges::any_of(loop.body.program, is_double) ? 2 : 1);
  if (loop.reduce_to == ReduceTo::per_col) {
    return {16, 16, width, longer / width, 4, PatchShape::Columns::adjacent};
  }
  const auto cols =
      static_cast<int>(std::clamp<Index>(power_of_two_from(loop.shape.cols), 16, 256));
  const int across = std::clamp(cols / longer, 4, 16);
  return {256 / across,
          across,
          width,
          4 / width,
          std::min(longer, cols / across),
          PatchShape::Columns::adjacent};
}

Index bytes_for_pairs(const Stage& stage, const PatchShape& patch) {
  Index bytes = 0;
  for (const Instruction& pair : stage.program) {
    if (pair.kind == Instruction::Kind::pairwise) {
      bytes = std::max(bytes, terms_at_once(stage.tables[pair.source]) *
                                  (patch.height() + patch.breadth() + 8) * size_of(pair.type));
    }
  }
  return bytes;
}

PatchShape patch_for(const LoopKernel& loop, const std::vector<Stencil>& stencils,
                     const Machine& machine) {
  if (loop.body.has_pairs()) {
    return patch_for_pairs(loop);
  }
  const Traffic traffic = traffic_of(loop.shape, loop.body);
  if (loop.body.tables.empty()) {
    return fitted(ideal_for(loop, traffic), loop.shape);
  }
  const auto ideal = [&] {
    if (traffic.transposes) {
      return ideal_for_transposing(loop, traffic);
    }
    return stencils.empty() ? ideal_for_gathers(loop, traffic, machine)
                            : ideal_for_stencils(stencils, traffic);
  };
  PatchShape patch = fitted(ideal(), loop.shape);
  patch.evaluation = PatchShape::Evaluation::all_first;
  if (!stencils.empty()) {
    patch.columns = PatchShape::Columns::adjacent;
  }
  return patch;
}

void share_out_reduction(const LoopKernel& loop, const Machine& machine, LoopVariant& variant) {
  const PatchShape& patch = variant.patch;
  const Index patches = std::exchange(variant.groups, 1);
  Index results_per_group = 1;
  if (loop.reduce_to != ReduceTo::scalar) {
    results_per_group = loop.reduce_to == ReduceTo::per_row ? patch.height() : patch.breadth();
    variant.groups = divide_up(loop.result_count(), results_per_group);
  }
  // Each block pays to meet the others, but stores flow best from many short blocks.
  const Index enough_blocks = machine.blocks_in_a_wave() * (loop.body.outputs.empty() ? 16 : 128);
  constexpr Index longest_chain = 32;
  const Index wanted = std::clamp<Index>(patches / enough_blocks, 1, longest_chain);
  const Index in_group = patches / variant.groups;
  variant.blocks_per_group = static_cast<int>(divide_up(in_group, wanted));
  variant.patches_per_block = static_cast<int>(divide_up(in_group, variant.blocks_per_group));
  if (variant.blocks_per_group > 1) {
    variant.partial_bytes = 2 * variant.blocks() * results_per_group * variant.state_bytes;
  }
}

}  // namespace

Index bytes_to_transpose(const Stage& stage, const PatchShape& patch) {
  Index bytes = 0;
  for (const ArrayRef& input : stage.inputs) {
    const Accessor accessor = accessor_in(stage, input);
    if (accessor == Accessor::transposed || accessor == Accessor::mirrored) {
      bytes = std::max(bytes, patch.height() * (patch.breadth() + 1) * size_of(input.type));
    }
  }
  return bytes;
}

Index terms_at_once(const ArrayRef& factor) {
  const Index depth = factor.shape().cols;
  return divide_up(depth, divide_up(depth, 128 / size_of(factor.type)));
}

void order_loops(LoopKernel& loop) {
  const auto is_a_matrix = [&](const ArrayRef& array) {
    return !array.is_counter() && array.distinct_shape() == loop.shape;
  };
  // Pairs have no order in memory, and are faster where each row has a result.
  const bool is_free = loop.body.has_pairs() && loop.body.outputs.empty() &&
                       std::ranges::none_of(loop.body.inputs, is_a_matrix);
  if (is_free ? loop.reduce_to == ReduceTo::per_col
              : loop.shape.cols > 1 && (loop.shape.rows == 1 || loop.body.layout() == row_major)) {
    loop = loop.transposed();
  }
  Stage& body = loop.body;
  if (loop.reduce_to == ReduceTo::scalar && !body.has_pairs() &&
      std::ranges::all_of(body.inputs, &ArrayRef::is_one_line) &&
      std::ranges::all_of(body.outputs, &ArrayRef::is_one_line)) {
    loop.shape = {loop.shape.size(), 1};
    for (std::vector<ArrayRef>* refs : {&body.inputs, &body.outputs}) {
      for (ArrayRef& ref : *refs) {
        ref = ref.reshaped(loop.shape);
      }
    }
  }
}

LoopVariant tune(const LoopKernel& loop, const Machine& machine) {
  std::vector<Stencil> stencils = stencils_in(loop.body);
  const PatchShape patch = patch_for(loop, stencils, machine);
  LoopVariant variant{.patch = patch,
                      .stencils = std::move(stencils),
                      .state_bytes = joint_state_bytes(loop.accumulators)};
  variant.shared_bytes =
      std::max({patch.threads() * variant.state_bytes, bytes_to_transpose(loop.body, patch),
                bytes_for_pairs(loop.body, patch)});
  const auto is_mirrored = [&](const ArrayRef& input) {
    return accessor_in(loop.body, input) == Accessor::mirrored;
  };
  variant.goes_in_pairs = !loop.reduces() && std::ranges::any_of(loop.body.inputs, is_mirrored) &&
                          std::max(patch.height(), patch.breadth()) <= paired_side;
  const Index paired = divide_up(loop.shape.rows, paired_side) * paired_side;
  const Shape covered = variant.goes_in_pairs ? Shape{paired, paired} : loop.shape;
  variant.groups =
      divide_up(covered.rows, patch.height()) * divide_up(covered.cols, patch.breadth());
  if (loop.reduces()) {
    share_out_reduction(loop, machine, variant);
  }
  return variant;
}

}  // namespace lazuli::detail
