#include <lazuli/core/sparse/tiles.hpp>

#include <cuda_runtime_api.h>

namespace lazuli::detail {
namespace {

constexpr int block_threads = 256;

__global__ void find_tiles(const int* starts, int rows, std::int64_t tiles, int2* table) {
  const std::int64_t tile = std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
  if (tile > tiles) {
    return;
  }
  const auto items_into = [&](int row) {
    return tile * items_in_a_tile - (starts[row] + std::int64_t{items_of_a_row} * row);
  };
  int row = 0;
  for (int last = rows; row < last;) {
    const int middle = last - (last - row) / 2;
    if (items_into(middle) >= 0) {
      row = middle;
    } else {
      last = middle - 1;
    }
  }
  const std::int64_t length = row < rows ? starts[row + 1] - starts[row] : 0;
  const std::int64_t done = items_into(row) < length ? items_into(row) : length;
  table[tile] = {row, starts[row] + (length > items_in_a_tile ? static_cast<int>(done) : 0)};
}

}  // namespace

int queue_tile_table(const int* starts, int rows, std::int64_t tiles, int* table,
                     CUstream_st* stream) {
  find_tiles<<<static_cast<unsigned>(tiles / block_threads + 1), block_threads, 0, stream>>>(
      starts, rows, tiles, reinterpret_cast<int2*>(table));
  return cudaGetLastError();
}

}  // namespace lazuli::detail
