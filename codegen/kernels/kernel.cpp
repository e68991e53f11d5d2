#include <lazuli/codegen/kernels/kernel.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>

namespace lazuli::detail {

using device::divide_up;

Index ElementwiseKernel::blocks(Shape shape) const {
  if (const auto* tile = std::get_if<TileSkeleton>(&skeleton)) {
    return divide_up(shape.rows, tile->side) * divide_up(shape.cols, tile->side);
  }
  const auto& map = std::get<MapSkeleton>(skeleton);
  return divide_up(shape.size(), Index{threads} * map.width * map.runs);
}

Index PackedKernel::bands(Index order) const { return divide_up(order, side); }

}  // namespace lazuli::detail
