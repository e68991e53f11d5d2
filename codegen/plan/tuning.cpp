// The constants here were measured on an H100.
#include <lazuli/codegen/plan/tuning.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/codegen/plan/passes.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace lazuli::detail {
namespace {

using device::divide_up;

Index knob(const char* name, Index otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? std::atol(value) : otherwise;
}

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
      const Accessor accessor = accessor_for(place);
      if (accessor == Accessor::counter || place.distinct_shape().size() == 1) {
        continue;
      }
      traffic.arrays += place.distinct_shape() == pass.shape ? 1 : 0;
      traffic.widest_element = std::max(traffic.widest_element, size_of(place.type));
      traffic.turns = traffic.turns || accessor == Accessor::transposed;
      if (accessor == Accessor::contiguous) {
        contiguous.push_back(place);
      } else if (places == &pass.body.outputs) {
        scatters = true;
      }
    }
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
  Index most_down;
};

Ideal ideal_for(const Pass& pass, const Traffic& traffic) {
  const Index per_16_bytes = widest_access / std::max<Index>(traffic.widest_element, 2);
  Ideal ideal{256, traffic.width, per_16_bytes, 256, 256};
  if (traffic.turns) {
    const bool large = traffic.widest_element <= 4 && traffic.arrays <= 7;
    ideal = {large ? 512 : 256, 1, large ? 8 : 4, large ? 64 : 32, 256};
  } else if (pass.reduces()) {
    ideal.share *= traffic.arrays <= 1 ? 4 : traffic.arrays == 2 ? 2 : 1;
    ideal.height = pass.keep == Keep::rows ? 32 * ideal.width : 256 * ideal.share;
  } else {
    ideal.share *= traffic.arrays <= 2 ? 2 : 1;
  }
  if (pass.reduces()) {
    ideal.threads = 256;
  }
  ideal = {knob("LZ_T", ideal.threads), std::min(traffic.width, knob("LZ_W", ideal.width)),
           knob("LZ_E", ideal.share), knob("LZ_H", ideal.height), knob("LZ_D", ideal.most_down)};
  ideal.share = std::max(ideal.share, ideal.width);
  return ideal;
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
  const Index down = std::min(
      {height / ideal.width, ideal.threads, std::max(ideal.most_down, height / ideal.share)});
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
  const Index wanted = std::clamp<Index>(down * across / knob("LZ_B", 2048), 1, knob("LZ_S", 32));
  grid.blocks_per_band = static_cast<int>(divide_up(patches, wanted));
  grid.patches_per_block = static_cast<int>(divide_up(patches, grid.blocks_per_band));
  if (grid.blocks_per_band > 1) {
    grid.partial_bytes = 2 * grid.blocks() * results_per_band * kernel.state_bytes();
  }
  return grid;
}

}  // namespace

void tune(Pass& pass) {
  order_loops(pass);
  pass.patch = fitted(ideal_for(pass, traffic_of(pass)), pass.shape);
  pass.grid = grid_for(pass);
}

PackedKernel tune_packed(ElementType type, Triangle triangle, Index order) {
  const auto variant = [&](int side, int depth, int blocks_per_multiprocessor) {
    return PackedKernel{type, triangle, 256, side, depth, blocks_per_multiprocessor};
  };
  // Small tiles spread a small matrix over the chip; large ones write fewer partial sums.
  if (order <= 1024) {
    return variant(32, 4, 2);
  }
  if (order <= 3072) {
    return variant(64, size_of(type) < 16 ? 8 : 4, 2);
  }
  switch (size_of(type)) {
    case 4:
      return order < 12288 ? variant(128, 4, 3) : PackedKernel{type, triangle, 512, 256, 2, 2};
    case 8:
      return variant(128, 4, 2);
    default:
      return variant(128, 2, 2);
  }
}

}  // namespace lazuli::detail
