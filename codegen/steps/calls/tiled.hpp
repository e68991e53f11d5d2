// The call for a product on Hopper's tensor cores, with formulas on its factors and on its result.
#pragma once

#include <lazuli/codegen/steps/calls/call.hpp>
#include <lazuli/codegen/steps/shared/tiling.cuh>

namespace lazuli::detail {

namespace matmul = device::matmul;

struct Tiling {
  enum class Kernel : std::uint8_t { wide, narrow, small };

  Kernel kernel;
  ElementType piece;  // what is multiplied
  Index slices = 1;   // of the depth, whose sums are kept apart
};

// The size of a product, or of the share of it whose pieces are in memory together.
struct ProductSize {
  Shape result;
  Index depth;
};

// Where a panel's pieces lie in the workspace.
struct PieceLayout {
  struct Side {
    Index tiles;
    Index chunks;
    Index blocks;  // chunks in all the tiles and members
    Index pieces;  // these two are offsets
    Index sizes;
  };

  Side left;
  Side right;
  Index carry;
  Index bytes;
};

// Runs `finish` on each element of the product. The result's rows are the nearer in memory.
struct TiledProduct {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  ElementType type;
  ProductSize size;
  Tiling tiling;
  matmul::ProductForm form;
  // Each is terms × lines, and its one result is an element. A 16-bit one only loads an array.
  Stage left;
  Stage right;
  bool has_one_factor;  // so that the two stages are the same
  Stage finish;
  // For float16 pieces: the powers of two that each factor's lines are multiplied by.
  std::vector<ArrayRef> scales = {};
  ProductSize panel = size;
  Address pieces = {};  // the workspace, if the factors are cut by a kernel of their own

  [[nodiscard]] bool cuts_ahead() const {
    return tiling.kernel == Tiling::Kernel::wide && !is_half(type);
  }
  [[nodiscard]] bool shares_pieces() const { return has_one_factor && panel.result == size.result; }
  [[nodiscard]] Index left_lines_of_a_tile() const;
  [[nodiscard]] PieceLayout layout_of(const ProductSize& share) const;
  // The tiles of a share, or for the wide kernel the pairs of them.
  [[nodiscard]] Index places_in(const ProductSize& share) const;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

constexpr Index pieces_in_a_float(ElementType piece) {
  return piece == ElementType::bfloat16 ? matmul::bfloat16_pieces : matmul::float16_pieces;
}

// The array as the copy engine sees it, with its columns along memory.
inline Strided along_memory(const ArrayRef& array) {
  return array.flipped({.transposed = array.layout() == row_major}).strided;
}

}  // namespace lazuli::detail
