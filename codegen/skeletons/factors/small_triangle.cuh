// B = inv(L)*B for a small triangle and many right sides. Each block has the triangle in shared
// memory.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/skeletons/common/shared_divisor.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>

namespace lazuli::detail::device {

template <class T, int Order, int Padding, int Cols>
struct SmallTriangle {
  Stack<T*> lower;
  Stack<T*> b;
  Index columns;
  int n;
  OnDiagonal on_diagonal;

  // Each warp has `Cols` columns of B in registers.
  __device__ void substitute_by_warps() const {
    const int warps = static_cast<int>(blockDim.x) / warp_size;
    start_loading();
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

  // Each thread has a column at a time, and `panel` of its unknowns in registers. It reads back
  // those that it has found before.
  __device__ void substitute_by_threads() const {
    __shared__ decltype(divisor_for_unknowns(T{})) divisors[Order];
    start_loading();
    finish_copies();
    for (int k = thread(); k < Order; k += static_cast<int>(blockDim.x)) {
      divisors[k] =
          divisor_for_unknowns(on_diagonal == OnDiagonal::unit || k >= n ? T{1} : at(k, k));
    }
    __syncthreads();
    for (Index j = Index{blockIdx.x} * blockDim.x + thread(); j < columns;
         j += Index{gridDim.x} * blockDim.x) {
#pragma unroll 1
      for (int top = 0; top < n; top += panel) {
        solve_panel(top, divisors, [&](int i) -> T& { return b(0, i, j); });
      }
    }
  }

 private:
  static constexpr int panel = 32;
  static constexpr int runs = Order / warp_size;

  __device__ static T& at(int i, int j) { return shared_memory<T>()[i + j * (Order + Padding)]; }
  __device__ static int row(int r) { return r * warp_size + lane(); }

  __device__ void start_loading() const {
#pragma unroll 4
    for (int e = thread(); e < Order * Order; e += static_cast<int>(blockDim.x)) {
      const bool lies_down = abs(lower.row_stride) == 1;
      const int i = lies_down ? e % Order : e / Order;
      const int j = lies_down ? e / Order : e % Order;
      start_copy(at(i, j), &lower(0, min(i, n - 1), min(j, n - 1)), j <= i && i < n);
    }
  }

  template <class Divisors, class Column>
  __device__ void solve_panel(int top, const Divisors& divisors, const Column& column) const {
    const T* const rows = static_cast<const T*>(__builtin_assume_aligned(&at(top, 0), 16));
    const auto element = [&](int i, int j) { return rows[i + j * (Order + Padding)]; };
    T x[panel];
#pragma unroll
    for (int i = 0; i < panel; ++i) {
      x[i] = top + i < n ? column(top + i) : T{};
    }
#pragma unroll 8
    for (int j = 0; j < top; ++j) {
      const T known = column(j);
#pragma unroll
      for (int i = 0; i < panel; ++i) {
        x[i] = multiply_add(-element(i, j), known, x[i]);
      }
    }
#pragma unroll
    for (int j = 0; j < panel; ++j) {
      x[j] = divisors[top + j](x[j]);
#pragma unroll
      for (int i = j + 1; i < panel; ++i) {
        x[i] = multiply_add(-element(i, top + j), x[j], x[i]);
      }
      if (top + j < n) {
        column(top + j) = x[j];
      }
    }
  }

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
    const auto divided = divisor_for_unknowns(on_diagonal == OnDiagonal::unit ? T{1} : at(k, k));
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
