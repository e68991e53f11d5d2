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
inline constexpr int piece_count = is_same<Piece, BFloat16> ? 3 : 2;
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

// Writes the pieces of one unit into the tiles of a step.
template <class Piece, int Lines>
__device__ void cut(Unit unit, int line, int which, char* tiles, Sizes& sizes) {
#pragma unroll
  for (const float x : unit.at) {
    sizes.add(x);
  }
#pragma unroll
  for (int piece = 0; piece < piece_count<Piece>; ++piece) {
    Run<unsigned, unit_terms / 2> words;
#pragma unroll
    for (int k = 0; k < unit_terms / 2; ++k) {
      words.at[k] = take_pieces<Piece>(unit.at[2 * k], unit.at[2 * k + 1]);
    }
    char* place = tiles + piece * Lines * PieceTile::row_bytes + PieceTile::offset_of(line, which);
    *reinterpret_cast<decltype(words)*>(place) = words;
  }
}

// All the threads of a block cut one chunk of `Lines` lines. A warp takes 8 lines of a step, so it
// reads whole sectors whichever way the factor lies.
template <class Piece, int Lines, int Threads, class Factor>
__device__ void cut_chunk(const Factor& factor, int chunk, Index first_line, char* tiles,
                          Sizes& sizes) {
  constexpr int lines_at_once = Threads / units_in_a_step;
  const int which = thread() % units_in_a_step;
  overlapped<steps_in_a_chunk * Lines / lines_at_once>([&](int k) {
    const int step = k % steps_in_a_chunk;
    const int line = thread() / units_in_a_step + k / steps_in_a_chunk * lines_at_once;
    const auto unit = factor.fetch(
        Index{chunk} * chunk_terms + step * step_terms + which * unit_terms, first_line + line);
    return [=, &sizes] {
      cut<Piece, Lines>(unit(), line, which, tiles + step * step_bytes<Piece, Lines>, sizes);
    };
  });
}

// The product of the leading pieces has sums of its own, since the tensor cores would cut off the
// low bits of the other products if they were added to it.
template <class Piece, int N>
struct PieceSums {
  Fragment<N> lead;
  Fragment<N> rest;

  // Starts the products of one step, whose tiles have N lines.
  __device__ void start(PieceTile right, PieceTile left, bool adds_lead, bool adds_rest) {
    constexpr int piece_bytes = N * PieceTile::row_bytes;
#pragma unroll
    for (int k = 0; k < step_terms / instruction_terms; ++k) {
#pragma unroll
      for (int p = 0; p < piece_count<Piece>; ++p) {
#pragma unroll
        for (int q = 0; p + q < piece_count<Piece>; ++q) {
          const PieceTile m = right.after(p * piece_bytes);
          const PieceTile n = left.after(q * piece_bytes);
          if (p + q == 0) {
            start_product<Piece>(lead, m, n, k, adds_lead || k > 0);
          } else {
            start_product<Piece>(rest, m, n, k, adds_rest || k > 0 || p > 0 || q > 1);
          }
        }
      }
    }
  }

  __device__ void add_lead_to(Fragment<N>& total) { add(lead, 1, total); }
  __device__ void add_rest_to(Fragment<N>& total) { add(rest, 1 / scale_of_rest<Piece>, total); }

 private:
  __device__ static void add(Fragment<N>& part, float weight, Fragment<N>& total) {
    part.settle();
#pragma unroll
    for (int e = 0; e < Fragment<N>::size; ++e) {
      total.at[e] = weight == 1 ? total.at[e] + part.at[e] : fma(part.at[e], weight, total.at[e]);
    }
  }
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
