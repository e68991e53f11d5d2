// The left singular vectors of values that are 0. A block starts each from the axis that the
// vectors before it cover least, and applies Gram and Schmidt's method twice.
#pragma once
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// It takes from column j what lies along the columns before it.
template <class T, int Cols, class U>
__device__ void project_out(int m, int j, const U& u) {
  __shared__ T shares[Cols];
  for (int k = warp(); k < j; k += static_cast<int>(blockDim.x) / warp_size) {
    const T share = Warp::sum<T>(m, [&](int i) { return conj(u(i, k)) * u(i, j); });
    if (lane() == 0) {
      shares[k] = share;
    }
  }
  __syncthreads();
  for (int i = thread(); i < m; i += static_cast<int>(blockDim.x)) {
    T rest = u(i, j);
#pragma unroll 8
    for (int k = 0; k < j; ++k) {
      rest = multiply_add(-shares[k], u(i, k), rest);
    }
    u(i, j) = rest;
  }
  __syncthreads();
}

// The columns of zeros are the last ones, and there are at most `Cols` in all.
template <class T, int Cols, class U>
__device__ void complete_basis(int m, int n, const U& u) {
  using R = RealOf<T>;
  const auto squares_of = [&](int j) {
    return Warp::sum<R>(m, [&](int i) { return squared_size(u(i, j)); });
  };
  int first = n;
  while (first > 0 && squares_of(first - 1) == 0) {
    --first;
  }
#pragma unroll 1
  for (int j = first; j < n; ++j) {
    const auto uncovered = [&](Index i) {
      R covered = 0;
#pragma unroll 8
      for (int k = 0; k < j; ++k) {
        covered = squared_size(u(static_cast<int>(i), k), covered);
      }
      return -covered;
    };
    // Of any 2j axes, one has half its length outside j columns.
    const Index axis = WarpTeam::first_largest<R>(min(m, 2 * j + 1), uncovered).position;
    __syncthreads();
    if (thread() == 0) {
      u(static_cast<int>(axis), j) = T{1};
    }
    __syncthreads();
    project_out<T, Cols>(m, j, u);
    project_out<T, Cols>(m, j, u);
    const R norm = sqrt(squares_of(j));
    __syncthreads();
    for (int i = thread(); i < m; i += static_cast<int>(blockDim.x)) {
      u(i, j) = u(i, j) / norm;
    }
    __syncthreads();
  }
}

}  // namespace lazuli::detail::device
