// B = inv(L)*B for a small triangle and many right sides. Each block has the triangle in shared
// memory, and each of its warps `Cols` columns of B in registers.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/skeletons/factors/divisor.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>

namespace lazuli::detail::device {

template <class T, int Order, int Cols>
struct SmallTriangle {
  Stack<T*> lower;
  Stack<T*> b;
  Index columns;
  int n;
  OnDiagonal on_diagonal;

  __device__ void substitute() const {
    const int warps = static_cast<int>(blockDim.x) / warp_size;
#pragma unroll 4
    for (int e = thread(); e < n * Order; e += warps * warp_size) {
      const bool lies_down = abs(lower.row_stride) == 1;
      const int i = lies_down ? e % Order : e / Order;
      const int j = lies_down ? e / Order : e % Order;
      start_copy(at(i, j), &lower(0, min(i, n - 1), min(j, n - 1)), j <= i && i < n);
    }
    const Index first = (Index{blockIdx.x} * warps + warp()) * Cols;
    T x[Cols][runs] = {};
    for_each(first, x, [](T& own, const T& stored) { own = stored; });
    finish_copies();
#pragma unroll
    for (int run = 0; run < runs; ++run) {
#pragma unroll 2
      for (int k = run * warp_size; k < min(n, (run + 1) * warp_size); ++k) {
        step(run, k, x);
      }
    }
    for_each(first, x, [](const T& own, T& stored) { stored = own; });
  }

 private:
  static constexpr int runs = Order / warp_size;

  __device__ static T& at(int i, int j) { return shared_memory<T>()[i + j * (Order + 1)]; }
  __device__ static int row(int r) { return r * warp_size + lane(); }

  template <class Visit>
  __device__ void for_each(Index first, T (&x)[Cols][runs], const Visit& visit) const {
#pragma unroll
    for (int e = 0; e < Cols * runs; ++e) {
      if (row(e / Cols) < n && first + e % Cols < columns) {
        visit(x[e % Cols][e / Cols], b(0, row(e / Cols), first + e % Cols));
      }
    }
  }

  // Unknown k is in that run. Those before it are left alone, whatever it is.
  __device__ void step(int run, int k, T (&x)[Cols][runs]) const {
    const Divisor<T> divided(on_diagonal == OnDiagonal::unit ? T{1} : at(k, k));
#pragma unroll
    for (auto& column : x) {
      const T known = divided(Warp::from(column[run], k));
      column[run] = row(run) == k ? known : column[run];
#pragma unroll
      for (int r = run; r < runs; ++r) {
        if (r > run || row(r) > k) {
          column[r] = multiply_add(-at(row(r), k), known, column[r]);
        }
      }
    }
  }
};

}  // namespace lazuli::detail::device
