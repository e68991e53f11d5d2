// A warpgroup's rows of the left factor, and the tiles of the product that they give.
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/streamed/streams.cuh>

namespace lazuli::detail::device::streamed {

// Which of a thread's two rows an element of a Fragment is in.
__device__ constexpr int row_of(int e) { return e / 2 % 2; }
// How far it lies to the right of the thread's first.
__device__ constexpr int offset_in_row(int e) { return e / 4 * 8 + e % 2; }

// The factors are as the formula has them. The pieces of distances come from points that were moved
// close to the origin, since |x|² + |y|² - 2x·y loses digits far from it.
template <Form F, class Piece, class Left, class Right>
class HeldRows {
 public:
  using Sums = Fragment<F.cols>;

  __device__ HeldRows(Left left, Right right, Index top) : left_(left), right_(right), top_(top) {}

  // A row past the end repeats the last one.
  [[nodiscard]] __device__ Index row(int which) const {
    return lesser(top_ + Sums::m_of(2 * which), left_.lines.end - 1);
  }
  [[nodiscard]] __device__ bool has_row(int which) const {
    return top_ + Sums::m_of(2 * which) < left_.lines.end;
  }

  template <class Factor>
  __device__ void hold(const Factor& centred_left) {
    sync_warpgroup();
    norms_ = line_cutter<F, Piece, warpgroup_lines>(centred_left, top_, warp() % 4, room())
                 .template cut<F.steps>(0);
    show_to_tensor_cores();
    sync_warpgroup();
  }

  // The ring's next stages have the columns from `first` on, whose squared norms these are.
  __device__ Sums tile(Index first, const float* col_norms, Ring<F>& ring) const {
    constexpr bool is_distance = F.pairing == Pairing::distance;
    Run<float, 2> norms[F.cols / 8] = {};
#pragma unroll
    for (int group = 0; group < F.cols / 8 && is_distance; ++group) {
      norms[group] = *reinterpret_cast<const Run<float, 2>*>(col_norms + Sums::n_of(4 * group));
    }
    Sums sums = scaled_products(ring);
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      sums.at[e] = is_distance ? fma(sums.at[e], -2 * sum_scale<F>,
                                     norms_.at[row_of(e)] + norms[e / 4].at[e % 2])
                               : sums.at[e] * sum_scale<F>;
    }
    if (may_doubt && has_doubt(sums)) {
      mend(first, sums);
    }
    return sums;
  }

  // In float arithmetic, for the columns j and j + 1. They lie as in a Fragment.
  [[nodiscard]] __device__ Run<float, 4> exactly(Index j) const {
    Run<float, 4> sums{};
#pragma unroll 1
    for (Index term = 0; term < left_.real_terms(); term += unit_terms) {
      if (term + unit_terms <= left_.real_terms()) {
        add_unit<Bounds::inside>(term, j, sums);
      } else {
        add_unit<Bounds::checked>(term, j, sums);
      }
    }
    return sums;
  }

 private:
  static constexpr bool may_doubt = F.pieces > 1 || F.pairing == Pairing::distance;

  __device__ static char* room() { return tile_memory() + warpgroup() * F.held_bytes() / 2; }

  // The leading pieces have sums of their own, or later steps would cut off the rest's low bits.
  __device__ static Sums scaled_products(Ring<F>& ring) {
    constexpr bool has_rest = F.pieces > 1 && F.steps > 1;
    const PieceTile held(address_of(room()));
    Sums lead;
    Sums rest;
    bool adds[2] = {};
    if constexpr (F.width == 0) {
      Turns<F>::wait();
    }
    multiply_steps<F, F.steps, F.cols, Turn::ends>(ring, [&](int step, PieceTile right) {
      const PieceTile left = held.after(step * F.step_bytes(warpgroup_lines));
      for_each_piece_product<F.pieces>([&](int p, int q, int k) {
        const int which = has_rest && p + q > 0 ? 1 : 0;
        start_product<Piece>(which == 1 ? rest : lead,
                             left.after(p * warpgroup_lines * PieceTile::row_bytes),
                             right.after(q * F.cols * PieceTile::row_bytes), k, adds[which]);
        adds[which] = true;
      });
    });
    lead.settle();
    if constexpr (has_rest) {
      rest.settle();
#pragma unroll
      for (int e = 0; e < Sums::size; ++e) {
        lead.at[e] += rest.at[e];
      }
    }
    return lead;
  }

  // An element is trusted if its margin is above its row's floor. For a product that says that it
  // is finite. For a distance it says that few digits cancelled, by the measure of its type.
  __device__ static float margin_of(float x) {
    return F.pairing == Pairing::distance ? x : -fabs(x);
  }
  [[nodiscard]] __device__ float floor_of(int which) const {
    return F.pairing == Pairing::distance ? norms_.at[which] * (F.pieces > 1 ? 0x1p-3F : 0x1p-8F)
                                          : Extreme<float, End::highest>::none().value;
  }
  [[nodiscard]] __device__ bool is_trusted(float x, int which) const {
    return margin_of(x) > floor_of(which);
  }

  [[nodiscard]] __device__ bool has_doubt(const Sums& sums) const {
    using Least = Extreme<float, End::lowest>;
    Least least[2] = {Least::none(), Least::none()};
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      least[row_of(e)] = Least::merge(least[row_of(e)], {margin_of(sums.at[e])});
    }
    return !(least[0].value > floor_of(0)) || !(least[1].value > floor_of(1));
  }

  // A trusted element stays as it is, so equal points get equal distances wherever they lie.
  __device__ void mend(Index first, Sums& sums) const {
    unsigned groups = 0;
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      groups |= is_trusted(sums.at[e], row_of(e)) ? 0 : 1 << (e / 4);
    }
    for (; groups != 0; groups &= groups - 1) {
      const int group = __ffs(static_cast<int>(groups)) - 1;
      const Run<float, 4> exact = exactly(first + Sums::n_of(4 * group));
#pragma unroll
      for (int e = 0; e < Sums::size; ++e) {
        if (e / 4 == group && !is_trusted(sums.at[e], row_of(e))) {
          sums.at[e] = exact.at[e % 4];
        }
      }
    }
  }

  template <Bounds Terms>
  __device__ void add_unit(Index term, Index j, Run<float, 4>& sums) const {
    const Unit x[] = {left_.template fetch<Terms>(term, row(0))(),
                      left_.template fetch<Terms>(term, row(1))()};
    const Unit y[] = {right_.template fetch<Terms>(term, j)(),
                      right_.template fetch<Terms>(term, j + 1)()};
#pragma unroll
    for (int k = 0; k < 4 * unit_terms; ++k) {
      const float a = x[row_of(k)].at[k / 4];
      const float b = y[k % 2].at[k / 4];
      float& sum = sums.at[k % 4];
      sum = F.pairing == Pairing::product ? fma(a, b, sum) : fma(a - b, a - b, sum);
    }
  }

  Left left_;
  Right right_;
  Index top_;
  Run<float, 2> norms_ = {};
};

}  // namespace lazuli::detail::device::streamed
