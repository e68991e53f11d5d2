// Factorisations and solves of one small matrix by a whole block. They leave what LAPACK's do.
#pragma once
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/small/small.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device::small {

// A thread has an element of the lower triangle. Each divides the two elements of column k that it
// needs for itself. The column is written a step later, so one barrier serves a step.
template <int N, class A>
__device__ void potrf(const A& a, Index* info) {
  using R = decltype(real(a(0, 0)));
  R last_root = 1;
  int k = 0;
#pragma unroll 1
  for (; k <= N; ++k) {
    const R pivot = k < N ? real(a(k, k)) : R{1};
    if (!(pivot > 0)) {
      break;
    }
    const R root = sqrt(pivot);
    map<N, N>([&](int i, int j) {
      if (i >= j && j > k) {
        a(i, j) = multiply_add(-(a(i, k) / root), conj(a(j, k) / root), a(i, j));
      } else if (i >= j && j == k - 1) {
        a(i, j) = i == j ? typename A::Element{last_root} : a(i, j) / last_root;
      }
    });
    last_root = root;
  }
  map<1, 1>([&](int /*i*/, int /*j*/) { *info = k > N ? 0 : k + 1; });
}

template <class T>
__device__ void exchange(T& a, T& b) {
  const T old = a;
  a = b;
  b = old;
}

// `scales` has those of the rows as given, and then as exchanged.
template <int N, class A, class R>
__device__ void scale_rows(const A& a, R* scales) {
  map<N, 1>([&](int i, int /*j*/) {
    scales[i] = size_of_line(N, [&](Index j) { return a(i, static_cast<int>(j)); });
  });
  const auto column_size = [&](Index j) {
    return size_of_line(N, [&](Index i) { return a(static_cast<int>(i), static_cast<int>(j)); });
  };
  choose_row_scales(N, scales, column_size, BlockTeam{});
  map<N, N>([&](int i, int j) {
    a(i, j) = a(i, j) * (1 / scales[i]);
    if (j == 0) {
      scales[N + i] = scales[i];
    }
  });
}

// The first warp finds the pivot, exchanges the rows and divides the column.
template <int N, class A, class R>
__device__ void getrf(const A& a, Index* info, Index* swaps, R* scales) {
  scale_rows<N>(a, scales);
#pragma unroll 1
  for (int k = 0; k < N; ++k) {
    if (warp() == 0) {
      const auto size = [&](Index i) { return rough_size(a(k + static_cast<int>(i), k)); };
      const int row = k + static_cast<int>(WarpTeam::first_largest<R>(N - k, size).position);
      __syncwarp();
      if (lane() < N) {
        exchange(a(k, lane()), a(row, lane()));
      }
      if (lane() == 0) {
        exchange(scales[N + k], scales[N + row]);
        swaps[k] = row + 1;
        *info = 0;  // the test of the pivots finds one that is zero
      }
      __syncwarp();
      if (lane() > k && lane() < N && !is_zero(a(k, k))) {
        a(lane(), k) = a(lane(), k) / a(k, k);
      }
    }
    __syncthreads();
    map<N, N>([&](int i, int j) {
      if (i > k && j > k) {
        a(i, j) = multiply_add(-a(i, k), a(k, j), a(i, j));
      }
    });
  }
}

enum class Sweep : unsigned char { down, up };
enum class Diagonal : unsigned char { stored, unit };

// b = inv(a)*b, where a is lower triangular if the sweep goes down. A team of lanes has a column of
// b, and each of them one element.
template <int N, int Cols, int Team, Sweep Way, Diagonal Ones, class A, class B>
__device__ void trsm(const A& a, const B& b) {
  using T = typename B::Element;
  const int i = thread() % Team;
#pragma unroll 1
  for (int j = thread() / Team; j - lane() / Team < Cols; j += threads / Team) {
    const bool exists = i < N && j < Cols;
    T x = exists ? b(i, j) : T{1};
#pragma unroll 4
    for (int step = 0; step < N; ++step) {
      const int k = Way == Sweep::down ? step : N - 1 - step;
      T solved = from_any_lane(x, lane() - i + k);
      if constexpr (Ones == Diagonal::stored) {
        solved = solved / a.read(k, k);
      }
      const bool comes_later = exists && (Way == Sweep::down ? i > k : i < k);
      x = comes_later ? multiply_add(-a.read(i, k), solved, x) : x;
      x = i == k ? solved : x;
    }
    if (exists) {
      b(i, j) = x;
    }
  }
  __syncthreads();
}

template <int N, int Cols, Sweep Way, class B>
__device__ void exchange_rows(const B& b, const Index* swaps) {
  map<Cols, 1>([&](int j, int /*unused*/) {
#pragma unroll 1
    for (int step = 0; step < N; ++step) {
      const int k = Way == Sweep::down ? step : N - 1 - step;
      exchange(b(k, j), b(static_cast<int>(swaps[k]) - 1, j));
    }
  });
}

// It is compiled once for each method, however many solves a kernel has.
template <Factored How, class T>
__device__ __noinline__ Index first_dependent_column(PivotTest<T> test) {
  test.how = How;
  return test.dependent_column(BlockTeam{});
}

template <Factored How, class T>
__device__ void test_pivots(const PivotTest<T>& test, Index* dependent) {
  if (thread() < test.n) {
    test.screen(thread(), Alone{});
  }
  __syncthreads();
  const Index column = first_dependent_column<How>(test);
  map<1, 1>([&](int /*i*/, int /*j*/) { *dependent = column; });
}

}  // namespace lazuli::detail::device::small
