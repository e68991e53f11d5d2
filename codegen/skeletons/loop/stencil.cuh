// Several shifts of one array. A thread loads the window around its elements once, and the cache
// gives it what its neighbours load too.
//
//     . . . . . .      The thread has the elements x, in four columns of one run.
//     . x x x x .      With a reach of 2 by 2 it also holds the elements marked with a dot.
//     . x x x x .
//     . . . . . .
#pragma once
#include <lazuli/codegen/element/positions.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/steps/shared/table.cuh>

namespace lazuli::detail::device {

enum class Beyond : unsigned char { zero, nearest, mirror, wrap };

// The shifts along one axis run from `first` to `first` + Reach.
template <Beyond Edge, int Reach>
struct Shifts {
  static constexpr int reach = Reach;

  Index first;
  Index size;  // of the array

  [[nodiscard]] __device__ Index position(Index i) const {
    if constexpr (Edge == Beyond::zero) {
      return first + i;
    } else if constexpr (Edge == Beyond::nearest) {
      return nearest_position(first + i, size);
    } else {
      return Edge == Beyond::mirror ? mirrored_position(first + i, size)
                                    : wrapped_position(first + i, size);
    }
  }
  [[nodiscard]] __device__ bool holds(Index place) const {
    return TableBounds::is_below(place, size);
  }
};

// What the formula gets for one element.
template <class T, int Rows, int Cols>
struct Neighbourhood {
  T at[Cols][Rows];
};

template <class T, class Down, class Across, int Width, int Cols>
struct StencilWindow {
  T at[Cols + Across::reach][Width + Down::reach];

  [[nodiscard]] __device__ auto around(int r, int c) const {
    Neighbourhood<T, Down::reach + 1, Across::reach + 1> near;
#pragma unroll
    for (int j = 0; j <= Across::reach; ++j) {
#pragma unroll
      for (int i = 0; i <= Down::reach; ++i) {
        near.at[j][i] = at[c + j][r + i];
      }
    }
    return near;
  }
};

// The shift numbered `Aligned` down never leaves the array, and one instruction loads its runs. It
// is -1 if there is none.
template <class T, class Down, class Across, int Aligned>
struct Stencil {
  Contiguous<T> array;
  Down down;
  Across across;

  // The first of the thread's elements is (i, j).
  template <int Width, int Cols>
  [[nodiscard]] __device__ auto window(Index i, Index j) const {
    StencilWindow<T, Down, Across, Width, Cols> window;
#pragma unroll
    for (int c = 0; c < Cols + Across::reach; ++c) {
      const Index col = across.position(j + c);
      Run<T, Width> run{};
      if (Aligned >= 0 && across.holds(col)) {
        run = load_run<Width>(array, down.first + Aligned + i, col);
      }
#pragma unroll
      for (int r = 0; r < Width + Down::reach; ++r) {
        if (Aligned >= 0 && Aligned <= r && r < Aligned + Width) {
          window.at[c][r] = run.at[r - Aligned];
        } else {
          const Index row = down.position(i + r);
          window.at[c][r] = down.holds(row) && across.holds(col) ? array(row, col) : T{};
        }
      }
    }
    return window;
  }
};

}  // namespace lazuli::detail::device
