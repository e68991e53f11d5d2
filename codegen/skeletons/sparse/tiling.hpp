// The parameter of the kernels that cut uneven rows into tiles.
#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>
#include <lazuli/codegen/steps/sparse_rows.hpp>
#include <lazuli/core/sparse/tiles.hpp>

namespace lazuli::detail {

inline constexpr int threads_for_tiles = 128;

inline Index count_of_tiles(const SparseRows& rows, int joined = 1) {
  return device::divide_up(tile_count(rows.sparsity.shape.rows, rows.sparsity.nonzeros), joined);
}

// Adds a device::Tiles, with room for so many carries after what the grid has asked for already.
inline void add_tiles(const SparseRows& rows, int joined, Index carries, Index bytes_of_each,
                      Grid& grid, LaunchBuilder& launch) {
  const Index first_carry = device::divide_up(grid.counter_bytes, widest_access) * widest_access;
  launch.add("Tiles", "tiles",
             {address_of(rows, SparseArray::Part::tiles), count_of_tiles(rows), joined,
              joined * items_in_a_tile, items_of_a_row,
              ScratchArea{ScratchArea::Kind::counters, first_carry}});
  grid.counter_bytes = first_carry + 2 * carries * bytes_of_each;  // each word has a mark
}

}  // namespace lazuli::detail
