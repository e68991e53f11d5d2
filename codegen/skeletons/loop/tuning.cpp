// The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/loop/tuning.hpp>

#include <lazuli/codegen/element/reducer_states.hpp>

#include <algorithm>
#include <bit>

namespace lazuli::detail {
namespace {

using device::divide_up;

Index power_of_two_from(Index size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

Layout layout_of(const Stage& body) {
  if (!body.outputs.empty()) {
    return body.outputs.front().layout();
  }
  Index by_rows = 0;
  for (const ArrayRef& input : body.inputs) {
    const Shape distinct = input.distinct_shape();
    const bool is_row_major =
        distinct.rows == 1 || (distinct.cols > 1 && input.layout() == row_major);
    by_rows += is_row_major ? input.bytes() : -input.bytes();
  }
  return by_rows > 0 ? row_major : col_major;
}

// What the choice of a patch depends on.
struct Traffic {
  Index arrays = 0;  // that are as large as the loop
  Index widest_element = 1;
  bool transposes = false;
  bool is_packed = false;
  Index width = 1;  // the most neighbours that every array can move at once
};

bool allows_width(const ArrayRef& ref, Index width) {
  const bool columns_stay_aligned = ref.shape().cols == 1 || ref.strided.col_stride % width == 0;
  return ref.alignment % (width * size_of(ref.type)) == 0 && columns_stay_aligned;
}

Traffic traffic_of(const LoopKernel& loop) {
  Traffic traffic;
  std::vector<ArrayRef> contiguous;
  bool scatters = false;
  for (const std::vector<ArrayRef>* refs : {&loop.body.inputs, &loop.body.outputs}) {
    for (const ArrayRef& ref : *refs) {
      const Accessor accessor = accessor_in(loop.body, ref);
      if (accessor == Accessor::counter || ref.distinct_shape().size() == 1) {
        continue;
      }
      traffic.arrays += ref.distinct_shape() == loop.shape ? 1 : 0;
      traffic.widest_element = std::max(traffic.widest_element, size_of(ref.type));
      traffic.transposes =
          traffic.transposes || accessor == Accessor::transposed || accessor == Accessor::mirrored;
      traffic.is_packed = traffic.is_packed || ref.packed;
      if (accessor == Accessor::contiguous) {
        contiguous.push_back(ref);
      } else if (refs == &loop.body.outputs) {
        scatters = true;
      }
    }
  }
  if (traffic.arrays == 0) {  // generated terms take registers too
    traffic.widest_element = std::max<Index>(traffic.widest_element, sizeof(Index));
  }
  traffic.width = scatters || contiguous.empty() ? 1 : widest_access / traffic.widest_element;
  const auto allows = [&](const ArrayRef& ref) { return allows_width(ref, traffic.width); };
  if (loop.shape.rows % traffic.width != 0 || !std::ranges::all_of(contiguous, allows)) {
    traffic.width = 1;
  }
  return traffic;
}

// The patch that would be best for a large, square loop. All are powers of two.
struct Ideal {
  Index threads;
  Index width;
  Index share;  // elements for each thread
  Index height;
  Index tallest_for_one_thread = 1;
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
      height <= ideal.tallest_for_one_thread ? 1 : std::min(height / ideal.width, ideal.threads);
  const Index across = ideal.threads / down;
  return {static_cast<int>(down), static_cast<int>(across), static_cast<int>(ideal.width),
          static_cast<int>(height / down / ideal.width),
          static_cast<int>(elements / height / across)};
}

Index state_bytes_of(const LoopKernel& loop) {
  Index total = 0;
  for (const auto& [reducer, type, operands] : loop.accumulators) {
    const auto size = with_state<Index>(
        reducer, type, [](auto state, auto /*term*/) { return Index{sizeof state}; });
    // A GPU aligns complex numbers more strictly than the host does.
    const bool may_be_padded = loop.accumulators.size() > 1 || size > widest_access;
    total += may_be_padded ? divide_up(size, widest_access) * widest_access : size;
  }
  return total;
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

void order_loops(LoopKernel& loop) {
  if (loop.shape.cols > 1 && (loop.shape.rows == 1 || layout_of(loop.body) == row_major)) {
    loop = loop.transposed();
  }
  Stage& body = loop.body;
  if (loop.reduce_to == ReduceTo::scalar &&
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
  const PatchShape patch = fitted(ideal_for(loop, traffic_of(loop)), loop.shape);
  LoopVariant variant{.patch = patch, .state_bytes = state_bytes_of(loop)};
  variant.shared_bytes = patch.threads() * variant.state_bytes;
  for (const ArrayRef& input : loop.body.inputs) {
    const Accessor accessor = accessor_in(loop.body, input);
    if (accessor == Accessor::transposed || accessor == Accessor::mirrored) {
      variant.shared_bytes = std::max(variant.shared_bytes,
                                      patch.height() * (patch.breadth() + 1) * size_of(input.type));
    }
    if (accessor == Accessor::mirrored && !loop.reduces()) {
      variant.goes_in_pairs = std::max(patch.height(), patch.breadth()) <= paired_side;
    }
  }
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
