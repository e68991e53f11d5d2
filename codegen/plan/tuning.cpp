// The constants here were measured on an H100.
#include <lazuli/codegen/plan/tuning.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/codegen/plan/passes.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <bit>

namespace lazuli::detail {
namespace {

using device::divide_up;

Index power_of_two_from(Index size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

// The inner loop follows the outputs through memory, or else most of the input.
Layout grain_of(const Stage& body) {
  if (!body.outputs.empty()) {
    return body.outputs.front().grain();
  }
  Index by_rows = 0;
  for (const Place& input : body.inputs) {
    const Shape distinct = input.distinct_shape();
    const bool is_row_major =
        distinct.rows == 1 || (distinct.cols > 1 && input.grain() == row_major);
    by_rows += is_row_major ? input.bytes() : -input.bytes();
  }
  return by_rows > 0 ? row_major : col_major;
}

// The two loops become one where no array has gaps between its columns.
void order_loops(Pass& pass) {
  if (pass.shape.cols > 1 && (pass.shape.rows == 1 || grain_of(pass.body) == row_major)) {
    pass = transposed(std::move(pass));
  }
  Stage& body = pass.body;
  if (pass.keep == Keep::nothing && std::ranges::all_of(body.inputs, &Place::is_one_line) &&
      std::ranges::all_of(body.outputs, &Place::is_one_line)) {
    pass.shape = {pass.shape.size(), 1};
    for (std::vector<Place>* places : {&body.inputs, &body.outputs}) {
      for (Place& place : *places) {
        place = place.reshaped(pass.shape);
      }
    }
  }
}

// What the choice of a patch depends on.
struct Traffic {
  Index arrays = 0;  // that are as large as the pass
  Index widest_element = 1;
  bool turns = false;
  bool is_packed = false;
  Index width = 1;  // the most neighbours that every array can move at once
};

bool allows_width(const Place& place, Index width) {
  const bool columns_stay_aligned =
      place.shape().cols == 1 || place.strided.col_stride % width == 0;
  return place.alignment % (width * size_of(place.type)) == 0 && columns_stay_aligned;
}

Traffic traffic_of(const Pass& pass) {
  Traffic traffic;
  std::vector<Place> contiguous;
  bool scatters = false;
  for (const std::vector<Place>* places : {&pass.body.inputs, &pass.body.outputs}) {
    for (const Place& place : *places) {
      const Accessor accessor = accessor_in(pass.body, place);
      if (accessor == Accessor::counter || place.distinct_shape().size() == 1) {
        continue;
      }
      traffic.arrays += place.distinct_shape() == pass.shape ? 1 : 0;
      traffic.widest_element = std::max(traffic.widest_element, size_of(place.type));
      traffic.turns =
          traffic.turns || accessor == Accessor::transposed || accessor == Accessor::mirrored;
      traffic.is_packed = traffic.is_packed || place.packed;
      if (accessor == Accessor::contiguous) {
        contiguous.push_back(place);
      } else if (places == &pass.body.outputs) {
        scatters = true;
      }
    }
  }
  if (traffic.arrays == 0) {  // generated terms take registers too
    traffic.widest_element = std::max<Index>(traffic.widest_element, sizeof(Index));
  }
  traffic.width = scatters || contiguous.empty() ? 1 : widest_access / traffic.widest_element;
  const auto allows = [&](const Place& place) { return allows_width(place, traffic.width); };
  if (pass.shape.rows % traffic.width != 0 || !std::ranges::all_of(contiguous, allows)) {
    traffic.width = 1;
  }
  return traffic;
}

// The patch that would be best for a large, square pass. All are powers of two.
struct Ideal {
  Index threads;
  Index width;
  Index share;  // elements for each thread
  Index height;
  Index tallest_for_one_thread = 1;
};

// The bytes of each array that a thread has in flight. A reduction of few arrays needs more to fill
// the memory system, unless it is short of registers or instructions first.
Index bytes_in_flight(const Pass& pass, const Traffic& traffic) {
  if (!pass.reduces() || traffic.arrays > 2) {
    return 16;
  }
  if (traffic.width * traffic.widest_element < widest_access ||
      std::ranges::any_of(pass.accumulators, finds_position, &Accumulator::reducer)) {
    return 32;
  }
  return traffic.arrays == 2 || pass.keep == Keep::rows ? 64 : 128;
}

Ideal ideal_for_turning(const Pass& pass, const Traffic& traffic) {
  const bool is_wide = traffic.widest_element > 4;
  // Few elements for each thread shorten a launch that is all latency.
  const bool is_small_and_packed = traffic.is_packed && pass.shape.size() <= 1 << 18;
  if (traffic.arrays > 7 || is_small_and_packed || (is_wide && pass.reduces()) ||
      pass.accumulators.size() > 2) {
    return {256, 1, 4, 32};
  }
  if (pass.reduces()) {
    // More threads with a smaller share each: the turn and the states compete for registers.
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

Ideal ideal_for(const Pass& pass, const Traffic& traffic) {
  if (traffic.turns) {
    return ideal_for_turning(pass, traffic);
  }
  if (traffic.is_packed) {
    // No column starts on a cache line, so a patch is tall.
    const Index share = (traffic.arrays > 4 ? 32 : 64) / std::max<Index>(traffic.widest_element, 4);
    return {128, 1, share, 64 * share};
  }
  const Index share = std::min<Index>(bytes_in_flight(pass, traffic) / traffic.widest_element, 32);
  if (!pass.reduces()) {
    return {256, traffic.width, share, 256};
  }
  // A warp's run of rows, or as much of a column as there is.
  const Index height = pass.keep == Keep::rows ? 32 * traffic.width : 256 * share;
  // A thread that has a short column to itself needs no shuffles, and the cache joins its loads.
  return {256, traffic.width, share, height,
          pass.body.outputs.empty() ? std::min<Index>(share, 8) : 1};
}

PatchShape fitted(const Ideal& ideal, Shape shape) {
  const Index elements = ideal.threads * ideal.share;
  Index height = shape.cols == 1 ? elements : ideal.height;
  // A small pass takes one launch whatever its patch, so it asks for no kernel of its own.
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

Grid grid_for(const Pass& pass) {
  const Index down = divide_up(pass.shape.rows, pass.patch.height());
  const Index across = divide_up(pass.shape.cols, pass.patch.breadth());
  const PassKernel kernel = kernel_of(pass);
  Grid grid{.bands = down * across, .shared_bytes = kernel.shared_bytes()};
  if (kernel.goes_in_pairs()) {
    constexpr Index side = PassKernel::paired_side;
    const Index covered = divide_up(pass.shape.rows, side) * side;
    grid.bands = covered / pass.patch.height() * (covered / pass.patch.breadth());
  }
  if (!pass.reduces()) {
    return grid;
  }
  Index results_per_band = 1;
  grid.bands = 1;
  if (pass.keep != Keep::nothing) {
    grid.bands = pass.keep == Keep::rows ? down : across;
    results_per_band = pass.keep == Keep::rows ? pass.patch.height() : pass.patch.breadth();
  }
  const Index patches = down * across / grid.bands;
  // Each block pays to meet the others, but stores flow best from many short blocks.
  const Index enough_blocks = pass.body.outputs.empty() ? 2048 : 16384;
  constexpr Index longest_chain = 32;
  const Index wanted = std::clamp<Index>(down * across / enough_blocks, 1, longest_chain);
  grid.blocks_per_band = static_cast<int>(divide_up(patches, wanted));
  grid.patches_per_block = static_cast<int>(divide_up(patches, grid.blocks_per_band));
  if (grid.blocks_per_band > 1) {
    grid.partial_bytes = 2 * grid.blocks() * results_per_band * kernel.state_bytes();
  }
  return grid;
}

// No GPU holds a dense matrix of this size, and a CPU would take minutes to visit it.
void refuse_endless_lookups(const Pass& pass) {
  const auto is_looked_up = [](const Place& input) { return input.lookup.has_value(); };
  if (pass.shape.size() > Index{1} << 34 && std::ranges::any_of(pass.body.inputs, is_looked_up)) {
    throw ShapeError(text("[elementwise] a ", pass.shape,
                          " band or sparse matrix is past the limit ",
                          "of 2^34 elements for work that visits its zeros too; products with a ",
                          "dense array, sums and norms visit only what it stores"));
  }
}

}  // namespace

void tune(Pass& pass) {
  refuse_endless_lookups(pass);
  order_loops(pass);
  pass.patch = fitted(ideal_for(pass, traffic_of(pass)), pass.shape);
  pass.grid = grid_for(pass);
}

}  // namespace lazuli::detail
