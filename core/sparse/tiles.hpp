// Cuts the rows of a sparse matrix into tiles of equal work, however uneven they are. Each entry
// counts as one item of work, and each row as a few more.
#pragma once

#include <cstdint>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

namespace lazuli::detail {

inline constexpr int items_in_a_tile = 64;
inline constexpr int items_of_a_row = 4;

constexpr std::int64_t tile_count(std::int64_t rows, std::int64_t nonzeros) {
  return (nonzeros + items_of_a_row * rows + items_in_a_tile - 1) / items_in_a_tile;
}

// Writes the row and the entry at which each tile begins, and those at which the last one ends. A
// tile begins inside a row only if that is longer than a tile. It returns CUDA's status.
int queue_tile_table(const int* starts, int rows, std::int64_t tiles, int* table,
                     CUstream_st* stream);

}  // namespace lazuli::detail
