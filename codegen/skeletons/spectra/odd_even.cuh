// Jacobi's sweeps in the odd-even order, which moves only half of the columns in each round.
//
//   position    0   1   2   3   4        Neighbours are rotated together and then change places, so
//   even round  '---'   '---'            every two columns meet once in n rounds. Team k is always
//   odd round       '---'   '---'        at position 2k + 1, and keeps that column in registers.
//
// In a cluster each block has a run of the teams. The column between two runs goes back and forth.
#pragma once
#include <lazuli/codegen/skeletons/common/cluster.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// A lane has `Upper` elements of a column's first m rows, which decide the rotations, and `Lower`
// elements of the rows below, which only follow them. Each block has so many `Teams`.
template <class T, int Width, int Teams, int Upper, int Lower, int BlockCount>
class OddEvenSweeps {
 public:
  using R = RealOf<T>;
  using Blocks = Cluster<BlockCount>;

  // Returns whether the columns have become orthogonal. They come back in another order.
  template <class At>
  __device__ static bool run(int m, int height, int n, const At& at, R negligible) {
    T kept[each];
    for_each(kept, m, height, n,
             [&](T& own, int i, int j, bool is_inside) { own = is_inside ? at(i, j) : T{}; });
    if constexpr (BlockCount > 1) {
      if (thread() < 2) {
        make_barrier(barrier_of(thread()), 1);
      }
    }
    Blocks::wait();
    // The columns between blocks are back where they began after an even number of rounds.
    const int rounds = BlockCount > 1 ? n + n % 2 : n;
    int finished = 0;
    const bool has_converged = sweep_until_near<Blocks>([&] {
      SweepErrors met;
      for (int round = 0; round < rounds; ++round) {
        const int slot = team() + round % 2;
        met |= rotate(kept, slot, position(team()) + 1 < n && position(slot) < n, negligible);
        if constexpr (BlockCount > 1) {
          pass_between_blocks(finished++);
        }
        __syncthreads();
      }
      return met;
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
  __device__ static int position(int slot) { return 2 * (Blocks::rank() * Teams + slot); }
  // Of the column at that slot's position. The teams of a warp read side by side.
  __device__ static T& passed(int e, int slot) {
    return shared_memory<T>()[(e * (Teams + 1) + slot) * Width + Team::rank()];
  }

  __device__ static SharedAddress barrier_of(int round) {
    __shared__ unsigned long long barriers[2];
    return address_of(barriers + round % 2);
  }

  // After an even round a block's first column goes to the block before, and after an odd one back.
  __device__ static void pass_between_blocks(int round) {
    const bool is_odd = round % 2 == 1;
    const int to = Blocks::rank() + (is_odd ? 1 : -1);
    const int from = Blocks::rank() - (is_odd ? 1 : -1);
    if (team() == (is_odd ? Teams - 1 : 0) && to >= 0 && to < BlockCount) {
      const SharedAddress barrier = in_block(to, barrier_of(round));
      const SharedAddress first = in_block(to, address_of(&passed(0, is_odd ? 0 : Teams)));
#pragma unroll
      for (int e = 0; e < each; ++e) {
        send_counted(passed(e, is_odd ? Teams : 0), first + e * (Teams + 1) * Width * sizeof(T),
                     barrier);
      }
    }
    if (from >= 0 && from < BlockCount) {
      if (thread() == (is_odd ? 0 : Teams * Width - 1)) {
        expect_bytes(barrier_of(round), each * Width * sizeof(T));
        wait_for_phase(barrier_of(round), round / 2 % 2);
      }
    }
  }

  // Calls visit(element, i, j, is_inside) for what the thread has at the start and at the end.
  template <class Visit>
  __device__ static void for_each(T (&kept)[each], int m, int height, int n, const Visit& visit) {
#pragma unroll
    for (int e = 0; e < each; ++e) {
      const int i = Team::rank() + (e < Upper ? e * Width : m + (e - Upper) * Width);
      const bool is_row = i < (e < Upper ? m : height);
      visit(kept[e], i, position(team()) + 1, is_row && position(team()) + 1 < n);
      for (int slot = team(); slot <= Teams; slot += Teams) {
        const bool is_own = slot < Teams || Blocks::rank() == BlockCount - 1;
        visit(passed(e, slot), i, position(slot), is_row && is_own && position(slot) < n);
      }
    }
  }

  __device__ static SweepErrors rotate(T (&kept)[each], int slot, bool has_pair, R negligible) {
    T other[Upper];
    ColumnPair<T> pair;
#pragma unroll
    for (int e = 0; e < Upper; ++e) {
      other[e] = passed(e, slot);
      pair.add(kept[e], other[e]);
    }
    pair.template total<Team>();
    if (!has_pair) {
      return {};
    }
    const bool needs_rotation = pair.needs_rotation(negligible);
    const Rotation<T> rotation(pair.half_gap(), needs_rotation ? pair.across : T{});
#pragma unroll
    for (int e = 0; e < each; ++e) {
      const T in_other = e < Upper ? other[e] : passed(e, slot);
      passed(e, slot) = rotation.first(kept[e], in_other);
      kept[e] = rotation.second(kept[e], in_other);
    }
    return needs_rotation ? pair.errors(Upper, rotation) : SweepErrors{};
  }
};

}  // namespace lazuli::detail::device
