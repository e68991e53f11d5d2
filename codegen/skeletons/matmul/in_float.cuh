// Sums that the pieces may have got wrong are computed again, in float arithmetic.
#pragma once
#include <lazuli/codegen/skeletons/hopper/warpgroup.cuh>
#include <lazuli/codegen/skeletons/matmul/formula.cuh>
#include <lazuli/codegen/skeletons/matmul/tile.cuh>

namespace lazuli::detail::device::matmul {

// Whether any of a warpgroup's sums is under the least that can be trusted. It is a barrier.
template <ProductForm F, int N>
__device__ bool has_doubt(const Fragment<N>& sums, float least, const Panel& panel,
                          const Tile& tile) {
  bool is_in_doubt = false;
  if (least != 0) {
    const auto within = [](Index lines) { return static_cast<int>(lesser<Index>(lines, N)); };
    const int left_lines = within(panel.rows.size() * F.reals - tile.left_line);
    const int right_lines = within(panel.cols.size() - tile.right_line);
#pragma unroll
    for (int e = 0; e < Fragment<N>::size; ++e) {
      is_in_doubt |=
          sums.n_of(e) < left_lines && sums.m_of(e) < right_lines && !(fabs(sums.at[e]) >= least);
    }
  }
  return any_in_warpgroup(is_in_doubt);
}

template <ProductForm F, int N>
class FloatSums {
 public:
  // A warpgroup needs 15 KiB of room.
  __device__ FloatSums(const Panel& panel, const Tile& tile, char* room)
      : panel_(panel), tile_(tile), lines_(reinterpret_cast<Line*>(room)) {}

  template <class Factors>
  __device__ Fragment<N> of(const Factors& factors) const {
    const auto left = factors.left(tile_.layer);
    const auto right = factors.right(tile_.layer);
    Fragment<N> total;
    for (int chunk = tile_.first_chunk; chunk < tile_.end_chunk; chunk += tile_.chunk_step) {
      Fragment<N> part;
#pragma unroll 1
      for (int round = 0; round < chunk_terms / round_terms; ++round) {
        const Index term = Index{chunk} * chunk_terms + round * round_terms;
        stage<N>(left, term, tile_.left_line, lines_);
        stage<warpgroup_lines>(right, term, tile_.right_line, lines_ + N);
        sync_warpgroup();
#pragma unroll 1
        for (int quad = 0; quad < round_terms / 4; ++quad) {
          add_quad(quad, term + 4 * quad, part);
        }
        sync_warpgroup();
      }
#pragma unroll
      for (int e = 0; e < Fragment<N>::size; ++e) {
        total.at[e] += part.at[e];
      }
    }
    return total;
  }

 private:
  static constexpr int round_terms = 2 * unit_terms;
  // The spare quad spreads the lines over the banks.
  using Quad = Run<float, 4>;
  using Line = Quad[round_terms / 4 + 1];

  template <int Lines, class Factor>
  __device__ static void stage(const Factor& factor, Index term, Index first_line, Line* to) {
    const int which = thread() % 2;
#pragma unroll 1
    for (int line = thread() % warpgroup_size / 2; line < Lines; line += warpgroup_size / 2) {
      *reinterpret_cast<Unit*>(&to[line][2 * which]) =
          factor.template fetch<Bounds::checked>(term + which * unit_terms, first_line + line)();
    }
  }

  // The zeros of a triangular factor are left out, so that they do not spread the other's NaN.
  __device__ void add_quad(int quad, Index real_term, Fragment<N>& sums) const {
    // The first term's distance from the diagonal, for this tile's first line.
    const auto gap_to = [&](Index line) {
      const Index gap = panel_.terms.first + real_term / F.reals - line;
      return static_cast<int>(greater<Index>(lesser<Index>(gap, N), -N));
    };
    const int left_gap = gap_to(panel_.rows.first + tile_.left_line / F.reals);
    const int right_gap = gap_to(panel_.cols.first + tile_.right_line);
#pragma unroll
    for (int e = 0; e < Fragment<N>::size; ++e) {
      const Quad a = lines_[sums.n_of(e)][quad];
      const Quad b = lines_[N + sums.m_of(e)][quad];
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (holds(F.left, left_gap + k / F.reals, sums.n_of(e) / F.reals) &&
            holds(F.right, right_gap + k / F.reals, sums.m_of(e))) {
          sums.at[e] = fma(a.at[k], b.at[k], sums.at[e]);
        }
      }
    }
  }

  const Panel& panel_;
  const Tile& tile_;
  Line* lines_;
};

}  // namespace lazuli::detail::device::matmul
