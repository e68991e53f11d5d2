// How a product on the tensor cores is cut up. The planner and the kernels share these figures.
//
// Each factor is seen as terms × lines. A line is a row of the left factor or a column of the right
// one, and each element of the result sums the terms of one line of each.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device::matmul {

// A block of the wide kernel takes so many lines of each factor, and one of the narrow kernel so
// many. With 16-bit factors it takes twice as many on the left.
inline constexpr int wide_lines = 128;
inline constexpr int narrow_lines = 64;
inline constexpr int narrow_blocks = 4;  // on each multiprocessor
// A block of the small kernel has so many rows and columns, and at most so many terms.
inline constexpr int small_rows = 32;
inline constexpr int small_cols = 16;
inline constexpr int small_warps = 8;
inline constexpr int small_terms = 256;
// Two blocks of the wide kernel work side by side, and share their lines of the left factor.
inline constexpr int pair_lines = 2 * wide_lines;
// The factors are cut, and a sum is dealt out to its slices, in chunks of so many terms.
inline constexpr int chunk_terms = 64;

// A float is cut into so many pieces of each type.
inline constexpr int bfloat16_pieces = 3;
inline constexpr int float16_pieces = 2;

// The wide kernel's shared memory has a ring of tiles, and room for each warpgroup's results.
inline constexpr int ring_bytes = 192 << 10;
inline constexpr int room_bytes = 16 << 10;

// Which elements of a matrix count. The others are zeros of a factor, or not wanted in a result.
enum class Part : unsigned char { whole, lower, upper };
// What the upper triangle of a result is, if only the lower one is computed.
enum class Mirror : unsigned char { none, symmetric, hermitian };
// One launch can compute several results: the members of a batch, or slices of one sum.
enum class Layers : unsigned char { members, slices };
// Whether the pieces of all the terms fit in the workspace together.
enum class Depth : unsigned char { at_once, in_panels };

struct ProductForm {
  int reals = 1;  // in each element
  Part left = Part::whole;
  Part right = Part::whole;
  Part result = Part::whole;
  Mirror mirror = Mirror::none;
  Layers layers = Layers::members;
  Depth depth = Depth::at_once;
};

template <class I>
LAZULI_SHARED constexpr bool holds(Part part, I i, I j) {
  return part == Part::whole || (part == Part::lower ? i >= j : i <= j);
}

struct Span {
  Index first;
  Index end;

  [[nodiscard]] LAZULI_SHARED constexpr Index size() const { return end - first; }
};

// The share of a product that one launch computes.
struct Panel {
  Span rows;
  Span cols;
  Span terms;
  Span layers;
};

}  // namespace lazuli::detail::device::matmul
