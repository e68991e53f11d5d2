// Jacobi's sweeps in the odd-even order, which moves only half of the columns in each round.
//
//   position    0   1   2   3   4        Neighbours are turned together and then change places, so
//   even round  '---'   '---'            every two columns meet once in n rounds. Team k is always
//   odd round       '---'   '---'        at position 2k + 1, and keeps that column in registers.
#pragma once
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// A lane has `Upper` elements of a column's first m rows, which decide the rotations, and `Lower`
// elements of the rows below, which only follow them.
template <class T, int Width, int Teams, int Upper, int Lower>
class OddEvenSweeps {
 public:
  using R = RealOf<T>;

  // Returns whether the columns have become orthogonal. They come back in another order.
  template <class At>
  __device__ static bool run(int m, int height, int n, const At& at, R negligible) {
    T kept[each];
    for_each(kept, m, height, n,
             [&](T& own, int i, int j, bool is_inside) { own = is_inside ? at(i, j) : T{}; });
    __syncthreads();
    const bool has_converged = sweep_until_near([&] {
      bool is_far = false;
      for (int round = 0; round < n; ++round) {
        const int slot = team() + round % 2;
        is_far |= turn(kept, slot, 2 * team() + 1 < n && 2 * slot < n, negligible);
        __syncthreads();
      }
      return is_far;
    });
    for_each(kept, m, height, n, [&](T& own, int i, int j, bool is_inside) {
      if (is_inside) {
        at(i, j) = own;
      }
    });
    return has_converged;
  }

 private:
  using Team = Lanes<Width>;
  static constexpr int each = Upper + Lower;

  __device__ static int team() { return thread() / Width; }
  // Of the column at position 2*slot. The teams of a warp read side by side.
  __device__ static T& passed(int e, int slot) {
    return shared_memory<T>()[(e * (Teams + 1) + slot) * Width + Team::rank()];
  }

  // Calls visit(element, i, j, is_inside) for what the thread has at the start and at the end.
  template <class Visit>
  __device__ static void for_each(T (&kept)[each], int m, int height, int n, const Visit& visit) {
#pragma unroll
    for (int e = 0; e < each; ++e) {
      const int i = Team::rank() + (e < Upper ? e * Width : m + (e - Upper) * Width);
      const bool is_row = i < (e < Upper ? m : height);
      visit(kept[e], i, 2 * team() + 1, is_row && 2 * team() + 1 < n);
      for (int slot = team(); slot <= Teams; slot += Teams) {
        visit(passed(e, slot), i, 2 * slot, is_row && 2 * slot < n);
      }
    }
  }

  __device__ static bool turn(T (&kept)[each], int slot, bool has_pair, R negligible) {
    T other[Upper];
    ColumnPair<T> pair;
#pragma unroll
    for (int e = 0; e < Upper; ++e) {
      other[e] = passed(e, slot);
      pair.add(kept[e], other[e]);
    }
    pair.template total<Team>();
    if (!has_pair) {
      return false;
    }
    const bool is_turned = pair.is_turned(negligible);
    const Rotation<T> rotation(pair.half_gap(), is_turned ? pair.across : T{});
#pragma unroll
    for (int e = 0; e < each; ++e) {
      const T in_other = e < Upper ? other[e] : passed(e, slot);
      passed(e, slot) = rotation.first(kept[e], in_other);
      kept[e] = rotation.second(kept[e], in_other);
    }
    return is_turned && pair.is_far(Upper);
  }
};

}  // namespace lazuli::detail::device
