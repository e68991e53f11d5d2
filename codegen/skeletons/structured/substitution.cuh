// X = inv(A)*X for a triangular band of any width. Several blocks work on each column.
#pragma once
#include <lazuli/codegen/skeletons/common/slabs.cuh>

namespace lazuli::detail::device {

// The matrix with its rows and columns in the order in which they are solved. `Half` is the
// triangle that is stored.
template <class T, Reading Read, class Half>
struct InSolvingOrder {
  static constexpr bool reads_direct = Read.direct != Use::none;
  static constexpr OnDiagonal diagonal = Read.diagonal;

  Mapped<T> a;
  SlabSizes sizes{a.band.rows, max(a.band.below, a.band.above)};

  [[nodiscard]] __device__ Index stored_at(Index i) const {
    return Half::holds(1, 0) == reads_direct ? i : sizes.rows - 1 - i;
  }

  __device__ void load(Index top, Index left, TileRow<T>& row) const {
    const auto element = [&](int down, int across) {
      const Index i = stored_at(reads_direct ? top + down : left + across);
      const Index j = stored_at(reads_direct ? left + across : top + down);
      return used(reads_direct ? Read.direct : Read.transposed, a.or_zero(i, j));
    };
    load_tile((a.map.row_stride == 1) != reads_direct, element, row);
  }
};

// Each column has a count of the slabs that were taken, and a mailbox. All are zero before and
// after the kernel.
template <int Threads, class T, class Triangle>
// NOLINTNEXTLINE(readability-non-const-parameter): the mailbox writes to the letters
__device__ void substitute(const Triangle& a, Strided<T> x, Index columns, Letter* letters,
                           unsigned* taken) {
  const unsigned column = blockIdx.x % static_cast<unsigned>(columns);
  const unsigned workers = gridDim.x / static_cast<unsigned>(columns);
  __shared__ int next;
  for (;;) {
    if (thread() == 0) {
      next = static_cast<int>(atomicInc(taken + column, a.sizes.slabs() + workers - 1));
    }
    __syncthreads();
    const int slab = next;
    if (slab >= a.sizes.slabs()) {
      return;
    }
    const Index i = Index{slab} * warp_size + lane();
    T* const own = warp() == 0 && i < a.sizes.rows ? &x(a.stored_at(i), column) : nullptr;
    const T solution =
        Slab<T, Threads, Triangle>(a, slab, letters + column * a.sizes.letters(sizeof(T)))
            .solve(own != nullptr ? *own : T{}, [](const TileRow<T>& /*row*/, T /*x*/) {});
    if (own != nullptr) {
      *own = solution;
    }
  }
}

}  // namespace lazuli::detail::device
