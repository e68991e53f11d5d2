// The constants here were measured on an H100.
#include <lazuli/codegen/plan/tuning.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

Accessor accessor_for(const Place& place) {
  if (place.packed) {
    return place.packed == upper ? Accessor::packed_upper : Accessor::packed_lower;
  }
  if (place.strided.row_stride == 0) {
    return Accessor::repeated;
  }
  if (place.strided.row_stride == 1) {
    return Accessor::contiguous;
  }
  const bool along_rows = place.shape().cols > 1 && place.strided.col_stride == 1;
  return along_rows ? Accessor::transposed : Accessor::strided;
}

bool allows_width(const Place& place, Index width) {
  const bool columns_stay_aligned =
      place.shape().cols == 1 || place.strided.col_stride % width == 0;
  return accessor_for(place) != Accessor::contiguous ||
         (place.alignment % (width * size_of(place.type)) == 0 && columns_stay_aligned);
}

}  // namespace

ElementwiseKernel tune_elementwise(const Place& output, std::span<const Place> inputs,
                                   Program program) {
  std::vector<KernelArray> arrays;
  Index widest_element = size_of(output.type);
  bool has_transposed = false;
  for (const Place& input : inputs) {
    arrays.push_back({input.type, accessor_for(input)});
    widest_element = std::max(widest_element, size_of(input.type));
    has_transposed = has_transposed || arrays.back().accessor == Accessor::transposed;
  }
  ElementwiseKernel kernel{.skeleton = {},
                           .threads = 256,
                           .output = {output.type, accessor_for(output)},
                           .inputs = std::move(arrays),
                           .program = std::move(program)};

  const Shape shape = output.shape();
  if (has_transposed && std::min(shape.rows, shape.cols) >= 16) {
    // The larger tile reads 256 bytes in a row, but holds 8 elements of each input in registers.
    const bool large = widest_element == 4 && inputs.size() <= 6;
    kernel.skeleton = TileSkeleton{large ? 64 : 32};
    kernel.threads = large ? 512 : 256;
    return kernel;
  }

  // A thread moves 16 bytes of an array: at once if it can, else as separate elements.
  const int share = static_cast<int>(widest_access / widest_element);
  const auto allows_share = [&](const Place& place) { return allows_width(place, share); };
  const bool at_once = kernel.output.accessor == Accessor::contiguous && shape.rows % share == 0 &&
                       allows_share(output) && std::ranges::all_of(inputs, allows_share);
  kernel.skeleton = at_once ? MapSkeleton{share, 1} : MapSkeleton{1, share};
  return kernel;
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
