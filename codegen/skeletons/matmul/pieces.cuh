// A float as a sum of 16-bit pieces, and a product of floats as a sum of products of those.
//
// Three bfloat16 pieces hold all 24 bits. Of their nine products, the three smallest are below a
// float's last bit, and are left out. Two float16 pieces hold 22 bits, and take three products.
#pragma once
#include <lazuli/codegen/skeletons/hopper/warpgroup.cuh>
#include <lazuli/codegen/skeletons/matmul/formula.cuh>

namespace lazuli::detail::device::matmul {

// Pieces lie in tiles of so many terms, each piece's tile after the last one's.
inline constexpr int step_terms = 32;
inline constexpr int steps_in_a_chunk = chunk_terms / step_terms;
inline constexpr int units_in_a_step = step_terms / unit_terms;
using PieceTile = SharedTile<TileRows::of_32_terms>;

template <class Piece>
inline constexpr int piece_count = is_same<Piece, BFloat16> ? bfloat16_pieces : float16_pieces;
// The second float16 piece is scaled up, or it would underflow.
template <class Piece>
inline constexpr float scale_of_rest = is_same<Piece, BFloat16> ? 1 : 0x1p11F;
template <class Piece, int Lines>
inline constexpr int step_bytes = piece_count<Piece> * Lines * PieceTile::row_bytes;

// Rounds two numbers to a piece each, and leaves in them what is left over.
template <class Piece>
__device__ unsigned take_pieces(float& low, float& high) {
  unsigned both = 0;  // NOLINT(misc-const-correctness): the instruction writes it
  if constexpr (is_same<Piece, BFloat16>) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    low -= __uint_as_float(both << 16);
    high -= __uint_as_float(both & 0xffff0000);
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    low = (low - static_cast<float>(Float16(low))) * scale_of_rest<Piece>;
    high = (high - static_cast<float>(Float16(high))) * scale_of_rest<Piece>;
  }
  return both;
}

// The largest magnitude among some floats, and the smallest that is not zero. They are kept as bits
// without the sign, which puts NaN above everything.
struct alignas(8) Sizes {
  unsigned largest_bits = 0;
  unsigned below_smallest_bits = ~0U;

  __device__ void add(float x) {
    const unsigned bits = __float_as_uint(x) << 1;
    add({bits, bits - 1});
  }
  __device__ void add(Sizes other) {
    largest_bits = greater(largest_bits, other.largest_bits);
    below_smallest_bits = lesser(below_smallest_bits, other.below_smallest_bits);
  }
  [[nodiscard]] __device__ Sizes over_warp() const {
    return {__reduce_max_sync(~0U, largest_bits), __reduce_min_sync(~0U, below_smallest_bits)};
  }
  // It takes room for each warp's, and is a barrier.
  template <int Warps>
  [[nodiscard]] __device__ Sizes over_block(Sizes* room) const {
    const Sizes of_warp = over_warp();
    if (lane() == 0) {
      room[warp()] = of_warp;
    }
    __syncthreads();
    return room[lane() % Warps].over_warp();
  }

  [[nodiscard]] __device__ double largest() const { return __uint_as_float(largest_bits >> 1); }
  [[nodiscard]] __device__ double smallest() const {
    return largest_bits == 0 ? 0x1p128 : __uint_as_float((below_smallest_bits + 1) >> 1);
  }
};

// The tensor cores round a running sum towards zero. So the product of the leading pieces is kept
// apart from the rest, whose low bits it would cut off, and leaves them after every step.
template <class Piece, int N>
class PieceSums {
 public:
  // The step's tiles have N lines. The lead is carried while the rest is still being multiplied.
  __device__ void add_step(PieceTile right, PieceTile left, bool starts_rest) {
    constexpr int instructions = step_terms / instruction_terms;
    constexpr int piece_bytes = N * PieceTile::row_bytes;
    open_products();
#pragma unroll
    for (int k = 0; k < instructions; ++k) {
      start_product<Piece>(lead_, right, left, k, is_compensated || k > 0);
    }
    close_products();
    bool adds = !starts_rest;
#pragma unroll
    for (int k = 0; k < instructions; ++k) {
#pragma unroll
      for (int p = 0; p < piece_count<Piece>; ++p) {
#pragma unroll
        for (int q = p == 0 ? 1 : 0; p + q < piece_count<Piece>; ++q) {
          start_product<Piece>(rest_, right.after(p * piece_bytes), left.after(q * piece_bytes), k,
                               adds);
          adds = true;
        }
      }
    }
    close_products();
    wait_for_products<1>();
    carry_lead();
    wait_for_products<0>();
  }

  // The next step has to start the rest anew.
  __device__ void gather_rest() {
    Fragment<N>& sums = is_compensated ? lead_ : total_;
    rest_.settle();
#pragma unroll
    for (int e = 0; e < Fragment<N>::size; ++e) {
      sums.at[e] = fma(rest_.at[e], 1 / scale_of_rest<Piece>, sums.at[e]);
    }
  }

  // It comes after gather_rest.
  [[nodiscard]] __device__ Fragment<N> total() const {
    Fragment<N> all = total_;
#pragma unroll
    for (int e = 0; e < Fragment<N>::size && is_compensated; ++e) {
      all.at[e] += lead_.at[e];
    }
    return all;
  }

 private:
  // As in Kahan's summation, the lead keeps what the total could not take. Without that, a sum of
  // terms of very different sizes is less accurate than float's. float16 pieces promise less.
  static constexpr bool is_compensated = is_same<Piece, BFloat16>;

  __device__ void carry_lead() {
    lead_.settle();
#pragma unroll
    for (int e = 0; e < Fragment<N>::size; ++e) {
      if constexpr (is_compensated) {
        const float taken = (total_.at[e] + lead_.at[e]) - total_.at[e];
        lead_.at[e] -= taken;
        total_.at[e] += taken;
      } else {
        total_.at[e] += lead_.at[e];
      }
    }
    total_.settle();
  }

  Fragment<N> lead_;
  Fragment<N> rest_;
  Fragment<N> total_;
};

// The least magnitude from which a sum of so many products of pieces is as good as float's. It is 0
// for ordinary data, and NaN if no sum can be trusted.
__device__ inline float least_trusted(Sizes left, Sizes right, Index terms) {
  const double a = left.largest();
  const double b = right.largest();
  const auto count = static_cast<double>(terms);
  // An infinity has no pieces, and the tensor cores overflow in other places than float does.
  if (!(count * a * b < 0x1p127) || greater(a, b) >= 0x1p127) {
    return __uint_as_float(0x7fffffff);
  }
  // bfloat16 ends at 2^-133, and the tensor cores cut their sums off at 2^-149.
  const double error = (left.smallest() < 0x1p-110 ? 0x1p-134 * b : 0) +
                       (right.smallest() < 0x1p-110 ? 0x1p-134 * a : 0) +
                       (left.smallest() * right.smallest() < 0x1p-100 ? 0x1p-149 : 0);
  return static_cast<float>(count * error * 0x1p25);
}

}  // namespace lazuli::detail::device::matmul
