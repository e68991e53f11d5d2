// The kernel for float products that are too small to pay for cutting their factors. It uses the
// ordinary cores. Its tiles are small enough to fill the chip, and a block's warps share the terms.
#pragma once
#include <lazuli/codegen/skeletons/matmul/epilogue.cuh>

namespace lazuli::detail::device::matmul {

// A lane has a row of the tile. It keeps that row's terms in registers, and the warp shares those
// of the columns.
class SmallTile {
 public:
  __device__ explicit SmallTile(const Panel& panel)
      : panel_(panel),
        down_(static_cast<unsigned>(divide_up(panel.rows.size(), small_rows))),
        top_(Index{blockIdx.x % down_} * small_rows),
        left_(Index{blockIdx.x / down_} * small_cols) {}

  template <Bounds Terms, class Factors, class Result>
  __device__ void multiply(const Factors& factors, const Result& result_of) const {
    __shared__ Room rooms[small_warps];
    if (warp() * run_terms < panel_.terms.size()) {
      sum_run<Terms>(factors, warp() * run_terms, rooms[warp()]);
    } else {
      for (auto& column : rooms[warp()].sums) {
        column[lane()] = 0;
      }
    }
    __syncthreads();
    store(result_of(0), rooms);
  }

 private:
  static constexpr int run_terms = small_terms / small_warps;
  static constexpr int units = run_terms / unit_terms;

  struct Room {
    Unit columns[small_cols][units];
    alignas(16) float sums[small_cols][small_rows];
  };

  template <Bounds Terms, class Factors>
  __device__ void sum_run(const Factors& factors, Index first, Room& room) const {
    const auto of_column = [&](int e) {
      const auto unit =
          factors.right(0).template fetch<Terms>(first + e % units * unit_terms, left_ + e / units);
      return [=, &room] { room.columns[e / units][e % units] = unit(); };
    };
    static_assert(small_cols * units == 2 * warp_size);
    Unit row[units];
    const auto of_row = [&](int k) {
      const auto unit =
          factors.left(0).template fetch<Terms>(first + k * unit_terms, top_ + lane());
      return [=, &row] { row[k] = unit(); };
    };
    overlapped<units>(of_row, of_column(lane()), of_column(warp_size + lane()));
    __syncwarp();
    // The code runs once, so fetching more of it would take longer than looping does.
#pragma unroll 1
    for (int j = 0; j < small_cols; j += 4) {
      float sums[4] = {};
#pragma unroll
      for (int e = 0; e < run_terms * 4; ++e) {
        const int term = e / 4;
        sums[e % 4] =
            fma(row[term / unit_terms].at[term % unit_terms],
                room.columns[j + e % 4][term / unit_terms].at[term % unit_terms], sums[e % 4]);
      }
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        room.sums[j + k][lane()] = sums[k];
      }
    }
  }

  template <int W, class Formula, class Output>
  __device__ void store(const Epilogue<float, W, Formula, Output>& epilogue,
                        const Room* rooms) const {
    for (int e = thread() * W; e < small_rows * small_cols; e += small_warps * warp_size * W) {
      const int i = e % small_rows;
      const int j = e / small_rows;
      Run<float, W> sums;
#pragma unroll
      for (int w = 0; w < W; ++w) {
        const auto pair = [&](int k) {
          return rooms[k].sums[j][i + w] + rooms[k + 1].sums[j][i + w];
        };
        static_assert(small_warps == 8);
        sums.at[w] = (pair(0) + pair(2)) + (pair(4) + pair(6));
      }
      epilogue.start_formula(sums, top_ + i, left_ + j,
                             top_ + i < panel_.rows.end && left_ + j < panel_.cols.end)();
    }
  }

  const Panel& panel_;
  unsigned down_;
  Index top_;
  Index left_;
};

template <Bounds Terms, class Factors, class Result>
__device__ void multiply_small(const Factors& factors, const Result& result_of) {
  SmallTile(factors.panel).multiply<Terms>(factors, result_of);
}

}  // namespace lazuli::detail::device::matmul
