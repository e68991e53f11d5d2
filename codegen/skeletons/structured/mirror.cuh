// Fills the upper triangle of a column-major matrix from its lower one. Each block transposes a
// tile.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

template <int Threads, int Side, class T, class Image>
__device__ void mirror(Index n, T* matrix, Index ld, Image image) {
  __shared__ T tile[Side][Side + 1];
  const auto tiles = static_cast<unsigned>(divide_up(n, Side));
  const Index top = Index{blockIdx.x % tiles} * Side;
  const Index left = Index{blockIdx.x / tiles} * Side;
  if (top < left) {
    return;
  }
  const int x = static_cast<int>(threadIdx.x % Side);
  const int first = static_cast<int>(threadIdx.x / Side);
#pragma unroll
  for (int step = 0; step < Side; step += Threads / Side) {
    const int y = first + step;
    if (left + y < top + x && top + x < n) {
      tile[y][x] = matrix[top + x + (left + y) * ld];
    }
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < Side; step += Threads / Side) {
    const int y = first + step;
    if (left + x < top + y && top + y < n) {
      matrix[left + x + (top + y) * ld] = image(tile[x][y]);
    }
  }
}

}  // namespace lazuli::detail::device
